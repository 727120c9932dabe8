"""Limits on objectives, such as a most for VaR. No projection meets these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mofin.core import Floats, Mask
from mofin.objectives import BaseObjective, Batch, Linear, Sample, TailLoss
from mofin.portfolio.constraints.convexity import convex_form
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE, FeasibleSet
from mofin.portfolio.constraints.polytope import LinearLimit
from mofin.reporting import term_of

AT_MOST = 1
AT_LEAST = -1


@dataclass(frozen=True)
class ObjectiveLimit:
    """The limit sign·objective ≤ sign·level.

    Attributes:
        objective: What is limited.
        sign: AT_MOST or AT_LEAST.
        level: The worst acceptable score, in the objective's unit.
    """

    objective: BaseObjective
    sign: int
    level: float

    def excess(self, batch: Batch) -> Floats:
        """Return how far each portfolio is past it, and infinity where the score is undefined.

        Args:
            batch: The portfolios.
        """
        excess = self.sign * (self.objective.value(batch) - self.level)
        return np.where(np.isnan(excess), np.inf, excess)

    def is_met(self, batch: Batch) -> Mask:
        """Return which portfolios meet it, but for rounding.

        Args:
            batch: The portfolios.
        """
        return self.excess(batch) <= FEASIBILITY_TOLERANCE * max(abs(self.level), 1)

    @property
    def is_on_gain(self) -> bool:
        """Whether it asks for a least expected gain, such as a return or a Sharpe ratio."""
        objective = self.objective
        return self.sign == AT_LEAST and (objective.reads_means or objective.reads_past_growth)

    def opposite(self) -> "ObjectiveLimit":
        """Return the limit on the other side of the same level."""
        return replace(self, sign=-self.sign)

    def as_linear(self, sample: Sample, feasible_set: FeasibleSet) -> list[LinearLimit]:
        """Return linear limits that together say the same, or none if there are no such.

        Args:
            sample: The data that the objective is measured on.
            feasible_set: The weights for which they must say the same.
        """
        form = convex_form(self.objective, sample, feasible_set, self.sign)
        if isinstance(form, Linear) and not form.has_impact:
            return [LinearLimit(form, self.sign * self.level)]
        # A distance, such as beta_gap, is the worse of two scenarios that each have a constant.
        two_scenarios = (2, feasible_set.dimension + 1)
        if isinstance(form, TailLoss) and form.tail == 1 and form.matrix.shape == two_scenarios:
            losses = [Linear(-scenario[:-1], constant=-scenario[-1]) for scenario in form.matrix]
            return [LinearLimit(loss, self.level) for loss in losses]
        return []

    def describe(self, periods_per_year: float | None) -> str:
        """Return it for a reader, as in "CVaR 95% at most 2.00% a day". `str` gives it as typed.

        Args:
            periods_per_year: The market's bars in a year, or None if that is not known.
        """
        term = term_of(self.objective, periods_per_year)
        side = "most" if self.sign == AT_MOST else "least"
        amount = term.amount(self.level) if term.unit.is_percentage else f"{self.level:g}"
        return f"{term.noun} at {side} {amount}"

    def __str__(self) -> str:
        side = "most" if self.sign == AT_MOST else "least"
        return f"{self.objective.name} at {side} {self.level:g}"


def limits_between(objective: BaseObjective, least: float, most: float) -> list[ObjectiveLimit]:
    """Return a limit for each side of a range that is not open.

    Args:
        objective: What is limited.
        least: Its lowest acceptable score, or −inf.
        most: Its highest, or inf.
    """
    sides = ((AT_LEAST, least), (AT_MOST, most))
    return [ObjectiveLimit(objective, sign, level) for sign, level in sides if np.isfinite(level)]


def meets_all(limits: Sequence[ObjectiveLimit], batch: Batch) -> Mask:
    """Return which portfolios meet every limit.

    Args:
        limits: Any number of them.
        batch: The portfolios.
    """
    met = np.ones(len(batch.weights), bool)
    for limit in limits:
        met &= limit.is_met(batch)
    return met


def excesses_over(limits: Sequence[ObjectiveLimit], batch: Batch) -> Floats:
    """Return how far each portfolio is past each limit: (portfolios, limits).

    Args:
        limits: At least one.
        batch: The portfolios.
    """
    return np.column_stack([limit.excess(batch) for limit in limits])
