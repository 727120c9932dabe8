"""A convex feasible set as bounds and linear rows alone, which is what exact solvers take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices
from mofin.objectives import Linear
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.linear_program import LinearRows, Vertex, maximise

# Gains that differ by no more than this are tied.
GAIN_TOLERANCE = 1e-9


class LinearLimit(NamedTuple):
    """The limit form(w) ≤ most.

    Attributes:
        form: A function of the weights that is linear, but for a cost of trading.
        most: Its greatest allowed value.
    """

    form: Linear
    most: float


class Polytope:
    """Variables z that make up the weights w, in which every convex limit is linear.

    Leverage and trading have kinks at 0 and at the holdings. Where they matter, each segment of a
    weight between kinks is a variable, counted away from an origin at the last kink:

        w_i = origin_i + Σ direction_k·z_k over the segments k of asset i

    A last variable is always 1, unless the variables are just the weights.

    Args:
        feasible_set: The set to restate. Only `best_weights` heeds its cardinality.
        limits: Further limits.
        trades: Whether an objective will need the kink at the holdings.
        constant: Whether a form will need the last variable.

    Attributes:
        lower: The least z. (variables,)
        upper: The greatest z. (variables,)
        rows: The other limits on z. The budget comes first.
        headroom: No variable can rise further than this, so a bound beyond it can be left out.
    """

    def __init__(
        self,
        feasible_set: FeasibleSet,
        limits: Sequence[LinearLimit] = (),
        trades: bool = False,
        constant: bool = False,
    ) -> None:
        self.feasible_set = feasible_set
        assets = feasible_set.dimension
        kinks: list[Floats] = []
        if feasible_set.max_leverage < np.inf:
            kinks.append(np.zeros(assets))
        limits_trading = any(limit.form.trades for limit in limits)
        if trades or limits_trading or feasible_set.max_traded < np.inf:
            kinks.append(feasible_set.holdings)
        self._greedy_is_exact = feasible_set.greedy_is_exact and not (kinks or limits)
        self._variables_are_weights = not (kinks or constant)

        self._origin = np.zeros(assets)
        self._segment_assets = np.arange(assets)
        self._directions = np.ones(assets)
        self._starts = feasible_set.lower
        self.lower = feasible_set.lower
        self.upper = feasible_set.upper
        if kinks:
            self._split_at(np.clip(kinks, feasible_set.lower, feasible_set.upper))
        if not self._variables_are_weights:
            self.lower = np.append(self.lower, 1)
            self.upper = np.append(self.upper, 1)

        self.rows = self._all_rows(limits)
        self.headroom = np.inf
        if feasible_set.has_fixed_budget and not kinks:
            self.headroom = feasible_set.budget - feasible_set.lower.sum()

    def lift(self, rows: Floats) -> Floats:
        """Return linear functions of the weights as ones of z: (..., variables).

        Args:
            rows: (..., assets), or (..., assets + 1) with a constant after the coefficients.
        """
        if self._variables_are_weights:
            return rows
        assets = len(self._origin)
        slopes = rows[..., self._segment_assets] * self._directions
        constant = rows[..., :assets] @ self._origin + rows[..., assets:].sum(axis=-1)
        return np.concatenate([slopes, constant[..., None]], axis=-1)

    def lift_form(self, form: Linear) -> Floats:
        """Return a form, less its constant and any impact, as coefficients of z: (variables,).

        Args:
            form: A linear function of the weights, perhaps with a term in the weight traded.
        """
        row = self.lift(form.coefficients)
        if form.trades:
            return row + self._distance_from(self.feasible_set.holdings, form.trading)
        return row

    def weights(self, point: Floats) -> Floats:
        """Return the weights that a point makes up: (assets,).

        Args:
            point: (variables,)
        """
        if self._variables_are_weights:
            return point
        signed = point[: len(self._segment_assets)] * self._directions
        moves = np.bincount(self._segment_assets, signed, len(self._origin))
        return np.asarray(self._origin + moves)

    @property
    def segments(self) -> tuple[Indices, Floats]:
        """The asset of each variable but the constant, and the sign that it adds to it with."""
        return self._segment_assets, self._directions

    @property
    def most_gross(self) -> float:
        """No allowed weights have a greater Σ|w|."""
        feasible_set = self.feasible_set
        shorts = -feasible_set.lower.clip(max=0).sum()
        return float(min(feasible_set.max_budget + 2 * shorts, feasible_set.max_leverage))

    def segment_starts(self) -> Floats:
        """Return its asset's weight where each segment begins: (segments,)."""
        return self._starts

    def inner_point(self) -> Floats:
        """Return a point near equal weights, which need not be allowed: (variables,)."""
        equal = self.feasible_set.budget / self.feasible_set.dimension
        point = self.lower.copy()
        moves = (equal - self._origin[self._segment_assets]) * self._directions
        point[: len(moves)] = moves
        return point.clip(self.lower, self.upper)

    def best_vertex(self, gain: Floats) -> Vertex | None:
        """Return the point with the greatest gain·z, or None if the polytope is empty.

        Args:
            gain: (variables,)
        """
        if not self._greedy_is_exact:
            return maximise(gain, self.lower, self.upper, self.rows)
        assets = len(self._origin)
        point = np.append(self.feasible_set.greedy_maximum(gain[:assets]), self.lower[assets:])
        # It is the only one if no two assets can trade weight and keep the gain.
        can_fall = point > self.lower
        can_rise = point < self.upper
        rising = np.sort(gain[can_rise])
        ties = np.searchsorted(rising, gain[can_fall] + GAIN_TOLERANCE, side="right")
        ties -= np.searchsorted(rising, gain[can_fall] - GAIN_TOLERANCE)
        return Vertex(point, unique=bool(ties.sum() == (can_fall & can_rise).sum()))

    def best_weights(self, gain: Floats) -> Floats | None:
        """Return the weights with the greatest gain·z that meet the cardinality too, or None.

        Args:
            gain: (variables,)
        """
        feasible_set = self.feasible_set
        if feasible_set.cardinality is None:
            vertex = self.best_vertex(gain)
            return None if vertex is None else self.weights(vertex.point)

        # After z come binary variables: whether each asset is long, and then whether it is short.
        binaries = 2 * feasible_set.dimension
        possible = feasible_set.cardinality.possible_sides(feasible_set.lower, feasible_set.upper)
        vertex = maximise(
            np.pad(gain, (0, binaries)),
            np.pad(self.lower, (0, binaries)),
            np.concatenate([self.upper, *possible]),
            self._rows_with_binaries(),
            integers=binaries,
        )
        if vertex is None:
            return None
        point, is_long, is_short = np.split(vertex.point, [len(gain), len(gain) + binaries // 2])
        return np.asarray(self.weights(point) * (is_long + is_short > 0.5))

    def _split_at(self, kinks: Floats) -> None:
        """Make a variable of each segment. `kinks` is (kinks, assets)."""
        self._origin = kinks[-1]
        ends = np.sort(np.vstack([self.lower, kinks, self.upper]), axis=0)
        lengths = np.diff(ends, axis=0)
        segments, self._segment_assets = (lengths > 0).nonzero()
        self.lower = np.zeros(len(segments))
        self.upper = lengths[segments, self._segment_assets]
        self._midpoints = ends[segments, self._segment_assets] + self.upper / 2
        is_above = self._midpoints > self._origin[self._segment_assets]
        self._directions = np.where(is_above, 1.0, -1.0)
        self._starts = ends[segments + ~is_above, self._segment_assets]

    def _distance_from(self, kink: Floats, rates: float | Floats = 1.0) -> Floats:
        """Return the coefficients of Σ rates·|w − kink|. They give more if z takes a detour."""
        rates = np.broadcast_to(rates, kink.shape)
        slopes = self._directions * np.sign(self._midpoints - kink[self._segment_assets])
        at_origin = (np.abs(self._origin - kink) * rates).sum()
        return np.append(slopes * rates[self._segment_assets], at_origin)

    def _all_rows(self, limits: Sequence[LinearLimit]) -> LinearRows:
        feasible_set = self.feasible_set
        further_rows = []
        further_high = []
        if feasible_set.max_leverage < np.inf:
            further_rows.append(self._distance_from(np.zeros(feasible_set.dimension)))
            further_high.append(feasible_set.max_leverage)
        if feasible_set.max_traded < np.inf:
            further_rows.append(self._distance_from(feasible_set.holdings))
            further_high.append(feasible_set.max_traded)
        for limit in limits:
            row = self.lift_form(limit.form)
            scale = np.abs(row).max() or 1.0
            further_rows.append(row / scale)
            further_high.append((limit.most - limit.form.constant) / scale)
        return LinearRows(
            matrix=np.vstack([self.lift(feasible_set.rows.matrix), *further_rows]),
            low=np.append(feasible_set.rows.low, np.full(len(further_rows), -np.inf)),
            high=np.append(feasible_set.rows.high, further_high),
        )

    def _rows_with_binaries(self) -> LinearRows:
        """Return the rows, and after them these in the binary variables `long` and `short`:

        w ≥ min_position·long + lower·short
        w ≤ upper·long − min_position·short
        long + short ≤ 1
        min_assets ≤ Σ(long + short) ≤ max_assets
        """
        feasible_set = self.feasible_set
        cardinality = feasible_set.cardinality
        assert cardinality is not None
        assets = feasible_set.dimension
        identity = np.eye(assets)
        weights = self.lift(identity)
        least_size = cardinality.min_position * identity
        matrix = np.block(
            [
                [self.rows.matrix, np.zeros((len(self.rows.matrix), 2 * assets))],
                [weights, -least_size, -np.diag(feasible_set.lower)],
                [weights, -np.diag(feasible_set.upper), least_size],
                [np.zeros_like(weights), identity, identity],
                [np.zeros((1, len(self.lower))), np.ones((1, 2 * assets))],
            ]
        )
        zeros = np.zeros(assets)
        unlimited = np.full(assets, np.inf)
        low = np.concatenate([self.rows.low, zeros, -unlimited, zeros, [cardinality.min_assets]])
        ones = np.ones(assets)
        high = np.concatenate([self.rows.high, unlimited, zeros, ones, [cardinality.max_assets]])
        return LinearRows(matrix, low, high)
