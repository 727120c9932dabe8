"""Slopes of objectives that have no gradient, measured a few assets at a time."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats
from mofin.objectives import BaseObjective, Batch

_PROBES = 6


class ProbedGradient:
    """Remembers, for each member, how the objectives changed on a move towards each asset tried.

    A move is a blend of two return series, so it needs no matrix product. It is large enough to
    see past the flat steps of a count such as losing days.
    """

    def __init__(self, weights: Floats, size: float, rng: np.random.Generator) -> None:
        self._size, self._rng = size, rng
        self._slopes: dict[str, Floats] = {}
        self._tried = np.zeros(weights.shape, dtype=bool)

    def complete(
        self, slope: Floats, unknown: Sequence[tuple[BaseObjective, Floats]], batch: Batch
    ) -> Floats:
        """Add each unknown objective's slope times its factor. Untried assets get no slope."""
        weights, members = batch.weights, np.arange(len(batch.weights))
        here = [objective.value(batch) for objective, _ in unknown]
        for assets in self._choose(weights).T:
            moved = weights * (1 - self._size)
            moved[members, assets] += self._size
            series = batch.series * (1 - self._size) + self._size * batch.sample.returns.T[assets]
            probe = Batch(batch.sample, moved, series=series)
            for (objective, _), value in zip(unknown, here, strict=True):
                slopes = self._slopes.setdefault(objective.name, np.zeros_like(slope))
                slopes[members, assets] = (objective.value(probe) - value) / self._size
            self._tried[members, assets] = True
        for objective, factor in unknown:
            slope = slope + factor[:, None] * self._slopes[objective.name]
        # A move of some size overstates every slope by its curvature. The held assets' slopes
        # must average zero, which shows by how much.
        held = np.abs(weights) * self._tried
        bias = np.vecdot(slope, held) / (held.sum(axis=1) + 1e-9)
        return np.where(self._tried, slope - bias[:, None], 0)

    def _choose(self, weights: Floats) -> np.ndarray:
        """Mostly assets that the member or its neighbours hold, and a few others."""
        size = np.abs(weights)
        odds = np.sqrt(size) + np.sqrt(size.mean(axis=0)) / 4 + 1 / size.shape[1]
        odds *= np.where(self._tried, 0.3, 1)
        count = min(_PROBES if self._tried.any() else 3 * _PROBES, size.shape[1])
        waits = self._rng.standard_exponential(size.shape) / odds
        return np.argpartition(waits, count - 1, axis=1)[:, :count]
