"""Least mean tail loss (CVaR), through the dual linear program on the assets and bars that matter.

With d = w − lower, the dual has a column q_t in [0, 1/tail] for each bar and a row for each asset:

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
from mofin.portfolio.constraints.polytope import Program
from mofin.portfolio.optimizers.convex.solver import Optimum, RiskSolver

_MAX_ROUNDS = 200
_FEWEST_ADDED = 12


class TailSolver(RiskSolver):
    """Adds assets that would lower the loss and bars that lie in the tail, until none is left."""

    def __init__(self, program: Program, gain: Floats, top: Floats, form: TailLoss) -> None:
        super().__init__(program, gain, top)
        self._returns = np.divide(form.matrix.T, form.matrix.std() or 1.0, order="C")
        self._tail, self._count = form.tail, math.ceil(form.tail)
        self._floor_series = program.lower @ self._returns
        # Strategy 0 is the primal simplex after a new cost, and the dual after a new row.
        self._lp = highs.quiet_solver(
            presolve="off", solver="simplex", simplex_strategy=0, simplex_scale_strategy=0
        )
        self._lp.addRow(1, 1, 0, np.empty(0, np.int32), np.empty(0))

        # Each finite side of a limit gets a column y ≥ 0. The target's is first.
        held = self.matrix @ program.lower
        sides = np.vstack([gain, self.matrix, -self.matrix])
        costs = np.concatenate([[0], held - self.low, self.high - held])
        self._floor_gain, self._sides = held[-1], sides[np.isfinite(costs)]
        self._assets, self._bars = np.empty(0, np.intp), np.empty(0, np.intp)
        self._bar_columns, self._asset_rows = np.empty(0, np.intp), np.empty(0, np.intp)
        self._add_columns(costs[np.isfinite(costs)], np.inf, np.zeros((len(self._sides), 1)))

        worst = np.argsort(self._returns.mean(axis=0))[: 3 * self._count]
        safest = np.argsort(-self._returns[:, worst[: self._count]].sum(axis=1))[:_FEWEST_ADDED]
        self._add_bars(self._first_bars(worst))
        self._add_assets(np.union1d(safest, np.flatnonzero(self.top > program.lower)))

    def risk(self, weights: Floats) -> float:
        return self._tail_loss(weights @ self._returns)

    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        limited = np.isfinite(target)
        self._lp.changeColCost(0, self._floor_gain - target if limited else 0)
        self._lp.changeColBounds(0, 0, np.inf if limited else 0)
        if guess is not None:
            self._add_bars(self._missing_bars(guess @ self._returns))
        for _ in range(_MAX_ROUNDS):
            self._lp.run()
            if self._lp.getModelStatus() != highspy.HighsModelStatus.kOptimal:
                break
            solution = self._lp.getSolution()
            columns, raised = (
                np.array(solution.col_value),
                -np.array(solution.row_dual)[self._asset_rows],
            )
            series = raised @ self._returns[self._assets] + self._floor_series
            assets, bars = self._missing_assets(columns), self._missing_bars(series)
            risk = self._tail_loss(series)
            # The LP ignores the bars it lacks, so its value is a lower bound on the risk.
            bounded = risk + self._lp.getObjectiveValue() <= 100 * highs.TOLERANCE * max(risk, 0.01)
            if not len(assets) and (bounded or not len(bars)):
                weights = self.program.lower.copy()
                weights[self._assets] += raised
                return Optimum(weights, risk, proven=bounded)
            self._add_bars(bars)
            self._add_assets(assets)
        self._lp.clearSolver()
        return Optimum(self.top, self.risk(self.top), proven=False)

    def _tail_loss(self, series: Floats) -> float:
        worst = np.partition(series, self._count - 1)[: self._count]
        return float(mean_loss(worst, self._tail))

    def _at(self, series: Floats, bars: Indices) -> Floats:
        """What some series earn in these scenarios."""
        return series.take(bars, axis=-1)

    def _first_bars(self, worst: Indices) -> Indices:
        return worst

    def _tie(self, bars: Indices, entries: Floats) -> None:
        """Enter new scenarios in any further rows."""

    def _missing_assets(self, columns: Floats) -> Indices:
        odds = columns[self._bar_columns]
        (tail,) = odds.nonzero()
        appeal = self._at(self._returns, self._bars[tail]) @ odds[tail]
        appeal += columns[: len(self._sides)] @ self._sides
        appeal[self._assets] = 0
        (wanted,) = (appeal > highs.TOLERANCE).nonzero()
        return wanted[np.argsort(-appeal[wanted])[: max(_FEWEST_ADDED, len(self._assets) // 2)]]

    def _missing_bars(self, series: Floats) -> Indices:
        """Bars in or near the tail that the LP lacks."""
        near = min(self._count + len(self._assets) // 2, len(series))
        wanted = np.zeros(len(series), dtype=bool)
        wanted[np.argpartition(series, near - 1)[:near]] = True
        wanted[self._bars] = False
        return wanted.nonzero()[0]

    def _add_bars(self, bars: Indices) -> None:
        if len(bars):
            first = self._lp.getNumCol()
            entries = np.zeros((len(bars), self._lp.getNumRow()))
            entries[:, 0] = 1
            entries[:, self._asset_rows] = self._at(self._returns[self._assets], bars).T
            self._tie(bars, entries)
            self._add_columns(self._at(self._floor_series, bars), 1 / self._tail, entries)
            self._bars = np.append(self._bars, bars)
            self._bar_columns = np.append(self._bar_columns, first + np.arange(len(bars)))

    def _add_assets(self, assets: Indices) -> None:
        if not len(assets):
            return
        count, rows = len(assets), self._lp.getNumRow()
        entries = np.zeros((count, self._lp.getNumCol()))
        entries[:, : len(self._sides)] = self._sides[:, assets].T
        entries[:, self._bar_columns] = self._at(self._returns[assets], self._bars)
        self._lp.addRows(count, np.full(count, -np.inf), np.zeros(count), *compressed(entries))
        self._assets = np.append(self._assets, assets)
        self._asset_rows = np.append(self._asset_rows, rows + np.arange(count))
        room = (self.program.upper - self.program.lower)[assets]
        (capped,) = (room < self.program.headroom).nonzero()
        if len(capped):
            entries = np.zeros((len(capped), rows + count))
            entries[np.arange(len(capped)), rows + capped] = -1
            self._add_columns(room[capped], np.inf, entries)

    def _add_columns(self, costs: np.ndarray, upper: float, entries: Floats) -> None:
        count = len(costs)
        self._lp.addCols(count, costs, np.zeros(count), np.full(count, upper), *compressed(entries))


class DrawdownSolver(TailSolver):
    """A scenario is a fall from a peak to a bar, numbered peak·T + bar.

    The falls to one bar share that bar's room of 1/tail, in a row of their own.
    """

    def __init__(self, program: Program, gain: Floats, top: Floats, form: TailDrawdown) -> None:
        self._length, self._shared_rows = len(form.matrix), np.zeros(len(form.matrix), np.intp)
        super().__init__(program, gain, top, form)

    def _tail_loss(self, series: Floats) -> float:
        return super()._tail_loss(falls_from_peak(series)[0])

    def _at(self, series: Floats, bars: Indices) -> Floats:
        peaks, ends = np.divmod(bars, self._length)
        return np.asarray(series.take(ends, axis=-1) - series.take(peaks, axis=-1))

    def _first_bars(self, worst: Indices) -> Indices:
        return self._missing_bars(self.top @ self._returns)

    def _missing_bars(self, series: Floats) -> Indices:
        falls, peaks = falls_from_peak(series)
        ends = np.argpartition(falls, self._count - 1)[: self._count]
        return np.setdiff1d(peaks[ends] * self._length + ends, self._bars)

    def _add_bars(self, bars: Indices) -> None:
        ends = bars % self._length
        new = ends[self._shared_rows[ends] == 0]
        self._shared_rows[new] = self._lp.getNumRow() + np.arange(len(new))
        low, high = np.full(len(new), -np.inf), np.full(len(new), 1 / self._tail)
        self._lp.addRows(len(new), low, high, *compressed(np.empty((len(new), 0))))
        super()._add_bars(bars)

    def _tie(self, bars: Indices, entries: Floats) -> None:
        entries[np.arange(len(bars)), self._shared_rows[bars % self._length]] = 1
