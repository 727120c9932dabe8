"""Methods that pick a few baskets from all tickers, to be traded around a fixed mean."""

from dataclasses import replace

import numpy as np

from mofin.core import Floats, Indices
from mofin.pairs.baskets import DEFAULT_MAX_NET, Baskets, FormedBasket
from mofin.pairs.conventions import FEW_BASKETS
from mofin.pairs.formation.base import FormationMethod
from mofin.pairs.formation.likeliest import pick_likeliest
from mofin.pairs.formation.pair_statistics import (
    Caveat,
    all_pairs,
    caveats_of,
    distances,
    engle_granger,
)
from mofin.pairs.formation.ranking import MAX_BASKETS, first_disjoint, pick_baskets
from mofin.pairs.formation.significance import SIGNIFICANCE_LEVEL, engle_granger_p_values
from mofin.pairs.universe import Universe


class DisjointBaskets(FormationMethod):
    """The most stationary baskets with no ticker in common, searched on the earlier bars."""

    origin = "with no ticker shared"
    settings = frozenset({"groups", "objectives", "max_legs", "effort"})
    can_be_dollar_neutral = True
    _picker = staticmethod(pick_baskets)

    def pick(self, universe: Universe) -> Baskets:
        config = self.config
        count = config.count or MAX_BASKETS
        ranked = self._picker(
            config.objectives, universe, config.constraints, count, config.effort, config.seed
        )
        return ranked.baskets

    def form(self, universe: Universe) -> list[FormedBasket]:
        return [_largest_leg_first(basket) for basket in self._pick_and_test(universe)]


class SelectedBaskets(DisjointBaskets):
    """The baskets that `select` finds on the earlier bars."""

    origin = "tested on later prices"
    _picker = staticmethod(pick_likeliest)


class CointegratedPairs(FormationMethod):
    """The most stationary pairs by Engle-Granger, among those that pass at 5%, with no overlap."""

    origin = "by cointegration"
    noun = "pair"

    def pick(self, universe: Universe) -> Baskets:
        pairs = all_pairs(universe)
        test = engle_granger(universe, pairs)
        ratios = test.hedge_ratios
        adf = test.residuals.adf
        is_sound = caveats_of(universe, pairs, test) == Caveat.NONE
        passes = engle_granger_p_values(adf) < SIGNIFICANCE_LEVEL
        is_hedged = np.abs(1 - ratios) <= DEFAULT_MAX_NET * (1 + ratios)
        eligible = np.flatnonzero(is_sound & passes & is_hedged)
        ranked = eligible[np.argsort(adf[eligible], kind="stable")]
        rows = ranked[first_disjoint(universe, pairs[ranked], self.config.count or MAX_BASKETS)]
        weights = np.column_stack([np.ones(len(rows)), -ratios[rows]])
        return Baskets(pairs[rows], weights / np.abs(weights).sum(axis=1, keepdims=True))


class NearestPairs(FormationMethod):
    """The distance method: the pairs whose rebased prices stayed closest, less twins."""

    origin = "by the distance between prices"
    noun = "pair"
    conventions = replace(FEW_BASKETS, spread="rebased")
    can_be_dollar_neutral = True

    def pick(self, universe: Universe) -> Baskets:
        pairs = all_pairs(universe)
        volatility = _half_difference_deviation(universe.price_covariance, pairs)
        move = _half_difference_deviation(universe.return_covariance, pairs)
        are_twins = universe.family[pairs[:, 0]] == universe.family[pairs[:, 1]]
        eligible = pairs[~universe.is_too_narrow(volatility, move) & ~are_twins]
        nearest_first = np.argsort(distances(universe, eligible), kind="stable")
        nearest = eligible[nearest_first[: self.config.count]]
        return Baskets(nearest, np.tile([0.5, -0.5], (len(nearest), 1)))


def _largest_leg_first(basket: FormedBasket) -> FormedBasket:
    """A hedge explains the first leg by the others."""
    order = np.argsort(-np.abs(basket.weights), kind="stable")
    tickers = [basket.tickers[leg] for leg in order]
    return replace(basket, tickers=tickers, weights=basket.weights[order])


def _half_difference_deviation(covariance: Floats, pairs: Indices) -> Floats:
    """Return the standard deviation of (a − b) / 2 for each pair."""
    a, b = pairs.T
    variance = covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
    return np.asarray(np.sqrt(np.maximum(variance, 0)) / 2)
