"""`walk_forward`: the frontier that you would really have had."""

from collections.abc import Iterable
from typing import Any

from mofin.backtesting import DEFAULT_COSTS, BacktestConfig, Costs, MarginRule, backtest_variants
from mofin.market import DateLike, MarketLike, as_market
from mofin.objectives import ObjectiveLike
from mofin.pareto import Front
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES
from mofin.portfolio.realised.results import realised_front
from mofin.portfolio.realised.strategy import DEFAULT_POINTS, EveryPoint, FrontierFit, FrontierPoint
from mofin.portfolio.rebalance import LOOKBACK


def walk_forward(
    market: MarketLike,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    points: int = DEFAULT_POINTS,
    constraints: Constraints | None = None,
    estimates: Estimates | str | None = None,
    horizon: int = 1,
    lookback: int | None = LOOKBACK,
    min_history: int | None = None,
    every: str | int = "month",
    band: float | None = None,
    method: Any = "auto",
    effort: float = 1.0,
    seed: int = 0,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    capital: float = 1e6,
    start: DateLike | None = None,
    margin: MarginRule | None = None,
    delist_after: int | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Front:
    """Walk several points of a frontier forward, and return what each earned after costs.

    At each date one frontier is fitted to the past, and each point's account trades to its own
    place on it. With two objectives the places run from least risk to greatest return, in even
    steps of return. With more, each is a fixed preference among the objectives.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: Two to ten names, such as "cvar:0.99", or Objectives of your own.
        points: How many points to walk, from 2 to 100.
        constraints: Limits on weights and on objectives. On a date when they cannot be met, each
            point goes as near to them as it can, and records a "compromise" event.
        estimates: "forward", "historical" or `Estimates`, applied afresh at each fit. They make the
            promises too. "forward" unless given.
        horizon: Measure risk, tails and moments over a holding period of this many bars.
        lookback: The returns that each fit uses, or None for all so far. It is 756 on daily bars
            unless given, and fits itself to others.
        min_history: The returns that an asset needs. It is `lookback` unless given, or else 252 on
            daily bars.
        every: When to fit and trade: "day", "week", "month", "quarter", "year", "never" or bars.
        band: A point trades then only if some weight is further than this from its target.
        method: "exact", "nsga2", "auto" for exact where possible, or a pymoo algorithm.
        effort: Scales the work of a search, and its time. Exact frontiers need none.
        seed: The same seed gives the same weights and the same intervals.
        costs: What trading and carrying positions cost.
        delay: A decision at one bar's close trades at the close this many bars later.
        capital: The cash that each point starts with.
        start: Decide nothing before this date. Earlier bars serve as history.
        margin: The broker's limits on borrowing. Those of the constraints unless given.
        delist_after: Close an asset at its last price after this many bars without one. Two
            weeks' worth unless given.
        n_jobs: Processes for the fits; −1 means every core. The result is the same.
        progress: Show a bar on stderr.

    Returns:
        A row for every point, even one that turned out dominated. `scores` is what it earned,
        `promised` what its fits expected, and `review` has intervals and the finding in words.
        `portfolio.backtest_of` and `portfolio.strategy_of` give a row's backtest and strategy.
    """
    config = BacktestConfig(costs, delay, capital, margin, delist_after)
    together = EveryPoint(
        objectives,
        points=points,
        constraints=constraints,
        estimates=estimates,
        horizon=horizon,
        costs=costs,
        lookback=lookback,
        min_history=min_history,
        every=every,
        method=method,
        effort=effort,
        seed=seed,
    )
    shared: dict[str, Any] = together.get_params() | {"band": band}
    del shared["point"]
    strategies = [FrontierPoint(point=point, **shared) for point in range(together.points)]
    market = as_market(market)
    results, fits = backtest_variants(market, together, strategies, config, start, n_jobs, progress)
    frontier_fits = [fit for fit in fits if isinstance(fit, FrontierFit)]
    return realised_front(market, strategies, results, frontier_fits)
