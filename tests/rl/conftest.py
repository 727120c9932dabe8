import pytest

import mofin
from mofin.market.synthetic import autoregressive


@pytest.fixture(scope="module")
def market():
    """Two assets with a signal so strong that a short training finds it."""
    return mofin.load(autoregressive(900, (0.8, -0.8)).close, risk_free=0.02)
