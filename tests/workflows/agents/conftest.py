import pytest

from mofin.market.synthetic import autoregressive


@pytest.fixture(scope="module")
def market():
    return autoregressive(600, (0.8, -0.8))
