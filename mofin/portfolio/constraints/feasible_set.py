"""The set of allowed weights, in the forms that solvers need."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.portfolio.constraints.cardinality import Sparsity

SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Region:
    """Weights that sum to a budget, within bounds on each asset and on disjoint groups of them.

    `Constraints.compile` makes one, and never an empty one.
    """

    tickers: pd.Index
    lower: Floats
    upper: Floats
    group: Indices  # each asset's position in group_names, or −1
    group_names: tuple[str, ...]
    group_lower: Floats
    group_upper: Floats
    budget: float
    holdings: Floats  # zeros if there are none
    leverage: float = np.inf  # the most Σ|w|
    trading: float = np.inf  # the most Σ|w − holdings|
    spare: float = 0.0  # how much more than the budget they may sum to
    sparsity: Sparsity | None = None
    inside: Floats | None = None  # allowed weights, where sparsity makes any hard to find

    @property
    def convex(self) -> Self:
        """The same without sparsity."""
        return self if self.sparsity is None else replace(self, sparsity=None)

    @property
    def has_balls(self) -> bool:
        """Whether leverage or trading is limited."""
        return min(self.leverage, self.trading) < np.inf

    @cached_property
    def rows(self) -> tuple[Floats, Floats, Floats]:
        """A, low and high of the linear limits low ≤ Aw ≤ high. The budget comes first."""
        return (
            np.vstack([np.ones(len(self.lower)), self.membership]),
            np.append(self.budget, self.group_lower),
            np.append(self.budget + self.spare, self.group_upper),
        )

    @cached_property
    def membership(self) -> Floats:
        """Groups by assets."""
        return np.equal.outer(np.arange(len(self.group_names)), self.group).astype(float)

    def violation(self, weights: Floats) -> Floats:
        """The most by which each row of weights breaks any limit."""
        matrix, low, high = self.rows
        sums = weights @ matrix.T
        sides = (self.lower - weights, weights - self.upper, low - sums, sums - high)
        excesses = [excess.max(axis=1, initial=0) for excess in sides]
        if self.has_balls:
            excesses.append(np.abs(weights).sum(axis=1) - self.leverage)
            excesses.append(np.abs(weights - self.holdings).sum(axis=1) - self.trading)
        if self.sparsity is not None:
            excesses.append(self.sparsity.violation(weights))
        return np.asarray(np.max(excesses, axis=0))

    def project(self, points: Floats, known: Floats | None = None) -> Floats:
        """The nearest allowed weights to each row; under sparsity, near ones.

        Where the largest weights make no workable support, that of the same row of `known` is used.
        """
        weights = self._nearest(points, self.lower[None], self.upper[None])
        if self.sparsity is None:
            return weights
        quotas = [*zip(self.membership > 0, self.group_lower, strict=True)]
        quotas = [x for x in quotas if x[1] > 0] + [(self.upper > 0, self.budget)]
        total = self.budget + self.spare
        sides = self.sparsity.support(weights, points, self.lower, self.upper, quotas, total)
        weights = self.within(points, sides)
        if (known := self.inside if known is None else known) is not None:
            failed = self.violation(weights) > SLACK
            sides = np.sign(np.broadcast_to(known, points.shape)[failed])
            weights[failed] = self.within(points[failed], sides)
        return weights

    def along(self, slope: Floats, weights: Floats) -> Floats:
        """A slope less the part that a fixed budget cannot follow."""
        return slope if self.spare else slope - np.vecdot(slope, weights)[:, None]

    def within(self, points: Floats, sides: np.ndarray) -> Floats:
        """The nearest weights to each row on that row's support."""
        assert self.sparsity is not None
        return self._nearest(points, *self.sparsity.bounds(sides, self.lower, self.upper))

    def tidy(self, weights: Floats) -> Floats:
        """Clear the rounding from a solver's weights, so that they are allowed."""
        weights = np.where(np.abs(weights - self.holdings) < 1e-12, self.holdings, weights)
        weights = np.clip(np.where(np.abs(weights) < 1e-12, 0.0, weights), self.lower, self.upper)
        if (astray := ~(self.violation(weights) <= SLACK)).any():
            weights[astray] = self.project(weights[astray])
        return weights

    def best(self, scores: Floats) -> Floats:
        """The greatest scores·w under the bounds and groups alone: fill the best assets first."""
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
        weights[order] = filled(order, self.budget + self.spare, ceiling)
        return weights

    def _nearest(self, points: Floats, lower: Floats, upper: Floats) -> Floats:
        from mofin.portfolio.constraints.projection import Shape, project

        members = np.argsort(self.group, kind="stable")
        starts = np.searchsorted(self.group[members], np.arange(len(self.group_names) + 1))
        limits = self.group_lower, self.group_upper, float(self.leverage), float(self.trading)
        shape = Shape(
            float(self.budget), float(self.spare), members, starts, *limits, self.holdings
        )
        return project(np.ascontiguousarray(points, dtype=float), lower, upper, shape)
