"""Limits on objectives, such as a most for VaR. No projection meets these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import BaseObjective, Batch, Form, Linear, Quadratic, Sample, TailLoss
from mofin.portfolio.constraints.feasible_set import SLACK, Region
from mofin.portfolio.constraints.polytope import LinearLimit
from mofin.portfolio.optimizers.convex.problem import cost_form


class Limit(NamedTuple):
    """sign·objective ≤ sign·level: a most if the sign is 1, and a least if it is −1."""

    objective: BaseObjective
    sign: int
    level: float

    def excess(self, batch: Batch) -> Floats:
        """How far each portfolio is past it, and infinity where the objective is undefined."""
        past = self.sign * (self.objective.value(batch) - self.level)
        return np.where(np.isnan(past), np.inf, past)

    def met(self, batch: Batch) -> np.ndarray:
        """Which portfolios meet it, but for rounding."""
        return self.excess(batch) <= SLACK * max(abs(self.level), 1)

    def as_rows(self, sample: Sample, region: Region) -> list[LinearLimit]:
        """Its linear form, if it has one."""
        form, size = cost_form(self.objective, sample, region, self.sign), len(region.lower)
        if isinstance(form, Linear):
            return [(form, -np.inf, self.sign * self.level)]
        if isinstance(form, TailLoss) and (form.tail, *form.matrix.shape) == (1, 2, size + 1):
            # The larger of two linear functions, as a distance is.
            return [(Linear(-x[:-1], constant=-x[-1]), -np.inf, self.level) for x in form.matrix]
        return []

    def is_on(
        self, risk: Form, problem_objectives: Sequence[BaseObjective], sample: Sample
    ) -> bool:
        """Whether it is on a front's own objective, or one that rises and falls with its risk."""
        own = self.objective.form(sample)
        same = (
            isinstance(own, Quadratic) and isinstance(risk, Quadratic) and own.matrix is risk.matrix
        )
        return same or self.objective in problem_objectives

    def unreachable(self, low: float, high: float) -> InfeasibleError:
        """The error for a limit outside the objective's range."""
        return InfeasibleError(
            f"No portfolio was found with {self}: within the other constraints it runs from "
            f"{low:.6g} to {high:.6g}."
        )

    def __str__(self) -> str:
        return f"{self.objective.name} at {'most' if self.sign > 0 else 'least'} {self.level:g}"


def meet(limits: Sequence[Limit], batch: Batch) -> np.ndarray:
    """Which portfolios meet all of them."""
    met = [np.ones(len(batch.weights), bool), *(limit.met(batch) for limit in limits)]
    return np.asarray(np.all(met, axis=0))
