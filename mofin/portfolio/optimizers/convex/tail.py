"""Least mean tail loss (CVaR), through the dual linear program on the part that matters.

R is the returns, (scenarios, variables), and A the polytope's rows. With d = z − lower, the dual
has a column q_t in [0, 1/tail] for each scenario, a column y ≥ 0 for each finite side of a row, a
column β ≥ 0 for each upper bound, and a row for each variable:

    max  −(R·lower)·q + (limits − A·lower)·y − (upper − lower)·β
    s.t. Σq = 1,  (Rᵀq + Aᵀy − β)_i ≤ 0

The rows' multipliers are d. A new target changes one cost, so HiGHS restarts from its last basis.
"""

import math

import highspy
import numpy as np

from mofin.core import Floats, Indices, highs
from mofin.objectives import TailDrawdown, TailLoss, falls_from_peak, mean_loss
from mofin.portfolio.constraints.linear_program import compressed
from mofin.portfolio.constraints.polytope import Polytope
from mofin.portfolio.optimizers.convex.solver import Optimum, RiskSolver

_MAX_ROUNDS = 200
_FIRST_VARIABLES = 20
_MIN_ADDED = 12
_FIRST_TAILS = 3  # the program starts with this many times the scenarios of one tail
_RELATIVE_GAP = 100 * highs.TOLERANCE
_SMALL_RISK = 0.01  # below this, the gap that counts as a proof shrinks no further
_TARGET_COLUMN = 0
_CLEAR = 1e-5  # of a bound, by more than could pass for a tie
_NONE = np.empty(0, np.intp)
_SUM_ROW = 0  # Σq = 1


def scale_of(returns: Floats) -> float:
    """Return what to divide returns by, so that a typical asset's risk is near 1.

    Args:
        returns: In any shape.
    """
    return float(np.linalg.norm(returns)) / math.sqrt(returns.size) or 1.0


def tail_loss(series: Floats, tail: float) -> float:
    """Return the mean loss in the worst scenarios.

    Args:
        series: The returns in all of them. (scenarios,)
        tail: How many are averaged. It may be fractional.
    """
    count = math.ceil(tail)
    return float(mean_loss(np.partition(series, count - 1)[:count], tail))


def is_proof(lower_bound: float, risk: float) -> bool:
    """Return whether a bound from duality is near enough to a point's risk.

    Args:
        lower_bound: On the least risk.
        risk: On the solver's scale.
    """
    return risk - lower_bound <= _RELATIVE_GAP * max(risk, _SMALL_RISK)


class TailSolver(RiskSolver):
    """Adds variables that would lower the loss and scenarios in the tail, until none is left.

    Args:
        polytope: The allowed z.
        gain: (variables,)
        top: An allowed z with the greatest gain. (variables,)
        form: The risk, with a matrix of (scenarios, variables).
    """

    # These risks are not squared, so rounding leaves more of one that should be zero.
    ties = RiskSolver.ties._replace(rounding=2e-10)

    def __init__(self, polytope: Polytope, gain: Floats, top: Floats, form: TailLoss) -> None:
        super().__init__(polytope, gain, top)
        self._returns = form.matrix.T.copy(order="C")  # (variables, scenarios)
        self._returns /= scale_of(self._returns)
        self._series_at_lower = polytope.lower @ self._returns
        self._tail = form.tail
        self._tail_count = math.ceil(form.tail)

        # What the program has so far, and where.
        self._variables = np.empty(0, np.intp)
        self._variable_rows = np.empty(0, np.intp)
        self._working_returns = self._returns[self._variables]
        self._scenarios = np.empty(0, np.intp)
        self._scenario_columns = np.empty(0, np.intp)

        # Strategy 0 is the primal simplex after a new cost, and the dual after a new row.
        self._lp = highs.quiet_solver(
            presolve="off", solver="simplex", simplex_strategy=0, simplex_scale_strategy=0
        )
        self._lp.addRow(1, 1, 0, np.empty(0, np.int32), np.empty(0))
        self._add_limit_columns(gain)

        # It starts from the assets that equal weight's worst bars hurt least, and their worst bars.
        # A variable that sells earns the opposite of its asset, so its sign is undone to rank bars.
        _, signs = polytope.segments
        segments = self._returns[: len(signs)]
        first_bars = _FIRST_TAILS * self._tail_count
        worst = np.argsort(signs @ segments)[:first_bars]
        least_hurt = np.argsort(-segments[:, worst].sum(axis=1))[:_FIRST_VARIABLES]
        worst = np.argsort(signs[least_hurt] @ segments[least_hurt])[:first_bars]
        self._add_scenarios(self._first_scenarios(worst))
        self._add_variables(np.union1d(least_hurt, np.flatnonzero(top > polytope.lower)))

    def risk(self, point: Floats) -> float:
        return self._tail_loss(point @ self._returns)

    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        has_target = np.isfinite(target)
        self._lp.changeColCost(_TARGET_COLUMN, self._gain_at_lower - target if has_target else 0)
        self._lp.changeColBounds(_TARGET_COLUMN, 0, np.inf if has_target else 0)
        if guess is not None:
            above_lower = (guess - self.polytope.lower)[self._variables]
            self._add_scenarios(self._missing_scenarios(self._series(above_lower)))
        for _ in range(_MAX_ROUNDS):
            if not self._run():
                break
            solution = self._lp.getSolution()
            above_lower = -np.array(solution.row_dual)[self._variable_rows]
            series = self._series(above_lower)
            columns = np.array(solution.col_value)
            excess = self._excess(columns)
            variables = self._missing_variables(excess)
            risk = self._tail_loss(series)
            # The program ignores the scenarios it lacks, so its value is a lower bound on the risk.
            gap_is_closed = is_proof(-self._lp.getObjectiveValue(), risk)
            is_optimal = gap_is_closed and not len(variables)
            scenarios = _NONE if is_optimal else self._missing_scenarios(series)
            if not len(variables) and not len(scenarios):
                point = self.polytope.lower.copy()
                point[self._variables] += above_lower
                unique = is_optimal and not has_target and self._is_unique(columns, excess)
                return Optimum(point, risk, gap_is_closed, unique)
            self._add_scenarios(scenarios)
            self._add_variables(variables)
        self._lp.clearSolver()
        return Optimum(self.top, self.risk(self.top), proven=False)

    def _run(self) -> bool:
        """Return whether the program is solved. Now and then HiGHS stalls on its last basis."""
        self._lp.run()
        if self._lp.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            self._lp.clearSolver()
            self._lp.run()
        return self._lp.getModelStatus() == highspy.HighsModelStatus.kOptimal

    def _series(self, above_lower: Floats) -> Floats:
        """Return the returns of a point, from how far the program's variables are above lower."""
        return np.asarray(above_lower @ self._working_returns + self._series_at_lower)

    def _tail_loss(self, series: Floats) -> float:
        return tail_loss(series, self._tail)

    def _outcomes(self, series: Floats, scenarios: Indices) -> Floats:
        """Return what some series earn in these scenarios: (..., scenarios)."""
        return series.take(scenarios, axis=-1)

    def _first_scenarios(self, worst_bars: Indices) -> Indices:
        return worst_bars

    def _enter_in_further_rows(self, scenarios: Indices, entries: Floats) -> None:
        """Write new scenarios' entries in the rows that a subclass has added."""

    def _excess(self, columns: Floats) -> Floats:
        """Return Rᵀq + Aᵀy, which is at most β for each variable: (variables,)."""
        probabilities = columns[self._scenario_columns]
        (in_tail,) = probabilities.nonzero()
        excess = self._outcomes(self._returns, self._scenarios[in_tail]) @ probabilities[in_tail]
        excess += columns[: len(self._limit_sides)] @ self._limit_sides
        return np.asarray(excess)

    def _is_unique(self, columns: Floats, excess: Floats) -> bool:
        """Return whether every basic value is clear of its bounds, so that only one z fits."""
        at_most = np.count_nonzero(columns[self._scenario_columns] > 1 / self._tail - _CLEAR)
        basic_columns = np.count_nonzero(columns > _CLEAR) - at_most
        slack_rows = np.count_nonzero(excess < -_CLEAR)
        return bool(basic_columns + slack_rows == len(excess) + 1)

    def _missing_variables(self, excess: Floats) -> Indices:
        """Return the variables whose rows, which the program lacks, its solution breaks most."""
        is_broken = excess > highs.TOLERANCE
        is_broken[self._variables] = False
        (broken,) = is_broken.nonzero()
        count = max(_MIN_ADDED, len(self._variables) // 2)
        return broken[np.argsort(-excess[broken])[:count]]

    def _missing_scenarios(self, series: Floats) -> Indices:
        """Return the scenarios in or near the tail that the program lacks."""
        count = min(self._tail_count + len(self._variables) // 2, len(series))
        missing = np.zeros(len(series), dtype=bool)
        missing[np.argpartition(series, count - 1)[:count]] = True
        missing[self._scenarios] = False
        return missing.nonzero()[0]

    def _add_limit_columns(self, gain: Floats) -> None:
        """Add the columns y. The target's is first, and `solve` sets its cost."""
        rows_at_lower = self.matrix @ self.polytope.lower
        self._gain_at_lower = rows_at_lower[-1]
        sides = np.vstack([gain, self.matrix, -self.matrix])
        slacks = np.concatenate([[0], rows_at_lower - self.low, self.high - rows_at_lower])
        is_finite = np.isfinite(slacks)
        self._limit_sides = sides[is_finite]
        self._add_columns(slacks[is_finite], np.inf, np.zeros((len(self._limit_sides), 1)))

    def _add_scenarios(self, scenarios: Indices) -> None:
        """Add their columns q."""
        if not len(scenarios):
            return
        columns = self._lp.getNumCol() + np.arange(len(scenarios))
        entries = np.zeros((len(scenarios), self._lp.getNumRow()))
        entries[:, _SUM_ROW] = 1
        outcomes = self._outcomes(self._working_returns, scenarios)
        entries[:, self._variable_rows] = outcomes.T
        self._enter_in_further_rows(scenarios, entries)
        self._add_columns(self._outcomes(self._series_at_lower, scenarios), 1 / self._tail, entries)
        self._scenarios = np.concatenate([self._scenarios, scenarios])
        self._scenario_columns = np.concatenate([self._scenario_columns, columns])

    def _add_variables(self, variables: Indices) -> None:
        """Add their rows, and a column β for each upper bound that could bind."""
        count = len(variables)
        if not count:
            return
        rows = self._lp.getNumRow() + np.arange(count)
        entries = np.zeros((count, self._lp.getNumCol()))
        entries[:, : len(self._limit_sides)] = self._limit_sides[:, variables].T
        outcomes = self._outcomes(self._returns[variables], self._scenarios)
        entries[:, self._scenario_columns] = outcomes
        self._lp.addRows(count, np.full(count, -np.inf), np.zeros(count), *compressed(entries))
        self._variables = np.concatenate([self._variables, variables])
        self._variable_rows = np.concatenate([self._variable_rows, rows])
        self._working_returns = self._returns[self._variables]

        room = (self.polytope.upper - self.polytope.lower)[variables]
        (capped,) = (room < self.polytope.headroom).nonzero()
        if len(capped):
            entries = np.zeros((len(capped), self._lp.getNumRow()))
            entries[np.arange(len(capped)), rows[capped]] = -1
            self._add_columns(room[capped], np.inf, entries)

    def _add_columns(self, coefficients: np.ndarray, upper: float, entries: Floats) -> None:
        count = len(coefficients)
        lower = np.zeros(count)
        self._lp.addCols(count, coefficients, lower, np.full(count, upper), *compressed(entries))


class DrawdownSolver(TailSolver):
    """Least mean tail drawdown (CDaR).

    A scenario is a fall from a peak to a later bar, numbered peak·bars + bar. The falls to one bar
    share that bar's probability of at most 1/tail, in a row of their own.

    Args:
        polytope: The allowed z.
        gain: (variables,)
        top: An allowed z with the greatest gain. (variables,)
        form: The risk, with a matrix of cumulative returns. (bars, variables)
    """

    def __init__(self, polytope: Polytope, gain: Floats, top: Floats, form: TailDrawdown) -> None:
        self._bars = len(form.matrix)
        self._bar_rows = np.zeros(self._bars, np.intp)  # 0 until a bar has a row
        super().__init__(polytope, gain, top, form)

    def _tail_loss(self, series: Floats) -> float:
        falls, _ = falls_from_peak(series)
        return super()._tail_loss(falls)

    def _outcomes(self, series: Floats, scenarios: Indices) -> Floats:
        peaks, ends = np.divmod(scenarios, self._bars)
        return np.asarray(series.take(ends, axis=-1) - series.take(peaks, axis=-1))

    def _is_unique(self, columns: Floats, excess: Floats) -> bool:
        return False  # the bars' rows would have to be counted too

    def _first_scenarios(self, worst_bars: Indices) -> Indices:
        return self._missing_scenarios(self.top @ self._returns)

    def _missing_scenarios(self, series: Floats) -> Indices:
        falls, peaks = falls_from_peak(series)
        ends = np.argpartition(falls, self._tail_count - 1)[: self._tail_count]
        return np.setdiff1d(peaks[ends] * self._bars + ends, self._scenarios)

    def _add_scenarios(self, scenarios: Indices) -> None:
        ends = scenarios % self._bars
        new_ends = ends[self._bar_rows[ends] == 0]
        count = len(new_ends)
        self._bar_rows[new_ends] = self._lp.getNumRow() + np.arange(count)
        low = np.full(count, -np.inf)
        high = np.full(count, 1 / self._tail)
        self._lp.addRows(count, low, high, *compressed(np.empty((count, 0))))
        super()._add_scenarios(scenarios)

    def _enter_in_further_rows(self, scenarios: Indices, entries: Floats) -> None:
        entries[np.arange(len(scenarios)), self._bar_rows[scenarios % self._bars]] = 1
