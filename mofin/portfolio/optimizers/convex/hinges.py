"""Convex functions that each bend once, and the few of them that the next steps may cross."""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices
from mofin.portfolio.optimizers.convex.edges import NONE

_TOUCHING = 1e-14  # the least distance of a line from its level, so that it is on one side
_FEWEST_WATCHED = 300
_WATCHED_PER_FREE = 1.25
_REACH_PER_TRAVEL = 3.0


class Hinges(NamedTuple):
    """Each is −multiplier·(line·x − level), with a greater multiplier below its level than above.

    Attributes:
        lines: (hinges, variables)
        levels: (hinges,)
        least: The multipliers above the levels. (hinges,)
        most: The multipliers below them. (hinges,)
        penalties: How many, from the first, are so steep that no step may overlook them.
    """

    lines: Floats
    levels: Floats
    least: Floats
    most: Floats
    penalties: int


class Step(NamedTuple):
    """How far to go along an edge.

    Attributes:
        length: In units of the edge.
        crossed: The places of the watched lines that change sides on the way.
        last: The place of the one that it ends on, or NONE if a variable meets its bound first.
    """

    length: float
    crossed: Indices
    last: int


class NearHinges:
    """The hinges near their levels. The rest count as linear until the point has gone too far.

    Args:
        hinges: All of them.
        heights: Of their lines over their levels. (hinges,)
        sides: 1 above its level, −1 below it, and 0 for a pin. (hinges,)
        free: The variables that are not held.
        steps: The most steps that will be taken.
        travel: How far the heights are expected to move.

    Attributes:
        watched: The positions of the near ones among all. (watched,)
        lines: Theirs. (watched, variables)
        sides: Theirs. (watched,)
        bends: The rise of each multiplier from above to below. (watched,)
        effects: What a unit of each free variable adds to each line, with rows to spare.
        travel: The root mean square of how far the heights have moved, or were about to.
    """

    def __init__(
        self,
        hinges: Hinges,
        heights: Floats,
        sides: Floats,
        free: Indices,
        steps: int,
        travel: float,
    ) -> None:
        distances = np.abs(heights)
        distances[: hinges.penalties] = 0
        fewest = _FEWEST_WATCHED + int(_WATCHED_PER_FREE * len(free)) + hinges.penalties
        self._reach = np.inf
        if 2 * fewest < len(distances) + len(free):
            self._reach = max(_REACH_PER_TRAVEL * travel, np.partition(distances, fewest)[fewest])
        watched = self.watched = np.flatnonzero(distances <= self._reach)
        self.lines = hinges.lines if len(watched) == len(heights) else hinges.lines[watched]
        self.sides = sides[watched]
        self.bends = hinges.most[watched] - hinges.least[watched]
        self.effects = np.empty((min(self.lines.shape[1], len(free) + steps), len(watched)))
        self.effects[: len(free)] = self.lines.T[free]
        self.travel = 0.0
        self._distances = np.maximum(heights[watched] * self.sides, _TOUCHING)
        self._shifts = np.zeros(len(watched))

    def step(self, moves: Floats, fall: float, longest: float) -> Step | None:
        """Return the step to an edge's lowest point, now taken, or None if that is out of reach.

        Args:
            moves: Of the watched lines, for a unit of the edge. (watched,)
            fall: How steeply the sum falls at first.
            longest: Where a variable meets its bound.
        """
        retreats = moves * self.sides
        soonness = retreats / self._distances  # −1 over the length at which it meets its level
        (reached,) = (soonness < (-1 / longest if longest else -np.inf)).nonzero()
        in_order = reached[soonness[reached].argsort()]
        rises = np.abs(retreats[in_order] * self.bends[in_order]).cumsum()
        passed = int(rises.searchsorted(fall))
        last = int(in_order[passed]) if passed < len(in_order) else NONE
        length = longest if last == NONE else -1 / float(soonness[last])

        self._shifts += length * moves
        self.travel = float(self._shifts @ self._shifts / len(moves)) ** 0.5
        if self.travel > self._reach:
            return None
        self._distances += length * retreats
        np.maximum(np.abs(self._distances), _TOUCHING, out=self._distances)
        return Step(length, in_order[:passed], last)

    def leave_level(self, line: int, height: float, side: float) -> None:
        """Note that a line is no longer a pin.

        Args:
            line: Its position among all.
            height: Its distance from its level.
            side: 1 above that, or −1 below.
        """
        place = self.watched.searchsorted(line)
        self.sides[place] = side
        self._distances[place] = max(height, _TOUCHING)
