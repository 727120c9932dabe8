"""The least sum of hinges, by a dense simplex method with Barrodale and Roberts's long steps.

    min  cost·x − Σ multiplier_t·(line_t·x − level_t)   over lower ≤ x ≤ upper

A step follows the steepest edge past as many levels as it pays to, so the number of steps hardly
grows with the number of hinges. Between surveys of them all, it looks only at the near ones.
"""

import numpy as np

from mofin.core import Floats
from mofin.portfolio.optimizers.convex.edges import NONE, Edges
from mofin.portfolio.optimizers.convex.hinges import Hinges, NearHinges

_FLAT = 1e-11  # a slope along an edge that is no reason to follow it
_ROUNDING = 1e-12  # in a height, or in a distance from a bound
_MOST_STEPS_PER_VARIABLE = 50
_STEPS_PER_REBUILD = 1000
_STEPS_PER_SURVEY = 30  # and one more for every two free variables


class HingeSimplex:
    """Each solve starts at the vertex where the last one ended.

    Args:
        cost: (variables,)
        lower: The least x. (variables,)
        upper: The greatest x. (variables,)
        hinges: Between solves their multipliers may change, and their levels by `move_level`.
        start: Any x within the bounds. (variables,)
    """

    def __init__(
        self, cost: Floats, lower: Floats, upper: Floats, hinges: Hinges, start: Floats
    ) -> None:
        self._lower = lower
        self._upper = upper
        self._hinges = hinges
        self._point = start.copy()
        self._edges = Edges(hinges.lines)
        self._sides = np.ones(len(hinges.levels))  # 1 above its level, −1 below, 0 for a pin
        self._multipliers: Floats = np.zeros(len(hinges.levels))
        self._mild_gradient = cost.copy()  # of all but the penalties
        self._travel = np.inf
        self._steps_since_rebuild = 0

    def move_level(self, line: int, level: float) -> None:
        """Change a hinge's level. If it was a pin, a variable is held where it is instead.

        Args:
            line: Its position.
            level: The new one.
        """
        self._hinges.levels[line] = level
        for edge in np.flatnonzero(self._edges.line == line).tolist():
            self._edges.pin_variable(edge, int(np.abs(self._edges.table[:, edge]).argmax()))
            self._sides[line] = 1

    def solve(self) -> bool:
        """Return whether the optimum was reached, after moving towards it.

        Raises:
            LinAlgError: If rounding has left the pins dependent.
        """
        steps_left = _MOST_STEPS_PER_VARIABLE * (len(self._point) + _STEPS_PER_SURVEY)
        while steps_left > 0:
            if self._steps_since_rebuild > _STEPS_PER_REBUILD:
                self._edges.rebuild()
                self._steps_since_rebuild = 0
            heights = self._survey()
            edge = self._steepest_edge()
            if edge == NONE:
                return True
            free = self._edges.free
            most = _STEPS_PER_SURVEY + len(free) // 2
            near = NearHinges(self._hinges, heights, self._sides, free, most, self._travel)
            steps = 0
            while steps < most and edge != NONE and self._follow(edge, near):
                steps += 1
                edge = self._steepest_edge()
            self._sides[near.watched] = near.sides
            self._travel = near.travel
            self._steps_since_rebuild += steps
            steps_left -= steps + 1
        return False

    def vertex(self, levels: Floats) -> Floats:
        """Return the x at which the pins are at some levels: (variables,).

        Args:
            levels: The hinges' own, or very nearly. (hinges,)
        """
        edges = self._edges
        is_line = edges.line != NONE
        pins = edges.line[is_line]
        errors = np.zeros(len(is_line))
        errors[is_line] = levels[pins] - self._hinges.lines[pins] @ self._point
        point = self._point.copy()
        point[edges.free] += edges.table @ errors
        return np.asarray(point.clip(self._lower, self._upper))

    def multipliers(self) -> Floats:
        """Return those of the hinges after a solve, each within its range: (hinges,)."""
        hinges = self._hinges
        is_line = self._edges.line != NONE
        pins = self._edges.line[is_line]
        of_pins = self._slopes[is_line]
        of_pins += self._edges.slopes(self._gradient - of_pins @ hinges.lines[pins])[is_line]
        multipliers = self._multipliers.copy()
        multipliers[pins] = of_pins.clip(hinges.least[pins], hinges.most[pins])
        return multipliers

    def _survey(self) -> Floats:
        """Find every line's side, and so the slope along each edge. Return the lines' heights."""
        lines, levels, least, most, penalties = self._hinges
        edges = self._edges
        self._point = self.vertex(levels)
        heights = lines @ self._point - levels
        self._sides[heights * self._sides < -_ROUNDING] *= -1
        multipliers = most * (self._sides < 0) + least * (self._sides > 0)
        # Few change sides between surveys. The steep ones are kept apart, for their rounding.
        changes = multipliers - self._multipliers
        changed = penalties + np.flatnonzero(changes[penalties:])
        self._mild_gradient -= changes[changed] @ lines[changed]
        self._gradient = self._mild_gradient - multipliers[:penalties] @ lines[:penalties]
        self._multipliers = multipliers
        self._slopes = edges.slopes(self._gradient)

        # An edge's slope is its pin's multiplier, and is no reason to move while within these.
        held = self._point[edges.variable]
        least_of_held = np.where(held < self._upper[edges.variable], 0, -np.inf)
        most_of_held = np.where(held > self._lower[edges.variable], 0, np.inf)
        is_line = edges.line != NONE
        self._least_slopes = np.where(is_line, least[edges.line], least_of_held)
        self._most_slopes = np.where(is_line, most[edges.line], most_of_held)
        return heights

    def _steepest_edge(self) -> int:
        falls = np.maximum(self._least_slopes - self._slopes, self._slopes - self._most_slopes)
        falls -= _FLAT
        edge = int((falls / np.sqrt(self._edges.squared_lengths)).argmax())
        return edge if falls[edge] > 0 else NONE

    def _follow(self, edge: int, near: NearHinges) -> bool:
        """Go to the lowest point of an edge, unless it is too far off for the near hinges."""
        edges = self._edges
        side = 1.0 if self._slopes[edge] < self._least_slopes[edge] else -1.0
        multiplier = (self._least_slopes if side > 0 else self._most_slopes)[edge]
        moving = edges.free
        direction = side * edges.table[:, edge]
        released = edges.variable[edge]
        if released != NONE:
            near.effects[len(moving)] = near.lines[:, released]
            moving = np.concatenate([moving, [released]])
            direction = np.concatenate([direction, [side]])

        values = self._point[moving]
        bounds = np.where(direction > 0, self._upper[moving], self._lower[moving])
        row = int((np.abs(direction) / (np.abs(bounds - values) + _ROUNDING)).argmax())
        longest = max(float((bounds[row] - values[row]) / direction[row]), 0.0)
        moves = direction @ near.effects[: len(moving)]
        step = near.step(moves, abs(self._slopes[edge] - multiplier), longest)
        if step is None:
            return False

        self._point[moving] = values + step.length * direction
        if released == NONE:
            near.leave_level(edges.line[edge], step.length, side)
        else:
            edges.release(edge)
        self._slopes[edge] -= multiplier
        if len(step.crossed):
            changes = near.bends[step.crossed] * near.sides[step.crossed]
            self._slopes -= edges.slopes(changes @ near.lines[step.crossed])
            near.sides[step.crossed] *= -1

        if step.last == NONE:
            self._point[moving[row]] = bounds[row]
            near.effects[row] = near.effects[len(moving) - 1]
            shares = edges.pin_variable(edge, row)
            least, most = (-np.inf, 0.0) if direction[row] > 0 else (0.0, np.inf)
            multiplier = 0.0
        else:
            line = near.watched[step.last]
            shares = edges.pin_line(edge, line)
            least, most = self._hinges.least[line], self._hinges.most[line]
            multiplier = least if near.sides[step.last] > 0 else most
            near.sides[step.last] = 0
        self._slopes -= self._slopes[edge] * shares
        self._slopes[edge] += multiplier
        self._least_slopes[edge] = least
        self._most_slopes[edge] = most
        return True
