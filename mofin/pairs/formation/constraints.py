"""What makes a valid basket, and how any legs and weights are repaired into one."""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats, Indices, Mask, checks
from mofin.objectives import MOST_LEGS, Spreads
from mofin.pairs.baskets import DEFAULT_MAX_NET, NET_TOLERANCE, NO_LEG, Baskets
from mofin.pairs.universe import Universe

DEFAULT_MAX_LEGS = 4
DEFAULT_MIN_WEIGHT = 0.05

# Repaired weights stay this far inside their limits, so that rounding cannot break them.
_ROUNDING_MARGIN = 1e-13
# These keep a sum of sizes above zero.
_TINY_SIZE = 1e-12
_TINY_EXCESS = 1e-18

# A basket that cannot be traded ranks behind one that merely fails the test of cointegration.
_UNTRADABLE_VIOLATION = 10.0
_UNDEFINED_ADF_MARGIN = 9


@dataclass(frozen=True)
class BasketConstraints:
    """Limits on a basket, whose weights always have both signs and Σ|w| = 1.

    Attributes:
        max_legs: The most tickers in a basket, from 2 to 6.
        min_weight: The least size of a leg.
        max_net: The most that |Σw| may be. At 0 the basket is dollar-neutral.
        cointegrated: Whether its `adf_margin` must be below zero.
    """

    max_legs: int = DEFAULT_MAX_LEGS
    min_weight: float = DEFAULT_MIN_WEIGHT
    max_net: float = DEFAULT_MAX_NET
    cointegrated: bool = True

    def __post_init__(self) -> None:
        checks.whole_number("max_legs", self.max_legs, 2, MOST_LEGS)
        checks.positive("min_weight", self.min_weight, 1 / self.max_legs)
        checks.number("max_net", self.max_net, 0, 1)
        largest_side = (1 + self.max_net) / 2
        if (self.max_legs - 1) * self.min_weight > largest_side:
            raise ValueError("min_weight is too large for that many legs within max_net.")

    @property
    def is_dollar_neutral(self) -> bool:
        """Whether a basket must hold as much short as long."""
        return self.max_net == 0

    def repair(self, legs: Indices, weights: Floats) -> Baskets:
        """Return nearby valid baskets, each with its legs in order and the first of them long.

        Args:
            legs: Two or more different positions among the tickers: (baskets, slots).
            weights: Of any size and sign: (baskets, slots).
        """
        legs, weights = _sorted_by_leg(legs, weights)
        is_used = legs != NO_LEG
        sizes = (np.abs(np.nan_to_num(weights)) + _TINY_SIZE) * is_used
        sizes /= sizes.sum(axis=1, keepdims=True)

        sides_with_first = _sides_with_first_leg(weights, sizes, is_used)
        is_long = sides_with_first & is_used
        is_short = ~sides_with_first & is_used

        floor = self.min_weight + _ROUNDING_MARGIN
        smallest_side = 0.5 - max(self.max_net - _ROUNDING_MARGIN, 0) / 2
        min_long = np.maximum(floor * is_long.sum(axis=1), smallest_side)
        min_short = np.maximum(floor * is_short.sum(axis=1), smallest_side)
        long_total = np.clip((sizes * is_long).sum(axis=1), min_long, 1 - min_short)

        long_weights = _split_over_side(long_total, sizes, is_long, floor)
        short_weights = _split_over_side(1 - long_total, sizes, is_short, floor)
        return Baskets(legs, long_weights - short_weights)

    def violation(self, universe: Universe, spreads: Spreads) -> Floats:
        """Return how far each basket breaks the limits that `repair` cannot meet: (baskets,).

        It is zero for a valid basket, and above zero for one that is not cointegrated, is too
        narrow or one-sided, or holds twins.

        Args:
            universe: The tickers that the baskets are made of.
            spreads: The baskets' spreads on that universe.
        """
        statistics = spreads.statistics()
        is_untradable = (
            universe.is_too_narrow(statistics.volatility, statistics.move)
            | _holds_twins(universe, spreads.legs)
            | (np.abs(spreads.leg_weights.sum(axis=1)) > self.max_net + NET_TOLERANCE)
        )
        violation = _UNTRADABLE_VIOLATION * is_untradable
        if self.cointegrated:
            margin = np.nan_to_num(
                spreads.adf_margin(), nan=_UNDEFINED_ADF_MARGIN, neginf=_UNDEFINED_ADF_MARGIN
            )
            violation += np.where(margin < 0, 0, 1 + margin)
        return np.asarray(violation)

    def describe(self) -> str:
        """Return the constraints in a line, for a page."""
        size = "2 legs" if self.max_legs == 2 else f"2 to {self.max_legs} legs"
        parts = [f"{size} of at least {self.min_weight:.0%} each"]
        if self.is_dollar_neutral:
            parts.append("dollar-neutral")
        else:
            parts.append(f"net exposure within {self.max_net:.0%}")
        if self.cointegrated:
            parts.append("ADF margin below 0")
        return "; ".join(parts)


def _sorted_by_leg(legs: Indices, weights: Floats) -> Baskets:
    """Return the baskets with their legs in the tickers' order, and unused slots last."""
    order = np.argsort(np.where(legs == NO_LEG, np.iinfo(np.intp).max, legs), axis=1)
    return Baskets(
        np.take_along_axis(legs, order, axis=1), np.take_along_axis(weights, order, axis=1)
    )


def _sides_with_first_leg(weights: Floats, sizes: Floats, is_used: Mask) -> Mask:
    """Return which legs are on the first's side. Where all are, the smallest changes sides."""
    same_side = (weights >= 0) == (weights[:, :1] >= 0)
    (one_sided,) = (same_side | ~is_used).all(axis=1).nonzero()
    smallest = np.where(is_used, sizes, np.inf)[one_sided].argmin(axis=1)
    same_side[one_sided, smallest] = False
    # The leg that changed sides may have been the first.
    return np.asarray(same_side == same_side[:, :1])


def _split_over_side(total: Floats, sizes: Floats, on_side: Mask, floor: float) -> Floats:
    """Return a total split over one side's legs by their sizes, with at least `floor` each."""
    scaled = sizes * on_side * (total / (sizes * on_side).sum(axis=1))[:, None]
    excess = (np.maximum(scaled - floor, 0) + _TINY_EXCESS) * on_side
    spare = total - floor * on_side.sum(axis=1)
    return np.asarray(floor * on_side + excess * (spare / excess.sum(axis=1))[:, None])


def _holds_twins(universe: Universe, legs: Indices) -> Mask:
    families = np.sort(np.where(legs == NO_LEG, NO_LEG, universe.family[legs]), axis=1)
    is_repeat = (np.diff(families) == 0) & (families[:, 1:] != NO_LEG)
    return np.asarray(is_repeat.any(axis=1))
