"""The mixture with the least Generalized Gini index, as a linear program.

With y = μᵀα, the sum of the d worst costs is the least d·r_d + Σ_j b_dj for which b ≥ 0 and
r_d + b_dj ≥ y_j. The index weighs those sums by w_d − w_{d+1}.
"""

import highspy
import numpy as np

from mofin.core import Floats, Mask, highs


class GiniProgram:
    """Solves for one table of means after another, each from the last one's basis."""

    def __init__(self, arms: int, weights: Floats) -> None:
        size = len(weights)
        gaps = -np.diff(weights, append=0) / weights[0]
        self._shares = np.arange(arms, dtype=np.int32)
        self._means: Floats = np.zeros((arms, size))
        self._lp = highs.quiet_solver(presolve="off")
        # The columns are α, y, r and b.
        y, r, b = arms, arms + size, arms + 2 * size
        cost = np.concatenate([np.zeros(r), gaps * np.arange(1, size + 1), gaps.repeat(size)])
        lower = np.repeat([0, -np.inf, 0], [arms, 2 * size, size * size])
        self._lp.addVars(len(cost), lower, np.full(len(cost), np.inf))
        self._lp.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost)
        for j in range(size):  # `solve` writes the means into these rows
            self._add_row(0, 0, {y + j: -1})
        self._add_row(1, 1, dict.fromkeys(range(arms), 1))
        for d, j in np.ndindex(size, size):
            self._add_row(0, np.inf, {r + d: 1, b + d * size + j: 1, y + j: -1})

    def _add_row(self, low: float, high: float, entries: dict[int, int]) -> None:
        columns, values = np.array([*entries], np.int32), np.array([*entries.values()], float)
        self._lp.addRow(low, high, len(entries), columns, values)

    def solve(self, means: Floats, available: Mask, floor: float = 0.0) -> Floats:
        """The best shares of the available arms, with none of those below `floor`."""
        for arm, objective in np.argwhere(means != self._means).tolist():
            self._lp.changeCoeff(objective, arm, means[arm, objective])
        self._means = means.copy()
        lower, upper = np.where(available, floor, 0.0), available.astype(float)
        self._lp.changeColsBounds(len(means), self._shares, lower, upper)
        if not self._run():
            self._lp.clearSolver()  # new means can make the last basis singular
            if not self._run():
                raise ArithmeticError(f"No best mixture was found for {means.tolist()}.")
        shares = np.clip(self._lp.getSolution().col_value[: len(means)], lower, upper)
        return np.asarray(shares / shares.sum())

    def _run(self) -> bool:
        self._lp.run()
        return self._lp.getModelStatus() == highspy.HighsModelStatus.kOptimal
