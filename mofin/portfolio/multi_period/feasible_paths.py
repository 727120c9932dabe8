"""The set of allowed paths."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from mofin.core import Floats
from mofin.portfolio.constraints.feasible_set import FeasibleSet


@dataclass(frozen=True, eq=False, kw_only=True)
class FeasiblePaths(FeasibleSet):
    """Paths, (paths, periods·assets), whose weights in each period lie in that period's set.

    `lower` and `upper` cover the whole path. The other inherited fields are the first period's.

    Attributes:
        periods: The set of each period.
    """

    periods: Sequence[FeasibleSet]

    @classmethod
    def of(cls, first: FeasibleSet, periods: int) -> Self:
        """Return the paths that keep to one set.

        Args:
            first: The set. Its limit on turnover binds only the first trade, which alone is made.
            periods: The length of a path.
        """
        inherited = {field.name: getattr(first, field.name) for field in fields(FeasibleSet)}
        inherited["lower"] = np.tile(first.lower, periods)
        inherited["upper"] = np.tile(first.upper, periods)
        later = replace(first, max_traded=np.inf)
        return cls(**inherited, periods=[first, *(later for _ in range(periods - 1))])

    def violation(self, weights: Floats) -> Floats:
        violations = [period.violation(step) for period, step in self._by_period(weights)]
        return np.asarray(np.max(violations, axis=0))

    def project(self, points: Floats, fallback: Floats | None = None) -> Floats:
        if fallback is None:
            return np.hstack([period.project(step) for period, step in self._by_period(points)])
        parts = zip(self.periods, self._steps(points), self._steps(fallback), strict=True)
        return np.hstack([period.project(step, allowed) for period, step, allowed in parts])

    def along_budget(self, gradient: Floats, weights: Floats) -> Floats:
        parts = zip(self.periods, self._steps(gradient), self._steps(weights), strict=True)
        return np.hstack([period.along_budget(slope, step) for period, slope, step in parts])

    def clean(self, weights: Floats) -> Floats:
        return np.hstack([period.clean(step) for period, step in self._by_period(weights)])

    def greedy_maximum(self, scores: Floats) -> Floats:
        return np.hstack([period.greedy_maximum(part) for period, part in self._by_period(scores)])

    def _steps(self, paths: Floats) -> list[Floats]:
        return np.split(paths, len(self.periods), axis=-1)

    def _by_period(self, paths: Floats) -> list[tuple[FeasibleSet, Floats]]:
        return list(zip(self.periods, self._steps(paths), strict=True))
