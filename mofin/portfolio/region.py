"""The set of allowed weights, in the forms that solvers need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.core.arrays import Floats, Indices
from mofin.core.errors import InfeasibleError
from mofin.core.text import counted, listing

_SLACK = 1e-10
_SOLVER_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Region:
    """Weights that sum to 1, within bounds on each asset and on disjoint groups of them.

    A region is never empty: making one that would be raises an error that names the conflict.
    """

    tickers: pd.Index
    lower: Floats
    upper: Floats
    group: Indices  # each asset's position in group_names, or −1
    group_names: tuple[str, ...]
    group_lower: Floats
    group_upper: Floats

    def __post_init__(self) -> None:
        if conflict := self._conflict():
            raise InfeasibleError(f"No portfolio meets the constraints: {conflict}.")

    @cached_property
    def rows(self) -> tuple[Floats, Floats, Floats]:
        """A, low and high of the linear limits low ≤ Aw ≤ high. The budget comes first."""
        return (
            np.vstack([np.ones(len(self.lower)), self._membership]),
            np.append(1.0, self.group_lower),
            np.append(1.0, self.group_upper),
        )

    def violation(self, weights: Floats) -> Floats:
        """The most by which each row of weights breaks any limit."""
        matrix, low, high = self.rows
        sums = weights @ matrix.T
        excesses = (self.lower - weights, weights - self.upper, low - sums, sums - high)
        return np.asarray(np.max([excess.max(axis=1, initial=0) for excess in excesses], axis=0))

    def project(self, points: Floats) -> Floats:
        """The nearest allowed weights to each row."""
        from mofin.portfolio.projection import project  # numba is slow to import

        return project(
            np.ascontiguousarray(points, dtype=float),
            self.lower,
            self.upper,
            self.group,
            self.group_lower,
            self.group_upper,
        )

    def tidy(self, weights: Floats) -> Floats:
        """Clear the rounding from a solver's weights, so that they are allowed."""
        weights = np.clip(np.where(np.abs(weights) < 1e-12, 0.0, weights), self.lower, self.upper)
        if not (self.violation(weights) <= _SOLVER_SLACK).all():
            weights = self.project(weights)
        return weights

    def best(self, scores: Floats) -> Floats:
        """Allowed weights with the greatest scores·w: fill the best assets first."""
        order = np.argsort(-scores, kind="stable")
        weights, ceiling = self.lower.copy(), self.upper.copy()

        def filled(assets: Indices, total: float, caps: Floats) -> Floats:
            room = caps[assets] - weights[assets]
            left = total - weights[assets].sum() - (np.cumsum(room) - room)
            return np.where(left >= room, caps[assets], weights[assets] + np.maximum(left, 0))

        for position in range(len(self.group_names)):
            members = order[self.group[order] == position]
            ceiling[members] = filled(members, self.group_upper[position], self.upper)
            weights[members] = filled(members, self.group_lower[position], self.upper)
        weights[order] = filled(order, 1.0, ceiling)
        return weights

    @cached_property
    def _membership(self) -> Floats:
        return np.equal.outer(np.arange(len(self.group_names)), self.group).astype(float)

    def _conflict(self) -> str:
        if (crossed := self.lower > self.upper).any():
            return f"min_weight is above max_weight for {listing(self.tickers[crossed])}"
        assets = counted(len(self.lower), "asset")
        if self.upper.sum() < 1 - _SLACK:
            return (
                f"max_weight lets {assets} hold only {self.upper.sum():g} in all, and weights "
                f"must sum to 1. Raise it to at least 1/{len(self.upper)}, or add assets"
            )
        if self.lower.sum() > 1 + _SLACK:
            return (
                f"min_weight makes {assets} hold {self.lower.sum():g} in all, and weights must "
                f"sum to 1. Lower it to at most 1/{len(self.upper)}"
            )
        floors, caps = self._membership @ self.lower, self._membership @ self.upper
        limits = zip(self.group_names, self.group_lower, self.group_upper, strict=True)
        for (name, low, high), floor, cap in zip(limits, floors, caps, strict=True):
            if low > high:
                return f"{name} must hold at least {low:g} but at most {high:g}"
            if cap < low - _SLACK:
                return f"{name} must hold {low:g}, and max_weight lets its assets hold only {cap:g}"
            if floor > high + _SLACK:
                return f"{name} may hold {high:g}, and min_weight makes its assets hold {floor:g}"
        free = self.group < 0
        most = np.minimum(caps, self.group_upper).sum() + self.upper[free].sum()
        least = np.maximum(floors, self.group_lower).sum() + self.lower[free].sum()
        if most < 1 - _SLACK or least > 1 + _SLACK:
            total = f"at most {most:g}" if most < 1 else f"at least {least:g}"
            return (
                f"with the group limits on {listing(self.group_names)} the weights sum to {total}, "
                "and they must sum to 1"
            )
        return ""
