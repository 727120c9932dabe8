import pytest

from tests.market.yahoo.fake import yahoo

__all__ = ["yahoo"]


@pytest.fixture(autouse=True)
def _never_the_real_yahoo(yahoo):
    """Even a test of a bad argument must find only the fake behind it."""
