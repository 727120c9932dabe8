"""The real prices that ship with mofin."""

from importlib.resources import files
from pathlib import Path

from mofin.core import DataError, suggestion

PREFIX = "sample:"

_SAMPLES = {
    "sample:stocks": (
        "stocks.csv.gz",
        "sample:stocks holds 20 surviving S&P 500 stocks to 2022, from skfolio. It is stale and "
        "for examples only, not for investment or commercial use.",
    ),
    "sample:ohlcv": (
        "ohlcv",
        "sample:ohlcv holds five stocks to March 2013, from the public-domain Quandl WIKI prices.",
    ),
}


def locate(name: str) -> tuple[Path, str]:
    """Where a sample is, and the note that goes with any result from it."""
    if name not in _SAMPLES:
        raise DataError(f"There is no {name!r}. {suggestion(name, _SAMPLES)}")
    entry, note = _SAMPLES[name]
    return Path(str(files("mofin.samples") / entry)), note
