"""Limits on how many assets are held, and on how little of one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, Mask

# An asset's claim to a place in a support is its size, plus each of these that applies. Each is
# far larger than any weight.
_MANDATORY_BONUS = 1000  # its bounds leave out zero
_QUOTA_BONUS = 100  # a quota cannot be reached without it
_IMPOSSIBLE_PENALTY = 1e6  # its bounds allow no position
_ANY_BONUS = _QUOTA_BONUS / 2
_TIE_BREAK = 1e-9


class Quota(NamedTuple):
    """A total that the long positions in some assets must be able to reach.

    Attributes:
        members: Those assets. (assets,)
        total: The least that their upper bounds must sum to.
    """

    members: Mask
    total: float


@dataclass(frozen=True)
class Cardinality:
    """Limits on the support, which is the set of assets that are held.

    A support is written as a side for each asset: 1 for long, −1 for short and 0 for not held.

    Attributes:
        min_assets: The fewest positions.
        max_assets: The most positions.
        min_position: The least size of a weight that is not zero.
    """

    min_assets: int
    max_assets: int
    min_position: float

    def violation(self, weights: Floats) -> Floats:
        """Return the most by which each portfolio breaks a limit, in assets or in weight.

        Args:
            weights: (portfolios, assets)
        """
        sizes = np.abs(weights)
        positions = (sizes > 0).sum(axis=1)
        undersize = np.where(sizes > 0, self.min_position - sizes, 0).max(axis=1)
        excesses = [self.min_assets - positions, positions - self.max_assets, undersize]
        return np.asarray(np.max(excesses, axis=0))

    def possible_sides(self, lower: Floats, upper: Floats) -> tuple[Mask, Mask]:
        """Return which assets can be held long, and which short.

        Args:
            lower: The least weights. (assets,)
            upper: The greatest weights. (assets,)
        """
        can_long = (upper > 0) & (upper >= self.min_position)
        can_short = (lower < 0) & (lower <= -self.min_position)
        return can_long, can_short

    def bounds_on_support(
        self, sides: Indices, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        """Return the lower and upper bounds that keep weights on their supports.

        Args:
            sides: The supports, whose shape both results have. (portfolios, assets)
            lower: The least weights. (assets,)
            upper: The greatest weights. (assets,)
        """
        is_long = sides > 0
        is_short = sides < 0
        least_long = np.maximum(lower, self.min_position)
        least_short = np.minimum(upper, -self.min_position)
        return (
            np.where(is_long, least_long, np.where(is_short, lower, 0.0)),
            np.where(is_short, least_short, np.where(is_long, upper, 0.0)),
        )

    def likely_support(
        self,
        weights: Floats,
        unprojected: Floats,
        lower: Floats,
        upper: Floats,
        quotas: Sequence[Quota],
        budget: float,
    ) -> Indices:
        """Return the sides of each portfolio's largest positions: (portfolios, assets).

        Args:
            weights: Portfolios that meet every limit but these. (portfolios, assets)
            unprojected: The points that they were projected from, which break ties.
            lower: The least weights. (assets,)
            upper: The greatest weights. (assets,)
            quotas: What the support must leave room for.
            budget: The most that the weights may sum to.
        """
        can_long, can_short = self.possible_sides(lower, upper)
        sides = np.where(can_short & ((weights < 0) | ~can_long), -1, can_long)
        sizes = sides * weights
        is_mandatory = (lower > 0) | (upper < 0)

        claims = np.maximum(sizes, 0) + _TIE_BREAK * np.tanh(sides * unprojected)
        claims += _MANDATORY_BONUS * is_mandatory - _IMPOSSIBLE_PENALTY * (sides == 0)
        for quota in quotas:
            room = np.where(quota.members & (sides > 0), upper, 0)
            claims[_needed_to_reach(quota.total, room, claims)] += _QUOTA_BONUS

        affordable = self.max_assets
        if self.min_position and not can_short.any():
            affordable = min(affordable, math.floor(budget / self.min_position + 1e-9))
        sizeable = (sizes > self.min_position / 2).sum(axis=1)
        required = np.maximum((claims > _ANY_BONUS).sum(axis=1), self.min_assets)
        positions = np.maximum(np.minimum(sizeable, affordable), required)
        positions = np.minimum(positions, self.max_assets)

        ranks = np.empty(claims.shape, np.intp)
        np.put_along_axis(ranks, np.argsort(-claims, axis=1), np.arange(claims.shape[1]), axis=1)
        return np.asarray(sides * (ranks < positions[:, None]))


def _needed_to_reach(total: float, room: Floats, claims: Floats) -> tuple[Indices, Indices]:
    """Return the rows and columns of the strongest claims whose room adds up to a total."""
    order = np.argsort(np.where(room > 0, -claims, np.inf), axis=1)
    room = np.take_along_axis(room, order, axis=1)
    room_before = room.cumsum(axis=1) - room
    rows, ranks = ((room_before < total - 1e-12) & (room > 0)).nonzero()
    return rows, order[rows, ranks]
