"""A broker's rules for borrowing money and shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mofin.core import Floats, Parameterised, checks

_ROUNDING = 1e-6
_LEAST_MARGIN = 0.05


class Requirement(NamedTuple):
    """The equity that a broker asks for, as fractions of three amounts.

    Attributes:
        on_long: Of the value of long positions.
        on_debt: Of the debt, which is long value beyond equity.
        on_short: Of the value of short positions.
    """

    on_long: float = 0.0
    on_debt: float = 0.0
    on_short: float = 0.0

    def use(self, weights: Floats) -> Any:
        """Return the share of equity that it takes: a number for each portfolio.

        Args:
            weights: One portfolio, (assets,), or several, (assets, portfolios).
        """
        long, short = _sides(weights)
        return self.on_long * long + self.on_debt * np.maximum(long - 1, 0) + self.on_short * short

    def most_gross(self, allows_shorts: bool) -> float:
        """Return the most long plus short value that it allows, as a multiple of equity.

        Args:
            allows_shorts: Whether some of that may be short.
        """
        left = 1 - self.on_long  # of equity, once all of it is invested
        long_only = 1 + left / (self.on_long + self.on_debt)
        if not allows_shorts:
            return long_only
        return max(long_only, 1 + left / self.on_short, 1 / self.on_short)


class MarginRule(Parameterised, ABC):
    """How much an account may borrow, and when its broker sells everything."""

    @property
    @abstractmethod
    def to_open(self) -> Requirement:
        """The initial margin, which new positions must keep within."""

    @property
    @abstractmethod
    def to_keep(self) -> Requirement:
        """The maintenance margin. At a close with less equity, everything is sold."""

    @abstractmethod
    def describe(self) -> str:
        """Return the rules in a line, for a page."""

    def allowed(self, weights: Floats) -> Floats:
        """Return the weights, scaled down where they would break the initial margin.

        Args:
            weights: One portfolio, (assets,), or several, (assets, portfolios).
        """
        on_long, on_debt, on_short = self.to_open
        long, short = _sides(weights)
        # The factor to divide by, if what is left has no debt and if it has.
        without_debt = on_long * long + on_short * short
        with_debt = (on_debt * long + without_debt) / (1 + on_debt)
        excess = np.maximum(with_debt, without_debt)
        return np.asarray(weights / np.where(excess > 1 + _ROUNDING, excess, 1))


@dataclass(frozen=True)
class Margin(MarginRule):
    """Margin as a US broker applies it: Regulation T, with the usual maintenance.

    By default, long plus short positions may be opened up to twice equity.

    Args:
        long: The equity needed to open long positions, as a fraction of their value.
        short: The same for short positions.
        maintenance: The equity needed to keep long positions, as a fraction of their value.
        short_maintenance: The same for short positions.
    """

    saved_as = "margin"

    long: float = 0.5
    short: float = 0.5
    maintenance: float = 0.25
    short_maintenance: float = 0.3

    def __post_init__(self) -> None:
        checks.number("The long margin", self.long, _LEAST_MARGIN, 1)
        checks.number("The short margin", self.short, _LEAST_MARGIN, 1)
        if checks.number("maintenance", self.maintenance, 0) >= 1:
            raise ValueError(
                f"maintenance is a fraction of long value, such as 0.25, not {self.maintenance:g}. "
                "For a ratio of assets to liabilities, use mofin.DebtMargin (--debt-margin)."
            )
        checks.number("short_maintenance", self.short_maintenance, 0)
        for name, to_keep, to_open in (
            ("maintenance", self.maintenance, self.long),
            ("short_maintenance", self.short_maintenance, self.short),
        ):
            if to_keep >= to_open:
                raise ValueError(_called_at_once(name, to_keep, to_open))

    @property
    def to_open(self) -> Requirement:
        return Requirement(on_long=float(self.long), on_short=float(self.short))

    @property
    def to_keep(self) -> Requirement:
        return Requirement(on_long=float(self.maintenance), on_short=float(self.short_maintenance))

    def describe(self) -> str:
        return (
            f"initial margin {self.long:.0%} of long and {self.short:.0%} of short value, "
            f"maintenance {self.maintenance:.0%} and {self.short_maintenance:.0%}"
        )


@dataclass(frozen=True)
class DebtMargin(MarginRule):
    """The rule of He et al. (2022), which asks for margin on the debt and not on all that is held.

    With long value L and short value S as multiples of equity, the debt is D = max(L − 1, 0). A new
    portfolio needs long·D + short·S ≤ 1, so by default it may hold three times equity.

    Args:
        long: The initial margin on the debt.
        short: The initial margin on short positions.
        maintenance: At a close where assets over liabilities, (1 + D + S)/(D + S), fall below
            this, the ledger sells everything.
    """

    saved_as = "debt_margin"

    long: float = 0.5
    short: float = 0.5
    maintenance: float = 1.3

    def __post_init__(self) -> None:
        checks.number("The long margin", self.long, _LEAST_MARGIN, 1)
        checks.number("The short margin", self.short, _LEAST_MARGIN, 1)
        opening_ratio = 1 + min(self.long, self.short)
        if checks.number("maintenance", self.maintenance, 1) >= opening_ratio:
            raise ValueError(_called_at_once("maintenance", self.maintenance, opening_ratio))

    @property
    def to_open(self) -> Requirement:
        return Requirement(on_debt=float(self.long), on_short=float(self.short))

    @property
    def to_keep(self) -> Requirement:
        return Requirement(on_debt=self.maintenance - 1.0, on_short=self.maintenance - 1.0)

    def describe(self) -> str:
        return (
            f"initial margin {self.long:.0%} on debt and {self.short:.0%} on shorts, maintenance "
            f"ratio {self.maintenance:g}"
        )


def _sides(weights: Floats) -> tuple[Any, Any]:
    return np.maximum(weights, 0).sum(axis=0), np.maximum(-weights, 0).sum(axis=0)


def _called_at_once(name: str, value: float, limit: float) -> str:
    return (
        f"With this initial margin, {name} must be below {limit:g} and not {value:g}, or a new "
        "portfolio is called at once."
    )
