"""Formation methods: which baskets a trader takes from a window of prices.

To add one, subclass `FormationMethod`, define `pick`, and list it in `FORMATION_METHODS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.market import Market, in_timezone_of, returns_before_holdout
from mofin.pairs.baskets import DEFAULT_MAX_NET, NO_LEG, Baskets, FormedBasket
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.formation.fronts import DEFAULT_OBJECTIVES, basket_objectives
from mofin.pairs.formation.given import GivenBasket
from mofin.pairs.formation.holdout import (
    DEFAULT_FDR,
    DEFAULT_HOLDOUT,
    MIN_BARS_TO_TEST,
    holdout_test,
    split_holdout,
)
from mofin.pairs.formation.pair_statistics import (
    Caveat,
    all_pairs,
    caveats_of,
    distances,
    engle_granger,
)
from mofin.pairs.formation.ranking import first_disjoint, pick_baskets
from mofin.pairs.formation.significance import SIGNIFICANCE_LEVEL, engle_granger_p_values
from mofin.pairs.trading.hedges import ols_weights
from mofin.pairs.trading.spreads import LogSpread, RebasedSpread, Spread
from mofin.pairs.universe import MIN_BARS, Groups, Universe


@dataclass(frozen=True, eq=False)
class FormationConfig:
    """A trader's settings that bear on formation. A method reads those that it needs.

    Attributes:
        count: The most baskets to form.
        significant_only: Whether only baskets that pass their test will be traded.
        constraints: What makes a searched basket valid.
        groups: The group of each ticker, within which a basket stays.
        cost_rate: The cost of trading one way, which decides what is too narrow to trade.
        effort: Scales a search's work.
        seed: Of a search, and of the test's sign flips.
    """

    count: int
    significant_only: bool
    constraints: BasketConstraints
    groups: Groups | None
    cost_rate: float
    effort: float
    seed: int


class FormationMethod(ABC):
    """A way of picking baskets. Every method is tested alike, on the last third of the window.

    Args:
        config: The trader's settings.

    Attributes:
        noun: What it forms, for a description.
        searches: Whether it searches, and so heeds `max_legs` and `effort`.
        can_be_dollar_neutral: Whether its weights can be made to hold as much short as long.
        spread_type: How its baskets' z-scores are measured, unless the trader has a `hedge`.
    """

    noun: ClassVar[str] = "basket"
    searches: ClassVar[bool] = False
    can_be_dollar_neutral: ClassVar[bool] = False
    spread_type: ClassVar[type[Spread]] = LogSpread

    def __init__(self, config: FormationConfig) -> None:
        self.config = config

    @abstractmethod
    def pick(self, universe: Universe) -> Baskets:
        """Return its baskets, best first.

        Args:
            universe: The tickers and bars to choose on.
        """

    @property
    def min_bars(self) -> int:
        """The shortest formation window that it can work on."""
        return MIN_BARS_TO_TEST

    def universe(self, past: Market) -> Universe:
        """Return the tickers that it may choose among.

        Args:
            past: The formation window.
        """
        return Universe.of(past, self.config.groups, self.config.cost_rate).tradable()

    def form(self, universe: Universe) -> list[FormedBasket]:
        """Return the baskets to trade, each with its test if it has one.

        They are picked on the whole window, and keep a test if the earlier bars picked them too.
        With `significant_only` they are the earlier bars' picks, so that all are tested.

        Args:
            universe: The whole formation window.
        """
        tested = self._pick_and_test(universe)
        if self.config.significant_only:
            return tested
        tested_by_legs = {frozenset(basket.tickers): basket for basket in tested}
        formed = []
        for basket in self._pick_untested(universe):
            with_test = tested_by_legs.get(frozenset(basket.tickers), basket)
            formed.append(replace(with_test, weights=basket.weights))
        return formed

    def has_users_weights(self, basket: FormedBasket) -> bool:
        """Return whether the user chose a basket's weights, which may then be one-sided.

        Args:
            basket: One that it formed.
        """
        return False

    @property
    def required(self) -> Sequence[GivenBasket]:
        """The baskets that it was told to form, whose absence from a window must be explained."""
        return []

    def _pick_and_test(self, universe: Universe) -> list[FormedBasket]:
        """Return the picks of the window's earlier bars, tested on its later ones."""
        earlier, later = split_holdout(universe, DEFAULT_HOLDOUT)
        baskets = self.pick(earlier)
        test = holdout_test(later, baskets, DEFAULT_FDR, self.config.seed)
        return [
            FormedBasket(weights, float(test.p_values[row]), bool(test.significant[row]))
            for row, weights in enumerate(_weights_by_ticker(earlier, baskets))
        ]

    def _pick_untested(self, universe: Universe) -> list[FormedBasket]:
        baskets = self.pick(universe)
        return [FormedBasket(weights) for weights in _weights_by_ticker(universe, baskets)]


class SearchedBaskets(FormationMethod):
    """The baskets that `select` gives: searched by NSGA-II on the earlier bars, and all tested."""

    searches = True
    can_be_dollar_neutral = True

    def pick(self, universe: Universe) -> Baskets:
        config = self.config
        objectives = basket_objectives(DEFAULT_OBJECTIVES)
        ranked = pick_baskets(
            objectives, universe, config.constraints, config.count, config.effort, config.seed
        )
        return ranked.baskets

    def form(self, universe: Universe) -> list[FormedBasket]:
        # The largest leg comes first, since a hedge explains it by the others.
        return [
            replace(basket, weights=basket.weights.sort_values(key=abs, ascending=False))
            for basket in self._pick_and_test(universe)
        ]


class CointegratedPairs(FormationMethod):
    """The most stationary pairs by Engle-Granger, among those that pass at 5%, with no overlap."""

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
        rows = ranked[first_disjoint(universe, pairs[ranked], self.config.count)]
        weights = np.column_stack([np.ones(len(rows)), -ratios[rows]])
        return Baskets(pairs[rows], weights / np.abs(weights).sum(axis=1, keepdims=True))


class NearestPairs(FormationMethod):
    """The distance method: the pairs whose rebased prices stayed closest, less twins."""

    noun = "pair"
    can_be_dollar_neutral = True
    spread_type = RebasedSpread

    def pick(self, universe: Universe) -> Baskets:
        pairs = all_pairs(universe)
        volatility = _half_difference_deviation(universe.price_covariance, pairs)
        move = _half_difference_deviation(universe.return_covariance, pairs)
        are_twins = universe.family[pairs[:, 0]] == universe.family[pairs[:, 1]]
        eligible = pairs[~universe.is_too_narrow(volatility, move) & ~are_twins]
        nearest_first = np.argsort(distances(universe, eligible), kind="stable")
        nearest = eligible[nearest_first[: self.config.count]]
        return Baskets(nearest, np.tile([0.5, -0.5], (len(nearest), 1)))


class GivenBaskets(FormationMethod):
    """A user's own baskets, with weights fitted by regression where none were given.

    Args:
        config: The trader's settings.
        baskets: Weights by ticker, or lists of tickers.
        chosen_until: The last bar that helped to choose them, if that is known.
    """

    def __init__(
        self,
        config: FormationConfig,
        baskets: Sequence[GivenBasket],
        chosen_until: pd.Timestamp | None = None,
    ) -> None:
        super().__init__(config)
        self._baskets = baskets
        self._chosen_until = chosen_until

    @property
    def min_bars(self) -> int:
        # They can be traded untested on a window too short to split.
        return MIN_BARS_TO_TEST if self.config.significant_only else MIN_BARS

    def universe(self, past: Market) -> Universe:
        return Universe.of_legs(past, self._baskets, self.config.cost_rate)

    def pick(self, universe: Universe) -> Baskets:
        available = [basket for basket in self._baskets if universe.has(basket)]
        shape = (len(available), max(len(basket) for basket in self._baskets))
        legs = np.full(shape, NO_LEG)
        weights = np.zeros(shape)
        for row, basket in enumerate(available):
            if isinstance(basket, dict):
                unscaled = np.array(list(basket.values()))
            else:
                unscaled = ols_weights(universe.log_prices_of(basket))
            legs[row, : len(basket)] = universe.tickers.get_indexer(pd.Index(list(basket)))
            weights[row, : len(basket)] = unscaled / np.abs(unscaled).sum()
        return Baskets(legs, weights)

    def form(self, universe: Universe) -> list[FormedBasket]:
        if len(universe.dates) < MIN_BARS_TO_TEST:
            return self._pick_untested(universe)
        # Such a test proves nothing, though it can still serve to filter.
        if self._was_chosen_on_the_test_bars(universe) and not self.config.significant_only:
            return self._pick_untested(universe)
        return super().form(universe)

    def has_users_weights(self, basket: FormedBasket) -> bool:
        weighted = [list(given) for given in self._baskets if isinstance(given, dict)]
        return basket.tickers in weighted

    @property
    def required(self) -> Sequence[GivenBasket]:
        return self._baskets

    def _was_chosen_on_the_test_bars(self, universe: Universe) -> bool:
        if self._chosen_until is None:
            return False
        boundary = returns_before_holdout(universe.dates, DEFAULT_HOLDOUT, MIN_BARS)
        return bool(universe.dates[boundary] < in_timezone_of(universe.dates, self._chosen_until))


FORMATION_METHODS: dict[str, type[FormationMethod]] = {
    "nsga2": SearchedBaskets,
    "cointegration": CointegratedPairs,
    "distance": NearestPairs,
}


def _weights_by_ticker(universe: Universe, baskets: Baskets) -> list[pd.Series]:
    labelled = []
    for legs, weights in zip(baskets.legs, baskets.weights, strict=True):
        is_used = legs != NO_LEG
        labelled.append(pd.Series(weights[is_used], universe.tickers[legs[is_used]]))
    return labelled


def _half_difference_deviation(covariance: Floats, pairs: Indices) -> Floats:
    """Return the standard deviation of (a − b) / 2 for each pair."""
    a, b = pairs.T
    variance = covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
    return np.asarray(np.sqrt(np.maximum(variance, 0)) / 2)
