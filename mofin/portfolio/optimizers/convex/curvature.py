"""Risks that are quadratic near any point, seen through a working set of assets."""

from typing import Protocol

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives import Quadratic, SquaredShortfall


class Curvature(Protocol):
    """Near the current point, risk is ½vᵀHv + linear·v + a constant in the working weights v.

    `hessian` becomes a new object whenever it changes.
    """

    hessian: Floats
    linear: Floats

    def restrict(self, working: Indices, rest: Floats) -> None:
        """Let only the working assets move. `rest` holds the others' weights, and zeros."""

    def expect(self, working_weights: Floats) -> None:
        """Take the curvature of a point that may not be allowed."""

    def move(self, working_weights: Floats) -> float:
        """Go to a point, and return its risk."""

    def gradient(self) -> Floats:
        """The gradient at the current point, for all assets."""

    def risk(self, weights: Floats) -> float:
        """The risk of any weights."""


class Covariance:
    """½wᵀQw, which is the same quadratic everywhere."""

    hessian: Floats
    linear: Floats

    def __init__(self, form: Quadratic) -> None:
        self._matrix = form.matrix
        self._scale = 1 / (form.matrix.diagonal().mean() or 1.0)

    def restrict(self, working: Indices, rest: Floats) -> None:
        self._working, self._rows = working, self._matrix[working] * self._scale
        self._pull = self._matrix @ rest * self._scale if rest.any() else rest
        self._base = float(rest @ self._pull) / 2
        self.hessian, self.linear = self._rows.take(working, axis=1), self._pull[working]

    def expect(self, working_weights: Floats) -> None:
        pass

    def move(self, working_weights: Floats) -> float:
        self._slope = working_weights @ self._rows + self._pull
        return self._base + float(working_weights @ (self._slope[self._working] + self.linear)) / 2

    def gradient(self) -> Floats:
        return self._slope

    def risk(self, weights: Floats) -> float:
        return float(weights @ self._matrix @ weights * self._scale / 2)


class LosingBars:
    """½Σ min(x, 0)², which is quadratic while the set of losing bars stays the same."""

    hessian: Floats
    linear: Floats

    def __init__(self, form: SquaredShortfall) -> None:
        self._excess = form.matrix.T.copy(order="C")
        self._excess /= np.sqrt(np.vecdot(self._excess, self._excess).mean()) or 1.0
        self._losing = self._excess.mean(axis=0) < 0

    def restrict(self, working: Indices, rest: Floats) -> None:
        self._rows = self._excess[working]
        self._offset = rest @ self._excess if rest.any() else np.zeros(len(self._losing))
        self._losing, losing = np.zeros_like(self._losing), self._losing
        self.hessian, self.linear = np.zeros((len(working),) * 2), np.zeros(len(working))
        self._lose_on(losing)

    def expect(self, working_weights: Floats) -> None:
        self._shortfall = np.minimum(working_weights @ self._rows + self._offset, 0)
        self._lose_on(self._shortfall < 0)

    def move(self, working_weights: Floats) -> float:
        self.expect(working_weights)
        return float(self._shortfall @ self._shortfall) / 2

    def gradient(self) -> Floats:
        return self._excess @ self._shortfall

    def risk(self, weights: Floats) -> float:
        return float(np.square(np.minimum(weights @ self._excess, 0)).sum()) / 2

    def _lose_on(self, losing: np.ndarray) -> None:
        (changed,) = (losing != self._losing).nonzero()
        if len(changed):
            bars = self._rows.take(changed, axis=1)
            signed = bars * np.where(losing[changed], 1.0, -1.0)
            self.hessian = self.hessian + signed @ bars.T
            self.linear = self.linear + signed @ self._offset[changed]
            self._losing = losing
