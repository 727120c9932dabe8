"""A front of baskets for every ticker: the ticker itself, its anchor, against a few hedges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, Mask
from mofin.objectives import BaseObjective, Spreads, score
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.formation.islands import SubsetSearch
from mofin.pairs.formation.regression import covariance_blocks
from mofin.pairs.universe import Universe

_GENERATIONS = 6  # at an effort of 1
# Beyond the hedges of a full basket. A wider choice mostly finds chance fits.
_SPARE_PARTNERS = 3
# The t statistics that hedges need. One among several must earn its place.
_LEAST_T_ALONE = 2.0
_LEAST_T_AMONG_OTHERS = 3.0
_RIDGE = 1e-10


class AnchorFronts(NamedTuple):
    """The baskets that no other of the same anchor dominates, in the order of their anchors.

    Attributes:
        baskets: Each has its anchor as its first leg, held long.
        scores: (baskets, objectives).
    """

    baskets: Baskets
    scores: Floats

    def rows_by_anchor(self) -> list[Indices]:
        """Return the rows of each anchor's front."""
        anchors = self.baskets.legs[:, 0]
        rows = np.arange(len(anchors))
        return np.split(rows, np.flatnonzero(np.diff(anchors)) + 1) if len(rows) else []


class AnchorSearch:
    """The search for each ticker's hedges, among the partners that best explain its returns.

    Args:
        objectives: What spreads are scored on.
        universe: The tickers and bars to choose on.
        detrended: Its log prices as the traded spread sees them: (assets, bars).
        constraints: The most legs, and the most net exposure.

    Attributes:
        partners: Each ticker's possible hedges, and then NO_LEG: (assets, candidates).
    """

    def __init__(
        self,
        objectives: Sequence[BaseObjective],
        universe: Universe,
        detrended: Floats,
        constraints: BasketConstraints,
    ) -> None:
        self._objectives = objectives
        self._signs = np.array([objective.sign for objective in objectives])
        self._universe = universe
        self._detrended = detrended
        self._constraints = constraints
        self._hedges = constraints.max_legs - 1
        self.partners = _partners(universe, self._hedges + _SPARE_PARTNERS)

    def run(self, effort: float, seed: int) -> AnchorFronts:
        """Return each anchor's front, as NSGA-II finds it.

        Args:
            effort: Scales the number of generations.
            seed: The same seed gives the same fronts.
        """
        assets, candidates = self.partners.shape
        search = SubsetSearch(assets, candidates, self._hedges, len(self._signs), self.losses)
        # Every pair, and the best two and the best three partners, and so on.
        pairs = 1 << np.arange(candidates)
        first = np.union1d(pairs, pairs.cumsum()[: self._hedges])
        generations = round(_GENERATIONS * effort)
        anchors, subsets = search.run(first, generations, np.random.default_rng(seed)).nonzero()
        baskets, _ = self._baskets(anchors, subsets)
        return AnchorFronts(baskets, search.losses[anchors, subsets] * self._signs)

    def losses(self, anchors: Indices, subsets: Indices) -> Floats:
        """Return scores signed so that less is better, NaN if not valid: (baskets, objectives).

        Args:
            anchors: Each basket's anchor: (baskets,).
            subsets: Its hedges, as a bit for each of that anchor's partners: (baskets,).
        """
        universe = self._universe
        (legs, weights), is_sound = self._baskets(anchors, subsets)
        losses = np.full((len(legs), len(self._signs)), np.nan)
        if not is_sound.any():
            return losses
        plain = universe.spreads(legs[is_sound], weights[is_sound])
        traded = Spreads(
            self._detrended, universe.periods_per_year, plain.legs, plain.leg_weights, plain
        )
        with np.errstate(all="ignore"):
            scores = score(self._objectives, traded)
        scores[self._constraints.violation(universe, plain) > 0] = np.nan
        losses[is_sound] = scores * self._signs
        return losses

    def _baskets(self, anchors: Indices, subsets: Indices) -> tuple[Baskets, Mask]:
        """Return baskets hedged by regression on returns, and whether each hedge is a real one."""
        bit_of_partner = 1 << np.arange(self.partners.shape[1])
        is_in = (subsets[:, None] & bit_of_partner) != 0
        chosen_first = np.argsort(~is_in, axis=1, kind="stable")[:, : self._hedges]
        is_chosen = np.take_along_axis(is_in, chosen_first, axis=1)
        hedges = np.where(is_chosen, self.partners[anchors[:, None], chosen_first], NO_LEG)
        legs = np.column_stack([anchors, hedges])
        is_used = hedges != NO_LEG

        slopes, t_statistics = _regressions(self._universe, legs)
        least_t = np.where(is_used.sum(axis=1) == 1, _LEAST_T_ALONE, _LEAST_T_AMONG_OTHERS)
        is_sound = np.asarray((~is_chosen | (t_statistics >= least_t[:, None])).all(axis=1))
        slopes = np.where(is_sound[:, None], slopes, 1.0)
        if self._constraints.is_dollar_neutral:
            slopes /= slopes.sum(axis=1, keepdims=True)
        weights = np.column_stack([np.ones(len(legs)), -slopes])
        return Baskets(legs, weights / np.abs(weights).sum(axis=1, keepdims=True)), is_sound


def _partners(universe: Universe, count: int) -> Indices:
    """Return the most correlated tickers in each one's group, twins aside: (assets, count)."""
    deviations = np.sqrt(universe.return_covariance.diagonal())
    correlations = universe.return_covariance / np.outer(deviations, deviations)
    family = universe.family
    is_allowed = np.equal.outer(universe.group, universe.group) & ~np.equal.outer(family, family)
    stands_for_family = family == np.arange(len(family))
    is_allowed &= np.outer(stands_for_family, stands_for_family)
    correlations[~is_allowed] = -np.inf
    best = np.argsort(-correlations, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(is_allowed, best, axis=1), best, NO_LEG)


def _regressions(universe: Universe, legs: Indices) -> tuple[Floats, Floats]:
    """Return the slopes of the first leg's returns on the others', and their t statistics."""
    is_used = legs != NO_LEG
    identity = np.eye(legs.shape[1])
    blocks = covariance_blocks(universe.return_covariance, legs)
    precision = np.linalg.inv(blocks * (1 + _RIDGE * identity))
    slopes = -precision[:, 0, 1:] / precision[:, 0, :1]
    diagonal = precision.diagonal(axis1=1, axis2=2)
    partial = -precision[:, 0, 1:] / np.sqrt(diagonal[:, :1] * diagonal[:, 1:])
    freedom = len(universe.dates) - 1 - is_used.sum(axis=1, keepdims=True)
    return slopes, partial * np.sqrt(freedom / np.maximum(1 - partial**2, _RIDGE))
