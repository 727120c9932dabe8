"""Picking the baskets, with no ticker in common, whose legs are likeliest to be tied together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices, checks, limits
from mofin.objectives import BaseObjective, Spreads, score
from mofin.pairs.baskets import Baskets
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.formation.hedges import likely_legs, top_rows_by_anchor
from mofin.pairs.formation.likelihood import PERSISTENCES, Evidence, fit_baskets
from mofin.pairs.formation.ranking import RankedBaskets, first_disjoint
from mofin.pairs.formation.regression import regression_weights
from mofin.pairs.formation.stand_ins import stand_in_penalties
from mofin.pairs.universe import Universe
from mofin.pareto import has_all_scores

# Each set of legs is weighted for these, of which the last is a random walk's.
_FITTED_PERSISTENCES = PERSISTENCES[1::2]
# A basket is left out if a random walk is this many times as likely.
_MAX_ODDS_AGAINST = 3.0
# An anchor's baskets fit about equally well while their log likelihoods are this close.
_TIE = 1.0


def pick_likeliest(
    objectives: Sequence[BaseObjective],
    universe: Universe,
    constraints: BasketConstraints,
    count: int,
    effort: float,
    seed: int,
) -> RankedBaskets:
    """Return the baskets that do not overlap, by the odds that their spreads truly revert.

    Each ticker, as an anchor, is taken for a mix of a few others plus AR(1) noise, and this is
    weighed against a residual that is a random walk. A basket's loss is minus its log odds.

    Args:
        objectives: They choose among those of an anchor's baskets that fit about equally well.
        universe: The tickers and bars to choose on.
        constraints: What makes a basket valid. The odds take the place of `cointegrated`, whose
            test a slow spread seldom passes.
        count: The most baskets to return.
        effort: Scales the search's work.
        seed: The same seed gives the same baskets.
    """
    effort = checks.positive("effort", effort, limits.MAX_EFFORT)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    constraints = replace(constraints, cointegrated=False)
    # Every leg of a real basket makes a promising anchor.
    fewest_anchors = 2 * count * constraints.max_legs
    found = likely_legs(universe, constraints, fewest_anchors, effort, rng)

    anchored = np.repeat(found, len(_FITTED_PERSISTENCES), axis=0)
    anchors = anchored[:, 0]
    persistences = np.tile(_FITTED_PERSISTENCES, len(found))
    fitted = regression_weights(universe, anchored, persistences, constraints.is_dollar_neutral)
    legs, weights = baskets = constraints.repair(anchored, fitted)
    evidence = Evidence.of(universe, anchors, fit_baskets(universe, baskets, anchors))

    is_plausible = (evidence.reversion > -np.log(_MAX_ODDS_AGAINST)) & (evidence.hedging > 0)
    (rows,) = is_plausible.nonzero()
    rows = rows[constraints.violation(universe, universe.spreads(legs[rows], weights[rows])) <= 0]
    best_reversion = np.full(len(universe.tickers), -np.inf)
    np.maximum.at(best_reversion, anchors[rows], evidence.reversion[rows])
    rows = rows[evidence.reversion[rows] >= best_reversion[anchors[rows]] - _TIE]
    if not len(rows):
        return RankedBaskets(Baskets(legs[rows], weights[rows]), np.empty(0))

    tied = universe.spreads(legs[rows], weights[rows])
    rows = rows[_best_compromises(objectives, tied, anchors[rows], evidence.reversion[rows])]
    # An anchor ranks by its best fit, whichever basket stands for it.
    log_odds = evidence.log_odds[rows] + best_reversion[anchors[rows]] - evidence.reversion[rows]
    losses = stand_in_penalties(universe, anchored[rows]) - log_odds

    order = np.argsort(losses, kind="stable")
    order = order[first_disjoint(universe, legs[rows[order]], count)]
    return RankedBaskets(Baskets(legs[rows[order]], weights[rows[order]]), losses[order])


def _best_compromises(
    objectives: Sequence[BaseObjective], spreads: Spreads, anchors: Indices, likelihoods: Floats
) -> Indices:
    """Return each anchor's row with the best sum of ranks on the objectives, and then the likelier.

    No other basket of the anchor dominates it. A basket that lacks a score is passed over.
    """
    with np.errstate(all="ignore"):
        losses = score(objectives, spreads) * [objective.sign for objective in objectives]
    rows = np.argsort(-likelihoods, kind="stable")
    rows = rows[has_all_scores(losses[rows])]
    ranks = pd.DataFrame(losses[rows]).groupby(anchors[rows]).rank().to_numpy()
    return rows[top_rows_by_anchor(anchors[rows], -ranks.sum(axis=1), 1)]
