"""Limits on an agent's weights, and the map that brings any weights within them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import (
    Floats,
    InfeasibleError,
    Mask,
    Parameterised,
    compiled,
    compiled_part,
    listing,
)

_OTHER_TICKERS = "*"
_SUPPORTED = ("min_weight", "max_weight", "budget", "max_leverage")
_MOST_ITERATIONS = 100


class Projection(NamedTuple):
    """Weights within limits, and what their derivative needs. Each row is a bar.

    Attributes:
        weights: (bars, assets).
        bounded: The weights before they were shrunk to the limit on gross exposure.
        centre: What they were shrunk towards: cash, or the budget split equally.
        is_free: Where a weight is within its bounds, and so follows its input.
        shrinkage: The factor that they were shrunk by: (bars,).
        is_cut: Where, with no budget, every size was cut by the same amount instead: (bars,).
    """

    weights: Floats
    bounded: Floats
    centre: Floats
    is_free: Mask
    shrinkage: Floats
    is_cut: Mask


@dataclass(frozen=True)
class WeightLimits(Parameterised):
    """What an agent may hold.

    Attributes:
        min_weight: The least in each asset by ticker, with "*" for the rest. Unbounded if absent.
        max_weight: The most, likewise.
        budget: What the weights sum to, or None if the rest may be cash.
        max_leverage: The most long plus short value, or None if only the bounds limit it.
    """

    saved_as = "weight_limits"

    min_weight: Mapping[str, float] = field(default_factory=dict, hash=False)
    max_weight: Mapping[str, float] = field(default_factory=dict, hash=False)
    budget: float | None = None
    max_leverage: float | None = 1.0

    @classmethod
    def default(cls, short: bool) -> Self:
        """Return the limits of an agent that is given none: at most all of its equity.

        Args:
            short: Whether weights may be negative.
        """
        return cls(min_weight={} if short else {_OTHER_TICKERS: 0.0})

    @classmethod
    def of(cls, constraints: Any, tickers: Sequence[str]) -> Self:
        """Return the limits that a user's constraints state, or fail if an agent cannot keep them.

        Args:
            constraints: A `mofin.Constraints`.
            tickers: The market's, which the limits are spelt as.
        """
        if getattr(constraints, "saved_as", None) != "constraints":
            raise TypeError("constraints must be a mofin.Constraints(...).")
        given = constraints.for_tickers(pd.Index(tickers)).get_params()
        others = [
            name for name, value in given.items() if name not in _SUPPORTED and _is_set(value)
        ]
        if others:
            raise ValueError(
                f"An agent cannot keep to {listing(others)}. It takes {listing(_SUPPORTED)}."
            )
        return cls(
            min_weight=_by_ticker(given["min_weight"], default=0.0),
            max_weight=_by_ticker(given["max_weight"], default=1.0),
            budget=float(given["budget"]),
            max_leverage=given["max_leverage"],
        )

    @property
    def allows_shorts(self) -> bool:
        """Whether some weight may be negative."""
        bounds = self.min_weight
        return _OTHER_TICKERS not in bounds or min(bounds.values()) < 0

    @property
    def full_size(self) -> float:
        """The gross exposure of a policy that uses all that it may."""
        return self.max_leverage or max(abs(self.budget or 0), 1)

    def check(self, tickers: Sequence[str]) -> None:
        """Refuse limits that these assets cannot meet.

        Args:
            tickers: The assets.
        """
        named = {*self.min_weight, *self.max_weight} - {_OTHER_TICKERS}
        if unknown := sorted(named - set(tickers)):
            raise ValueError(f"The constraints name {listing(unknown)}, not in the market.")
        lower, upper = self._bounds(tickers)
        centre = self.project(
            np.zeros((1, len(tickers))), np.ones((1, len(tickers)), bool), tickers
        )
        misses_budget = self.budget is not None and abs(centre.weights.sum() - self.budget) > 1e-6
        is_too_large = np.abs(centre.weights).sum() > (self.max_leverage or np.inf) + 1e-6
        if (lower > upper).any() or misses_budget or is_too_large:
            raise InfeasibleError(
                f"No weights in {len(tickers)} assets meet the constraints: {self.describe()}."
            )

    def project(self, raw: Floats, tradable: Mask, tickers: Sequence[str]) -> Projection:
        """Return weights within the limits.

        With a budget, all weights of a bar are shifted alike until, clipped to their bounds, they
        sum to it. If they are then too large, they are shrunk in proportion, which keeps that sum.
        With none, sizes that are too large are all cut alike, which leaves the strongest bets.

        Args:
            raw: Any weights: (bars, assets).
            tradable: Which assets may be held at each bar: (bars, assets).
            tickers: The assets.
        """
        # numba would compile anew for arrays that are strided or read-only.
        raw = np.require(raw, requirements=["C", "W"])
        tradable = np.require(tradable, requirements=["C", "W"])
        projection = Projection(
            weights=np.empty_like(raw),
            bounded=np.empty_like(raw),
            centre=np.empty_like(raw),
            is_free=np.empty(raw.shape, bool),
            shrinkage=np.ones(len(raw)),
            is_cut=np.zeros(len(raw), bool),
        )
        budget = None if self.budget is None else float(self.budget)
        most_gross = np.inf if self.max_leverage is None else float(self.max_leverage)
        nothing = np.zeros(raw.shape[1], raw.dtype)
        _project(raw, nothing, tradable, *self._bounds(tickers), budget, most_gross, projection)
        return projection

    def backward(self, gradient: Floats, projection: Projection) -> Floats:
        """Return a function's gradient by the raw weights: (bars, assets).

        Args:
            gradient: Its gradient by the projected weights: (bars, assets).
            projection: What `project` gave.
        """
        result = np.empty_like(projection.weights)
        _backward(np.ascontiguousarray(gradient), projection, self.budget is not None, result)
        return result

    def describe(self) -> str:
        """Return the limits in a line, for a page."""
        parts = []
        if self.budget is not None:
            parts.append(f"weights sum to {self.budget:.0%}")
        for side, bounds in (("least", self.min_weight), ("most", self.max_weight)):
            if len(bounds) > 1:
                parts.append(f"each at {side} its own bound")
            elif bounds:
                parts.append(f"each at {side} {bounds[_OTHER_TICKERS]:.4g}")
        if self.max_leverage is not None:
            parts.append(f"long plus short at most {self.max_leverage:.0%}")
        return ", ".join(parts)

    def _bounds(self, tickers: Sequence[str]) -> tuple[Floats, Floats]:
        def by_asset(bounds: Mapping[str, float], unbounded: float) -> Floats:
            others = bounds.get(_OTHER_TICKERS, unbounded)
            if len(bounds) <= 1:
                return np.full(len(tickers), float(others))
            return np.array([bounds.get(ticker, others) for ticker in tickers], float)

        return by_asset(self.min_weight, -np.inf), by_asset(self.max_weight, np.inf)


def _is_set(value: Any) -> bool:
    return value is not None and not (hasattr(value, "__len__") and len(value) == 0)


def without_bounds_on(constraints: Any, absent: pd.Index) -> Any:
    """Return a `mofin.Constraints` that does not name some tickers.

    Args:
        constraints: With tickers spelt as the market's.
        absent: Those that cannot be held now, such as one that is not listed yet.
    """
    bounds = {
        name: {ticker: weight for ticker, weight in bound.items() if ticker not in absent}
        for name in ("min_weight", "max_weight")
        if hasattr(bound := getattr(constraints, name), "items")
    }
    return replace(constraints, **bounds)


def _by_ticker(bound: Any, default: float) -> dict[str, float]:
    if not hasattr(bound, "items"):
        return {_OTHER_TICKERS: float(bound)}
    return {_OTHER_TICKERS: default} | {str(name): float(value) for name, value in bound.items()}


@compiled()
def _project(
    raw: Floats,
    nothing: Floats,
    tradable: Mask,
    lower: Floats,
    upper: Floats,
    budget: float | None,
    most_gross: float,
    out: Projection,
) -> None:
    """`nothing` is a row of zeros. numba compiles only the branches for a budget, or for none."""
    assets = raw.shape[1]
    for bar in range(len(raw)):
        shift = 0.0 if budget is None else _shift_to(budget, raw[bar], tradable[bar], lower, upper)
        gross = 0.0
        for asset in range(assets):
            wanted = raw[bar, asset] + shift
            weight = min(max(wanted, lower[asset]), upper[asset]) if tradable[bar, asset] else 0.0
            out.weights[bar, asset] = out.bounded[bar, asset] = weight
            out.is_free[bar, asset] = tradable[bar, asset] & (weight == wanted)
            gross += abs(weight)
        if gross <= most_gross:
            continue
        if budget is None:
            out.is_cut[bar] = True
            _cut_sizes(out.weights[bar], out.is_free[bar], most_gross)
            continue
        shift = _shift_to(budget, nothing, tradable[bar], lower, upper)
        least_gross = 0.0
        for asset in range(assets):
            weight = min(max(shift, lower[asset]), upper[asset]) if tradable[bar, asset] else 0.0
            out.centre[bar, asset] = weight
            least_gross += abs(weight)
        if gross - least_gross > 1e-6 * gross:  # or else it is at the limit, to within rounding
            out.shrinkage[bar] = max(most_gross - least_gross, 0.0) / (gross - least_gross)
            for asset in range(assets):
                away = out.bounded[bar, asset] - out.centre[bar, asset]
                out.weights[bar, asset] = out.centre[bar, asset] + out.shrinkage[bar] * away


@compiled(inline="always")
def _cut_sizes(weights: Floats, is_free: Mask, most_gross: float) -> None:
    """Move to the nearest weights whose sizes sum to `most_gross`, by Michelot's method."""
    cut = 0.0
    last_count = 0
    while True:
        total = 0.0
        count = 0
        for asset in range(len(weights)):
            if abs(weights[asset]) > cut:
                total += abs(weights[asset])
                count += 1
        if count == last_count or not count:
            break
        last_count = count
        cut = max(cut, (total - most_gross) / count)
    for asset in range(len(weights)):
        size = max(abs(weights[asset]) - cut, 0.0)
        weights[asset] = np.sign(weights[asset]) * size
        is_free[asset] &= size > 0


@compiled_part()
def _shift_to(budget: float, raw: Floats, tradable: Mask, lower: Floats, upper: Floats) -> float:
    """Newton's method on a sum that is piecewise linear, within a bracket."""
    largest = widest = 0.0
    for asset in range(len(raw)):
        largest = max(largest, abs(raw[asset]))
        widest = max(widest, max(abs(lower[asset]), abs(upper[asset])))
    high = largest + widest
    low = -high
    shift = 0.0
    for _ in range(_MOST_ITERATIONS):
        excess = -budget
        free = 0
        for asset in range(len(raw)):
            if tradable[asset]:
                wanted = raw[asset] + shift
                excess += min(max(wanted, lower[asset]), upper[asset])
                free += lower[asset] <= wanted <= upper[asset]
        if abs(excess) < 1e-12:
            break
        if excess > 0:
            high = shift
        else:
            low = shift
        shift -= excess / max(free, 1)
        if free == 0 or not low < shift < high:
            shift = (low + high) / 2
    return shift


@compiled()
def _backward(gradient: Floats, projection: Projection, has_budget: bool, out: Floats) -> None:
    assets = gradient.shape[1]
    for bar in range(len(gradient)):
        bounded = projection.bounded[bar]
        shrinkage = projection.shrinkage[bar]
        # A larger position adds to the gross exposure, and so shrinks all the others.
        through_gross = 0.0
        if shrinkage < 1:
            extra_gross = 0.0
            for asset in range(assets):
                centre = projection.centre[bar, asset]
                through_gross += gradient[bar, asset] * (bounded[asset] - centre)
                extra_gross += abs(bounded[asset]) - abs(centre)
            through_gross /= extra_gross
        total = 0.0
        free = 0
        for asset in range(assets):
            slope = shrinkage * (gradient[bar, asset] - through_gross * np.sign(bounded[asset]))
            out[bar, asset] = slope if projection.is_free[bar, asset] else 0.0
            total += out[bar, asset] * (1.0 if has_budget else np.sign(bounded[asset]))
            free += projection.is_free[bar, asset]
        # What one free weight gains, the others give up: in their sum, or in their sizes.
        if (has_budget or projection.is_cut[bar]) and free:
            for asset in range(assets):
                if projection.is_free[bar, asset]:
                    side = 1.0 if has_budget else np.sign(bounded[asset])
                    out[bar, asset] -= side * total / free
