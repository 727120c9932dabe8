"""`frontier`: the best trade-offs between objectives, over portfolios of a market's assets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import checks, limits
from mofin.core.arrays import Floats
from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market import Market, MarketLike, Moments, as_market
from mofin.market.calendar import DateLike
from mofin.market.gaps import MISSING_POLICIES
from mofin.market.holdout import split
from mofin.objectives import VOCABULARY, BaseObjective, ObjectiveLike, Sample, needs, trade_off
from mofin.pareto import Front
from mofin.portfolio.constraints import Constraints
from mofin.portfolio.exact import convex_problem
from mofin.portfolio.region import Region
from mofin.portfolio.results import Solved, portfolio_front

METHODS = ("auto", "exact", "nsga2")
_SILENT_BARS = 10
DEFAULT_OBJECTIVES = ("return", "volatility")


def frontier(
    market: MarketLike | Moments,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    points: int = 100,
    constraints: Constraints | None = None,
    holdings: "Mapping[str, float] | pd.Series | None" = None,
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
        holdings: Your current weights by ticker, which are scored beside the front.
        holdout: Keep this fraction of the last bars, or those from this date on, out of the fit,
            and score the same portfolios on them as `front.holdout`.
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
    constraints = checked_constraints(constraints)
    if missing is not None:
        checks.one_of("missing", missing, MISSING_POLICIES)
    later = None
    if isinstance(market, Moments):
        sample, universe = _sample_of_moments(market, chosen, holdout), market.mean.index
    else:
        prices = as_market(market)
        fitting, rest = (prices, None) if holdout is None else split(prices, holdout)
        sample, universe = Sample.of_market(fitting, needs(chosen), missing), prices.close.columns
        if rest is not None:
            later = _later_sample(rest, sample, needs(chosen))
    region = constraints.compile(sample.tickers, universe)
    held = None if holdings is None else _aligned(holdings, sample.tickers)
    solved = solve(chosen, sample, region, method, points, effort, seed)
    front = portfolio_front(chosen, sample, solved, held, constraints.describe(), later)
    if loose := constraints.ungrouped(sample.tickers):
        front.notes.append(f"In no group, and so under no group limit: {listing(loose)}.")
    return front


def frontier_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Resolve the objectives of a frontier of portfolios."""
    chosen = trade_off(objectives)
    if spread := [objective.name for objective in chosen if "spread" in objective.needs]:
        raise ValueError(f"Only baskets have {listing(spread)}: see mofin.pairs.search.")
    return chosen


def checked_constraints(constraints: Constraints | None) -> Constraints:
    """The constraints, or the default ones."""
    if constraints is not None and not isinstance(constraints, Constraints):
        raise TypeError("constraints must be a mofin.Constraints(...).")
    return constraints or Constraints()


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


def _sample_of_moments(
    moments: Moments, objectives: Sequence[BaseObjective], holdout: object
) -> Sample:
    if holdout is not None:
        raise DataError("A holdout needs prices, and Moments have none.")
    if unmet := [objective.name for objective in objectives if "history" in objective.needs]:
        enough = [name for name, kind in VOCABULARY.items() if set(kind.needs) <= {"risk_free"}]
        raise DataError(
            f"Moments are not enough for {listing(unmet)}: give prices, or choose from "
            f"{listing(enough)}."
        )
    return Sample.of_moments(moments)


def _aligned(holdings: "Mapping[str, float] | pd.Series", tickers: pd.Index) -> Floats:
    if not hasattr(holdings, "keys"):
        raise TypeError("holdings must be weights by ticker, in a dict or a Series.")
    weights = np.zeros(len(tickers))
    for ticker, weight in holdings.items():
        if checks.number(f"The holding of {ticker}", weight):
            if str(ticker) not in tickers:
                raise DataError(f"holdings has {ticker}, which is not among the assets.")
            weights[tickers.get_loc(str(ticker))] += weight
    if weights.sum() > 2 or np.abs(weights).sum() > 10:
        raise ValueError("holdings are weights, such as 0.2 for 20%, not shares or money.")
    return weights


def _later_sample(later: Market, fitted: Sample, read: set[str]) -> Sample:
    """The fit's assets on the later bars.

    None can be dropped now: knowing that it would stop trading would have been look-ahead. As in
    the ledger, it is sold at its last price, and the proceeds earn nothing.
    """
    close = later.close[fitted.tickers].dropna(how="all")
    ended = close.iloc[-_SILENT_BARS:].isna().all() & close.notna().any()
    sold = close.bfill().isna() & ended
    notes = [f"Held as cash after the last price: {listing(close.columns[ended])}."] * int(
        ended.any()
    )
    return Sample.of_market(
        later.replace(close=close.mask(sold, close.ffill()), notes=notes), read, "trim"
    )
