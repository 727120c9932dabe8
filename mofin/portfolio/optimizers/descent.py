"""Projected gradient descent for a whole population, each member towards its own anchor."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from mofin.core import Floats, Mask
from mofin.objectives import BaseObjective, Batch, Gradient, Sample, score
from mofin.pareto import Archive, MinMaxScale, smooth_maximum
from mofin.portfolio.constraints.feasible_set import Region
from mofin.portfolio.constraints.limits import Limit
from mofin.portfolio.optimizers.finite_differences import ProbedGradient

# These shrink from the first value to the second as the search goes on.
_TEMPERATURE = (0.15, 0.03)
_SMOOTHING = (0.3, 0.03)
_PROBE_SIZE = (0.1, 0.03)
_WALL = (0.03, 0.002)

# A little of every cost, so that a member still improves the objectives that do not hold it back.
_AUGMENTATION = 0.01
_WALL_SLOPE = 5.0
_MOMENTUM = 0.7
_FASTER, _SLOWER = 1.2, 0.5


class Pace(NamedTuple):
    """How many steps to take, how long each member's first is, and how far the search has come."""

    steps: int
    strides: Floats
    progress: float


class Descent:
    """Lowers the smooth maximum of (scaled costs − anchor), in two matrix products a step."""

    def __init__(
        self,
        objectives: Sequence[BaseObjective],
        sample: Sample,
        region: Region,
        limits: Sequence[Limit] = (),
    ) -> None:
        self._objectives, self._region, self._limits = objectives, region, limits
        self.limit_spans = np.ones(len(limits))  # how far each limited objective varies
        self._sample = sample.in_single_precision()
        self._signs = np.array([objective.sign for objective in objectives])

    def run(
        self,
        weights: Floats,
        anchors: Floats,
        scale: MinMaxScale,
        pace: Pace,
        rng: np.random.Generator,
        trail: Archive | None = None,
    ) -> Floats:
        """The best weights that each member passes. Every point passed is offered to `trail`."""
        steps, strides, progress = pace
        temperature, smoothing = shrunk(_TEMPERATURE, progress), shrunk(_SMOOTHING, progress)
        probed = ProbedGradient(weights, shrunk(_PROBE_SIZE, progress), rng)
        best, previous = weights.copy(), weights
        best_merit = last_merit = rates = np.full(len(weights), np.inf)
        for step in range(steps + 1):
            batch = Batch(self._sample, weights.astype(np.float32), smoothing=smoothing)
            costs = scale(score(self._objectives, batch) * self._signs)
            merit, shares = smooth_maximum(costs - anchors, temperature)
            factors = (shares + _AUGMENTATION) * self._signs / scale.span
            inside: Any = slice(None)
            if self._limits:
                penalties, pushes, inside = self._walls(batch, shrunk(_WALL, progress))
                merit, factors = merit + penalties, np.hstack([factors, pushes])
            if trail is not None:
                trail.add(weights[inside], costs[inside])
            merit = np.where(np.isfinite(merit), merit + _AUGMENTATION * costs.sum(axis=1), np.inf)
            best[merit < best_merit] = weights[merit < best_merit]
            best_merit = np.minimum(merit, best_merit)
            if step == steps:
                break
            slope = self._slope(batch, factors.astype(np.float32), probed)
            improved = merit <= last_merit
            if step == 0:
                movable = (slope < 0) | (weights > self._region.lower)
                rates = strides / (np.linalg.norm(slope * movable, axis=1) + 1e-6)
            else:
                rates = np.minimum(rates * np.where(improved, _FASTER, _SLOWER), 1e6)
            move = (weights - previous) * (_MOMENTUM * improved)[:, None] - rates[:, None] * slope
            previous, last_merit = weights, merit
            weights = self._region.project(weights + np.clip(move, -10, 10, out=move), weights)
        return best

    def _walls(self, batch: Batch, softness: float) -> tuple[Floats, Floats, Mask]:
        """A penalty that rises steeply at each limit, its slopes, and who is within them all."""
        past = np.column_stack([limit.excess(batch) for limit in self._limits]) / self.limit_spans
        pushes = _WALL_SLOPE * expit(past / softness) * [limit.sign for limit in self._limits]
        penalties = _WALL_SLOPE * softness * np.logaddexp(0, past / softness).sum(axis=1)
        return penalties, pushes / self.limit_spans, past.max(axis=1) < -1e-5

    def _slope(self, batch: Batch, factors: Floats, probed: ProbedGradient) -> Floats:
        """The rate of change of merit when moving towards each asset."""
        known, unknown = [], []
        measured = [*self._objectives, *(limit.objective for limit in self._limits)]
        for objective, factor in zip(measured, factors.T, strict=True):
            if (gradient := objective.gradient(batch)) is None:
                unknown.append((objective, factor))
            else:
                known.append((gradient, factor))
        slope = self._region.along(Gradient.mix(known).in_weights(batch), batch.weights)
        if unknown:
            slope = probed.complete(slope, unknown, batch)
        return slope if np.isfinite(slope).all() else np.nan_to_num(slope, posinf=0, neginf=0)


def shrunk(ends: tuple[float, float], progress: float) -> float:
    """Geometric interpolation between two ends."""
    return float(ends[0] * (ends[1] / ends[0]) ** progress)
