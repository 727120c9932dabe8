"""`backtest_variants`: several strategies walked forward from one set of fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from mofin.backtesting._backtest import reviewed_result
from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.engine.simulation import periods_per_year_of
from mofin.backtesting.engine.walk_forward import fit_on_schedule, resolved_config, trade_fits
from mofin.backtesting.strategy.bands import within_band
from mofin.backtesting.strategy.base import Policy, Strategy
from mofin.backtesting.strategy.decisions import Decision
from mofin.market import DateLike, Market


@dataclass(frozen=True, eq=False)
class Variants(Policy):
    """What one fit gives to each of several strategies.

    Attributes:
        fitted: What each one's own `fit` would have returned, in their order.
    """

    fitted: Sequence[Policy | Decision]


def backtest_variants(
    market: Market,
    together: Strategy,
    variants: Sequence[Strategy],
    config: BacktestConfig,
    start: DateLike | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> tuple[list[Backtest], list[Policy | Decision]]:
    """Return the backtest of each of some strategies, and the fits that they shared.

    Args:
        market: The prices, history included.
        together: It is fitted in their place, and gives `Variants`, or one decision for them all.
        variants: Strategies with its schedule and its margin. Each has its own account and band.
        config: The rules to run them under.
        start: Decide nothing before this date.
        n_jobs: Processes for the fits; −1 means every core.
        progress: Show a bar on stderr.
    """
    config = resolved_config(config, market, together)

    def bound(strategy: Strategy) -> Strategy:
        for_run = strategy.for_run(periods_per_year_of(market), config.delist_after)
        return for_run.planning_for(config)

    fits = fit_on_schedule(market, bound(together), start, len(market), n_jobs, progress)
    shared = list(fits.fitted)
    results = []
    for place, variant in enumerate(map(bound, variants)):
        own = (fit.fitted[place] if isinstance(fit, Variants) else fit for fit in shared)
        banded = (within_band(fitted, variant.band) for fitted in own)
        run = trade_fits(market, variant, config, replace(fits, fitted=banded))
        results.append(reviewed_result(run, variant))

    # They have the same baselines, but for one that was ruined and so ended early.
    longest = max(results, key=lambda result: len(result.equity))
    shared_baselines = cache(longest.make_baselines)
    for result in results:
        if len(result.equity) == len(longest.equity):
            result.make_baselines = shared_baselines
    return results, shared
