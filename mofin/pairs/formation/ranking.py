"""Picking a few baskets, with no ticker in common, from all that a short search tries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, checks, limits
from mofin.objectives import BaseObjective, Spreads
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.universe import Universe

MAX_BASKETS = 200

# A long search finds baskets that are stationary by chance, and they crowd out the real ones.
_SHARE_OF_A_FULL_SEARCH = 0.25
_REFIT_PERSISTENCE = 0.9
_HEDGING_REWARD = 1.5
# A leg within this factor of the least weight allowed is padding.
_PADDING_FACTOR = 1.001


class RankedBaskets(NamedTuple):
    """Baskets, best first.

    Attributes:
        baskets: Their legs and weights.
        losses: What they were ranked by, where lower is better: (baskets,).
    """

    baskets: Baskets
    losses: Floats


def pick_baskets(
    objectives: Sequence[BaseObjective],
    universe: Universe,
    constraints: BasketConstraints,
    count: int,
    effort: float,
    seed: int,
) -> RankedBaskets:
    """Return the best baskets that do not overlap, among all the legs that a short search tries.

    Args:
        objectives: What steers the search. They play no part in the ranking.
        universe: The tickers and bars to choose on.
        constraints: What makes a basket valid.
        count: The most baskets to return.
        effort: Scales the search's work.
        seed: The same seed gives the same baskets.
    """
    from mofin.pairs.formation.operators import BasketSearch

    effort = _SHARE_OF_A_FULL_SEARCH * checks.positive("effort", effort, limits.MAX_EFFORT)
    problem = BasketSearch(objectives, universe, constraints, explain_prices=False)
    problem.run(effort, seed)
    legs, weights = problem.refit_all_tried(_REFIT_PERSISTENCE)

    spreads = universe.spreads(legs, weights)
    losses = _ranking_losses(universe, spreads, constraints.min_weight)
    (valid,) = (constraints.violation(universe, spreads) <= 0).nonzero()
    candidates = valid[_best_for_each_largest_leg(universe, legs[valid], weights[valid])]
    ranked = candidates[np.argsort(losses[candidates], kind="stable")]
    rows = ranked[first_disjoint(universe, legs[ranked], count)]
    return RankedBaskets(Baskets(legs[rows], weights[rows]), losses[rows])


def first_disjoint(universe: Universe, legs: Indices, count: int) -> list[int]:
    """Return the rows of the first baskets that share no ticker, nor twins of one.

    Args:
        universe: Says which tickers are twins.
        legs: The baskets, best first: (baskets, slots).
        count: The most rows to return.
    """
    rows: list[int] = []
    taken: set[int] = set()
    for row, basket in enumerate(legs):
        families = set(universe.family[basket[basket != NO_LEG]].tolist())
        if families.isdisjoint(taken):
            rows.append(row)
            taken |= families
            if len(rows) == count:
                break
    return rows


def _ranking_losses(universe: Universe, spreads: Spreads, min_weight: float) -> Floats:
    """Return each basket's `adf_margin`, less a reward for hedging day-to-day moves.

    Legs that are truly tied together hedge those moves, and chance fits to prices do not.
    """
    legs = spreads.legs
    weights = spreads.leg_weights
    leg_variances = universe.return_covariance.diagonal()[legs]
    move_if_uncorrelated = np.sqrt((weights**2 * leg_variances).sum(axis=1))
    with np.errstate(all="ignore"):
        share_unhedged = spreads.statistics().move / move_if_uncorrelated
        losses = spreads.adf_margin() + _HEDGING_REWARD * np.log(share_unhedged)
    # A basket with padding is better judged without it, so each such leg adds 1.
    is_padding = (legs != NO_LEG) & (np.abs(weights) < _PADDING_FACTOR * min_weight)
    return np.asarray(losses + is_padding.sum(axis=1))


def _best_for_each_largest_leg(universe: Universe, legs: Indices, weights: Floats) -> Indices:
    """Return, among the baskets that hedge the same largest leg, the row that predicts it best.

    They are compared by BIC. A look-alike in place of a true leg can win on the ADF statistic by
    luck, but not on this.
    """
    statistics = universe.spreads(legs, weights).statistics()
    bars = len(universe.dates)
    rows = np.arange(len(legs))
    largest_slot = np.abs(weights).argmax(axis=1)
    largest_leg = legs[rows, largest_slot]
    largest_weight = weights[rows, largest_slot]

    # What is left of the largest leg's move after its hedge, and after the spread's reversion.
    hedged_variance = (statistics.move / largest_weight) ** 2
    residual_variance = hedged_variance / (1 + statistics.dickey_fuller**2 / bars)
    # A leg pays for its weight, and for having been picked among the tickers.
    penalty_per_leg = np.log(bars) + 2 * np.log(len(universe.tickers))
    bic = bars * np.log(residual_variance) + penalty_per_leg * (legs != NO_LEG).sum(axis=1)

    best_first = np.argsort(bic, kind="stable")
    _, first_of_each = np.unique(largest_leg[best_first], return_index=True)
    return best_first[first_of_each]
