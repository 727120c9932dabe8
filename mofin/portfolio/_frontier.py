"""`frontier`: the best trade-offs between objectives, over portfolios of a market's assets."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import DataError, Floats, checks, limits, listing
from mofin.forecasting import Forecast
from mofin.market import (
    MISSING_POLICIES,
    DateLike,
    Market,
    MarketLike,
    Moments,
    as_market,
    default_delist_after,
    split_holdout,
)
from mofin.objectives import VOCABULARY, BaseObjective, Batch, ObjectiveLike, Sample, score
from mofin.pareto import Front
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Holdings, Mandate
from mofin.portfolio.multi_period.results import path_front
from mofin.portfolio.optimizers.dispatch import solve
from mofin.portfolio.results import portfolio_front
from mofin.portfolio.stability import weight_ranges

_COARSE_POINTS, _COARSE_EFFORT = 15, 0.25


def frontier(
    market: MarketLike | Moments,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    points: int = 100,
    constraints: Constraints | None = None,
    estimates: Estimates | None = None,
    horizon: int = 1,
    forecast: Forecast | None = None,
    costs: Costs = DEFAULT_COSTS,
    holdings: Holdings | None = None,
    holdout: "float | DateLike | None" = None,
    method: Any = "auto",
    missing: str | None = None,
    effort: float = 1.0,
    seed: int = 0,
) -> Front:
    """The portfolios that cannot be improved in one objective without losing in another.

    Args:
        market: A Market, a DataFrame of prices, or Moments.
        objectives: Two to ten names, such as "cvar:0.99", or Objectives of your own.
        points: The most portfolios to return. A front that is a single point has one.
        constraints: Limits on weights. Long-only and fully invested unless given.
        estimates: How to estimate means and covariance. The sample's own unless given.
        horizon: Measure risk, tails and moments over a holding period of this many bars.
        forecast: Plan a path of weights on these forecasts. `portfolio.path_of` gives a row's.
        costs: Of trading along such a path, and of borrowing on margin.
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
    points = checks.whole_number("points", points, 2, limits.MAX_POINTS)
    effort = checks.positive("effort", effort, limits.MAX_EFFORT)
    seed = checks.whole_number("seed", seed, 0)
    if missing is not None:
        checks.one_of("missing", missing, MISSING_POLICIES)
    later = None
    if isinstance(market, Moments):
        if horizon > 1 or forecast:
            raise DataError("A horizon or a forecast needs prices, and Moments have none.")
        raw, universe = _sample_of_moments(market, mandate.measured, holdout), market.mean.index
    else:
        prices = as_market(market)
        fitting, rest = (prices, None) if holdout is None else split_holdout(prices, holdout)
        raw, universe = Sample.of_market(fitting, mandate.needs, missing), prices.close.columns
        if rest is not None:
            later = mandate.holding(_later_sample(rest, raw, mandate.needs), universe, holdings)
    problem = mandate.problem(raw, universe, holdings, seed)
    if (held := None if holdings is None else problem.region.holdings) is not None and (
        held.sum() > 2 * max(problem.region.budget + problem.region.spare, 1)
        or np.abs(held).sum() > 20
    ):
        raise ValueError("holdings are weights, such as 0.2 for 20%, not shares or money.")
    solved = solve(problem, method, points, effort, seed)
    if forecast is not None:
        return path_front(mandate, problem, solved, raw)
    front = portfolio_front(mandate, problem, solved, later)
    if raw.history is not None:
        refit = partial(_refit, mandate, universe, holdings, effort, seed)
        signed = front.scores.to_numpy() * [objective.sign for objective in mandate.objectives]
        front.make_ranges = partial(
            weight_ranges, raw, refit, front.solutions, signed, seed, slow=not solved.exact
        )
    return front


def _refit(
    mandate: Mandate,
    universe: pd.Index,
    holdings: Holdings | None,
    effort: float,
    seed: int,
    raw: Sample,
) -> tuple[Floats, Floats]:
    """The weights and costs of a coarse, quick frontier on other bars."""
    problem = mandate.problem(raw, universe, holdings)
    points = _COARSE_POINTS * (len(mandate.objectives) - 1) ** 2
    weights = solve(problem, "auto", min(points, 100), min(effort, _COARSE_EFFORT), seed).weights
    scores = score(mandate.objectives, Batch(problem.sample, weights))
    return weights, scores * [objective.sign for objective in mandate.objectives]


def _sample_of_moments(
    moments: Moments, objectives: Sequence[BaseObjective], holdout: object
) -> Sample:
    if holdout is not None:
        raise DataError("A holdout needs prices, and Moments have none.")
    if unmet := [objective.name for objective in objectives if "history" in objective.needs]:
        enough = [
            name for name, kind in VOCABULARY.items() if not {"history", "spread"} & {*kind.needs}
        ]
        raise DataError(
            f"Moments are not enough for {listing(unmet)}: give prices, or choose from "
            f"{listing(enough, most=12)}."
        )
    return Sample.of_moments(moments)


def _later_sample(later: Market, fitted: Sample, read: set[str]) -> Sample:
    """The fit's assets on the later bars.

    None can be dropped now: knowing that it would stop trading would have been look-ahead. As in
    the ledger, it is sold at its last price, and the proceeds earn nothing.
    """
    close = later.close[fitted.tickers].dropna(how="all")
    patience = default_delist_after(fitted.periods_per_year)
    ended = close.iloc[-patience:].isna().all() & close.notna().any()
    sold = close.bfill().isna() & ended
    notes = [f"Held as cash after the last price: {listing(close.columns[ended])}."] * int(
        ended.any()
    )
    return Sample.of_market(
        later.replace(close=close.mask(sold, close.ffill()), notes=notes), read, "trim"
    )
