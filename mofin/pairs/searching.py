"""`search`: the best trade-offs among baskets."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Floats, Indices, InfeasibleError, checks, limits, listing
from mofin.market import MarketLike, as_market
from mofin.objectives import BaseObjective, Objective, ObjectiveLike, front_objectives, score
from mofin.pairs.baskets import NO_LEG, BasketRules
from mofin.pairs.universe import Groups, TooFewTickersError, Universe
from mofin.pareto import Front, axes_of

if TYPE_CHECKING:
    from mofin.pairs.operators import BasketSearch
    from mofin.pareto import Archive

DEFAULT_OBJECTIVES = ("spread_volatility", "zero_crossings", "adf_margin", "spread_magnitude")
_GENERATIONS = 12
_IN_SAMPLE = (
    "In sample: a search finds baskets that look cointegrated even among random walks. Use select "
    "for baskets that are tested on later bars."
)


def search(
    market: MarketLike,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    max_legs: int = 4,
    points: int = 100,
    dollar_neutral: bool = False,
    groups: Groups | None = None,
    min_weight: float = 0.05,
    max_net: float = 0.5,
    cointegrated: bool = True,
    costs: Costs = DEFAULT_COSTS,
    effort: float = 1.0,
    seed: int = 0,
) -> Front:
    """Search baskets with NSGA-II. `solutions` holds signed weights by ticker, with Σ|w| = 1.

    Args:
        market: A Market or a DataFrame of prices. Incomplete and stale tickers are left out.
        objectives: Two to ten spread objectives, or Objectives of your own, which get spreads.
        max_legs: From 2 to 6.
        points: The most baskets to return.
        dollar_neutral: Hold as much short as long, which is `max_net=0`.
        groups: The group of each ticker, such as its sector. A basket stays within one.
        min_weight: The least size of a leg.
        max_net: The most that |Σw| may be.
        cointegrated: Require an `adf_margin` below zero.
        costs: Spreads too narrow to pay for a round trip are left out.
        effort: Scales the search's work, and its time.
        seed: The same seed gives the same front.
    """
    from mofin.pareto import thin_front

    chosen = basket_objectives(objectives)
    rules = BasketRules(max_legs, min_weight, 0.0 if dollar_neutral else max_net, cointegrated)
    checks.whole_number("points", points, 2, limits.MAX_POINTS)
    universe = tradable(Universe.of(as_market(market), groups, Costs.checked(costs).rate))
    problem, archive = evolve_baskets(chosen, universe, rules, effort, seed, by_levels=True)
    if not len(archive.costs):
        raise InfeasibleError(
            f"No basket of {universe.describe()} was found with {rules.describe()}, and wide "
            "enough to pay for a round trip. Try more tickers, or cointegrated=False."
        )
    rows = thin_front(archive.costs, points, np.random.default_rng(seed))
    rows = rows[np.argsort(archive.costs[rows, 0] * chosen[0].sign, kind="stable")]
    front = basket_front(chosen, universe, rules, *problem.parts(archive.solutions[rows]))
    front.facts["Method"] = f"NSGA-II, seed {seed}"
    front.notes.append(_IN_SAMPLE)
    return front


def basket_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Resolve the objectives of a front of baskets."""
    chosen = front_objectives(objectives)
    if unfit := [
        o.name for o in chosen if "spread" not in o.needs and not isinstance(o, Objective)
    ]:
        raise ValueError(
            f"A spread has no {listing(unfit)}. Choose from {listing(DEFAULT_OBJECTIVES)}, adf and "
            "half_life."
        )
    return chosen


def tradable(universe: Universe, judged_on: Universe | None = None) -> Universe:
    """Without the tickers that are stale or like cash, on all its bars or on some of them."""
    judged = judged_on or universe
    # A leg that hardly moves hedges nothing, and leaves a bet on the others.
    like_cash = judged.too_still(np.diff(judged.levels).std(axis=1))[~judged.stale]
    return universe.without(judged.stale, "stale prices").without(like_cash, "moving like cash")


def evolve_baskets(
    objectives: Sequence[BaseObjective],
    universe: Universe,
    rules: BasketRules,
    effort: float,
    seed: int,
    by_levels: bool,
) -> tuple["BasketSearch", "Archive"]:
    """Run the search."""
    from mofin.pairs.operators import POPULATION, BasketSearch
    from mofin.pareto import evolve

    generations = round(_GENERATIONS * checks.positive("effort", effort, limits.MAX_EFFORT))
    if len(set(zip(universe.group, universe.family, strict=True))) == len(set(universe.group)):
        raise TooFewTickersError("No two tickers share a group without being duplicates.")
    problem = BasketSearch(objectives, universe, rules, by_levels)
    with np.errstate(all="ignore"):  # undefined scores are expected, and never survive
        return problem, evolve(
            problem, POPULATION, generations, checks.whole_number("seed", seed, 0)
        )


def basket_front(
    objectives: Sequence[BaseObjective],
    universe: Universe,
    rules: BasketRules,
    legs: Indices,
    weights: Floats,
) -> Front:
    """These baskets, scored on the universe's bars."""
    spreads, used = universe.spreads(legs, weights), legs != NO_LEG
    by_ticker = np.zeros((len(legs), len(universe.tickers)))
    by_ticker[used.nonzero()[0], legs[used]] = weights[used]
    details = {
        "legs": used.sum(axis=1),
        "net": weights.sum(axis=1),
        "half_life": spreads.statistics().half_life,
    }
    return Front(
        pd.DataFrame(score(objectives, spreads), columns=[o.name for o in objectives]),
        pd.DataFrame(by_ticker, columns=universe.tickers),
        axes_of(objectives),
        details=pd.DataFrame(details),
        returns=pd.DataFrame(np.diff(spreads.series).T, universe.dates[1:]),
        kind="basket",
        facts={"Data": universe.describe(), "Baskets": rules.describe()},
        notes=list(universe.notes),
    )
