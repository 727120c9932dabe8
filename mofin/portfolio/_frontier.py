"""`frontier`: the best trade-offs between objectives, over portfolios of a market's assets."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, BacktestConfig, Costs
from mofin.core import Floats
from mofin.forecasting import Forecast
from mofin.market import (
    DateLike,
    MarketLike,
    Moments,
)
from mofin.objectives import ObjectiveLike, Sample
from mofin.pareto import Front
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Holdings, Mandate
from mofin.portfolio.multi_period.results import path_front
from mofin.portfolio.optimizers.dispatch import Method, SolverSettings, get_method
from mofin.portfolio.planned_account import config_attachment
from mofin.portfolio.posing import pose_on
from mofin.portfolio.stability import weight_ranges

# The frontier of each resample is coarse and quick.
_REFIT_POINTS = 15  # for two objectives
_MAX_REFIT_POINTS = 100
_MAX_REFIT_EFFORT = 0.25


def frontier(
    market: MarketLike | Moments,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    points: int = 100,
    constraints: Constraints | None = None,
    estimates: Estimates | str | None = None,
    horizon: int = 1,
    forecast: Forecast | None = None,
    costs: Costs = DEFAULT_COSTS,
    capital: float = BacktestConfig.capital,
    holdings: Holdings | None = None,
    holdout: "float | DateLike | None" = None,
    method: Any = "auto",
    missing: str | None = None,
    effort: float = 1.0,
    seed: int = 0,
) -> Front:
    """Return the portfolios that cannot be improved in one objective without losing in another.

    Args:
        market: A Market, a DataFrame of prices, or Moments.
        objectives: Two to ten names, such as "cvar:0.99", or Objectives of your own.
        points: The most portfolios to return. A front that is a single point has one.
        constraints: Limits on weights. Long-only and fully invested unless given.
        estimates: "historical", "forward" or your own `Estimates`: what the scores are measured
            on. Historical unless given, and `front.expected` has the forward scores.
        horizon: Measure risk, tails and moments over a holding period of this many bars.
        forecast: Plan a path of weights on these forecasts. `portfolio.path_of` gives a row's.
        costs: Of trading, for `net_return` and along such a path, and of borrowing on margin. The
            front keeps them, and the margin, for its orders: see `portfolio.config_of`.
        capital: The account's value, on which market impact depends.
        holdings: Your current weights by ticker. They are scored beside the front, and turnover
            counts from them.
        holdout: Keep this fraction of the last bars, or those from this date on, out of the fit,
            and score the same portfolios on them as `front.holdout`.
        method: "exact" for a linear objective against a convex one, "nsga2" for anything,
            "auto" for exact where possible, or a pymoo algorithm.
        missing: What to do about short histories: "error", "drop" those tickers or "trim" those
            dates. The market's own setting unless given.
        effort: Scales the work of a search, and its time. Exact frontiers need none.
        seed: The same seed gives the same front.
    """
    mandate = Mandate(objectives, constraints, estimates, horizon, forecast, costs)
    if forecast is not None and holdout is not None:
        raise ValueError("A forecast is for the bars after the last. Test it with a backtest.")
    settings = SolverSettings.checked(points, effort, seed)
    optimizer = get_method(method)
    config = BacktestConfig(mandate.costs, capital=capital, margin=mandate.constraints.margin)
    posed = pose_on(
        market,
        mandate,
        holdings=holdings,
        holdout=holdout,
        missing=missing,
        seed=settings.seed,
        capital=config.capital,
    )
    mandate = posed.mandate
    problem = posed.problem
    sample = posed.sample
    solution = optimizer.solve(problem, settings)
    if forecast is None:
        front = posed.front_of(solution)
    else:
        front = path_front(mandate, problem, solution, sample)
    front.attachments.update(config_attachment(config))
    if forecast is None and sample.history is not None:
        front.defers_ranges = not solution.exact
        front.make_ranges = partial(
            weight_ranges,
            sample,
            partial(_refit, mandate, posed.universe, holdings, optimizer, settings),
            front.solutions,
            (front.scores if front.merits is None else front.merits).to_numpy() * problem.signs,
            settings.seed,
            slow=not solution.exact,
        )
    return front


def _refit(
    mandate: Mandate,
    universe: pd.Index,
    holdings: Holdings | None,
    optimizer: Method,
    settings: SolverSettings,
    resample: Sample,
) -> tuple[Floats, Floats]:
    """Return the weights and the losses of a coarse frontier on other bars."""
    problem = mandate.problem(resample, universe, holdings)
    points = min(_REFIT_POINTS * (len(mandate.objectives) - 1) ** 2, _MAX_REFIT_POINTS)
    coarse = SolverSettings(points, min(settings.effort, _MAX_REFIT_EFFORT), settings.seed)
    weights = optimizer.solve(problem, coarse).weights
    return weights, problem.merits(weights, problem.scores(weights)) * problem.signs
