"""A broker's rules for borrowing money and shares."""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats, Parameterised, checks

_ROUNDING = 1e-6
_LEAST_MARGIN = 0.05


@dataclass(frozen=True)
class Margin(Parameterised):
    """How much an account may borrow, and when its broker sells everything.

    With long value L and short value S as multiples of equity, the debt is D = max(L − 1, 0). A new
    portfolio needs long·D + short·S ≤ 1.

    Args:
        long: The initial margin on the debt.
        short: The initial margin on short positions.
        maintenance: At a close where assets over liabilities, (1 + D + S)/(D + S), fall below
            this, the ledger sells everything.
    """

    saved_as = "margin"

    long: float = 0.5
    short: float = 0.5
    maintenance: float = 1.3

    def __post_init__(self) -> None:
        checks.number("The long margin", self.long, _LEAST_MARGIN, 1)
        checks.number("The short margin", self.short, _LEAST_MARGIN, 1)
        opening_ratio = 1 + min(self.long, self.short)
        if checks.number("maintenance", self.maintenance, 1) >= opening_ratio:
            raise ValueError(
                f"With this initial margin, maintenance must be below {opening_ratio:g} and not "
                f"{self.maintenance:g}, or a new portfolio is called at once."
            )

    def allowed(self, weights: Floats) -> Floats:
        """Return the weights, scaled down where they would break the initial margin.

        Args:
            weights: One portfolio, (assets,), or several, (assets, portfolios).
        """
        long = np.maximum(weights, 0).sum(axis=0)
        short = np.maximum(-weights, 0).sum(axis=0)
        use_with_debt = (self.long * long + self.short * short) / (1 + self.long)
        use = np.maximum(use_with_debt, self.short * short)
        return np.asarray(weights / np.where(use > 1 + _ROUNDING, use, 1))

    def describe(self) -> str:
        """Return the rules in a line, for a page."""
        return (
            f"initial margin {self.long:.0%} on debt and {self.short:.0%} on shorts, maintenance "
            f"ratio {self.maintenance:g}"
        )
