"""What an optimizer is given, and what it returns."""

from dataclasses import dataclass, replace

import numpy as np

from mofin.core import Floats, Mask
from mofin.objectives import BaseObjective, Batch, Sample, score
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE, FeasibleSet
from mofin.portfolio.constraints.limits import ObjectiveLimit, meets_all
from mofin.portfolio.constraints.polytope import LinearLimit


@dataclass(frozen=True, eq=False)
class Problem:
    """Objectives on a sample, within a feasible set and limits. `Mandate.problem` makes one.

    Attributes:
        objectives: What the frontier trades off.
        sample: The data that they are measured on, with the estimates applied.
        feasible_set: The allowed weights.
        limits: The limits on objectives, which need not be among those of the frontier.
        searches_risk_limits: Whether limits on other risks are left to a search, though convex.
    """

    objectives: list[BaseObjective]
    sample: Sample
    feasible_set: FeasibleSet
    limits: list[ObjectiveLimit]
    searches_risk_limits: bool = False

    def scores(self, weights: Floats) -> Floats:
        """Return the objectives' values, in their own signs and units: (portfolios, objectives).

        Args:
            weights: (portfolios, assets)
        """
        return score(self.objectives, Batch(self.sample, weights))

    def for_ranking(self) -> "Problem":
        """Return the same problem, with the objectives that say which portfolio is better."""
        return replace(self, objectives=[each.for_ranking() for each in self.objectives])

    def merits(self, weights: Floats, scores: Floats) -> Floats:
        """Return what ranks some portfolios: their scores, but for ratios below zero.

        Args:
            weights: (portfolios, assets)
            scores: Theirs, (portfolios, objectives).
        """
        merits = scores.copy()
        for column, objective in enumerate(self.objectives):
            ranking = objective.for_ranking()
            if ranking is not objective and (scores[:, column] < 0).any():
                merits[:, column] = ranking.value(Batch(self.sample, weights))
        return merits

    @property
    def signs(self) -> Floats:
        """The factors that turn scores into losses, in which less is better. (objectives,)"""
        return np.array([objective.sign for objective in self.objectives])

    def allows(self, weights: Floats) -> Mask:
        """Return which portfolios are in the feasible set and within every limit.

        Args:
            weights: (portfolios, assets)
        """
        is_feasible = self.feasible_set.violation(weights) <= FEASIBILITY_TOLERANCE
        return is_feasible & meets_all(self.limits, Batch(self.sample, weights))

    def linear_limits(self) -> list[LinearLimit]:
        """Return those of the limits that an exact solver can take, in their linear form."""
        return [
            linear
            for limit in self.limits
            for linear in limit.as_linear(self.sample, self.feasible_set)
        ]

    def nonlinear_limits(self) -> list[ObjectiveLimit]:
        """Return the limits that have no linear form."""
        return [
            limit for limit in self.limits if not limit.as_linear(self.sample, self.feasible_set)
        ]


@dataclass(frozen=True, eq=False)
class Solution:
    """The portfolios that an optimizer found along a frontier.

    Attributes:
        weights: (portfolios, assets)
        exact: Whether every one is a proven optimum.
        method: How they were found, in words for a page.
    """

    weights: Floats
    exact: bool
    method: str
