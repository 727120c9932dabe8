"""What every formation method has: its settings, and the test of what it picks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from mofin.market import Market
from mofin.objectives import BaseObjective
from mofin.pairs.baskets import Baskets, FormedBasket, labelled
from mofin.pairs.conventions import FEW_BASKETS, Conventions
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.formation.given import GivenBasket
from mofin.pairs.formation.holdout import (
    DEFAULT_FDR,
    DEFAULT_HOLDOUT,
    MIN_BARS_TO_TEST,
    holdout_test,
    split_holdout,
)
from mofin.pairs.trading.spreads import Spread
from mofin.pairs.universe import Groups, Universe
from mofin.pareto import Choice


@dataclass(frozen=True, eq=False)
class FormationConfig:
    """A trader's settings that bear on formation. A method reads those that it needs.

    Attributes:
        count: The most baskets to form, or None for one for each ticker.
        significant_only: Whether only baskets that pass their test will be traded.
        constraints: What makes a searched basket valid.
        groups: The group of each ticker, within which a basket stays.
        objectives: What a search scores spreads on.
        choice: Picks a basket from a front.
        spread: How baskets will be measured when they are traded.
        factors: The tickers of funds, a number of principal components, or None for the usual.
        cost_rate: The cost of trading one way, which decides what is too narrow to trade.
        effort: Scales a search's work.
        seed: Of a search, and of the test's sign flips.
    """

    count: int | None
    significant_only: bool
    constraints: BasketConstraints
    groups: Groups | None
    objectives: Sequence[BaseObjective]
    choice: Choice
    spread: Spread
    factors: list[str] | int | None
    cost_rate: float
    effort: float
    seed: int


class FormationMethod(ABC):
    """A way of picking baskets. Where they are tested, it is on the last third of the window.

    Args:
        config: The trader's settings.

    Attributes:
        noun: What it forms, for a description.
        origin: How it finds them, for the same.
        conventions: How its baskets are traded, unless the trader is told otherwise.
        settings: Which of the trader's keywords on formation it heeds.
        can_be_dollar_neutral: Whether it can form weights that hold as much short as long.
    """

    noun: ClassVar[str] = "basket"
    origin: ClassVar[str] = "given"
    conventions: ClassVar[Conventions] = FEW_BASKETS
    settings: ClassVar[frozenset[str]] = frozenset({"groups"})
    can_be_dollar_neutral: ClassVar[bool] = False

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
            formed.append(replace(with_test, tickers=basket.tickers, weights=basket.weights))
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
        baskets, formed = self._picks(earlier)
        test = holdout_test(later, baskets, DEFAULT_FDR, self.config.seed)
        outcomes = zip(formed, test.p_values.tolist(), test.significant.tolist(), strict=True)
        return [
            replace(basket, p_value=p_value, significant=significant)
            for basket, p_value, significant in outcomes
        ]

    def _pick_untested(self, universe: Universe) -> list[FormedBasket]:
        _, formed = self._picks(universe)
        return formed

    def _picks(self, universe: Universe) -> tuple[Baskets, list[FormedBasket]]:
        """Return its picks as arrays, and the same one by one."""
        baskets = self.pick(universe)
        return baskets, labelled(list(universe.rows), baskets)
