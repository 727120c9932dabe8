"""Keep the last bars out of a fit, to score it on."""

import pandas as pd

from mofin.core import checks
from mofin.core.errors import DataError
from mofin.market.calendar import DateLike, on_clock_of, span_of
from mofin.market.market import Market


def split(market: Market, holdout: float | DateLike) -> tuple[Market, Market]:
    """Earlier and later bars. They share one price, and no return."""
    fitted = fitted_returns(market.dates, holdout, fewest=2)
    return market.bars(0, fitted + 1), market.bars(fitted, None)


def fitted_returns(dates: pd.DatetimeIndex, holdout: float | DateLike, fewest: int) -> int:
    """How many returns come before a holdout, which is a fraction of them or its first date."""
    returns = len(dates) - 1
    if isinstance(holdout, float | int) and holdout < 1000:
        if not 0 < checks.number("holdout", holdout) < 1:
            raise ValueError(f"holdout is a fraction such as 0.25, or a date, not {holdout}.")
        fitted = returns - round(holdout * returns)
    else:
        first = on_clock_of(dates, span_of(holdout)[0])  # type: ignore[arg-type]
        fitted = int((dates[1:] < first).sum())
    if min(fitted, returns - fitted) < fewest:
        raise DataError(
            f"That holdout leaves {fitted:,} returns to fit on and {returns - fitted:,} to score "
            f"on. Each needs at least {fewest}."
        )
    return fitted
