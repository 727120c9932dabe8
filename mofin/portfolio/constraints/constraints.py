"""What a portfolio may hold, in the user's terms."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import MarginRule
from mofin.core import Floats, InfeasibleError, Parameterised, checks, listing, suggestion
from mofin.market import by_own_tickers
from mofin.objectives import ObjectiveLike, Sample
from mofin.portfolio.constraints.cardinality import Cardinality
from mofin.portfolio.constraints.feasibility import check_feasible
from mofin.portfolio.constraints.feasible_set import NO_GROUP, FeasibleSet
from mofin.portfolio.constraints.groups import GroupLimit, Groups
from mofin.portfolio.constraints.loosening import loosened
from mofin.portfolio.constraints.moving_limits import (
    MovingLimits,
    active_group_rows,
    benchmark_weights,
    exposure_rows,
)
from mofin.portfolio.constraints.ranges import (
    THE_REST,
    Bands,
    Interval,
    Range,
    checked_bands,
    checked_pair,
)

Bound = float | Mapping[str, float] | pd.Series

OTHER_TICKERS = THE_REST
_DEFAULT_BOUNDS = {"min_weight": 0.0, "max_weight": 1.0, "max_active_weight": np.inf}
# Past ten times the capital in one asset, a bound is surely a percentage typed by mistake.
_LARGEST_BOUND = 10
_LARGEST_SIZES = {"min_position": 1, "max_leverage": 20, "max_turnover": _LARGEST_BOUND}
_USUAL_MIN_POSITION = 0.01
_MOVING_LIMITS = (
    "max_active_weight",
    "active_group_limits",
    "exposure_limits",
    "active_exposure_limits",
)
_BY_TICKER = ("min_weight", "max_weight", "max_active_weight", "groups")
_FRACTIONS_HINT = "Weights are fractions: 0.2 means 20%."


@dataclass(frozen=True, kw_only=True, eq=False)
class Constraints(Parameterised):
    """Limits on weights.

    Args:
        min_weight: The least weight: one number, or numbers by ticker. A ticker that is not named
            takes the number under "*", or else 0. A negative one allows shorts.
        max_weight: The greatest weight, in the same way. It is 1 unless given.
        groups: The group of each ticker, such as its sector; a list of groups by ticker; or a
            DataFrame with a column for each grouping, such as sector and country. Names that
            differ only in case, spaces or punctuation are one group, and a blank one is none.
        group_limits: The least and most that a group may hold, by its name. None leaves a side
            open. A column's name stands for each of its groups, and "*" for all the others.
        max_active_weight: The most that a weight may differ from the benchmark's: one number, or
            numbers by ticker. The benchmark's weights are those known at each fit, and are equal
            if the market has no benchmark.
        active_group_limits: The most that each group's weight may differ from the benchmark's; a
            pair (least, most) for that difference; or either of those by name, as above.
        exposure_limits: The most in size, or a pair (least, most), for the exposure to each factor
            of `Estimates(covariance="factor")`; or either of those by factor.
        active_exposure_limits: The same, for the exposure less the benchmark's.
        min_assets: The fewest that may be held, long or short.
        max_assets: The most that may be held, long or short.
        min_position: Each weight is zero, or at least this in size. With `min_assets` it is 1%
            unless given, or half of an equal share if that is less.
        budget: What the weights sum to. The rest is cash, at the risk-free rate.
        max_leverage: The most that long plus short positions may sum to; 1.6 for 130/30.
        max_turnover: The most for half of the weight bought and sold, from the current holdings.
        margin: Borrow within this initial margin. The weights may then sum to anything from 0 up,
            and returns are net of the costs of borrowing.
        limits: The worst acceptable score by objective, or a pair (least, most).
    """

    saved_as = "constraints"

    min_weight: Bound = 0.0
    max_weight: Bound = 1.0
    groups: Mapping[str, str | Sequence[str]] | pd.Series | pd.DataFrame | None = None
    group_limits: Mapping[str, Range] | None = None
    max_active_weight: Bound | None = None
    active_group_limits: Bands | None = None
    exposure_limits: Bands | None = None
    active_exposure_limits: Bands | None = None
    min_assets: int | None = None
    max_assets: int | None = None
    min_position: float | None = None
    budget: float = 1.0
    max_leverage: float | None = None
    max_turnover: float | None = None
    margin: MarginRule | None = None
    limits: Mapping[ObjectiveLike, float | Range] | None = None

    def __post_init__(self) -> None:
        self._check_sizes()
        self._check_cardinality()
        if not isinstance(self.margin, MarginRule | None):
            raise TypeError("margin must be a mofin.Margin(...).")
        if self.margin is not None and self.budget != 1:
            raise ValueError("On margin the weights' sum is free, so leave out the budget.")
        if self.limits is not None and not isinstance(self.limits, Mapping):
            raise TypeError("limits gives a level by objective, as in {'value_at_risk': 0.02}.")
        if self.group_limits is not None and not hasattr(self.group_limits, "items"):
            raise TypeError("group_limits gives a range by group, as in {'Tech': (0.1, 0.3)}.")
        self._exposure_intervals(is_active=False)
        self._exposure_intervals(is_active=True)
        self._check_no_part_exceeds_the_whole()

    @cached_property
    def moving_keywords(self) -> list[str]:
        """The limits in use that move with each fit's benchmark or factors."""
        return [name for name in _MOVING_LIMITS if _is_given(getattr(self, name))]

    @property
    def active_keywords(self) -> list[str]:
        """The limits in use that count from the benchmark."""
        return [name for name in self.moving_keywords if name != "exposure_limits"]

    def for_tickers(self, tickers: pd.Index) -> Self:
        """Return these constraints with tickers as a market spells them: "brk.b" as its BRK-B.

        Args:
            tickers: The market's.
        """
        changes = {}
        for name in _BY_TICKER:
            given = getattr(self, name)
            if (respelt := by_own_tickers(given, tickers)) is not given:
                changes[name] = respelt
        return replace(self, **changes) if changes else self

    def compile(
        self,
        tickers: pd.Index,
        universe: pd.Index | None = None,
        holdings: Floats | None = None,
        held_elsewhere: float = 0.0,
        loosen: bool = False,
        sample: Sample | None = None,
    ) -> FeasibleSet:
        """Return the set of weights that these constraints allow, apart from `limits`.

        Args:
            tickers: The assets that may be held.
            universe: All of the market's tickers. They may be named though they are left out.
            holdings: The current weights, which `max_turnover` needs. (assets,)
            held_elsewhere: The size of holdings in other assets, whose sale counts as turnover.
            loosen: Lower the floors and the budget to what these assets can fill, and widen the
                limits on active weights and exposures as little as will do.
            sample: The same assets' data, with its estimates applied. Without it, the limits on
                active weights and exposures are left out.

        Raises:
            InfeasibleError: If they allow none. The message names the limits that conflict.
        """
        if self.max_turnover is not None and holdings is None:
            raise ValueError("max_turnover counts from current weights: give holdings.")
        universe = tickers if universe is None else universe
        if (own := self.for_tickers(universe)) is not self:
            return own.compile(tickers, universe, holdings, held_elsewhere, loosen, sample)
        if self._group_limits or self._active_group_limits:
            self._groups.check_tickers(universe)
        lower = self._per_asset("min_weight", tickers, universe)
        upper = self._per_asset("max_weight", tickers, universe)

        absent_floors = self._absent_floors(tickers)
        if absent_floors and not loosen:
            raise InfeasibleError(
                f"min_weight asks for {listing(absent_floors)}, with too short a history."
            )

        max_leverage = self._leverage_limit(allows_shorts=lower.min() < 0)
        max_traded = np.inf if self.max_turnover is None else 2 * self.max_turnover - held_elsewhere
        if self.margin is None:
            budget = self.budget
            budget_range = 0.0
        else:
            budget = 0.0
            budget_range = min(max_leverage, self.margin.to_open.most_gross(allows_shorts=False))

        feasible_set = FeasibleSet(
            tickers,
            lower=lower,
            upper=upper,
            asset_groups=np.full(len(tickers), NO_GROUP),
            group_names=(),
            group_lower=np.empty(0),
            group_upper=np.empty(0),
            budget=budget,
            budget_range=budget_range,
            holdings=np.zeros(len(tickers)) if holdings is None else holdings,
            max_leverage=max_leverage,
            max_traded=max_traded,
            cardinality=self._cardinality(len(tickers)),
        )
        limits = _within(self._group_limits, universe)
        if limits:
            positions = {ticker: position for position, ticker in enumerate(tickers.tolist())}
            feasible_set = feasible_set.with_rows(limit.row(positions) for limit in limits)
        moving = None
        if sample is not None and self.moving_keywords:
            moving = self._moving_limits(sample, universe)

        if loosen:
            in_groups = {
                group.name: sum(absent_floors.get(ticker, 0.0) for ticker in sorted(group.tickers))
                for group, _, _ in limits
            }
            feasible_set = loosened(feasible_set, sum(absent_floors.values()), in_groups, moving)
        elif moving is not None:
            feasible_set = moving.added_to(feasible_set)
        try:
            return check_feasible(feasible_set, held_elsewhere)
        except InfeasibleError as error:
            if moving is not None and self.active_keywords:
                active = listing(self.active_keywords)
                error.args = (f"{error} This counts {active} from the benchmark.",)
            raise

    def missed_outside(self, sample: Sample) -> list[str]:
        """Return a sentence on any of the benchmark's members that no portfolio can keep near.

        Args:
            sample: The data of one fit.
        """
        outside = sample.benchmark_outside
        if self.max_active_weight is None or not outside:
            return []
        by_ticker, for_others = self._by_ticker("max_active_weight")
        missed = [
            f"{ticker} ({weight:.2%})"
            for ticker, weight in sorted(outside.items(), key=lambda member: -abs(member[1]))
            if abs(weight) > by_ticker.get(ticker, for_others)
        ]
        if not missed:
            return []
        return [
            f"In the benchmark beyond max_active_weight, but cannot be held: {listing(missed)}."
        ]

    def group_notes(self, tickers: pd.Index) -> list[str]:
        """Return notes on the assets that no group limit can reach, and the limits that reach none.

        Args:
            tickers: The assets that may be held.
        """
        own = self.for_tickers(tickers)
        limits = [*own._group_limits, *own._active_group_limits]
        return own._groups.notes(limits, tickers.tolist())

    def describe(self) -> str:
        """Return the constraints in a line, for a page."""
        parts = [f"each weight from {_percent(self.min_weight)} to {_percent(self.max_weight)}"]
        parts += self._groups.describe(self._group_intervals)
        if self.max_active_weight is not None:
            parts.append(
                f"each weight within {_percent(self.max_active_weight)} of the benchmark's"
            )
        parts += self._groups.describe(self._active_group_intervals, "active weight of ")
        for is_active, words in ((False, "exposure to"), (True, "active exposure to")):
            for key, interval in self._exposure_intervals(is_active).items():
                factor = "each factor" if key == THE_REST else key
                parts += interval.describe(f"{words} {factor}", in_percent=False)
        if self.min_assets is not None:
            parts.append(f"at least {self.min_assets} assets")
        if self.max_assets is not None:
            parts.append(f"at most {self.max_assets} assets")
        if self._least_position:
            parts.append(f"no position under {_percent(self._least_position)}")
        if self.budget != 1:
            parts.append(f"weights sum to {_percent(self.budget)}")
        if self.margin is not None:
            parts.append(self.margin.describe())
        if self.max_leverage is not None:
            parts.append(f"leverage at most {self.max_leverage:g}")
        if self.max_turnover is not None:
            parts.append(f"turnover at most {_percent(self.max_turnover)}")
        return "; ".join(parts)

    def _check_sizes(self) -> None:
        checks.number("budget", self.budget, -_LARGEST_BOUND, _LARGEST_BOUND)
        for name, largest in _LARGEST_SIZES.items():
            value = getattr(self, name)
            if value is not None and checks.number(name, value, 0) > largest:
                raise ValueError(f"{name} is {value}. {_FRACTIONS_HINT}")
        for name in ("min_weight", "max_weight"):
            for value in _numbers_in(getattr(self, name)):
                if abs(checks.number(name, value)) > _LARGEST_BOUND:
                    raise ValueError(f"{name} is {value}. {_FRACTIONS_HINT}")
        for value in self._active_sizes:
            if checks.number("max_active_weight", value, 0) > _LARGEST_BOUND:
                raise ValueError(f"max_active_weight is {value}. {_FRACTIONS_HINT}")

    def _check_cardinality(self) -> None:
        if self.min_assets is not None:
            checks.whole_number("min_assets", self.min_assets, 1)
        if self.max_assets is not None:
            checks.whole_number("max_assets", self.max_assets, 1)
        if self.min_assets and self.max_assets and self.min_assets > self.max_assets:
            raise InfeasibleError("min_assets is above max_assets.")
        if self.min_assets and self.min_position == 0:
            raise ValueError("min_assets needs a min_position above zero, to say what counts.")

    def _check_no_part_exceeds_the_whole(self) -> None:
        """Without shorts or borrowing, such a cap is a percentage typed by mistake."""
        caps = {
            "max_weight": _numbers_in(self.max_weight),
            "max_turnover": [self.max_turnover or 0],
            "A group limit": [limit.interval.most for limit in self._group_limits],
            "max_active_weight": self._active_sizes,
            "An active group limit": [limit.interval.most for limit in self._active_group_limits],
        }
        if self.margin or min(_numbers_in(self.min_weight), default=0) < 0:
            return
        for name, values in caps.items():
            for value in values:
                if max(self.budget, 1) < value < np.inf:
                    raise ValueError(f"{name} is {value:g}. {_FRACTIONS_HINT}")

    def _leverage_limit(self, allows_shorts: bool) -> float:
        """Return the most Σ|w|, or infinity where no limit can bind."""
        stated = np.inf if self.max_leverage is None else self.max_leverage
        if self.margin is not None:
            # With equal margins this is the whole rule, and otherwise `MarginUse` does the rest.
            return min(stated, self.margin.to_open.most_gross(allows_shorts))
        return stated if allows_shorts or stated < self.budget else np.inf

    @property
    def _least_position(self) -> float:
        if self.min_position:
            return self.min_position
        return min(_USUAL_MIN_POSITION, 0.5 / self.min_assets) if self.min_assets else 0.0

    def _cardinality(self, assets: int) -> Cardinality | None:
        max_assets = min(self.max_assets or assets, assets)
        if not self._least_position and max_assets == assets:
            return None
        return Cardinality(self.min_assets or 0, max_assets, self._least_position)

    @cached_property
    def _groups(self) -> Groups:
        return Groups(self.groups)

    @cached_property
    def _group_intervals(self) -> dict[str, Interval]:
        pairs = {} if self.group_limits is None else self.group_limits
        return {
            name: checked_pair(f"The limit on {name}", pair, _LARGEST_BOUND)
            for name, pair in pairs.items()
        }

    @cached_property
    def _active_group_intervals(self) -> dict[str, Interval]:
        return checked_bands("active_group_limits", self.active_group_limits, _LARGEST_BOUND)

    @cached_property
    def _group_limits(self) -> list[GroupLimit]:
        return self._groups.limits("group_limits", self._group_intervals)

    @cached_property
    def _active_group_limits(self) -> list[GroupLimit]:
        return self._groups.limits("active_group_limits", self._active_group_intervals)

    @property
    def _active_sizes(self) -> list[float]:
        return [] if self.max_active_weight is None else _numbers_in(self.max_active_weight)

    def _exposure_intervals(self, is_active: bool) -> dict[str, Interval]:
        keyword = "active_exposure_limits" if is_active else "exposure_limits"
        return checked_bands(keyword, getattr(self, keyword), largest=np.inf)

    def _moving_limits(self, sample: Sample, universe: pd.Index) -> MovingLimits:
        if sample.benchmark_outside:
            universe = universe.union(list(sample.benchmark_outside))
        origin: Floats = np.zeros(len(sample.tickers))
        room: Floats = np.full(len(sample.tickers), np.inf)
        if self.max_active_weight is not None:
            origin = benchmark_weights(sample, "max_active_weight")
            room = self._per_asset("max_active_weight", sample.tickers, universe)
        rows = active_group_rows(_within(self._active_group_limits, universe), sample)
        for is_active in (False, True):
            rows += exposure_rows(self._exposure_intervals(is_active), sample, is_active)
        return MovingLimits(origin - room, origin + room, rows)

    def _by_ticker(self, name: str) -> tuple[dict[str, float], float]:
        """Return a bound for the tickers that it names, and that for the others."""
        bound = getattr(self, name)
        if not hasattr(bound, "keys"):
            return {}, float(bound)
        by_ticker = {str(ticker): float(value) for ticker, value in bound.items()}
        for_others = by_ticker.pop(OTHER_TICKERS, _DEFAULT_BOUNDS[name])
        return by_ticker, for_others

    def _per_asset(self, name: str, tickers: pd.Index, universe: pd.Index) -> Floats:
        """Return one of the bounds for each asset: (assets,)."""
        by_ticker, for_others = self._by_ticker(name)
        if not by_ticker:
            return np.full(len(tickers), for_others)
        if unknown := [ticker for ticker in by_ticker if ticker not in universe]:
            hint = suggestion(unknown[0], universe)
            raise ValueError(f"{name} names {listing(unknown)}, not in the data. {hint}")
        return np.array([by_ticker.get(ticker, for_others) for ticker in tickers])

    def _absent_floors(self, tickers: pd.Index) -> dict[str, float]:
        """Return the least weights that are asked by name for assets that cannot be held."""
        floors, _ = self._by_ticker("min_weight")
        return {
            ticker: least for ticker, least in floors.items() if least > 0 and ticker not in tickers
        }


def _numbers_in(bound: Bound) -> list[float]:
    return [value for _, value in bound.items()] if hasattr(bound, "items") else [bound]


def _percent(bound: Bound) -> str:
    return "a bound by ticker" if hasattr(bound, "keys") else f"{bound * 100:g}%"


def _is_given(limit: object) -> bool:
    return limit is not None and not (isinstance(limit, Sized) and len(limit) == 0)


def _within(limits: list[GroupLimit], universe: pd.Index) -> list[GroupLimit]:
    """A limit on every group is not on those that the market has no part of."""
    tickers = set(universe.tolist()) if limits else set()
    return [
        limit for limit in limits if limit.is_named or not limit.group.tickers.isdisjoint(tickers)
    ]
