"""A `Program` as functions of variables x that each lie between 0 and an upper bound.

x is the polytope's variables that can move, then a threshold α for each tail risk, and then a
loss u beyond it for each of its scenarios (Rockafellar and Uryasev):

    tail loss = α + Σu / tail,   with the hinges   u + α + R·w ≥ 0

The weights and the thresholds are the core: all that is not separable depends on x through them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mofin.core import Floats, Indices
from mofin.objectives import IMPACT_POWER, Form, Linear, TailLoss
from mofin.portfolio.optimizers.conic.program import Program
from mofin.portfolio.optimizers.conic.terms import Curvature, SmoothTerm, value_and_gradient

_NO_RANGE = 1e-12  # a variable or a row with less room than this is fixed


class Evaluation(NamedTuple):
    """A model at one x.

    Attributes:
        weights: (assets,).
        values: The loss, then rows that must be 0, then rows that must be at most 0. (functions,)
        jacobian: Their gradients, (functions, x).
        hinges: These must be at least 0. (scenarios,)
    """

    weights: Floats
    values: Floats
    jacobian: Floats
    hinges: Floats


class Tail(NamedTuple):
    """A tail risk in a model.

    Attributes:
        function: The row that it is part of.
        form: The risk.
        size: What it is divided by.
    """

    function: int
    form: TailLoss
    size: float


class Model:
    """The functions of a program. `take_scenarios` completes it.

    Args:
        program: One with no drawdown among its forms.

    Attributes:
        equalities: How many rows must be 0.
        tails: The tail risks.
        segments: How many of x are the polytope's.
        upper: The greatest x. (x,)
        owners: The place in the core of each x that is not a u.
        directions: Whether each of those adds to it or takes from it.
        gathering: The same as a sparse matrix, or None if those x are the core itself.
        hinge_matrix: Each hinge's coefficients of the core, (scenarios, core).
    """

    def __init__(self, program: Program) -> None:
        polytope = program.polytope
        self._polytope = polytope
        self._assets = polytope.feasible_set.dimension
        (self._movable,) = (polytope.upper - polytope.lower > _NO_RANGE).nonzero()
        self.segments = len(self._movable)
        self._least_weights = polytope.weights(polytope.lower)
        self._smooth: list[tuple[int, SmoothTerm, float]] = []
        self._impacts: list[tuple[int, Floats]] = []
        self.tails: list[Tail] = []

        matrix, low, high = polytope.rows
        is_equality = high - low <= _NO_RANGE
        has_most = np.isfinite(high) & ~is_equality
        has_least = np.isfinite(low) & ~is_equality
        self.equalities = int(is_equality.sum())
        no_rows = np.zeros((len(program.limits) + 1, len(polytope.lower)))
        rows = np.vstack(
            [no_rows[:1], matrix[is_equality], matrix[has_most], -matrix[has_least], no_rows[1:]]
        )
        sizes = np.array(program.limit_sizes, float)
        levels = np.array([limit.most for limit in program.limits], float) / sizes
        ceilings = np.concatenate([[0], high[is_equality], high[has_most], -low[has_least], levels])
        self._linear = rows[:, self._movable]
        self._constants = rows @ polytope.lower - ceilings
        for form in program.losses:
            self._add_form(0, form, program.size)
        first_limit = len(rows) - len(levels)
        for place, limit in enumerate(program.limits):
            self._add_form(first_limit + place, limit.form, sizes[place])

        thresholds = self._assets + np.arange(len(self.tails))
        assets, directions = polytope.segments
        self.owners = np.append(assets[self._movable], thresholds)
        self.directions = np.append(directions[self._movable], np.ones(len(thresholds)))
        core = self._assets + len(thresholds)
        self.gathering = None
        if not (np.array_equal(self.owners, np.arange(core)) and (self.directions > 0).all()):
            places = (self.owners, np.arange(len(self.owners)))
            self.gathering = sparse.csr_array((self.directions, places), (core, len(self.owners)))

    def _add_form(self, function: int, form: Form, size: float) -> None:
        polytope = self._polytope
        if isinstance(form, TailLoss):
            self.tails.append(Tail(function, form, size))
        elif not isinstance(form, Linear):
            self._smooth.append((function, SmoothTerm(form, self._assets), 1 / size))
        else:
            row = polytope.lift_form(form) / size
            self._linear[function] += row[self._movable]
            self._constants[function] += row @ polytope.lower + form.constant / size
            if form.has_impact:
                self._add_impact(function, np.broadcast_to(form.impact / size, self._assets))

    def _add_impact(self, function: int, impact: Floats) -> None:
        """Each segment pays for its own stretch of the curve. The nearer ones are the cheaper."""
        assets = self._polytope.segments[0][self._movable]
        rates = impact[assets]
        forced = np.abs(self._least_weights - self._polytope.feasible_set.holdings)
        self._traded_before = forced[assets] + self.segment_starts()
        self._constants[function] += impact @ forced**IMPACT_POWER
        self._constants[function] -= rates @ self._traded_before**IMPACT_POWER
        self._impacts.append((function, rates))

    def segment_starts(self) -> Floats:
        """Return how far its weight has moved from x = 0 where each segment begins: (segments,)."""
        starts = self._polytope.segment_starts()[self._movable]
        assets = self._polytope.segments[0][self._movable]
        return np.asarray(np.abs(starts - self._least_weights[assets]))

    def take_scenarios(self, scenarios: Sequence[Indices]) -> None:
        """Give each tail risk a u for some scenarios. It is as if the others were never in a tail.

        Args:
            scenarios: For each of `tails`, at least a whole tail of them.
        """
        assets = self._assets
        count = sum(map(len, scenarios))
        first_loss = len(self.owners)
        self._matrix = np.zeros((len(self._linear), first_loss + count))
        self._matrix[:, : self.segments] = self._linear
        self._offsets = self._constants.copy()
        self.upper = np.empty(first_loss + count)
        self.upper[: self.segments] = (self._polytope.upper - self._polytope.lower)[self._movable]
        self.hinge_matrix = np.zeros((count, assets + len(self.tails)))
        self._hinge_constants = np.zeros(count)
        self.tail_places: list[slice] = []
        gross = self._polytope.most_gross
        start = 0
        for place, (tail, chosen) in enumerate(zip(self.tails, scenarios, strict=True)):
            hinges = slice(start, start + len(chosen))
            losses = slice(first_loss + hinges.start, first_loss + hinges.stop)
            start = hinges.stop
            returns = tail.form.matrix[chosen] / tail.size
            # No loss is larger than this, and α is counted from its negative.
            most = np.abs(returns).max() * (gross + 1) + 1
            self.hinge_matrix[hinges, :assets] = returns[:, :assets]
            self.hinge_matrix[hinges, assets + place] = 1
            self._hinge_constants[hinges] = returns[:, assets:].sum(axis=1) - most
            self._matrix[tail.function, self.segments + place] = 1
            self._matrix[tail.function, losses] = 1 / tail.form.tail
            self._offsets[tail.function] -= most
            self.upper[self.segments + place] = 2 * most
            self.upper[losses] = 2 * most
            self.tail_places.append(hinges)

    def gather(self, moves: Floats) -> Floats:
        """Return how the core moves with x: (..., core).

        Args:
            moves: Of the x that are not a u, (..., those).
        """
        return moves if self.gathering is None else np.asarray((self.gathering @ moves.T).T)

    def spread(self, slopes: Floats) -> Floats:
        """Return slopes by the core as slopes by the x that are not a u: (..., those).

        Args:
            slopes: (..., core).
        """
        if self.gathering is None:
            return slopes
        return np.asarray(slopes.take(self.owners, axis=-1) * self.directions)

    def hinge_moves(self, step: Floats) -> Floats:
        """Return how the hinges move with x, (scenarios,).

        Args:
            step: (x,).
        """
        first_loss = len(self.owners)
        if not self.tails:
            return step[first_loss:]
        return step[first_loss:] + self.hinge_matrix @ self.gather(step[:first_loss])

    def hinge_slopes(self, multipliers: Floats) -> Floats | float:
        """Return the gradient of a weighted sum of the hinges, (x,).

        Args:
            multipliers: (scenarios,).
        """
        if not self.tails:
            return 0.0
        return np.concatenate([self.spread(multipliers @ self.hinge_matrix), multipliers])

    def evaluate(self, x: Floats) -> Evaluation:
        """Return the functions and their gradients.

        Args:
            x: Within its bounds, (x,).
        """
        first_loss = len(self.owners)
        core = self.gather(x[:first_loss]).copy()
        weights = core[: self._assets]
        weights += self._least_weights
        values = self._matrix @ x + self._offsets
        jacobian = self._matrix.copy()
        slopes = np.zeros(len(core))
        for function, term, scale in self._smooth:
            value, slopes[: self._assets] = value_and_gradient(term.form, weights)
            values[function] += scale * value
            jacobian[function, :first_loss] += scale * self.spread(slopes)
        for function, rates in self._impacts:
            traded = self._traded_before + x[: self.segments]
            values[function] += rates @ traded**IMPACT_POWER
            jacobian[function, : self.segments] += IMPACT_POWER * rates * np.sqrt(traded)
        hinges = x[first_loss:] + self.hinge_matrix @ core + self._hinge_constants
        return Evaluation(weights, values, jacobian, hinges)

    def hessian(self, x: Floats, weights: Floats, multipliers: Floats) -> tuple[Curvature, Floats]:
        """Return the Hessian of a weighted sum of the functions: by weight, and a diagonal by x.

        Args:
            x: Strictly within its bounds, (x,).
            weights: Those that it makes up, (assets,).
            multipliers: (functions,).
        """
        curvature = Curvature(np.zeros(self._assets))
        for function, term, scale in self._smooth:
            term.add_hessian(curvature, multipliers[function] * scale, weights)
        diagonal = np.zeros(len(x))
        for function, rates in self._impacts:
            traded = self._traded_before + x[: self.segments]
            bend = IMPACT_POWER * (IMPACT_POWER - 1) / np.sqrt(traded)
            diagonal[: self.segments] += multipliers[function] * rates * bend
        return curvature, diagonal

    @property
    def has_curved_limits(self) -> bool:
        """Whether any row is not linear in x."""
        return any(term[0] for term in [*self._smooth, *self._impacts])

    def point_of(self, x: Floats) -> Floats:
        """Return the polytope's variables, (variables,).

        Args:
            x: (x,).
        """
        point = self._polytope.lower.copy()
        point[self._movable] += x[: self.segments]
        return point

    def segments_of(self, point: Floats) -> Floats:
        """Return the start of the x that is nearest to a point, (segments,).

        Args:
            point: The polytope's variables, (variables,).
        """
        polytope = self._polytope
        above_lower = point.clip(polytope.lower, polytope.upper) - polytope.lower
        return np.asarray(above_lower[self._movable])
