"""Trace a convex frontier from its least risk to its greatest gain."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from mofin.core.arrays import Floats
from mofin.objectives import BaseObjective, Sample
from mofin.objectives.forms import Linear, Quadratic, Risk, TailLoss
from mofin.portfolio.exact.curvature import Covariance, Curvature, LosingBars
from mofin.portfolio.exact.quadratic import QuadraticSolver
from mofin.portfolio.exact.solver import Optimum, RiskSolver, allowed_gap
from mofin.portfolio.exact.tail import TailSolver
from mofin.portfolio.region import Region

# Gains are scaled so that the best and the worst asset lie 1 apart.
_SAME_GAIN = 1e-9
_PROBE = 1e-4


class ConvexProblem:
    """The greatest gain·w against the least of a convex risk, within a region."""

    def __init__(self, gain: Floats, risk: Risk, region: Region) -> None:
        spread = np.ptp(gain)
        distinct = spread > 1e-11 * np.abs(gain).max() + 1e-16
        self._gain = (gain - gain.mean()) / spread if distinct else np.zeros_like(gain)
        self._solver: RiskSolver
        if isinstance(risk, TailLoss):
            self._solver = TailSolver(region, self._gain, risk)
        else:
            curvature: Curvature
            curvature = Covariance(risk) if isinstance(risk, Quadratic) else LosingBars(risk)
            self._solver = QuadraticSolver(region, self._gain, curvature)
        self._highest = float(self._gain @ self._solver.top)

    def sweep(self, points: int) -> list[Optimum]:
        """Optima at evenly spaced gains from the least risk up, or one if there is no trade-off."""
        found = [self.safest]
        lowest = float(self._gain @ found[0].weights)
        if self._highest - lowest <= _SAME_GAIN:
            return found
        for target in np.linspace(lowest, self._highest, points)[1:-1]:
            onward = 2 * found[-1].weights - found[-2].weights if len(found) > 1 else None
            found.append(self._solver.solve(target, onward))
        return [*found, self.boldest]

    def where(self, score: Callable[[Floats], float], level: float) -> list[Optimum]:
        """The optima on both sides of where a score that is monotone in gain crosses a level."""
        from scipy.optimize import brentq

        low, high = float(self._gain @ self.safest.weights), self._highest
        tried = {low: self.safest, high: self.boldest}

        def excess(target: float) -> float:
            if target not in tried:
                tried[target] = self._solver.solve(target)
            return score(tried[target].weights) - level

        if high - low <= _SAME_GAIN or excess(low) * excess(high) >= 0:
            return []
        root = brentq(excess, low, high, xtol=_SAME_GAIN)
        sides = [[target for target in tried if side * excess(target) >= 0] for side in (1, -1)]
        return [tried[min(side, key=lambda target: abs(target - root))] for side in sides]

    def peak(self, score: Callable[[Floats], float]) -> Optimum:
        """The optimum with the greatest score, for one that rises and then falls with gain."""
        from scipy.optimize import minimize_scalar

        low, high = float(self._gain @ self.safest.weights), self._highest
        if high - low <= _SAME_GAIN:
            return self.safest

        def loss(target: float) -> float:
            return -float(np.nan_to_num(score(self._solver.solve(target).weights), nan=-1e9))

        found = minimize_scalar(loss, bounds=(low, high), options={"xatol": 1e-6})
        return self._solver.solve(float(found.x))

    @cached_property
    def safest(self) -> Optimum:
        """The least risk, and among portfolios that tie for it the greatest gain."""
        best = self._solver.solve(-np.inf)
        ceiling = best.risk + 1e-10 * abs(best.risk) + 1e-17
        low, high = float(self._gain @ best.weights), self._highest
        if high - low <= _SAME_GAIN:
            return best
        # One step up shows whether there are ties; only then is their end sought by bisection.
        target = low + _PROBE * (high - low)
        if self._solver.solve(target).risk > ceiling:
            return best
        if self.boldest.risk <= ceiling:
            return self.boldest
        while high - low > _SAME_GAIN:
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
        top, region = self._solver.top, self._solver.region
        corner = Optimum(top, self._solver.risk(top), proven=True)
        can_give, can_take = self._gain[top > region.lower], self._gain[top < region.upper]
        both = ((top > region.lower) & (top < region.upper)).sum()
        if (np.abs(np.subtract.outer(can_give, can_take)) <= _SAME_GAIN).sum() == both:
            return corner  # no two assets can trade weight and keep the gain
        tied = self._solver.solve(self._highest - _SAME_GAIN / 10)
        gains_nothing = tied.risk > corner.risk - allowed_gap(corner.risk)
        return corner._replace(proven=tied.proven) if gains_nothing else tied


def convex_problem(
    objectives: Sequence[BaseObjective], sample: Sample, region: Region
) -> ConvexProblem | None:
    """The problem, if these are one linear objective and one convex risk."""
    if len(objectives) != 2:
        return None
    pairs = [(objective, objective.form(sample)) for objective in objectives]
    for (reward, gain), (_, risk) in (pairs, pairs[::-1]):
        if isinstance(gain, Linear) and isinstance(risk, Risk):
            if gain.long_only and region.lower.min() < 0:
                return None
            return ConvexProblem(-reward.sign * gain.coefficients, risk, region)
    return None
