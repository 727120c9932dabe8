"""`frontier`: the best trade-offs between objectives, over portfolios of a market's assets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import checks, limits
from mofin.core.arrays import Floats
from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market import MarketLike, Moments, as_market
from mofin.market.gaps import MISSING_POLICIES
from mofin.objectives import VOCABULARY, BaseObjective, ObjectiveLike, Sample, resolve
from mofin.pareto import Front
from mofin.portfolio.constraints import Constraints
from mofin.portfolio.exact import convex_problem
from mofin.portfolio.region import Region
from mofin.portfolio.results import Solved, portfolio_front

METHODS = ("auto", "exact", "nsga2")
DEFAULT_OBJECTIVES = ("return", "volatility")


def frontier(
    market: MarketLike | Moments,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    points: int = 100,
    constraints: Constraints | None = None,
    holdings: "Mapping[str, float] | pd.Series | None" = None,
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
        holdings: Your current weights by ticker, which are scored beside the front.
        method: "exact" for return against one convex risk, "nsga2" for anything, "auto" for
            exact where possible, or a pymoo algorithm.
        missing: What to do about short histories: "error", "drop" those tickers or "trim" those
            dates. The market's own setting unless given.
        effort: Scales the work of a search, and its time. Exact frontiers need none.
        seed: The same seed gives the same front.
    """
    chosen = frontier_objectives(objectives)
    points = checks.whole_number("points", points, 2, limits.MAX_POINTS)
    effort = checks.positive("effort", effort, limits.MAX_EFFORT)
    seed = checks.whole_number("seed", seed, 0)
    if constraints is None:
        constraints = Constraints()
    elif not isinstance(constraints, Constraints):
        raise TypeError("constraints must be a mofin.Constraints(...).")
    sample, universe = _sample(market, chosen, missing)
    region = constraints.compile(sample.tickers, universe)
    held = None if holdings is None else _aligned(holdings, sample.tickers)
    solved = solve(chosen, sample, region, method, points, effort, seed)
    return portfolio_front(chosen, sample, solved, held, constraints.describe())


def frontier_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Resolve objectives, and check that there are enough for a trade-off."""
    chosen = resolve(objectives)
    if not 2 <= len(chosen) <= limits.MAX_OBJECTIVES:
        raise ValueError(
            f"A frontier takes 2 to {limits.MAX_OBJECTIVES} objectives, not {len(chosen)}."
        )
    return chosen


def solve(
    objectives: Sequence[BaseObjective],
    sample: Sample,
    region: Region,
    method: Any,
    points: int,
    effort: float,
    seed: int,
) -> Solved:
    """The weights along a frontier, by the best method that applies."""
    named = isinstance(method, str)
    if named and checks.one_of("method", method, METHODS) != "nsga2":
        if problem := convex_problem(objectives, sample, region):
            optima = problem.sweep(points)
            weights = region.tidy(np.array([optimum.weights for optimum in optima]))
            return Solved(weights, all(optimum.proven for optimum in optima), "convex optimisation")
        if method == "exact":
            raise ValueError(
                f"There is no exact method for {listing(o.name for o in objectives)}. There is one "
                "for return against variance, volatility, semideviation, downside_risk or cvar; "
                'method="auto" searches for the rest.'
            )
    # Imported here: pymoo and numba take longer to load than an exact frontier takes to solve.
    from mofin.pareto.evolution import is_algorithm
    from mofin.portfolio.search import search

    if not named and not is_algorithm(method):
        raise TypeError(f"method must be {listing(METHODS)} or a pymoo algorithm, not {method!r}.")
    algorithm = None if named else method
    weights = search(
        objectives, sample, region, points=points, effort=effort, seed=seed, algorithm=algorithm
    )
    name = "NSGA-II with gradient steps" if named else f"pymoo's {type(method).__name__}"
    return Solved(region.tidy(weights), False, f"{name}, seed {seed}")


def _sample(
    market: MarketLike | Moments, objectives: Sequence[BaseObjective], missing: str | None
) -> tuple[Sample, pd.Index]:
    """The sample, and every ticker that was given, dropped ones too."""
    if missing is not None:
        checks.one_of("missing", missing, MISSING_POLICIES)
    if not isinstance(market, Moments):
        prices = as_market(market)
        needs = {need for objective in objectives for need in objective.needs}
        return Sample.of_market(prices, needs, missing), prices.close.columns
    if unmet := [objective.name for objective in objectives if "history" in objective.needs]:
        enough = [name for name, kind in VOCABULARY.items() if "history" not in kind.needs]
        raise DataError(
            f"Moments are not enough for {listing(unmet)}: give prices, or choose from "
            f"{listing(enough)}."
        )
    return Sample.of_moments(market), market.mean.index


def _aligned(holdings: "Mapping[str, float] | pd.Series", tickers: pd.Index) -> Floats:
    if not hasattr(holdings, "keys"):
        raise TypeError("holdings must be weights by ticker, in a dict or a Series.")
    weights = np.zeros(len(tickers))
    for ticker, weight in holdings.items():
        if checks.number(f"The holding of {ticker}", weight):
            if str(ticker) not in tickers:
                raise DataError(f"holdings has {ticker}, which is not among the assets.")
            weights[tickers.get_loc(str(ticker))] += weight
    if np.abs(weights).sum() > 10:
        raise ValueError("holdings are weights, such as 0.2 for 20%, not shares or money.")
    return weights
