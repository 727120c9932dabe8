"""The set of allowed weights, as arrays that optimizers can work on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.portfolio.constraints.cardinality import Cardinality, Quota
from mofin.portfolio.constraints.general_rows import GeneralRows, Row, merged
from mofin.portfolio.constraints.linear_program import LinearRows

# A limit that is broken by no more than this counts as met.
FEASIBILITY_TOLERANCE = 1e-9
NO_GROUP = -1
_DUST = 1e-12


@dataclass(frozen=True, eq=False)
class FeasibleSet:
    """Weights w that sum to a budget, within bounds on each asset and on sums of them.

    `Constraints.compile` makes one, and never an empty one.

    Attributes:
        tickers: The assets.
        lower: The least weights. (assets,)
        upper: The greatest weights. (assets,)
        asset_groups: Each asset's position in `group_names`, or NO_GROUP. (assets,)
        group_names: The limited groups that share no asset, which have the quickest methods.
        group_lower: The least that each group may hold. (groups,)
        group_upper: The most that each group may hold. (groups,)
        budget: The least Σw.
        holdings: The current weights, or zeros. (assets,)
        max_leverage: The most Σ|w|.
        max_traded: The most Σ|w − holdings|, which is twice the one-way turnover.
        budget_range: How far Σw may exceed the budget. It is zero except on margin.
        cardinality: The limits on the number and least size of positions, if there are any.
        feasible_point: Weights that are known to be allowed, where any are hard to find. (assets,)
        general_rows: The limits on any other groups and on exposures, if there are any.
        named_rows: The disjoint groups and the general rows together, as `with_rows` took them.
        bound_names: What a message calls `lower` and `upper`.
    """

    tickers: pd.Index
    lower: Floats
    upper: Floats
    asset_groups: Indices
    group_names: tuple[str, ...]
    group_lower: Floats
    group_upper: Floats
    budget: float
    holdings: Floats
    max_leverage: float = np.inf
    max_traded: float = np.inf
    budget_range: float = 0.0
    cardinality: Cardinality | None = None
    feasible_point: Floats | None = None
    general_rows: GeneralRows | None = None
    named_rows: tuple[Row, ...] = ()
    bound_names: tuple[str, str] = ("min_weight", "max_weight")

    def with_rows(self, rows: Iterable[Row]) -> Self:
        """Return the set with these limits on groups and exposures, in place of any that it has.

        Args:
            rows: Each group among them that shares no asset with an earlier one is kept as a
                disjoint group, and the rest as general rows.
        """
        named_rows = merged(rows)
        asset_groups = np.full(self.dimension, NO_GROUP)
        disjoint: list[Row] = []
        general = []
        for row in named_rows:
            (members,) = row.coefficients.nonzero()
            if row.is_group and (asset_groups[members] == NO_GROUP).all():
                asset_groups[members] = len(disjoint)
                disjoint.append(row)
            else:
                general.append(row)
        return replace(
            self,
            asset_groups=asset_groups,
            group_names=tuple(row.name for row in disjoint),
            group_lower=np.array([row.low for row in disjoint], dtype=float),
            group_upper=np.array([row.high for row in disjoint], dtype=float),
            general_rows=GeneralRows.of(general),
            named_rows=tuple(named_rows),
        )

    @property
    def dimension(self) -> int:
        """The number of weights in a solution."""
        return len(self.lower)

    @property
    def max_budget(self) -> float:
        """The most Σw."""
        return self.budget + self.budget_range

    @property
    def has_fixed_budget(self) -> bool:
        """Whether Σw must equal the budget."""
        return not self.budget_range

    @property
    def allows_shorts(self) -> bool:
        """Whether any weight may be negative."""
        return bool(self.lower.min() < 0)

    @property
    def has_l1_limits(self) -> bool:
        """Whether leverage or trading is limited."""
        return min(self.max_leverage, self.max_traded) < np.inf

    @property
    def relaxed(self) -> Self:
        """The convex set that is left without the limits on cardinality."""
        return self if self.cardinality is None else replace(self, cardinality=None)

    @cached_property
    def membership(self) -> Floats:
        """1 where an asset is in a group, and 0 elsewhere. (groups, assets)"""
        return np.equal.outer(np.arange(len(self.group_names)), self.asset_groups).astype(float)

    @cached_property
    def rows(self) -> LinearRows:
        """The limits on sums of weights: the budget, the disjoint groups, the general rows."""
        matrix = np.vstack([np.ones(self.dimension), self.membership])
        low = np.append(self.budget, self.group_lower)
        high = np.append(self.max_budget, self.group_upper)
        if (general := self.general_rows) is not None:
            matrix = np.vstack([matrix, general.matrix])
            low = np.append(low, general.low)
            high = np.append(high, general.high)
        return LinearRows(matrix, low, high)

    @property
    def greedy_is_exact(self) -> bool:
        """Whether `greedy_maximum` heeds the budget and every row."""
        return self.has_fixed_budget and self.general_rows is None

    def violation(self, weights: Floats) -> Floats:
        """Return the most by which each portfolio breaks any limit.

        Args:
            weights: (portfolios, assets)
        """
        sums = weights @ self.rows.matrix.T
        overshoots = (
            self.lower - weights,
            weights - self.upper,
            self.rows.low - sums,
            sums - self.rows.high,
        )
        excesses = [overshoot.max(axis=1, initial=0) for overshoot in overshoots]
        if self.has_l1_limits:
            excesses.append(np.abs(weights).sum(axis=1) - self.max_leverage)
            excesses.append(np.abs(weights - self.holdings).sum(axis=1) - self.max_traded)
        if self.cardinality is not None:
            excesses.append(self.cardinality.violation(weights))
        return np.asarray(np.max(excesses, axis=0))

    def project(self, points: Floats, fallback: Floats | None = None) -> Floats:
        """Return the allowed weights nearest to each point; under cardinality limits, near ones.

        Args:
            points: (portfolios, assets)
            fallback: Allowed weights for each point, or else `feasible_point`. Their support is
                used where that of the point's largest weights holds no allowed portfolio.
        """
        weights = self._project_within(points, self.lower[None], self.upper[None])
        if self.cardinality is None:
            if self.general_rows is not None and self.feasible_point is not None:
                # Where the limits leave almost no room, Newton's method may not settle.
                weights[self.violation(weights) > FEASIBILITY_TOLERANCE] = self.feasible_point
            return weights
        sides = self.cardinality.likely_support(
            weights, points, self.lower, self.upper, self._quotas(), self.max_budget
        )
        weights = self._project_on_support(points, sides)
        if fallback is None:
            fallback = self.feasible_point
        if fallback is not None:
            failed = self.violation(weights) > FEASIBILITY_TOLERANCE
            sides = np.sign(np.broadcast_to(fallback, points.shape)[failed])
            weights[failed] = self._project_on_support(points[failed], sides)
        return weights

    def along_budget(self, gradient: Floats, weights: Floats) -> Floats:
        """Return a gradient g less the part that a fixed budget cannot follow: g − g·w.

        Args:
            gradient: (portfolios, assets)
            weights: Where it was taken. (portfolios, assets)
        """
        if self.has_fixed_budget:
            return np.asarray(gradient - np.vecdot(gradient, weights)[:, None])
        return gradient

    def clean(self, weights: Floats) -> Floats:
        """Return a solver's weights with their rounding cleared, so that they are allowed.

        Args:
            weights: (portfolios, assets)
        """
        weights = np.where(np.abs(weights - self.holdings) < _DUST, self.holdings, weights)
        weights = np.where(np.abs(weights) < _DUST, 0.0, weights)
        weights = np.clip(weights, self.lower, self.upper)
        outside = ~(self.violation(weights) <= FEASIBILITY_TOLERANCE)
        if outside.any():
            weights[outside] = self.project(weights[outside])
        return weights

    def greedy_maximum(self, scores: Floats) -> Floats:
        """Return the weights with the greatest scores·w, under bounds and disjoint groups alone.

        Args:
            scores: The assets are filled in order of these, the highest first. (assets,)
        """
        best_first = np.argsort(-scores, kind="stable")
        weights = self.lower.copy()
        ceiling = self.upper.copy()

        def filled(assets: Indices, total: float, caps: Floats) -> Floats:
            room = caps[assets] - weights[assets]
            left = total - weights[assets].sum() - (np.cumsum(room) - room)
            return np.where(left >= room, caps[assets], weights[assets] + np.maximum(left, 0))

        for group in range(len(self.group_names)):
            members = best_first[self.asset_groups[best_first] == group]
            ceiling[members] = filled(members, self.group_upper[group], self.upper)
            weights[members] = filled(members, self.group_lower[group], self.upper)
        weights[best_first] = filled(best_first, self.max_budget, ceiling)
        return weights

    def _quotas(self) -> list[Quota]:
        floors = [row for row in self.named_rows if row.is_group and row.low > 0]
        of_groups = [Quota(row.coefficients > 0, row.low) for row in floors]
        return [*of_groups, Quota(self.upper > 0, self.budget)]

    def _project_on_support(self, points: Floats, sides: Indices) -> Floats:
        assert self.cardinality is not None
        lower, upper = self.cardinality.bounds_on_support(sides, self.lower, self.upper)
        return self._project_within(points, lower, upper)

    def _project_within(self, points: Floats, lower: Floats, upper: Floats) -> Floats:
        # Imported here, since numba is slow to load.
        if self.general_rows is not None:
            from mofin.portfolio.constraints import general_projection

            sparse = general_projection.sparse_limits(
                self.rows, self.max_leverage, self.max_traded, self.holdings
            )
            points = np.ascontiguousarray(points, dtype=float)
            return general_projection.project(points, lower, upper, sparse)
        from mofin.portfolio.constraints.projection import GroupLimits, SumLimits, project

        groups = None
        if len(self.group_names):
            members = np.argsort(self.asset_groups, kind="stable")
            numbers = np.arange(len(self.group_names) + 1)
            starts = np.searchsorted(self.asset_groups[members], numbers)
            groups = GroupLimits(members, starts, self.group_lower, self.group_upper)
        limits = SumLimits(
            budget=float(self.budget),
            budget_range=float(self.budget_range),
            groups=groups,
            max_leverage=float(self.max_leverage),
            max_traded=float(self.max_traded),
            holdings=self.holdings,
        )
        return project(np.ascontiguousarray(points, dtype=float), lower, upper, limits)
