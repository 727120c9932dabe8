"""Slopes of objectives that have no gradient, measured a few assets at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives import BaseObjective, Batch

_ASSETS_AT_FIRST_STEP = 18
_ASSETS_A_STEP = 6
_RETRY_ODDS = 0.3  # of an asset that was tried before, against one that was not


class Term(NamedTuple):
    """An objective's part in a sum that is being lowered.

    Attributes:
        objective: One that gives no gradient.
        factor: What it is multiplied by, for each member of the population. (members,)
    """

    objective: BaseObjective
    factor: Floats


class FiniteDifferences:
    """Remembers, for each member, how objectives changed on a move towards each asset tried.

    The slope of f towards asset i is (f((1 − h)·w + h·e_i) − f(w)) / h. Such a move is a blend of
    two return series, so it needs no matrix product.

    Args:
        shape: That of the population's weights: (members, assets).
        step: h. It should be large enough to see past the flat parts of a count, such as that of
            losing days.
        rng: Draws the assets to try.
    """

    def __init__(self, shape: tuple[int, ...], step: float, rng: np.random.Generator) -> None:
        self._step = step
        self._rng = rng
        self._slopes: dict[BaseObjective, Floats] = {}
        self._tried = np.zeros(shape, dtype=bool)

    def added_to(self, slope: Floats, terms: Sequence[Term], batch: Batch) -> Floats:
        """Return a slope plus those of some terms. It is zero towards assets not yet tried.

        Args:
            slope: That of the objectives which have gradients. (members, assets)
            terms: The objectives which have none.
            batch: The members where they now stand.
        """
        for term in terms:
            if term.objective not in self._slopes:
                self._slopes[term.objective] = np.zeros_like(slope)
        self._measure([term.objective for term in terms], batch)
        for term in terms:
            slope = slope + term.factor[:, None] * self._slopes[term.objective]
        # A move of some size overstates every slope by its curvature. The held assets' slopes
        # must average zero, which shows by how much.
        held = np.abs(batch.weights) * self._tried
        bias = np.vecdot(slope, held) / (held.sum(axis=1) + 1e-9)
        return np.where(self._tried, slope - bias[:, None], 0)

    def _measure(self, objectives: Sequence[BaseObjective], batch: Batch) -> None:
        step = self._step
        members = np.arange(len(batch.weights))
        values = [objective.value(batch) for objective in objectives]
        for assets in self._assets_to_try(batch.weights).T:
            weights = batch.weights * (1 - step)
            weights[members, assets] += step
            series = batch.series * (1 - step) + step * batch.sample.returns.T[assets]
            moved = Batch(batch.sample, weights, series=series)
            for objective, value in zip(objectives, values, strict=True):
                self._slopes[objective][members, assets] = (objective.value(moved) - value) / step
            self._tried[members, assets] = True

    def _assets_to_try(self, weights: Floats) -> Indices:
        """Draw mostly assets that the member or the others hold: (members, draws)."""
        sizes = np.abs(weights)
        assets = sizes.shape[1]
        odds = np.sqrt(sizes) + np.sqrt(sizes.mean(axis=0)) / 4 + 1 / assets
        odds *= np.where(self._tried, _RETRY_ODDS, 1)
        draws = min(_ASSETS_A_STEP if self._tried.any() else _ASSETS_AT_FIRST_STEP, assets)
        # The first to arrive, at rates equal to the odds, are a draw without replacement.
        arrivals = self._rng.standard_exponential(sizes.shape) / odds
        return np.argpartition(arrivals, draws - 1, axis=1)[:, :draws]
