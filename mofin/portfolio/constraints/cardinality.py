"""How many assets may be held, and how little of one."""

import math
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Mask


class Sparsity(NamedTuple):
    """From `fewest` to `most` positions, each at least `floor` in size.

    A support is stated as sides: 1 for long, −1 for short and 0 for not held.
    """

    fewest: int
    most: int
    floor: float

    def violation(self, weights: Floats) -> Floats:
        """The most by which each row breaks this, in assets or in weight."""
        sizes = np.abs(weights)
        count, small = (sizes > 0).sum(axis=1), np.where(sizes > 0, self.floor - sizes, 0)
        return np.asarray(
            np.max([self.fewest - count, count - self.most, small.max(axis=1)], axis=0)
        )

    def possible(self, lower: Floats, upper: Floats) -> tuple[Mask, Mask]:
        """Which assets can be long, and which short."""
        return (upper > 0) & (upper >= self.floor), (lower < 0) & (lower <= -self.floor)

    def bounds(self, sides: np.ndarray, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """The bounds on a support."""
        return (
            np.where(sides > 0, np.maximum(lower, self.floor), np.where(sides < 0, lower, 0.0)),
            np.where(sides < 0, np.minimum(upper, -self.floor), np.where(sides > 0, upper, 0.0)),
        )

    def support(
        self,
        weights: Floats,
        appeal: Floats,
        lower: Floats,
        upper: Floats,
        quotas: list[tuple[Mask, float]],
        budget: float,
    ) -> np.ndarray:
        """A likely support for each row of weights: the largest, with ties going by `appeal`.

        Each quota is some assets and a total that their long positions must be able to reach.
        """
        can_long, can_short = self.possible(lower, upper)
        sides = np.where(can_short & ((weights < 0) | ~can_long), -1, can_long)
        rank = np.maximum(sides * weights, 0) + 1e-9 * np.tanh(sides * appeal)
        wanted = (sides * weights > self.floor / 2).sum(axis=1)
        rank += 1000 * ((lower > 0) | (upper < 0)) - 1e6 * (sides == 0)
        for members, total in quotas:
            room = np.where(members & (sides > 0), upper, 0)
            order = np.argsort(np.where(room > 0, -rank, np.inf), axis=1)
            room = np.take_along_axis(room, order, axis=1)
            rows, places = ((room.cumsum(axis=1) - room < total - 1e-12) & (room > 0)).nonzero()
            rank[rows, order[rows, places]] += 100
        most = self.most
        if self.floor and not can_short.any():
            most = min(most, math.floor(budget / self.floor + 1e-9))
        wanted = np.maximum(
            np.minimum(wanted, most), np.maximum((rank > 50).sum(axis=1), self.fewest)
        )
        places = np.empty(rank.shape, np.intp)
        np.put_along_axis(places, np.argsort(-rank, axis=1), np.arange(rank.shape[1]), axis=1)
        return np.asarray(sides * (places < np.minimum(wanted, self.most)[:, None]))
