"""Keep the last bars out of a fit, to score it on."""

from collections.abc import Collection

from mofin.core import checks
from mofin.core.errors import DataError
from mofin.market import Market
from mofin.market.calendar import DateLike, on_clock_of, span_of
from mofin.objectives import Sample

_FEWEST_RETURNS = 2


def split(market: Market, holdout: float | DateLike) -> tuple[Market, Market]:
    """Earlier and later bars. They share one price, and no return."""
    returns = len(market) - 1
    if isinstance(holdout, float | int) and holdout < 1000:
        if not 0 < checks.number("holdout", holdout) < 1:
            raise ValueError(f"holdout is a fraction such as 0.25, or a date, not {holdout}.")
        fitted = returns - round(holdout * returns)
    else:
        first = on_clock_of(market.dates, span_of(holdout)[0])  # type: ignore[arg-type]
        fitted = int((market.dates[1:] < first).sum())
    if min(fitted, returns - fitted) < _FEWEST_RETURNS:
        raise DataError(
            f"That holdout leaves {fitted:,} returns to fit on and {returns - fitted:,} to score "
            f"on, in {market}. Each needs at least {_FEWEST_RETURNS}."
        )
    return market.bars(0, fitted + 1), market.bars(fitted, None)


def later_sample(
    later: Market, fitted: Sample, needs: Collection[str], missing: str | None
) -> Sample:
    """The fit's assets on the later bars.

    None can be dropped now: knowing that it would stop trading would have been look-ahead.
    """
    same_assets = later.select(fitted.tickers).replace(notes=())
    try:
        sample = Sample.of_market(same_assets, needs, "error")
    except DataError as error:
        if (missing or later.missing) == "error":
            raise DataError(f"In the holdout: {error}") from error
        sample = Sample.of_market(same_assets, needs, "trim")
    return sample
