"""`stress`: what any weights would have lost, or would lose."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from mofin.core import DataError, listing
from mofin.market import Market, MarketLike, as_market
from mofin.objectives import Sample, sample_of
from mofin.pareto import Periods, Shocks, Stress, stress_test
from mofin.portfolio.estimation.estimates import Estimates, as_estimates
from mofin.portfolio.estimation.expected_returns import by_ticker
from mofin.portfolio.rebalance import LOOKBACK

_MOST_GROSS = 20


def stress(
    market: MarketLike,
    weights: Mapping[str, float] | pd.Series,
    *,
    periods: Periods | None = None,
    shocks: Shocks | None = None,
    estimates: Estimates | str | None = None,
    unpriced: str = "error",
    spread: bool = True,
) -> Stress:
    """Return what a portfolio would have made in past periods, and would make under shocks.

    Args:
        market: A Market or a DataFrame of prices, which span the periods.
        weights: By ticker. What they leave of 1 is cash, which earns nothing.
        periods: By name, in a list, or one alone. Each is (start, end), from the first close to
            the last between those dates; or one year, month or day, from the close before it.
        shocks: Returns by ticker or factor, such as {"AAPL": -0.2}, or several of those by name.
        estimates: The covariance that relates the assets, on the last three years of daily bars.
            "forward" unless given. Shocks to factors need `Estimates(covariance="factor")`.
        unpriced: For an asset that lacks a price in a period: "error"; "estimate", to move it as
            the covariance expects from the assets that have one; or "flat", to hold it still.
        spread: Whether a shock carries to all else, as the covariance expects.
    """
    market = as_market(market)
    held = pd.Series(by_ticker(weights, "weights"), dtype=float)
    if unknown := held.index[held != 0].difference(market.close.columns).tolist():
        raise DataError(f"weights has {listing(unknown)}, which is not among the assets.")
    if held.abs().sum() > _MOST_GROSS:
        raise ValueError("weights are fractions, such as 0.2 for 20%, not shares or money.")
    sample = partial(
        _recent_sample, market, held.index[held != 0], as_estimates(estimates, "forward")
    )
    return stress_test(held, market, sample, periods, shocks, unpriced=unpriced, spread=spread)


def _recent_sample(market: Market, held: pd.Index, estimates: Estimates) -> Sample:
    """The bars since all the held assets had prices, and whatever else has prices on them."""
    recent = market.bars(-LOOKBACK.on_bars_of(market.periods_per_year) - 1, None)
    has_begun = recent.close[held].notna().cummax().all(axis=1).to_numpy()
    recent = recent.bars(int(has_begun.argmax()), None)
    sample = sample_of(recent, estimates.needs, "drop", keeps_unfit=True)
    return estimates.apply(sample, market.close.columns)
