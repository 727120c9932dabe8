"""Fit a strategy at each date of its schedule, on the assets that are ready by then."""

import copy
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from mofin.backtesting.engine.stale_prices import StaleByBar, stale_by_bar
from mofin.backtesting.strategy.bands import within_band
from mofin.backtesting.strategy.base import Policy, Strategy, is_policy
from mofin.backtesting.strategy.decisions import Decision, Hold
from mofin.backtesting.strategy.schedule import Schedule
from mofin.core import Indices, Mask, parallel_results
from mofin.market import Market, date_label, is_priced, listed_at_end, opening_bars, well_covered


@dataclass(frozen=True, eq=False)
class Fits:
    """All of a run's fits. Bars are positions in the market.

    Attributes:
        first: The bar at which the account opens.
        end: The run covers the bars before this one.
        bars: When each fit was made. (fits,)
        stops: Each holds until just before this bar. (fits,)
        fitted: What each gives. They are made as they are asked for, so close it afterwards.
        is_frozen: Where a price is too stale to trade at, if anywhere. (bars, assets)
        notes: On the assets that were left out as stale.
    """

    first: int
    end: int
    bars: Indices
    stops: Indices
    fitted: Generator[Policy | Decision, None, None]
    is_frozen: Mask | None
    notes: list[str]


def fit_all(
    strategy: Strategy,
    market: Market,
    bars: Indices,
    delist_after: int,
    n_jobs: int = 1,
    progress: bool = False,
    stale_at: StaleByBar | None = None,
) -> Generator[Policy | Decision, None, None]:
    """Yield what the strategy's `fit` gives at each of some bars, so that few are kept at once.

    Args:
        strategy: It is left as it is: each fit gets a copy.
        market: All the prices. Each fit sees only its own window of them.
        bars: When to fit.
        delist_after: An asset is left out after this many bars without a price.
        n_jobs: Processes for the fits; −1 means every core.
        progress: Show a bar on stderr.
        stale_at: What `stale_by_bar` gives for those bars, if that is already known.
    """
    schedule = Schedule.of(strategy)
    if not schedule.fits:
        yield within_band(copy.deepcopy(strategy), strategy.band)
        return
    tickers = market.close.columns
    unpriced = ~is_priced(market.close.to_numpy())
    first_priced_bar = np.where(unpriced.all(axis=0), len(market), unpriced.argmin(axis=0))
    opening_bar = opening_bars(unpriced, market.dates)

    is_member = None if market.members is None else market.members.to_numpy()

    stale = stale_by_bar(schedule, market, bars) if stale_at is None else stale_at

    def past_at(bar: int) -> Market | None:
        """The window that ends at a bar, with the members that have enough sound history."""
        past = schedule.window(market, bar)
        are_all_eligible = bar not in stale and (is_member is None or is_member[bar].all())
        if are_all_eligible and not unpriced[bar + 1 - len(past) : bar + 1].any():
            return past
        history = slice(bar - schedule.min_history, bar + 1)
        ready = listed_at_end(market.close.to_numpy()[: bar + 1], delist_after)
        ready &= well_covered(unpriced[history], market.dates[history])
        was_only_shut = (opening_bar > 0) & (opening_bar <= bar)
        ready &= (first_priced_bar <= history.start) | was_only_shut
        if bar in stale:
            ready &= ~tickers.isin(stale[bar])
        if is_member is not None:
            ready &= is_member[bar]
        return past.select(tickers[ready]) if ready.any() else None

    def fit(bar: int) -> Policy | Decision:
        past = past_at(bar)
        if past is None:
            lacking = "a price that moves" if bar in stale else "enough history"
            asset = "asset" if is_member is None else "member"
            return strategy.without_assets(f"No {asset} has {lacking}.")
        try:
            # On a copy: fits are made ahead, and one that kept its state would show later ones.
            own = copy.deepcopy(strategy)
            own.prepare(tickers)
            fitted = own.fit(past)
        except Exception as error:
            error.add_note(f"While fitting on the prices up to {date_label(past.dates[-1])}.")
            raise
        has_own_decide = type(own).decide is not Policy.decide
        if has_own_decide and not (is_policy(fitted) or isinstance(fitted, Hold)):
            raise TypeError(
                f"{type(own).__name__}.decide would never run: its fit must `return self`."
            )
        return within_band(fitted, strategy.band)

    label = "Fitting" if progress else None
    yield from parallel_results(fit, bars.tolist(), len(bars), n_jobs, label)
