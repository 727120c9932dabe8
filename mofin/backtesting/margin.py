"""A broker's rules for borrowing money and shares."""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats, checks

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Margin:
    """With long value L and short value S as multiples of equity, the debt is D = max(L − 1, 0).

    Args:
        long, short: The initial margin: a new portfolio needs long·D + short·S ≤ 1.
        maintenance: At a close where assets over liabilities, (1 + D + S)/(D + S), fall below
            this, the ledger sells everything.
    """

    long: float = 0.5
    short: float = 0.5
    maintenance: float = 1.3

    def __post_init__(self) -> None:
        for name in ("long", "short"):
            checks.number(f"The {name} margin", getattr(self, name), 0.05, 1)
        opening = 1 + min(self.long, self.short)
        if checks.number("maintenance", self.maintenance, 1) >= opening:
            raise ValueError(
                f"With this initial margin, maintenance must be below {opening:g} and not "
                f"{self.maintenance:g}, or a new portfolio is called at once."
            )

    def allowed(self, weights: Floats) -> Floats:
        """Weights, assets first, scaled down where they would break the initial margin."""
        long, short = np.maximum(weights, 0).sum(axis=0), np.maximum(-weights, 0).sum(axis=0)
        with_debt = (self.long * long + self.short * short) / (1 + self.long)
        excess = np.maximum(with_debt, self.short * short)
        return np.asarray(weights / np.where(excess > 1 + _ROUNDING, excess, 1))

    def describe(self) -> str:
        """The rules in a line, for a page."""
        return (
            f"initial margin {self.long:.0%} on debt and {self.short:.0%} on shorts, maintenance "
            f"ratio {self.maintenance:g}"
        )
