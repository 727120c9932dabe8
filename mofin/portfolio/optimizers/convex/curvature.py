"""Risks that are quadratic near any point, seen through a working set of variables."""

from abc import ABC, abstractmethod

import numpy as np

from mofin.core import Floats, Indices, Mask


class LocalQuadratic(ABC):
    """A risk that near the current point is ½vᵀHv + linear·v + a constant.

    v is the part of the point that is in the working set.

    Attributes:
        hessian: H. It becomes a new object whenever it changes. (working, working)
        linear: (working,)
    """

    hessian: Floats
    linear: Floats

    @abstractmethod
    def restrict(self, working: Indices, fixed: Floats) -> None:
        """Let only some variables move.

        Args:
            working: Their positions.
            fixed: The values of the others, with zeros at those positions. (variables,)
        """

    @abstractmethod
    def expand_at(self, values: Floats) -> None:
        """Take `hessian` and `linear` from a point, which need not be allowed.

        Args:
            values: Its working variables. (working,)
        """

    @abstractmethod
    def move_to(self, values: Floats) -> float:
        """Return the risk of a point, which becomes the current one.

        Args:
            values: Its working variables. (working,)
        """

    @abstractmethod
    def gradient(self) -> Floats:
        """Return the gradient at the current point: (variables,)."""

    @abstractmethod
    def risk(self, point: Floats) -> float:
        """Return the risk of any point.

        Args:
            point: (variables,)
        """


class CovarianceRows:
    """A covariance whose rows are multiplied out when they are first read.

    Like a matrix it has a length and a `diagonal()`, gives rows by their positions, and takes `@`.

    Args:
        centred: Returns less their means. (bars, variables)
    """

    def __init__(self, centred: Floats) -> None:
        self._centred = centred
        self._divisor = len(centred) - 1
        self._rows: dict[int, Floats] = {}

    def diagonal(self) -> Floats:
        """Return the variances, (variables,)."""
        return np.asarray(np.vecdot(self._centred.T, self._centred.T) / self._divisor)

    def __len__(self) -> int:
        return int(self._centred.shape[1])

    def __getitem__(self, positions: Indices) -> Floats:
        wanted = positions.tolist()
        if new := [position for position in wanted if position not in self._rows]:
            rows = self._centred.T[new] @ self._centred / self._divisor
            self._rows.update(zip(new, rows, strict=True))
        return np.array([self._rows[position] for position in wanted])

    def __matmul__(self, point: Floats) -> Floats:
        return np.asarray(self._centred @ point @ self._centred / self._divisor)


class VarianceRisk(LocalQuadratic):
    """½zᵀQz + c·z + a constant, which is the same quadratic everywhere.

    Args:
        matrix: Q, such as a covariance. (variables, variables)
        slopes: c, if there is one. (variables,)
        constant: Enough to keep the whole above zero.
    """

    def __init__(
        self, matrix: Floats | CovarianceRows, slopes: Floats | None = None, constant: float = 0
    ) -> None:
        self._matrix = matrix
        self._scale = 1 / (matrix.diagonal().mean() or 1.0)
        self._slopes = np.zeros(len(matrix)) if slopes is None else slopes * self._scale
        self._constant = constant * self._scale

    def restrict(self, working: Indices, fixed: Floats) -> None:
        self._working = working
        self._working_rows = self._matrix[working] * self._scale
        of_fixed = self._matrix @ fixed * self._scale if fixed.any() else fixed
        self._fixed_gradient = of_fixed + self._slopes
        self._fixed_risk = float(fixed @ (of_fixed / 2 + self._slopes)) + self._constant
        self.hessian = self._working_rows.take(working, axis=1)
        self.linear = self._fixed_gradient[working]

    def expand_at(self, values: Floats) -> None:
        pass

    def move_to(self, values: Floats) -> float:
        self._gradient = values @ self._working_rows + self._fixed_gradient
        return self._fixed_risk + float(values @ (self._gradient[self._working] + self.linear)) / 2

    def risks_and_gradients(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the risks of many points, (points,), and their gradients, (points, variables).

        Args:
            values: Their working variables. (points, working)
        """
        gradients = values @ self._working_rows + self._fixed_gradient
        twice_the_rest = np.vecdot(values, gradients.take(self._working, axis=1) + self.linear)
        return self._fixed_risk + twice_the_rest / 2, gradients

    def gradient(self) -> Floats:
        return self._gradient

    def risk(self, point: Floats) -> float:
        quadratic = point @ (self._matrix @ point) * self._scale / 2
        return float(quadratic + self._slopes @ point + self._constant)


class ShortfallRisk(LocalQuadratic):
    """½Σ min(Rz, 0)², which is quadratic while the set of losing bars stays the same.

    Args:
        returns: R, the returns above a threshold. (bars, variables)
    """

    def __init__(self, returns: Floats) -> None:
        self._returns = returns.T.copy(order="C")  # (variables, bars)
        self._returns /= np.sqrt(np.vecdot(self._returns, self._returns).mean()) or 1.0
        self._losing = self._returns.mean(axis=0) < 0

    def restrict(self, working: Indices, fixed: Floats) -> None:
        losing = self._losing
        self._current: Floats | None = None
        self._working_returns = self._returns[working]
        self._has_fixed = bool(fixed.any())
        self._fixed_series = fixed @ self._returns if self._has_fixed else np.zeros(len(losing))
        # Start from no losing bars, and add them all again.
        self._losing = np.zeros_like(losing)
        self.hessian = np.zeros((len(working), len(working)))
        self.linear = np.zeros(len(working))
        self._set_losing(losing)

    def expand_at(self, values: Floats) -> None:
        if values is not self._current:
            self.move_to(values)
        self._set_losing(self._shortfall < 0)

    def move_to(self, values: Floats) -> float:
        self._current = values
        self._shortfall = np.minimum(values @ self._working_returns + self._fixed_series, 0)
        return float(self._shortfall @ self._shortfall) / 2

    def gradient(self) -> Floats:
        return self._returns @ self._shortfall

    def risk(self, point: Floats) -> float:
        return float(np.square(np.minimum(point @ self._returns, 0)).sum()) / 2

    def _set_losing(self, losing: Mask) -> None:
        """Add the bars that now lose to the quadratic, and take out those that no longer do."""
        (changed,) = (losing != self._losing).nonzero()
        if len(changed):
            returns = self._working_returns.take(changed, axis=1)
            signed = returns * np.where(losing[changed], 1.0, -1.0)
            self.hessian = self.hessian + signed @ returns.T
            if self._has_fixed:
                self.linear = self.linear + signed @ self._fixed_series[changed]
            self._losing = losing
