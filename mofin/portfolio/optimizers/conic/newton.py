"""The linear system of one interior-point step, solved through its structure.

    [ M   Jᵀ ] [dx]   [of_x   ]
    [ J  −S  ] [dy] = [of_rows],     M = diagonal + the risks' Hessian + Kᵀ·stiffness·K

K is the hinges. The losses u and the segments of each weight are eliminated, which leaves a matrix
of the core's size. That is factorised, or left in factor form for Woodbury's identity. The few
rows J come last, by their Schur complement.
"""

import numpy as np
from scipy.linalg import lapack

from mofin.core import Floats
from mofin.portfolio.optimizers.conic.model import Model
from mofin.portfolio.optimizers.conic.terms import Curvature

# Proximal terms. They let singular risks and dependent rows be factorised, and move no optimum.
_PROXIMAL = 1e-9
_RELATIVE_RIDGES = (1e-14, 1e-11, 1e-8)
_IMMOVABLE = 1e-30


class NewtonSystem:
    """One factorisation, for several right-hand sides.

    Args:
        model: Gives the structure.
        curvature: The risks' Hessian by the weights.
        diagonal: That of M, (x,).
        stiffness: Each hinge's multiplier over its slack, (scenarios,).
        rows: J, (rows, x).
        softness: S, each row's slack over its multiplier, (rows,).

    Raises:
        LinAlgError: If rounding leaves it singular.
    """

    def __init__(
        self,
        model: Model,
        curvature: Curvature,
        diagonal: Floats,
        stiffness: Floats,
        rows: Floats,
        softness: Floats,
    ) -> None:
        self._model = model
        first_loss = len(model.owners)
        self._flexibility = 1 / (diagonal[:first_loss] + _PROXIMAL)
        self._loss_diagonal = diagonal[first_loss:] + stiffness
        self._passed_on = stiffness / self._loss_diagonal  # of a force on u, to the core

        core = model.hinge_matrix.shape[1]
        of_core = np.bincount(model.owners, self._flexibility, core) + _IMMOVABLE
        self._shares = self._flexibility / of_core[model.owners]
        core_diagonal = 1 / of_core
        assets = len(curvature.diagonal)
        core_diagonal[:assets] += curvature.diagonal
        roots = curvature.roots
        if model.tails:
            in_series = np.sqrt(self._passed_on * diagonal[first_loss:])
            roots = [np.pad(root, [(0, 0), (0, core - assets)]) for root in roots]
            roots.append(in_series[:, None] * model.hinge_matrix)
        self._factorise_core(core_diagonal, roots, curvature.dense)

        self._rows = rows
        self._row_moves = self._solve_without_rows(rows)
        schur = self._row_moves @ rows.T
        self._schur = _cholesky(schur, softness + _IMMOVABLE)

    def solve(self, of_x: Floats, of_rows: Floats) -> tuple[Floats, Floats]:
        """Return dx and dy.

        Args:
            of_x: (x,).
            of_rows: (rows,).
        """
        free_step = self._solve_without_rows(of_x[None])[0]
        row_step, _ = lapack.dpotrs(self._schur, self._rows @ free_step - of_rows, lower=1)
        step = free_step - row_step @ self._row_moves
        return step, row_step

    def _factorise_core(
        self, diagonal: Floats, roots: list[Floats], dense: list[tuple[float, Floats]]
    ) -> None:
        core = len(diagonal)
        root = roots[0] if len(roots) == 1 else np.vstack([np.empty((0, core)), *roots])
        self._is_low_rank = not dense and 2 * len(root) < core
        if self._is_low_rank:
            self._core_scale = 1 / np.sqrt(diagonal)
            self._root = root * self._core_scale
            self._factor = _cholesky(self._root @ self._root.T, np.ones(len(root)))
            return
        if len(root):
            matrix = root.T @ root
        else:
            multiple, first = dense[0]
            matrix = multiple * first
            dense = dense[1:]
        for multiple, part in dense:
            matrix[: len(part), : len(part)] += multiple * part
        self._factor = _cholesky(matrix, diagonal)

    def _solve_core(self, forces: Floats) -> Floats:
        if not self._is_low_rank:
            return np.asarray(lapack.dpotrs(self._factor, forces.T, lower=1)[0].T)
        scaled = forces * self._core_scale
        if len(self._root):
            along, _ = lapack.dpotrs(self._factor, self._root @ scaled.T, lower=1)
            scaled -= along.T @ self._root
        return np.asarray(scaled * self._core_scale)

    def _solve_without_rows(self, forces: Floats) -> Floats:
        """Return M⁻¹ times each of some forces, (any, x)."""
        model = self._model
        on_segments = forces[:, : len(model.owners)]
        on_losses = forces[:, len(model.owners) :]
        own = on_segments if model.gathering is None else model.gather(self._shares * on_segments)
        on_core = own - (self._passed_on * on_losses) @ model.hinge_matrix if model.tails else own
        moves = core_moves = self._solve_core(on_core)
        if model.gathering is not None:
            # Segments of one weight first move against each other, and then share its move.
            moves = self._flexibility * (on_segments - model.spread(own))
            moves += self._shares * model.spread(core_moves - model.gather(moves))
        if not model.tails:
            return moves
        pushed = self._passed_on * (core_moves @ model.hinge_matrix.T)
        return np.hstack([moves, on_losses / self._loss_diagonal - pushed])


def _cholesky(matrix: Floats, added: Floats) -> Floats:
    """Return the lower factor of a symmetric matrix, which is changed, plus a diagonal."""
    if not len(matrix):
        return matrix
    diagonal = matrix.diagonal() + added
    for ridge in _RELATIVE_RIDGES:
        np.fill_diagonal(matrix, diagonal * (1 + ridge))
        factor, failure = lapack.dpotrf(matrix.T, lower=1, clean=0)
        if not failure:
            return np.asarray(factor)
    raise np.linalg.LinAlgError("The Newton system is singular.")
