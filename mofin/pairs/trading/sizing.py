"""How large a position is."""

from dataclasses import dataclass

from mofin.core import Floats
from mofin.pairs.trading.rules import Side


@dataclass(frozen=True)
class EqualSizing:
    """Every position opens at the same fraction of equity.

    Attributes:
        fraction: A position's gross value at entry, over equity.
    """

    fraction: float

    def shares(self, side: Side, equity: float, weights: Floats, prices: Floats) -> Floats:
        """Return the signed shares that open a position: (legs,).

        Args:
            side: Long or short the spread.
            equity: The account's value.
            weights: The spread's, with Σ|w| = 1: (legs,).
            prices: The legs' latest: (legs,).
        """
        return side * self.fraction * equity * weights / prices
