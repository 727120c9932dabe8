"""`search`: the best trade-offs among baskets."""

from collections.abc import Iterable

import numpy as np

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import InfeasibleError, Note, NoteKind, checks, limits
from mofin.market import MarketLike, as_market
from mofin.objectives import ObjectiveLike
from mofin.pairs.baskets import DEFAULT_MAX_NET
from mofin.pairs.formation.constraints import (
    DEFAULT_MAX_LEGS,
    DEFAULT_MIN_WEIGHT,
    BasketConstraints,
)
from mofin.pairs.formation.fronts import DEFAULT_OBJECTIVES, basket_front, basket_objectives
from mofin.pairs.universe import Groups, Universe
from mofin.pareto import Front

_IN_SAMPLE = Note(
    "In sample: a search finds baskets that look cointegrated even among random walks. Use select "
    "for baskets that are tested on later prices.",
    NoteKind.HINDSIGHT,
)


def search(
    market: MarketLike,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    max_legs: int = DEFAULT_MAX_LEGS,
    points: int = 100,
    dollar_neutral: bool = False,
    groups: Groups | None = None,
    min_weight: float = DEFAULT_MIN_WEIGHT,
    max_net: float = DEFAULT_MAX_NET,
    cointegrated: bool = True,
    costs: Costs = DEFAULT_COSTS,
    effort: float = 1.0,
    seed: int = 0,
) -> Front:
    """Search baskets with NSGA-II.

    Args:
        market: A Market or a DataFrame of prices. Incomplete and stale tickers are left out.
        objectives: Two to ten spread objectives, or Objectives of your own, which get spreads.
        max_legs: The most tickers in a basket, from 2 to 6.
        points: The most baskets to return.
        dollar_neutral: Hold as much short as long, which is `max_net=0`.
        groups: The group of each ticker, such as its sector. A basket stays within one.
        min_weight: The least size of a leg.
        max_net: The most that |Σw| may be.
        cointegrated: Require an `adf_margin` below zero.
        costs: Spreads too narrow to pay for a round trip are left out.
        effort: Scales the search's work, and its time.
        seed: The same seed gives the same front.

    Returns:
        A Front, scored in sample, whose `solutions` are signed weights by ticker with Σ|w| = 1.
    """
    from mofin.pairs.formation.operators import BasketSearch
    from mofin.pareto import thin_front

    resolved = basket_objectives(objectives)
    if dollar_neutral:
        max_net = 0.0
    constraints = BasketConstraints(max_legs, min_weight, max_net, cointegrated)
    checks.whole_number("points", points, 2, limits.MAX_POINTS)
    universe = Universe.of(as_market(market), groups, Costs.checked(costs).lowest_rate).tradable()

    problem = BasketSearch(resolved, universe, constraints, explain_prices=True)
    archive = problem.run(effort, seed)
    if not len(archive.solutions):
        raise InfeasibleError(
            f"No basket of {universe.describe()} was found with {constraints.describe()}, and wide "
            "enough to pay for a round trip. Try more tickers, or cointegrated=False."
        )
    rows = thin_front(archive.losses, points, np.random.default_rng(seed))
    first_scores = archive.losses[rows, 0] * resolved[0].sign
    rows = rows[np.argsort(first_scores, kind="stable")]

    front = basket_front(resolved, universe, constraints, problem.decode(archive.solutions[rows]))
    front.facts["Method"] = f"NSGA-II, seed {seed}"
    front.notes.append(_IN_SAMPLE)
    return front
