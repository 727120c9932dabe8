"""`frontier`: the best trade-offs between objectives, over portfolios of a market's assets."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, BacktestConfig, Costs
from mofin.core import DataError, Floats, Note, NoteKind, checks, listing
from mofin.forecasting import Forecast
from mofin.market import (
    MISSING_POLICIES,
    DateLike,
    Market,
    MarketLike,
    Moments,
    as_market,
    is_priced,
    opening_bars,
    split_holdout,
)
from mofin.objectives import VOCABULARY, Need, ObjectiveLike, Sample
from mofin.pareto import Front
from mofin.portfolio.appraisal import Appraisal
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.holdout import holdout_sample
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Holdings, Mandate
from mofin.portfolio.multi_period.results import path_front
from mofin.portfolio.optimizers.dispatch import Method, SolverSettings, get_method
from mofin.portfolio.planned_account import config_attachment
from mofin.portfolio.results import baseline_weights, portfolio_front
from mofin.portfolio.stability import weight_ranges

# The frontier of each resample is coarse and quick.
_REFIT_POINTS = 15  # for two objectives
_MAX_REFIT_POINTS = 100
_MAX_REFIT_EFFORT = 0.25

# Holdings beyond these are surely shares or money.
_MAX_NET_HOLDINGS = 2  # times the budget
_MAX_GROSS_HOLDINGS = 20

_NAMES_LISTED = 12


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
        costs: Of trading along such a path, and of borrowing on margin. The front keeps them, and
            the margin, for its orders: see `portfolio.config_of`.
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
    if missing is not None:
        checks.one_of("missing", missing, MISSING_POLICIES)

    fitted = None
    later_sample = None
    if isinstance(market, Moments):
        _check_moments_are_enough(mandate, holdout)
        universe = market.mean.index
        sample = Sample.of_moments(market)
    else:
        market = _from_first_open_bar(as_market(market))
        universe = market.close.columns
        fitted, later = (market, None) if holdout is None else split_holdout(market, holdout)
        sample = _fitted_sample(fitted, mandate, missing)
        if later is not None:
            later_sample = holdout_sample(fitted, later, sample, mandate.needs)
            later_sample = mandate.with_account(later_sample, universe, holdings)

    mandate = mandate.on_bars_of(sample.periods_per_year)
    problem = mandate.problem(sample, universe, holdings, settings.seed)
    _check_holdings_are_weights(problem.feasible_set)
    solution = optimizer.solve(problem, settings)
    if forecast is None:
        front = portfolio_front(mandate, problem, solution, later_sample)
        appraisal = Appraisal(
            mandate,
            problem,
            mandate.with_account(sample, universe, holdings),
            universe,
            weights=front.solutions.to_numpy(),
            baselines=baseline_weights(problem),
            market=fitted,
            missing=missing,
            holdout=later_sample,
        )
        appraisal.attach_to(front)
    else:
        front = path_front(mandate, problem, solution, sample)
    config = BacktestConfig(mandate.costs, margin=mandate.constraints.margin)
    front.attachments.update(config_attachment(config))
    if forecast is None and sample.history is not None:
        front.make_ranges = partial(
            weight_ranges,
            sample,
            partial(_refit, mandate, universe, holdings, optimizer, settings),
            front.solutions,
            (front.scores if front.merits is None else front.merits).to_numpy() * problem.signs,
            settings.seed,
            slow=not solution.exact,
        )
    return front


def _fitted_sample(market: Market, mandate: Mandate, missing: str | None) -> Sample:
    """Every front states the risk-free rate, and its forward estimates start from it."""
    try:
        return Sample.of_market(market, mandate.needs | {Need.RISK_FREE}, missing)
    except DataError as error:
        # This fails again, unless only the rate was at fault and no objective reads it.
        sample = Sample.of_market(market, mandate.needs, missing)
        note = Note(f"A risk-free rate of 0 is assumed. {error}", NoteKind.METHOD)
        return replace(sample, notes=(*sample.notes, note))


def _from_first_open_bar(market: Market) -> Market:
    """Drop any first bars on which an exchange was shut, so that its assets do not seem late."""
    close = market.close.to_numpy()
    if is_priced(close[0]).all():
        return market
    return market.bars(int(opening_bars(~is_priced(close), market.dates).max()), None)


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


def _check_moments_are_enough(mandate: Mandate, holdout: object) -> None:
    if mandate.horizon > 1 or mandate.forecast:
        raise DataError("A horizon or a forecast needs prices, and Moments have none.")
    if holdout is not None:
        raise DataError("A holdout needs prices, and Moments have none.")
    if unmet := [each.name for each in mandate.measured if Need.HISTORY in each.needs]:
        lacking = {Need.HISTORY, Need.SPREAD}
        usable = [name for name, kind in VOCABULARY.items() if lacking.isdisjoint(kind.needs)]
        raise DataError(
            f"Moments are not enough for {listing(unmet)}: give prices, or choose from "
            f"{listing(usable, most=_NAMES_LISTED)}."
        )


def _check_holdings_are_weights(feasible_set: FeasibleSet) -> None:
    net = feasible_set.holdings.sum()
    gross = np.abs(feasible_set.holdings).sum()
    if net > _MAX_NET_HOLDINGS * max(feasible_set.max_budget, 1) or gross > _MAX_GROSS_HOLDINGS:
        raise ValueError("holdings are weights, such as 0.2 for 20%, not shares or money.")
