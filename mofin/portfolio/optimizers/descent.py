"""Projected gradient descent for a whole population, each member towards its own anchor.

With scaled losses L, an anchor a and a temperature τ, a member lowers its merit

    smooth_maximum(L − a, τ) + ε·ΣL + Σ over limits of k·s·softplus(excess / s)

which is an augmented Chebyshev scalarisation, with a penalty of slope k and softness s at limits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mofin.core import Floats, Mask
from mofin.objectives import BaseObjective, Batch, Gradient, Need, Sample, score
from mofin.pareto import Archive, MinMaxScale, smooth_maximum
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.limits import ObjectiveLimit, excesses_over
from mofin.portfolio.optimizers.finite_differences import FiniteDifferences, Term


class Annealed(NamedTuple):
    """A setting that changes geometrically as a search goes on.

    Attributes:
        first: Its value at the start.
        last: Its value at the end.
    """

    first: float
    last: float

    def at(self, progress: float) -> float:
        """Return its value part of the way through.

        Args:
            progress: From 0 at the start to 1 at the end.
        """
        return float(self.first * (self.last / self.first) ** progress)


_TEMPERATURE = Annealed(0.15, 0.03)
_KINK_SMOOTHING = Annealed(0.3, 0.03)
_DIFFERENCE_STEP = Annealed(0.1, 0.03)
_PENALTY_SOFTNESS = Annealed(0.03, 0.002)

# ε, so that a member still improves the objectives that do not hold it back.
_AUGMENTATION = 0.01
_PENALTY_SLOPE = 5.0
# Steps are in single precision, so a point counts as within a limit only by this share of its span.
_SAFELY_WITHIN = 1e-5

_MOMENTUM = 0.7
_RATE_AFTER_GAIN = 1.2
_RATE_AFTER_LOSS = 0.5
_MAX_RATE = 1e6
_MAX_MOVE = 10


class StepSchedule(NamedTuple):
    """How far one run of descent goes.

    Attributes:
        steps: How many it takes.
        first_lengths: The length of each member's first step, in weight. (members,)
        progress: How far the whole search has come, from 0 to 1.
    """

    steps: int
    first_lengths: Floats
    progress: float


class _Penalty(NamedTuple):
    value: Floats  # (members,)
    factors: Floats  # its derivative by each limited objective: (members, limits)
    within_limits: Mask  # (members,)


class Descent:
    """Lowers each member's merit, in two matrix products a step.

    Args:
        objectives: Those whose losses make up the merit.
        sample: The data that they are measured on.
        feasible_set: What each step is projected onto.
        limits: What a penalty keeps the members within.

    Attributes:
        limit_spans: How far each limited objective varies, which scales its excess. (limits,)
    """

    def __init__(
        self,
        objectives: Sequence[BaseObjective],
        sample: Sample,
        feasible_set: FeasibleSet,
        limits: Sequence[ObjectiveLimit] = (),
    ) -> None:
        measured = [*objectives, *(limit.objective for limit in limits)]
        if not any(Need.HISTORY in objective.needs for objective in measured):
            sample = sample.with_stated_covariance()
        self._objectives = objectives
        self._measured = measured
        self._sample = sample.in_single_precision()
        self._feasible_set = feasible_set
        self._limits = limits
        self._signs = np.array([objective.sign for objective in objectives])
        self.limit_spans: Floats = np.ones(len(limits))

    def run(
        self,
        weights: Floats,
        anchors: Floats,
        scale: MinMaxScale,
        schedule: StepSchedule,
        rng: np.random.Generator,
        visited: Archive | None = None,
    ) -> Floats:
        """Return the best weights that each member passes: (members, assets).

        Args:
            weights: Where they start. (members, assets)
            anchors: The scaled losses that each aims for. (members, objectives)
            scale: What scales the losses.
            schedule: How far to go.
            rng: Draws the assets for finite differences.
            visited: If given, it is offered every point that is passed within the limits.
        """
        temperature = _TEMPERATURE.at(schedule.progress)
        smoothing = _KINK_SMOOTHING.at(schedule.progress)
        softness = _PENALTY_SOFTNESS.at(schedule.progress)
        differences = FiniteDifferences(weights.shape, _DIFFERENCE_STEP.at(schedule.progress), rng)

        best_weights = weights.copy()
        best_merit = np.full(len(weights), np.inf)
        last_weights = weights
        last_merit = best_merit
        for step in range(schedule.steps + 1):
            batch = Batch(self._sample, weights.astype(np.float32), smoothing=smoothing)
            losses = scale(score(self._objectives, batch) * self._signs)
            merit, softmax = smooth_maximum(losses - anchors, temperature)
            factors = (softmax + _AUGMENTATION) * self._signs / scale.span
            within_limits: Mask | slice = slice(None)
            if self._limits:
                penalty = self._penalty(batch, softness)
                merit = merit + penalty.value
                factors = np.hstack([factors, penalty.factors])
                within_limits = penalty.within_limits
            merit = np.where(np.isfinite(merit), merit + _AUGMENTATION * losses.sum(axis=1), np.inf)

            if visited is not None:
                visited.add(weights[within_limits], losses[within_limits])
            is_best = merit < best_merit
            best_weights[is_best] = weights[is_best]
            best_merit = np.minimum(merit, best_merit)
            if step == schedule.steps:
                break

            slope = self._slope(batch, factors.astype(np.float32), differences)
            improved = merit <= last_merit
            if step == 0:
                rates = self._first_rates(weights, slope, schedule.first_lengths)
            else:
                rates = rates * np.where(improved, _RATE_AFTER_GAIN, _RATE_AFTER_LOSS)
                rates = np.minimum(rates, _MAX_RATE)
            momentum = _MOMENTUM * improved
            move = (weights - last_weights) * momentum[:, None] - rates[:, None] * slope
            np.clip(move, -_MAX_MOVE, _MAX_MOVE, out=move)
            last_weights = weights
            last_merit = merit
            weights = self._feasible_set.project(weights + move, fallback=weights)
        return best_weights

    def _first_rates(self, weights: Floats, slope: Floats, lengths: Floats) -> Floats:
        """Return the learning rates that give steps of these lengths: (members,)."""
        can_move = (slope < 0) | (weights > self._feasible_set.lower)
        return np.asarray(lengths / (np.linalg.norm(slope * can_move, axis=1) + 1e-6))

    def _penalty(self, batch: Batch, softness: float) -> _Penalty:
        excesses = excesses_over(self._limits, batch) / self.limit_spans
        signs = [limit.sign for limit in self._limits]
        return _Penalty(
            value=_PENALTY_SLOPE * softness * np.logaddexp(0, excesses / softness).sum(axis=1),
            factors=_PENALTY_SLOPE * expit(excesses / softness) * signs / self.limit_spans,
            within_limits=excesses.max(axis=1) < -_SAFELY_WITHIN,
        )

    def _slope(self, batch: Batch, factors: Floats, differences: FiniteDifferences) -> Floats:
        """Return the rate of change of merit on a move towards each asset: (members, assets).

        `factors` is the merit's derivative by each objective, and then by each limited one.
        """
        with_gradient = []
        without_gradient = []
        for objective, factor in zip(self._measured, factors.T, strict=True):
            gradient = objective.gradient(batch)
            if gradient is None:
                without_gradient.append(Term(objective, factor))
            else:
                with_gradient.append((gradient, factor))
        mixed = Gradient.mix(with_gradient).in_weights(batch)
        slope = self._feasible_set.along_budget(mixed, batch.weights)
        if without_gradient:
            slope = differences.added_to(slope, without_gradient, batch)
        return slope if np.isfinite(slope).all() else np.nan_to_num(slope, posinf=0, neginf=0)
