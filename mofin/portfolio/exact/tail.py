"""Least mean tail loss (CVaR), through the dual linear program on the assets and bars that matter.

With d = w − lower, the dual has a column q_t in [0, 1/tail] for each bar and a row for each asset:

    max  −(R·lower)·q + (limits − A·lower)·y − (upper − lower)·β
    s.t. Σq = 1,  (Rᵀq + Aᵀy − β)_i ≤ 0

The rows' multipliers are d. A new target changes one cost, so HiGHS restarts from its last basis.
"""

import math

import highspy
import numpy as np

from mofin.core.arrays import Floats, Indices
from mofin.objectives.forms import TailLoss
from mofin.objectives.tails import mean_loss
from mofin.portfolio.exact.solver import Optimum, RiskSolver
from mofin.portfolio.region import Region

_MAX_ROUNDS = 200
_TOLERANCE = 1e-9
_FEWEST_ADDED = 12
_OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "simplex_strategy": 0,  # primal after a new cost, dual after a new row
    "simplex_scale_strategy": 0,
    "primal_feasibility_tolerance": _TOLERANCE,
    "dual_feasibility_tolerance": _TOLERANCE,
}


class TailSolver(RiskSolver):
    """Adds assets that would lower the loss and bars that lie in the tail, until none is left."""

    def __init__(self, region: Region, gain: Floats, form: TailLoss) -> None:
        super().__init__(region, gain)
        self._returns = np.divide(form.scenarios.T, form.scenarios.std() or 1.0, order="C")
        self._tail, self._count = form.tail, math.ceil(form.tail)
        self._floor_series = region.lower @ self._returns
        self._lp = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in _OPTIONS.items():
            self._lp.setOptionValue(option, value)
        self._lp.addRow(1, 1, 0, np.empty(0, np.int32), np.empty(0))

        # Each finite side of a limit gets a column y ≥ 0. The target's is first.
        held = self.matrix @ region.lower
        sides = np.vstack([gain, self.matrix, -self.matrix])
        costs = np.concatenate([[0], held - self.low, self.high - held])
        self._floor_gain, self._sides = held[-1], sides[np.isfinite(costs)]
        self._assets, self._bars = np.empty(0, np.intp), np.empty(0, np.intp)
        self._bar_columns = np.empty(0, np.intp)
        self._add_columns(costs[np.isfinite(costs)], np.inf, np.zeros((len(self._sides), 1)))

        worst = np.argsort(self._returns.mean(axis=0))[: 3 * self._count]
        safest = np.argsort(-self._returns[:, worst[: self._count]].sum(axis=1))[:_FEWEST_ADDED]
        self._add_bars(worst)
        self._add_assets(np.union1d(safest, np.flatnonzero(self.top > region.lower)))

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
            columns, raised = np.array(solution.col_value), -np.array(solution.row_dual[1:])
            series = raised @ self._returns[self._assets] + self._floor_series
            assets, bars = self._missing_assets(columns), self._missing_bars(series)
            risk = self._tail_loss(series)
            # The LP ignores the bars it lacks, so its value is a lower bound on the risk.
            bounded = risk + self._lp.getObjectiveValue() <= 100 * _TOLERANCE * max(risk, 0.01)
            if not len(assets) and (bounded or not len(bars)):
                weights = self.region.lower.copy()
                weights[self._assets] += raised
                return Optimum(weights, risk, proven=bounded)
            self._add_bars(bars)
            self._add_assets(assets)
        self._lp.clearSolver()
        return Optimum(self.top, self.risk(self.top), proven=False)

    def _tail_loss(self, series: Floats) -> float:
        worst = np.partition(series, self._count - 1)[: self._count]
        return float(mean_loss(worst, self._tail))

    def _missing_assets(self, columns: Floats) -> Indices:
        odds = np.zeros(len(self._floor_series))
        odds[self._bars] = columns[self._bar_columns]
        (tail,) = odds.nonzero()
        appeal = self._returns.take(tail, axis=1) @ odds[tail]
        appeal += columns[: len(self._sides)] @ self._sides
        appeal[self._assets] = 0
        (wanted,) = (appeal > _TOLERANCE).nonzero()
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
            entries = np.ones((len(bars), 1 + len(self._assets)))
            entries[:, 1:] = self._returns[np.ix_(self._assets, bars)].T
            self._add_columns(self._floor_series[bars], 1 / self._tail, entries)
            self._bars = np.append(self._bars, bars)
            self._bar_columns = np.append(self._bar_columns, first + np.arange(len(bars)))

    def _add_assets(self, assets: Indices) -> None:
        if not len(assets):
            return
        count, rows = len(assets), 1 + len(self._assets)
        entries = np.zeros((count, self._lp.getNumCol()))
        entries[:, : len(self._sides)] = self._sides[:, assets].T
        entries[:, self._bar_columns] = self._returns[np.ix_(assets, self._bars)]
        self._lp.addRows(count, np.full(count, -np.inf), np.zeros(count), *_compressed(entries))
        self._assets = np.append(self._assets, assets)
        room = (self.region.upper - self.region.lower)[assets]
        (capped,) = (room < 1 - self.region.lower.sum()).nonzero()
        if len(capped):
            entries = np.zeros((len(capped), rows + count))
            entries[np.arange(len(capped)), rows + capped] = -1
            self._add_columns(room[capped], np.inf, entries)

    def _add_columns(self, costs: np.ndarray, upper: float, entries: Floats) -> None:
        count = len(costs)
        self._lp.addCols(
            count, costs, np.zeros(count), np.full(count, upper), *_compressed(entries)
        )


def _compressed(entries: Floats) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """A dense block as HiGHS takes it: the count of non-zeros, starts, positions and values."""
    lines, positions = entries.nonzero()
    starts = np.searchsorted(lines, np.arange(len(entries)))
    return (
        len(lines),
        starts.astype(np.int32),
        positions.astype(np.int32),
        entries[lines, positions],
    )
