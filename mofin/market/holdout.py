"""Keep the last bars out of a fit, to score it on."""

from typing import TypeGuard, cast

import pandas as pd

from mofin.core import DataError, checks
from mofin.market.calendar import DateLike, bars_before
from mofin.market.market import Market

_EARLIEST_YEAR = 1000


def split_holdout(market: Market, holdout: float | DateLike) -> tuple[Market, Market]:
    """Return the bars to fit on and the later ones to score on. They share a price, and no return.

    Args:
        market: All the bars.
        holdout: The fraction of the returns to keep out, or the first date to keep out.
    """
    fitted = returns_before_holdout(market.dates, holdout, fewest=2)
    return market.bars(0, fitted + 1), market.bars(fitted, None)


def returns_before_holdout(dates: pd.DatetimeIndex, holdout: float | DateLike, fewest: int) -> int:
    """Return how many returns come before a holdout.

    Args:
        dates: The date of each bar.
        holdout: The fraction of the returns to keep out, or the first date to keep out.
        fewest: The fewest returns that each side may have.
    """
    total = len(dates) - 1
    if is_holdout_fraction(holdout):
        if not 0 < checks.number("holdout", holdout) < 1:
            raise ValueError(f"holdout is a fraction such as 0.25, or a date, not {holdout}.")
        fitted = total - round(holdout * total)
    else:
        fitted = bars_before(dates[1:], cast(DateLike, holdout))
    held_out = total - fitted
    if min(fitted, held_out) < fewest:
        raise DataError(
            f"That holdout leaves {fitted:,} returns to fit on and {held_out:,} to score on. "
            f"Each needs at least {fewest}."
        )
    return fitted


def is_holdout_fraction(holdout: float | DateLike) -> TypeGuard[float]:
    """Return whether a holdout is meant as a fraction, and not as a date or a year.

    Args:
        holdout: What the user passed.
    """
    return isinstance(holdout, float | int) and holdout < _EARLIEST_YEAR
