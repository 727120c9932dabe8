"""The time, read and spent in one place so that tests can set it."""

from time import sleep

import pandas as pd

__all__ = ["DAY", "now", "sleep"]

DAY = pd.Timedelta(days=1)


def now() -> pd.Timestamp:
    """Return the present, in UTC."""
    return pd.Timestamp.now("UTC")
