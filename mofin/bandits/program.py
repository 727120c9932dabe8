"""The mixture with the least Generalized Gini index, as a linear program.

With the mixture's losses y = μᵀα, the sum of the d worst is the least d·r_d + Σ_j b_dj for which
b ≥ 0 and r_d + b_dj ≥ y_j. So r_d is a threshold, and b_dj is loss j's excess over it. The index
weighs those sums by w_d − w_{d+1}.
"""

import highspy
import numpy as np

from mofin.core import Floats, Mask, highs


class GiniProgram:
    """Solves for one table of means after another, each from the last one's basis.

    Args:
        arms: How many arms there are.
        weights: The index's weights of the losses, from the worst to the best: (objectives,).
    """

    def __init__(self, arms: int, weights: Floats) -> None:
        objectives = len(weights)
        self._mixture_columns = np.arange(arms, dtype=np.int32)
        self._means: Floats = np.zeros((arms, objectives))
        self._solver = highs.quiet_solver(presolve="off")

        weight_gaps = -np.diff(weights, append=0) / weights[0]
        mixture = self._add_columns(np.zeros(arms), lower=0)
        losses = self._add_columns(np.zeros(objectives), lower=-np.inf)
        thresholds = self._add_columns(weight_gaps * np.arange(1, objectives + 1), lower=-np.inf)
        excesses = self._add_columns(weight_gaps.repeat(objectives), lower=0)

        # These rows come first, and say y_j = Σ_k μ_kj α_k once `solve` has written the means in.
        for loss in losses:
            self._add_row({loss: -1}, lower=0, upper=0)
        self._add_row(dict.fromkeys(mixture, 1), lower=1, upper=1)
        for d, j in np.ndindex(objectives, objectives):
            excess = excesses[d * objectives + j]
            self._add_row({thresholds[d]: 1, excess: 1, losses[j]: -1}, lower=0, upper=np.inf)

    def solve(self, means: Floats, available: Mask, floor: float = 0.0) -> Floats:
        """Return the best mixture: (arms,).

        Args:
            means: The mean losses: (arms, objectives).
            available: The arms that may take part: (arms,).
            floor: The least probability of each available arm.
        """
        for arm, objective in np.argwhere(means != self._means).tolist():
            self._solver.changeCoeff(objective, arm, means[arm, objective])
        self._means = means.copy()
        lower = np.where(available, floor, 0.0)
        upper = available.astype(float)
        self._solver.changeColsBounds(len(means), self._mixture_columns, lower, upper)
        if not self._run():
            self._solver.clearSolver()  # new means can make the last basis singular
            if not self._run():
                raise ArithmeticError(f"No best mixture was found for {means.tolist()}.")
        mixture = np.clip(self._solver.getSolution().col_value[: len(means)], lower, upper)
        return np.asarray(mixture / mixture.sum())

    def _add_columns(self, objective: Floats, lower: float) -> range:
        """Add variables with these coefficients in the objective, and return their positions."""
        count = len(objective)
        first = self._solver.getNumCol()
        columns = range(first, first + count)
        self._solver.addVars(count, np.full(count, lower, float), np.full(count, np.inf))
        self._solver.changeColsCost(count, np.array(columns, np.int32), objective.tolist())
        return columns

    def _add_row(self, coefficients: dict[int, int], lower: float, upper: float) -> None:
        columns = np.array(list(coefficients), np.int32)
        values = np.array(list(coefficients.values()), float)
        self._solver.addRow(lower, upper, len(columns), columns, values)

    def _run(self) -> bool:
        """Solve, and return whether an optimum was found."""
        self._solver.run()
        return self._solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
