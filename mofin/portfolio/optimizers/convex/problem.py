"""A convex frontier, traced from its least risk to its greatest return."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, assert_never

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import (
    BaseObjective,
    Form,
    Linear,
    Quadratic,
    Sample,
    SampleVariance,
    SquaredShortfall,
    TailDrawdown,
    TailLoss,
)
from mofin.portfolio.constraints.convexity import convex_form
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.polytope import GAIN_TOLERANCE, LinearLimit, Polytope
from mofin.portfolio.optimizers.conic.front import ConicRiskSolver
from mofin.portfolio.optimizers.conic.program import RiskLimit
from mofin.portfolio.optimizers.conic.solver import any_trades, needs_conic_solver
from mofin.portfolio.optimizers.convex.curvature import CovarianceRows, ShortfallRisk, VarianceRisk
from mofin.portfolio.optimizers.convex.quadratic import QuadraticSolver
from mofin.portfolio.optimizers.convex.solver import NO_TARGET, Optimum, RiskSolver, allowed_gap
from mofin.portfolio.optimizers.convex.tail import DrawdownSolver, TailSolver
from mofin.portfolio.optimizers.convex.variance import VarianceSolver

# From one portfolio's weights, (assets,), to a number.
Measure = Callable[[Floats], float]

_PEAK_TOLERANCE = 1e-6
_UNDEFINED_SCORE = -1e9
# Near each of these, the two solvers of tail risks take the same time.
_LONG_TAIL = 250  # scenarios
_MANY_HELD = 40  # assets
_AMPLE_LEVERAGE = 1.5  # less leaves most assets out, as no shorts do
_FEW_OF_ALL = 8  # with less than one in so many held, most of a covariance is never read


class Crossing(NamedTuple):
    """The optima on either side of the place where a measure crosses a level.

    Attributes:
        above: The nearest at which the measure is at least the level.
        below: The nearest at which it is at most the level.
    """

    above: Optimum
    below: Optimum


class ConvexProblem:
    """The greatest linear gain against the least convex risk.

    Args:
        gain: The linear objective, with more being better. It is most often the return.
        risk: The convex objective, with less being better.
        feasible_set: The allowed weights. Its limits on cardinality are ignored.
        limits: Further limits.
        risk_limits: Those that are convex but not linear.

    Raises:
        InfeasibleError: If no portfolio meets the limits.
    """

    def __init__(
        self,
        gain: Linear,
        risk: Form,
        feasible_set: FeasibleSet,
        limits: Sequence[LinearLimit] = (),
        risk_limits: Sequence[RiskLimit] = (),
    ) -> None:
        self.gain = gain
        self.risk = risk
        forms = [gain, risk, *(limit.form for limit in risk_limits)]
        self._solver: RiskSolver
        if risk_limits or needs_conic_solver(forms):
            self._polytope = Polytope(feasible_set, limits, any_trades(forms))
            risk = normalised(risk) if isinstance(risk, Linear) else risk
            self._solver = ConicRiskSolver(self._polytope, normalised(gain), risk, risk_limits)
            self._top_is_unique = self._solver.top_is_unique
        else:
            has_constant = _has_constant(risk, feasible_set.dimension)
            self._polytope = Polytope(feasible_set, limits, any_trades(forms), has_constant)
            gain_row = self._polytope.lift_form(normalised(gain))
            top = self._polytope.best_vertex(gain_row)
            if top is None:
                raise InfeasibleError("No portfolio meets the limits together.")
            self._top_is_unique = top.unique
            self._solver = _solver_for(risk, self._polytope, gain_row, top.point)
        self._max_gain = self._solver.gain(self._solver.top)
        self._ties = self._solver.ties

    def weights(self, optima: Sequence[Optimum]) -> Floats:
        """Return the weights of some optima: (optima, assets).

        Args:
            optima: Solutions of this problem.
        """
        rows = [self._polytope.weights(optimum.point) for optimum in optima]
        return self._polytope.feasible_set.relaxed.clean(np.array(rows))

    @cached_property
    def min_risk(self) -> Optimum:
        """The least risk, and among portfolios that tie for it the greatest gain."""
        best = self._solver.solve(NO_TARGET)
        tied_risk = best.risk + self._ties.risk * abs(best.risk) + self._ties.rounding
        low = self._gain_of(best)
        high = self._max_gain
        if best.unique or high - low <= self._ties.gain or not self._ties.probe:
            return best
        # One step up shows whether there are ties; only then is their end sought by bisection.
        target = low + self._ties.probe * (high - low)
        if self._solver.solve(target).risk > tied_risk:
            return best
        if self.max_return.risk <= tied_risk:
            return self.max_return
        while high - low > self._ties.gain:
            trial = self._solver.solve(target)
            if trial.proven and trial.risk <= tied_risk:
                best = trial
                low = target
            else:
                high = target
            target = (low + high) / 2
        return best

    @cached_property
    def max_return(self) -> Optimum:
        """The greatest gain, and among portfolios that tie for it the least risk."""
        top = self._solver.top
        corner = Optimum(top, self._solver.risk(top), self._solver.top_is_proven)
        if self._top_is_unique:
            return corner
        tied = self._solver.solve(self._max_gain - GAIN_TOLERANCE / 10)
        if tied.risk > corner.risk - allowed_gap(corner.risk):
            return corner._replace(proven=corner.proven and tied.proven)
        return tied

    def sweep(self, points: int, ends: tuple[Optimum, Optimum] | None = None) -> list[Optimum]:
        """Return optima at evenly spaced gains, or just one if there is no trade-off.

        Args:
            points: How many.
            ends: The first and the last. They are `min_risk` and `max_return` unless given.
        """
        first = ends[0] if ends else self.min_risk
        low = self._gain_of(first)
        high = self._gain_of(ends[1]) if ends else self._max_gain
        if high - low <= self._ties.gain:
            return [first]
        optima = self._solver.solve_along(np.linspace(low, high, points)[1:-1], first)
        # Solved last, since each solve starts from the one before.
        optima.append(ends[1] if ends else self.max_return)
        return optima

    def crossing(self, measure: Measure, level: float) -> Crossing | None:
        """Return where the frontier crosses a level, or None if it does not.

        Args:
            measure: One that only rises, or only falls, along the frontier.
            level: In the measure's unit.
        """
        from scipy.optimize import brentq

        low = self._gain_of(self.min_risk)
        high = self._max_gain
        solved = {low: self.min_risk, high: self.max_return}

        def excess(target: float) -> float:
            if target not in solved:
                solved[target] = self._solver.solve(target)
            return measure(self._polytope.weights(solved[target].point)) - level

        if high - low <= self._ties.gain or excess(low) * excess(high) >= 0:
            return None
        root = brentq(excess, low, high, xtol=GAIN_TOLERANCE)
        nearest_first = sorted(solved, key=lambda target: abs(target - root))
        above = next(target for target in nearest_first if excess(target) >= 0)
        below = next(target for target in nearest_first if excess(target) <= 0)
        return Crossing(solved[above], solved[below])

    def peak(self, measure: Measure) -> Optimum:
        """Return the optimum at which a measure is greatest.

        Args:
            measure: One that rises and then falls along the frontier, as a Sharpe ratio does.
        """
        from scipy.optimize import minimize_scalar

        low = self._gain_of(self.min_risk)
        high = self._max_gain
        if high - low <= self._ties.gain:
            return self.min_risk

        def loss(target: float) -> float:
            weights = self._polytope.weights(self._solver.solve(target).point)
            return -float(np.nan_to_num(measure(weights), nan=_UNDEFINED_SCORE))

        found = minimize_scalar(loss, bounds=(low, high), options={"xatol": _PEAK_TOLERANCE})
        return self._solver.solve(float(found.x))

    def _gain_of(self, optimum: Optimum) -> float:
        return self._solver.gain(optimum.point)


def convex_problem(
    objectives: Sequence[BaseObjective],
    sample: Sample,
    feasible_set: FeasibleSet,
    limits: Sequence[LinearLimit] = (),
) -> ConvexProblem | None:
    """Return the problem if these are two convex objectives of which one is linear, or else None.

    Args:
        objectives: In any order.
        sample: The data that they are measured on.
        feasible_set: The allowed weights. Its limits on cardinality are ignored.
        limits: Further limits.
    """
    if len(objectives) != 2:
        return None
    first, second = (
        convex_form(objective, sample, feasible_set, objective.sign) for objective in objectives
    )
    for loss, risk in ((first, second), (second, first)):
        if isinstance(loss, Linear) and risk is not None:
            return ConvexProblem(loss.times(-1), risk, feasible_set, limits)
    return None


def normalised(form: Linear) -> Linear:
    """Return a form that ranks portfolios of one budget alike, on a scale that suits the solvers.

    Args:
        form: Any linear form. In the result, its best and its worst asset lie at most 1 apart.
    """
    dearest_trade = np.max(np.abs(form.trading) + np.abs(form.impact))
    span = float(np.ptp(form.coefficients) + dearest_trade)
    is_only_rounding = span <= 1e-11 * np.abs(form.coefficients).max() + 1e-16
    if is_only_rounding:
        return Linear(np.zeros_like(form.coefficients))
    centred = form.coefficients - form.coefficients.mean()
    return Linear(centred / span, trading=form.trading / span, impact=form.impact / span)


def _has_constant(risk: Form, assets: int) -> bool:
    if isinstance(risk, Linear | SampleVariance):
        return False
    is_centred = isinstance(risk, Quadratic) and risk.centre is not None
    return is_centred or risk.matrix.shape[1] > assets


def _held(top: Floats, polytope: Polytope) -> int:
    """Return roughly how many assets a frontier moves at once. With shorts it is most of them."""
    held = np.count_nonzero(top > polytope.lower)
    if polytope.feasible_set.max_leverage >= _AMPLE_LEVERAGE:
        held = max(held, np.count_nonzero(polytope.feasible_set.lower < 0))
    return int(held)


def _is_large_and_dense(risk: TailLoss, held: int) -> bool:
    """Return whether many scenarios or many assets would make HiGHS's program slow."""
    return risk.tail >= _LONG_TAIL or min(held, len(risk.matrix)) >= _MANY_HELD


def _solver_for(risk: Form, polytope: Polytope, gain: Floats, top: Floats) -> RiskSolver:
    if isinstance(risk, Linear):
        single_scenario = -polytope.lift_form(normalised(risk))[None]
        return TailSolver(polytope, gain, top, TailLoss(single_scenario, 1))
    if isinstance(risk, SampleVariance) and _held(top, polytope) * _FEW_OF_ALL < len(top):
        rows = CovarianceRows(polytope.lift(risk.centred))
        return VarianceSolver(polytope, gain, top, VarianceRisk(rows))
    if isinstance(risk, Quadratic):
        matrix = polytope.lift(polytope.lift(risk.dense()).T).T
        return VarianceSolver(polytope, gain, top, VarianceRisk(matrix))
    lifted = replace(risk, matrix=polytope.lift(risk.matrix))
    if isinstance(lifted, TailDrawdown):
        return DrawdownSolver(polytope, gain, top, lifted)
    if isinstance(lifted, TailLoss):
        if _is_large_and_dense(lifted, _held(top, polytope)):
            # Imported here, since it loads scipy.
            from mofin.portfolio.optimizers.convex.dense_tail import DenseTailSolver

            return DenseTailSolver(polytope, gain, top, lifted)
        return TailSolver(polytope, gain, top, lifted)
    if isinstance(lifted, SquaredShortfall):
        return QuadraticSolver(polytope, gain, top, ShortfallRisk(lifted.matrix))
    assert_never(lifted)
