"""Sizings: how large each basket's position is, and how its two sides are balanced."""

from collections.abc import Callable, Sequence

import numpy as np

from mofin.core import Floats, Parameterised, checks
from mofin.pairs.trading.state import BasketState

# What each leg adds to the exposure that must cancel.
_EXPOSURES: dict[str, Callable[[BasketState], Floats | float]] = {
    "dollar": lambda basket: 1.0,
    "beta": lambda basket: basket.betas,
}
# Sides more unequal than this are a bet on one of them.
_MOST_UNEQUAL_SIDES = 3
# A quiet formation must not let one basket take the book.
_MOST_TIMES_THE_MEDIAN = 3


class Sizing(Parameterised):
    """Shares a formation's capital among its baskets. Subclass it with `size`.

    Args:
        neutral: Scale each basket's short side so that it cancels the long one in "dollar" value or
            in "beta". None keeps the spread's own weights. The z-score is not affected.
    """

    neutral: str | None = None

    def __init__(self, neutral: str | None = None) -> None:
        self.neutral = None if neutral is None else checks.one_of("neutral", neutral, _EXPOSURES)

    def size(self, basket: BasketState) -> float:
        """Return a basket's full size, on any scale. Zero leaves it out.

        Args:
            basket: What its formation showed.
        """
        raise TypeError(f"{type(self).__name__} must define size(basket).")

    def sizes(self, baskets: Sequence[BasketState]) -> Floats:
        """Return the sizes of one formation's baskets, which average 1: (baskets,).

        Args:
            baskets: One or more.
        """
        name = f"{type(self).__name__}.size"
        return _averaging_one(np.array([checks.number(name, self.size(x), 0) for x in baskets]))

    def balanced(self, weights: Floats, basket: BasketState) -> Floats | None:
        """Return the weights to enter in, with Σ|w| = 1, or None if they cannot be made neutral.

        Args:
            weights: The spread's, with Σ|w| = 1: (legs,).
            basket: What its formation showed.
        """
        if self.neutral is None:
            return weights
        exposures = weights * _EXPOSURES[self.neutral](basket)
        is_short = weights < 0
        long = exposures[~is_short].sum()
        short = -exposures[is_short].sum()
        if long * short <= 0:
            return None
        scaled = np.where(is_short, weights * long / short, weights)
        sides = scaled[~is_short].sum(), -scaled[is_short].sum()
        return scaled / sum(sides) if max(sides) <= _MOST_UNEQUAL_SIDES * min(sides) else None

    def describe(self) -> str:
        """Return it in a few words, for a page."""
        return self._with_neutrality(type(self).__name__)

    def _with_neutrality(self, text: str) -> str:
        return text if self.neutral is None else f"{text}, {self.neutral}-neutral"


class EqualSizing(Sizing):
    """Every basket opens at the same gross value.

    Args:
        neutral: "dollar", "beta", or None to keep the spread's own weights.
    """

    saved_as = "equal_sizing"

    def size(self, basket: BasketState) -> float:
        return 1.0

    def describe(self) -> str:
        return self._with_neutrality("equal")


class VolatilitySizing(Sizing):
    """Every basket takes the same risk, up to three times the size of the median one.

    Args:
        neutral: "dollar", "beta", or None to keep the spread's own weights.
    """

    saved_as = "volatility_sizing"

    def size(self, basket: BasketState) -> float:
        return 1 / basket.volatility

    def sizes(self, baskets: Sequence[BasketState]) -> Floats:
        sizes = super().sizes(baskets)
        return _averaging_one(np.minimum(sizes, _MOST_TIMES_THE_MEDIAN * np.median(sizes)))

    def describe(self) -> str:
        return self._with_neutrality("by volatility")


def _averaging_one(sizes: Floats) -> Floats:
    return sizes / (sizes.mean() or 1.0)


SIZINGS: dict[str, Callable[..., Sizing]] = {"equal": EqualSizing, "volatility": VolatilitySizing}
