"""Keep the last bars out of a fit, to score it on."""

from typing import TypeGuard

import pandas as pd

from mofin.core import DataError, checks
from mofin.market.calendar import DateLike, bars_before
from mofin.market.market import Market


def split_holdout(market: Market, holdout: float | DateLike) -> tuple[Market, Market]:
    """Earlier and later bars. They share one price, and no return."""
    fitted = returns_before_holdout(market.dates, holdout, fewest=2)
    return market.bars(0, fitted + 1), market.bars(fitted, None)


def returns_before_holdout(dates: pd.DatetimeIndex, holdout: float | DateLike, fewest: int) -> int:
    """How many returns come before a holdout, which is a fraction of them or its first date."""
    returns = len(dates) - 1
    if is_holdout_fraction(holdout):
        if not 0 < checks.number("holdout", holdout) < 1:
            raise ValueError(f"holdout is a fraction such as 0.25, or a date, not {holdout}.")
        fitted = returns - round(holdout * returns)
    else:
        fitted = bars_before(dates[1:], holdout)  # type: ignore[arg-type]
    if min(fitted, returns - fitted) < fewest:
        raise DataError(
            f"That holdout leaves {fitted:,} returns to fit on and {returns - fitted:,} to score "
            f"on. Each needs at least {fewest}."
        )
    return fitted


def is_holdout_fraction(holdout: float | DateLike) -> TypeGuard[float]:
    """Whether it is a fraction, and not a date or a year."""
    return isinstance(holdout, float | int) and holdout < 1000
