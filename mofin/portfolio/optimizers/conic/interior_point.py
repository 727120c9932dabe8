"""Mehrotra's primal-dual interior-point method, started near the last solution.

Every inequality has a slack and a multiplier. They are kept in two arrays, in the order: lower
bounds, upper bounds, hinges, rows. The slacks of the lower bounds are x itself.

The proof does not trust the iteration. For any multipliers the Lagrangian is convex, so its tangent
at x, at the best corner of the bounds, is below the optimum. Without the loss, the same sum above
zero proves that nothing is allowed.
"""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats, Indices, InfeasibleError
from mofin.portfolio.optimizers.conic.model import Evaluation, Model
from mofin.portfolio.optimizers.conic.newton import NewtonSystem
from mofin.portfolio.optimizers.conic.program import Multipliers, Program, Result
from mofin.portfolio.optimizers.conic.terms import series_of

# All on the model's scale, on which the loss is near 1.
_WANTED_GAP = 1e-9
_PROVEN_GAP = 1e-7
_CLOSER = 10  # steps aim this many times below the wanted gap, since less adds only rounding
_STEEP = 10  # a multiplier past which rounding grows with it
_MOST_BREACH = 1e-10
_PROVEN_BREACH = 1e-9

_MAX_STEPS = 60
_PATIENCE = 2  # steps without progress, once there is a proof
_LEAST_WAY_TO_BOUNDARY = 0.99
_MOST_WAY_TO_BOUNDARY = 0.9999
_COLD_SHARE = 0.01  # of a warm start, which moves it off the boundary
_TAILS_TAKEN = 2
_MAX_ROUNDS = 20


@dataclass
class _Iterate:
    """A point of the iteration, or a step from one."""

    slacks: Floats  # (inequalities,)
    multipliers: Floats  # (inequalities,)
    of_equalities: Floats  # (equalities,)

    def moved(self, step: "_Iterate", length: float) -> "_Iterate":
        return _Iterate(
            self.slacks + length * step.slacks,
            self.multipliers + length * step.multipliers,
            self.of_equalities + length * step.of_equalities,
        )

    def room_along(self, step: "_Iterate") -> float:
        """Return the length at which a slack or a multiplier would reach zero."""
        fastest = min(
            (step.slacks / self.slacks).min(), (step.multipliers / self.multipliers).min()
        )
        return float(-1 / min(fastest, -1e-9))


def solve_interior(
    program: Program, guess: Floats, known: Multipliers | None = None
) -> tuple[Result, Multipliers]:
    """Return the optimum, or an unproven point, and its multipliers.

    A tail risk starts with the scenarios that are worst at the guess, and takes in others until
    none that it lacks is in its tail.

    Args:
        program: One with no drawdown among its forms.
        guess: A point that may be near the optimum, and need not be allowed. (variables,)
        known: The multipliers there, from a program that differs only in its levels.

    Raises:
        InfeasibleError: If it is proven that no point is allowed.
    """
    model = Model(program)
    weights = program.polytope.weights(guess)
    assets = len(weights)
    scenarios = []
    for tail in model.tails:
        count = int(_TAILS_TAKEN * tail.form.tail) + assets // 4 + 10
        scenarios.append(np.argsort(series_of(tail.form.matrix, weights))[:count])
    for _ in range(_MAX_ROUNDS):
        model.take_scenarios(scenarios)
        result, found = _Iteration(model, scenarios).run(guess, known)
        guess = result.point
        known = found
        weights = program.polytope.weights(guess)
        is_complete = True
        for place, tail in enumerate(model.tails):
            worst_first = np.argsort(series_of(tail.form.matrix, weights))
            whole_tail = int(np.ceil(tail.form.tail))
            if not np.isin(worst_first[:whole_tail], scenarios[place]).all():
                is_complete = False
                scenarios[place] = np.union1d(scenarios[place], worst_first[: 2 * whole_tail + 10])
        if is_complete or not result.proven:
            return result, found
    return Result(guess, proven=False), found


class _Iteration:
    def __init__(self, model: Model, scenarios: list[Indices]) -> None:
        self._model = model
        self._scenarios = scenarios
        count = len(model.upper)
        self._lower = slice(0, count)
        self._upper = slice(count, 2 * count)
        self._hinges = slice(2 * count, 2 * count + len(model.hinge_matrix))
        self._rows = slice(self._hinges.stop, None)

    def run(self, guess: Floats, known: Multipliers | None) -> tuple[Result, Multipliers]:
        model = self._model
        best = iterate = self._start(guess, known)
        least_gap = np.inf
        idle_steps = 0
        for _ in range(_MAX_STEPS):
            at = model.evaluate(iterate.slacks[self._lower])
            gap, gradient = self._gap_and_gradient(iterate, at)
            idle_steps += 1
            if gap < least_gap:
                best = iterate
                least_gap = gap
                idle_steps = 0
            has_stalled = least_gap <= _PROVEN_GAP and idle_steps >= _PATIENCE
            if gap <= self._wanted_gap(iterate) or has_stalled or np.isnan(gap):
                break
            try:
                iterate = self._stepped(iterate, at, gradient)
            except np.linalg.LinAlgError:
                break
        point = model.point_of(best.slacks[self._lower])
        return Result(point, proven=bool(least_gap <= _PROVEN_GAP)), self._multipliers_of(best)

    def _row_multipliers(self, iterate: _Iterate) -> Floats:
        return np.concatenate([iterate.of_equalities, iterate.multipliers[self._rows]])

    def _wanted_gap(self, iterate: _Iterate) -> float:
        steepness = iterate.multipliers[self._rows].max(initial=_STEEP) / _STEEP
        return float(min(_WANTED_GAP * steepness, _PROVEN_GAP))

    def _gap_and_gradient(self, iterate: _Iterate, at: Evaluation) -> tuple[float, Floats]:
        """Return the duality gap, infinite if x is not allowed, and the Lagrangian's gradient."""
        model = self._model
        x = iterate.slacks[self._lower]
        of_rows = self._row_multipliers(iterate)
        of_hinges = iterate.multipliers[self._hinges]
        penalty = of_rows @ at.values[1:] - of_hinges @ at.hinges
        penalty_gradient = of_rows @ at.jacobian[1:] - model.hinge_slopes(of_hinges)
        gradient = at.jacobian[0] + penalty_gradient

        def fall_to_best_corner(slopes: Floats) -> float:
            return float(slopes @ x - np.minimum(slopes, 0) @ model.upper)

        equalities = np.abs(at.values[1 : 1 + model.equalities])
        breach = max(at.values[1:].max(), equalities.max(initial=0), -at.hinges.min(initial=0))
        if breach <= _MOST_BREACH:
            return abs(fall_to_best_corner(gradient) - float(penalty)), gradient
        rounding = _PROVEN_BREACH * np.abs(of_rows).max()
        if penalty > rounding and penalty - fall_to_best_corner(penalty_gradient) > rounding:
            raise InfeasibleError("No portfolio meets the limits together.")
        return np.inf if np.isfinite(breach) else np.nan, gradient

    def _stepped(self, iterate: _Iterate, at: Evaluation, gradient: Floats) -> _Iterate:
        model = self._model
        slacks = iterate.slacks
        multipliers = iterate.multipliers
        x = slacks[self._lower]
        ratios = multipliers / slacks
        of_functions = np.append(1.0, self._row_multipliers(iterate))
        curvature, diagonal = model.hessian(x, at.weights, of_functions)
        diagonal += ratios[self._lower] + ratios[self._upper]
        softness = np.append(np.zeros(model.equalities), 1 / ratios[self._rows])
        rows = at.jacobian[1:]
        system = NewtonSystem(model, curvature, diagonal, ratios[self._hinges], rows, softness)
        hinge_errors = at.hinges - slacks[self._hinges]

        def direction(products: Floats, row_values: Floats) -> _Iterate:
            """Return the Newton step towards these products of slacks and multipliers."""
            pushes = products / slacks
            hinge_pushes = pushes[self._hinges] - ratios[self._hinges] * at.hinges
            of_x = pushes[self._lower] - pushes[self._upper] - gradient
            of_x += model.hinge_slopes(hinge_pushes)
            of_rows = -row_values
            of_rows[model.equalities :] -= products[self._rows] / multipliers[self._rows]
            move, row_steps = system.solve(of_x, of_rows)
            of_inequalities = row_steps[model.equalities :]
            row_moves = pushes[self._rows] - multipliers[self._rows] - of_inequalities
            row_moves /= ratios[self._rows]
            moves = np.concatenate([move, -move, model.hinge_moves(move) + hinge_errors, row_moves])
            changes = pushes - multipliers - ratios * moves
            return _Iterate(moves, changes, row_steps[: model.equalities])

        predictor = direction(np.zeros(len(slacks)), at.values[1:])
        length = min(iterate.room_along(predictor), 1.0)
        predicted = iterate.moved(predictor, length)
        total = float(slacks @ multipliers)
        centring = float(predicted.slacks @ predicted.multipliers / total) ** 3
        wanted = max(centring * total, self._wanted_gap(iterate) / _CLOSER) / len(slacks)
        row_values = at.values[1:]
        if model.has_curved_limits:  # allow for how far they bend away from their tangents
            inside = predicted.slacks[self._lower].clip(min=0)
            row_values = model.evaluate(inside).values[1:] - rows @ (inside - x)
        step = direction(wanted - length * predictor.slacks * predictor.multipliers, row_values)
        way = min(max(1 - total, _LEAST_WAY_TO_BOUNDARY), _MOST_WAY_TO_BOUNDARY)
        return iterate.moved(step, min(way * iterate.room_along(step), 1.0))

    def _start(self, guess: Floats, known: Multipliers | None) -> _Iterate:
        model = self._model
        cold = self._cold_start(guess)
        if known is None:
            return cold
        x, at = self._completed(model.segments_of(guess), margin=0.0)
        chosen = [each[taken] for each, taken in zip(known.scenarios, self._scenarios, strict=True)]
        of_hinges = np.concatenate([np.empty(0), *chosen])
        reduced = at.jacobian[0] + known.rows @ at.jacobian[1:] - model.hinge_slopes(of_hinges)
        of_equalities, of_rows = np.split(known.rows, [model.equalities])
        slacks = np.concatenate([x, model.upper - x, at.hinges, -at.values[1 + model.equalities :]])
        multipliers = np.concatenate([reduced, -reduced, of_hinges, of_rows]).clip(min=0)
        multipliers[slacks > cold.slacks.clip(max=1 / model.segments)] *= 0
        multipliers[self._rows] = of_rows
        multipliers[self._hinges] = of_hinges
        warm_share = 1 - _COLD_SHARE
        return _Iterate(
            warm_share * slacks.clip(min=0) + _COLD_SHARE * cold.slacks,
            warm_share * multipliers + _COLD_SHARE * cold.multipliers,
            of_equalities,
        )

    def _cold_start(self, guess: Floats) -> _Iterate:
        """Return a point well inside the bounds, with like products of slacks and multipliers."""
        model = self._model
        upper = model.upper[: model.segments]
        margins = np.minimum(upper / 2, 1 / model.segments)
        x, at = self._completed(model.segments_of(guess).clip(margins, upper - margins), margin=0.5)
        of_rows = np.maximum(-at.values[1 + model.equalities :], 0.1)
        slacks = np.concatenate([x, model.upper - x, at.hinges, of_rows])
        multipliers = 1 / model.segments / slacks
        multipliers[self._rows] = 1.0
        return _Iterate(slacks, multipliers, np.zeros(model.equalities))

    def _completed(self, segments: Floats, margin: float) -> tuple[Floats, Evaluation]:
        """Return x with the best α and u for its weights, the u raised by a margin."""
        model = self._model
        x = np.zeros(len(model.upper))
        x[: model.segments] = segments
        if model.tails:
            losses = -model.evaluate(x).hinges
            beyond = x[len(model.owners) :]
            for place, (tail, hinges) in enumerate(
                zip(model.tails, model.tail_places, strict=True)
            ):
                threshold = np.sort(losses[hinges])[-int(np.ceil(tail.form.tail))]
                x[model.segments + place] = threshold
                beyond[hinges] = np.maximum(losses[hinges] - threshold, 0) + margin
        return x, model.evaluate(x)

    def _multipliers_of(self, iterate: _Iterate) -> Multipliers:
        model = self._model
        of_scenarios: list[Floats] = []
        for tail, hinges, taken in zip(
            model.tails, model.tail_places, self._scenarios, strict=True
        ):
            of_all = np.zeros(len(tail.form.matrix))
            of_all[taken] = iterate.multipliers[self._hinges][hinges]
            of_scenarios.append(of_all)
        return Multipliers(self._row_multipliers(iterate), of_scenarios)
