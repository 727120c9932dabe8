"""What makes a valid basket, and how any legs and weights are made into one."""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats, Indices, Mask, checks
from mofin.objectives import MOST_LEGS, Spreads
from mofin.pairs.universe import Universe

NO_LEG = -1


@dataclass(frozen=True)
class BasketRules:
    """Weights have both signs and Σ|w| = 1. `search` describes the arguments."""

    max_legs: int = 4
    min_weight: float = 0.05
    max_net: float = 0.5
    cointegrated: bool = True

    def __post_init__(self) -> None:
        checks.whole_number("max_legs", self.max_legs, 2, MOST_LEGS)
        checks.positive("min_weight", self.min_weight, 1 / self.max_legs)
        checks.number("max_net", self.max_net, 0, 1)
        if (self.max_legs - 1) * self.min_weight > (1 + self.max_net) / 2:
            raise ValueError("min_weight is too large for that many legs within max_net.")

    def repair(self, legs: Indices, weights: Floats) -> tuple[Indices, Floats]:
        """The nearby valid weights. Legs come in order, and the first is long."""
        order = np.argsort(np.where(legs == NO_LEG, np.iinfo(np.intp).max, legs), axis=1)
        legs = np.take_along_axis(legs, order, axis=1)
        weights = np.take_along_axis(weights, order, axis=1)
        used = legs != NO_LEG
        sizes = (np.abs(np.nan_to_num(weights)) + 1e-12) * used
        sizes /= sizes.sum(axis=1, keepdims=True)
        long = (weights >= 0) == (weights[:, :1] >= 0)
        (one_sided,) = (long | ~used).all(axis=1).nonzero()
        long[one_sided, np.where(used, sizes, 2)[one_sided].argmin(axis=1)] = False
        long = long == long[:, :1]
        floor, sides = self.min_weight + 1e-13, (long & used, ~long & used)
        reach = max(self.max_net - 1e-13, 0) / 2
        least_long, least_short = (np.maximum(floor * x.sum(axis=1), 0.5 - reach) for x in sides)
        long_total = np.clip((sizes * sides[0]).sum(axis=1), least_long, 1 - least_short)
        return legs, _shared(long_total, sizes, sides[0], floor) - _shared(
            1 - long_total, sizes, sides[1], floor
        )

    def violation(self, universe: Universe, spreads: Spreads) -> Floats:
        """Above zero for a basket that is not cointegrated, too narrow, or of twins."""
        found = spreads.statistics()
        unfit = universe.too_narrow(found.volatility, found.move) | _has_twins(
            universe, spreads.legs
        )
        unfit |= np.abs(spreads.leg_weights.sum(axis=1)) > self.max_net + 1e-9
        margin = np.nan_to_num(spreads.adf_margin(), nan=9, neginf=9) if self.cointegrated else -1
        return np.asarray(np.where(np.less(margin, 0), 0, 1 + margin) + 10.0 * unfit)

    def describe(self) -> str:
        """The rules in a line, for a page."""
        net = f"net exposure within {self.max_net:.0%}" if self.max_net else "dollar-neutral"
        size = "2 legs" if self.max_legs == 2 else f"2 to {self.max_legs} legs"
        test = "; adf_margin below 0" if self.cointegrated else ""
        return f"{size} of at least {self.min_weight:.0%} each; {net}{test}"


def _shared(total: Floats, sizes: Floats, side: Mask, floor: float) -> Floats:
    """Split a total over one side's legs by their sizes, with at least `floor` each."""
    scaled = sizes * side * (total / (sizes * side).sum(axis=1))[:, None]
    above = (np.maximum(scaled - floor, 0) + 1e-18) * side
    spare = total - floor * side.sum(axis=1)
    return np.asarray(floor * side + above * (spare / above.sum(axis=1))[:, None])


def _has_twins(universe: Universe, legs: Indices) -> Mask:
    families = np.sort(np.where(legs == NO_LEG, NO_LEG, universe.family[legs]), axis=1)
    return np.asarray(((np.diff(families) == 0) & (families[:, 1:] != NO_LEG)).any(axis=1))
