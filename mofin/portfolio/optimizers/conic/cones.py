"""A `Program` as a cone program for Clarabel, which is slower than the tailored method but surer.

It takes drawdowns, and whatever that method could not prove.
"""

from typing import Any, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from mofin.core import Floats, InfeasibleError
from mofin.objectives import (
    IMPACT_POWER,
    FactorCovariance,
    Form,
    Linear,
    Quadratic,
    SquaredShortfall,
    TailDrawdown,
    TailLoss,
)
from mofin.portfolio.optimizers.conic.program import Program, Result

_TOLERANCES = (1e-10, 1e-8)  # aiming too high can make it lose a point that was good enough
_PROVEN_GAP = 1e-7
_PROVEN_BREACH = 1e-8
_NO_DIRECTION = 1e-14  # an eigenvalue, as a share of the largest


class _Affine(NamedTuple):
    """Affine functions of the variables that there were when they were made."""

    matrix: sparse.csr_array  # (functions, variables)
    constants: Floats  # (functions,)

    def times(self, left: Any) -> "_Affine":
        return _Affine(sparse.csr_array(left) @ self.matrix, left @ self.constants)

    def scaled(self, multiple: float, plus: Floats | float = 0.0) -> "_Affine":
        return _Affine(self.matrix * multiple, self.constants * multiple + plus)

    def plus(self, other: "_Affine") -> "_Affine":
        columns = max(self.matrix.shape[1], other.matrix.shape[1])
        matrix = self.widened(columns) + other.widened(columns)
        return _Affine(matrix, self.constants + other.constants)

    def minus(self, other: "_Affine") -> "_Affine":
        return self.plus(other.scaled(-1))

    def at(self, functions: Any) -> "_Affine":
        return _Affine(self.matrix[functions], self.constants[functions])

    def widened(self, columns: int) -> sparse.csr_array:
        matrix = self.matrix
        parts = (matrix.data, matrix.indices, matrix.indptr)
        return sparse.csr_array(parts, shape=(len(self.constants), columns))


def solve_cones(program: Program) -> Result:
    """Return the optimum, or an unproven point.

    Args:
        program: Any.

    Raises:
        InfeasibleError: If it is proven that no point is allowed.
    """
    cones = _Cones(program)
    for tolerance in _TOLERANCES:
        result = cones.solve(tolerance)
        if result.proven:
            break
    return result


def _constants(values: Floats) -> _Affine:
    return _Affine(sparse.csr_array((len(values), 1)), values)


def _stacked(parts: list[_Affine]) -> _Affine:
    columns = max(part.matrix.shape[1] for part in parts)
    matrix = sparse.csr_array(sparse.vstack([part.widened(columns) for part in parts]))
    return _Affine(matrix, np.concatenate([part.constants for part in parts]))


class _Cones:
    def __init__(self, program: Program) -> None:
        self._polytope = polytope = program.polytope
        self._count = 0
        self._members: list[_Affine] = []
        self._cones: list[Any] = []
        self._point = self._variables(len(polytope.lower))
        self._keep_between(self._point, polytope.lower, polytope.upper)
        self._keep_between(self._point.times(polytope.rows.matrix), *polytope.rows[1:])
        assets, directions = polytope.segments
        shape = (polytope.feasible_set.dimension, len(polytope.lower))
        moves = sparse.csr_array((directions, (assets, np.arange(len(assets)))), shape)
        self._weights = self._named(_Affine(moves, polytope.weights(np.zeros(shape[1]))))

        self._loss = _constants(np.zeros(1))
        self._squared = _constants(np.zeros(1))
        for form in program.losses:
            if isinstance(form, Quadratic | SquaredShortfall):
                residuals = self._named(self._residuals(form, program.size))
                self._squared = _stacked([self._squared, residuals])
            else:
                self._loss = self._loss.plus(self._value(form, program.size))
        for (form, most), size in zip(program.limits, program.limit_sizes, strict=True):
            if isinstance(form, Quadratic | SquaredShortfall):
                radius = _constants(np.sqrt([max(most, 0) / size]))
                cone = _stacked([radius, self._residuals(form, size)])
                self._keep(cone, clarabel.SecondOrderConeT(len(cone.constants)))
            else:
                self._keep_positive(self._value(form, size).scaled(-1, most / size))

    def solve(self, tolerance: float) -> Result:
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        settings.max_threads = 1
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
        settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = _PROVEN_GAP
        settings.reduced_tol_feas = _PROVEN_BREACH
        members = _stacked(self._members)
        squared = self._squared.widened(self._count)
        solution = clarabel.DefaultSolver(
            sparse.csc_matrix(2 * squared.T @ squared),
            self._loss.widened(self._count).toarray()[0],
            sparse.csc_matrix(-members.widened(self._count)),
            members.constants,
            self._cones,
            settings,
        ).solve()
        status = clarabel.SolverStatus
        if solution.status in (status.PrimalInfeasible, status.AlmostPrimalInfeasible):
            raise InfeasibleError("No portfolio meets the limits together.")
        polytope = self._polytope
        point = np.nan_to_num(solution.x[: len(polytope.lower)])
        is_solved = solution.status in (status.Solved, status.AlmostSolved)
        return Result(point.clip(polytope.lower, polytope.upper), is_solved)

    def _variables(self, count: int) -> _Affine:
        matrix = sparse.eye_array(count, self._count + count, k=self._count, format="csr")
        self._count += count
        return _Affine(matrix, np.zeros(count))

    def _named(self, functions: _Affine) -> _Affine:
        """Return variables that equal some functions, which keeps later products sparse."""
        variables = self._variables(len(functions.constants))
        self._keep(variables.minus(functions), clarabel.ZeroConeT(len(functions.constants)))
        return variables

    def _keep(self, functions: _Affine, *cones: Any) -> None:
        if len(functions.constants):
            self._members.append(functions)
            self._cones += cones

    def _keep_positive(self, functions: _Affine) -> None:
        self._keep(functions, clarabel.NonnegativeConeT(len(functions.constants)))

    def _keep_between(self, functions: _Affine, low: Floats, high: Floats) -> None:
        (fixed,) = (low == high).nonzero()
        (floored,) = (np.isfinite(low) & (low != high)).nonzero()
        (capped,) = (np.isfinite(high) & (low != high)).nonzero()
        self._keep(functions.at(fixed).scaled(1, -low[fixed]), clarabel.ZeroConeT(len(fixed)))
        self._keep_positive(functions.at(floored).scaled(1, -low[floored]))
        self._keep_positive(functions.at(capped).scaled(-1, high[capped]))

    def _series(self, matrix: Any, centre: Floats | None = None) -> _Affine:
        """Return a matrix times the weights, with a last weight of 1 if it has the column."""
        weights = self._weights if centre is None else self._weights.scaled(1, -centre)
        constant = _constants(np.ones(matrix.shape[1] - len(weights.constants)))
        return _stacked([weights, constant]).times(matrix)

    def _residuals(self, form: Quadratic | SquaredShortfall, size: float) -> _Affine:
        """Return functions whose sum of squares is the risk over its size."""
        if isinstance(form, SquaredShortfall):
            shortfalls = self._variables(len(form.matrix))
            self._keep_positive(shortfalls.plus(self._series(form.matrix / np.sqrt(size))))
            return shortfalls
        root: Any
        if isinstance(form.matrix, FactorCovariance):
            specific = sparse.diags_array(np.sqrt(form.matrix.specific))
            root = sparse.vstack([sparse.csr_array(form.matrix.root().T), specific])
        else:
            variances, directions = np.linalg.eigh(form.matrix)
            has_risk = variances >= _NO_DIRECTION * variances[-1]
            root = (directions[:, has_risk] * np.sqrt(variances[has_risk])).T
            root = np.linalg.qr(root, mode="r")  # a triangle has half the entries
        return self._series(root / np.sqrt(size), form.centre)

    def _value(self, form: Form, size: float) -> _Affine:
        """Return one function whose least is a form over its size."""
        if isinstance(form, Linear):
            row = self._polytope.lift_form(form)[None]
            value = self._point.times(row / size).scaled(1, form.constant / size)
            return value.plus(self._impact(form.impact / size)) if form.has_impact else value
        assert isinstance(form, TailLoss)
        count = len(form.matrix)
        series = self._series(form.matrix / size)
        if isinstance(form, TailDrawdown):
            series = self._named(series)
            peaks = self._variables(count)
            self._keep_positive(peaks.minus(series))
            self._keep_positive(peaks.at(slice(1, None)).minus(peaks.at(slice(None, -1))))
            series = series.minus(peaks)
        threshold = self._variables(1)
        beyond = self._variables(count)
        self._keep_positive(beyond)
        self._keep_positive(beyond.plus(threshold.times(np.ones((count, 1)))).plus(series))
        return threshold.plus(beyond.times(np.full((1, count), 1 / form.tail)))

    def _impact(self, rates: Floats | float) -> _Affine:
        assets = len(self._weights.constants)
        powers = self._variables(assets)
        trades = self._weights.scaled(1, -self._polytope.feasible_set.holdings)
        by_asset = np.arange(3 * assets).reshape(3, assets).T.ravel()
        triples = _stacked([powers, _constants(np.ones(assets)), trades]).at(by_asset)
        self._keep(triples, *[clarabel.PowerConeT(1 / IMPACT_POWER) for _ in range(assets)])
        return powers.times(np.broadcast_to(rates, (1, assets)))
