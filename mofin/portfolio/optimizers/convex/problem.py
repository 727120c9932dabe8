"""Trace a convex frontier from its least risk to its greatest gain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import BaseObjective, Form, Linear, Quadratic, Sample, TailDrawdown, TailLoss
from mofin.portfolio.constraints.feasible_set import Region
from mofin.portfolio.constraints.polytope import SAME_GAIN, LinearLimit, Program
from mofin.portfolio.optimizers.convex.curvature import Covariance, LosingBars
from mofin.portfolio.optimizers.convex.quadratic import QuadraticSolver
from mofin.portfolio.optimizers.convex.solver import Optimum, RiskSolver, allowed_gap
from mofin.portfolio.optimizers.convex.tail import DrawdownSolver, TailSolver

# Gains are scaled so that the best and the worst asset lie 1 apart.
_PROBE = 1e-4
Score = Callable[[Floats], float]


class ConvexProblem:
    """The greatest linear gain against the least convex risk, in a region less its sparsity.

    An optimum's "weights" are the program's variables, which `weights` turns into the assets'.
    """

    def __init__(
        self, gain: Linear, risk: Form, region: Region, limits: Sequence[LinearLimit] = ()
    ) -> None:
        self.gain, self.risk = gain, risk
        trades = any(isinstance(form, Linear) and form.trading for form in (gain, risk))
        constant = not isinstance(risk, Linear) and risk.matrix.shape[1] > len(region.lower)
        self.program = Program(region, limits, trades, constant)
        self._gain = self.program.linear(normalised(gain))
        if (top := self.program.best(self._gain)) is None:
            raise InfeasibleError("No portfolio meets the limits together.")
        self._top_is_unique, self._highest = top.unique, float(self._gain @ top.point)
        self._solver = _solver(self.program, self._gain, top.point, risk)

    def weights(self, optima: Sequence[Optimum]) -> Floats:
        """A row for each."""
        rows = [self.program.weights(optimum.weights) for optimum in optima]
        return self.program.region.convex.tidy(np.array(rows))

    def sweep(self, points: int, ends: Sequence[Optimum] = ()) -> list[Optimum]:
        """Optima at evenly spaced gains, or one if there is no trade-off.

        They run from the least risk to the greatest gain, unless other ends are given.
        """
        first = ends[0] if ends else self.safest
        lowest = float(self._gain @ first.weights)
        highest = float(self._gain @ ends[1].weights) if ends else self._highest
        found = [first]
        if highest - lowest <= SAME_GAIN:
            return found
        for target in np.linspace(lowest, highest, points)[1:-1]:
            onward = 2 * found[-1].weights - found[-2].weights if len(found) > 1 else None
            found.append(self._solver.solve(target, onward))
        return [*found, ends[1] if ends else self.boldest]

    def where(self, score: Score, level: float) -> list[Optimum]:
        """The optima just above and just below where a monotone score crosses a level."""
        from scipy.optimize import brentq

        low, high = float(self._gain @ self.safest.weights), self._highest
        tried = {low: self.safest, high: self.boldest}

        def excess(target: float) -> float:
            if target not in tried:
                tried[target] = self._solver.solve(target)
            return score(self.program.weights(tried[target].weights)) - level

        if high - low <= SAME_GAIN or excess(low) * excess(high) >= 0:
            return []
        root = brentq(excess, low, high, xtol=SAME_GAIN)
        sides = [[target for target in tried if side * excess(target) >= 0] for side in (1, -1)]
        return [tried[min(side, key=lambda target: abs(target - root))] for side in sides]

    def peak(self, score: Score) -> Optimum:
        """The optimum with the greatest score, for one that rises and then falls with gain."""
        from scipy.optimize import minimize_scalar

        low, high = float(self._gain @ self.safest.weights), self._highest
        if high - low <= SAME_GAIN:
            return self.safest

        def loss(target: float) -> float:
            weights = self.program.weights(self._solver.solve(target).weights)
            return -float(np.nan_to_num(score(weights), nan=-1e9))

        found = minimize_scalar(loss, bounds=(low, high), options={"xatol": 1e-6})
        return self._solver.solve(float(found.x))

    @cached_property
    def safest(self) -> Optimum:
        """The least risk, and among portfolios that tie for it the greatest gain."""
        best = self._solver.solve(-np.inf)
        ceiling = best.risk + 1e-10 * abs(best.risk) + 1e-17
        low, high = float(self._gain @ best.weights), self._highest
        if high - low <= SAME_GAIN:
            return best
        # One step up shows whether there are ties; only then is their end sought by bisection.
        target = low + _PROBE * (high - low)
        if self._solver.solve(target).risk > ceiling:
            return best
        if self.boldest.risk <= ceiling:
            return self.boldest
        while high - low > SAME_GAIN:
            trial = self._solver.solve(target)
            if trial.proven and trial.risk <= ceiling:
                best, low = trial, target
            else:
                high = target
            target = (low + high) / 2
        return best

    @cached_property
    def boldest(self) -> Optimum:
        """The greatest gain, and among portfolios that tie for it the least risk."""
        corner = Optimum(self._solver.top, self._solver.risk(self._solver.top), proven=True)
        if self._top_is_unique:
            return corner
        tied = self._solver.solve(self._highest - SAME_GAIN / 10)
        gains_nothing = tied.risk > corner.risk - allowed_gap(corner.risk)
        return corner._replace(proven=tied.proven) if gains_nothing else tied


def normalised(form: Linear) -> Linear:
    """The same order of portfolios with one budget, on a scale that suits the solvers."""
    spread = float(np.ptp(form.coefficients)) + abs(form.trading)
    if spread <= 1e-11 * np.abs(form.coefficients).max() + 1e-16:
        return Linear(np.zeros_like(form.coefficients))
    centred = form.coefficients - form.coefficients.mean()
    return Linear(centred / spread, trading=form.trading / spread)


def cost_form(objective: BaseObjective, sample: Sample, region: Region, sign: int) -> Form | None:
    """The form of sign·objective, if that is convex in this region."""
    if region.spare:  # the forms, and the solvers, count on a fixed budget
        return None
    form = objective.form(sample)
    if not isinstance(form, Linear):
        return form if sign > 0 else None
    if sign * form.trading < 0 or (form.long_only and region.lower.min() < 0):
        return None
    return Linear(sign * form.coefficients, False, sign * form.trading, sign * form.constant)


def convex_problem(
    objectives: Sequence[BaseObjective],
    sample: Sample,
    region: Region,
    limits: Sequence[LinearLimit] = (),
) -> ConvexProblem | None:
    """The problem, if these are two convex objectives of which one is linear."""
    if len(objectives) != 2:
        return None
    forms = [cost_form(objective, sample, region, objective.sign) for objective in objectives]
    for cost, risk in (forms, forms[::-1]):
        if isinstance(cost, Linear) and risk is not None:
            return ConvexProblem(
                Linear(-cost.coefficients, trading=-cost.trading), risk, region, limits
            )
    return None


def _solver(program: Program, gain: Floats, top: Floats, risk: Form) -> RiskSolver:
    if isinstance(risk, Linear):  # the loss in a single scenario
        return TailSolver(program, gain, top, TailLoss(-program.linear(normalised(risk))[None], 1))
    if isinstance(risk, Quadratic):
        matrix = program.lift(program.lift(risk.matrix).T).T
        return QuadraticSolver(program, gain, top, Covariance(Quadratic(matrix)))
    lifted = replace(risk, matrix=program.lift(risk.matrix))
    if isinstance(lifted, TailDrawdown):
        return DrawdownSolver(program, gain, top, lifted)
    if isinstance(lifted, TailLoss):
        return TailSolver(program, gain, top, lifted)
    return QuadraticSolver(program, gain, top, LosingBars(lifted))
