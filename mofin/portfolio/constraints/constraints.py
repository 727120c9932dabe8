"""What a portfolio may hold, in the user's terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.backtesting import MarginRule
from mofin.core import (
    Floats,
    InfeasibleError,
    Note,
    NoteKind,
    Parameterised,
    checks,
    group_key,
    groups_by_ticker,
    listing,
    suggestion,
)
from mofin.objectives import ObjectiveLike
from mofin.portfolio.constraints.cardinality import Cardinality
from mofin.portfolio.constraints.feasibility import check_feasible
from mofin.portfolio.constraints.feasible_set import NO_GROUP, FeasibleSet
from mofin.portfolio.constraints.loosening import loosened

Bound = float | Mapping[str, float] | pd.Series
Range = tuple[float | None, float | None]

OTHER_TICKERS = "*"
_DEFAULT_BOUNDS = {"min_weight": 0.0, "max_weight": 1.0}
# Past ten times the capital in one asset, a bound is surely a percentage typed by mistake.
_LARGEST_BOUND = 10
_LARGEST_SIZES = {"min_position": 1, "max_leverage": 20, "max_turnover": _LARGEST_BOUND}
_USUAL_MIN_POSITION = 0.01
_UNGROUPED_LISTED = 40
_FRACTIONS_HINT = "Weights are fractions: 0.2 means 20%."


@dataclass(frozen=True, kw_only=True, eq=False)
class Constraints(Parameterised):
    """Limits on weights.

    Args:
        min_weight: The least weight: one number, or numbers by ticker. A ticker that is not named
            takes the number under "*", or else 0. A negative one allows shorts.
        max_weight: The greatest weight, in the same way. It is 1 unless given.
        groups: The group of each ticker, such as its sector. Names that differ only in case, spaces
            or punctuation are one group, and a blank one is none.
        group_limits: The least and most that a group may hold. None leaves a side open.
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
    groups: Mapping[str, str] | pd.Series | None = None
    group_limits: Mapping[str, Range] | None = None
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
        self._check_groups()
        self._check_no_part_exceeds_the_whole()

    def compile(
        self,
        tickers: pd.Index,
        universe: pd.Index | None = None,
        holdings: Floats | None = None,
        held_elsewhere: float = 0.0,
        loosen: bool = False,
    ) -> FeasibleSet:
        """Return the set of weights that these constraints allow, apart from `limits`.

        Args:
            tickers: The assets that may be held.
            universe: All of the market's tickers. They may be named though they are left out.
            holdings: The current weights, which `max_turnover` needs. (assets,)
            held_elsewhere: The size of holdings in other assets, whose sale counts as turnover.
            loosen: Lower the floors and the budget to what these assets can fill.

        Raises:
            InfeasibleError: If they allow none. The message names the limits that conflict.
        """
        if self.max_turnover is not None and holdings is None:
            raise ValueError("max_turnover counts from current weights: give holdings.")
        universe = tickers if universe is None else universe
        self._check_group_tickers(universe)
        lower = self._per_asset("min_weight", tickers, universe)
        upper = self._per_asset("max_weight", tickers, universe)

        absent_floors = self._absent_floors(tickers)
        if absent_floors and not loosen:
            raise InfeasibleError(
                f"min_weight asks for {listing(absent_floors)}, with too short a history."
            )

        group_names = tuple(self._group_ranges)
        group_ranges = self._group_ranges.values()
        positions = {name: position for position, name in enumerate(group_names)}
        groups = [self._group_of.get(ticker, "") for ticker in tickers.tolist()]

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
            asset_groups=np.array([positions.get(group, NO_GROUP) for group in groups]),
            group_names=group_names,
            group_lower=np.array([least for least, _ in group_ranges], dtype=float),
            group_upper=np.array([most for _, most in group_ranges], dtype=float),
            budget=budget,
            budget_range=budget_range,
            holdings=np.zeros(len(tickers)) if holdings is None else holdings,
            max_leverage=max_leverage,
            max_traded=max_traded,
            cardinality=self._cardinality(len(tickers)),
        )
        if loosen:
            in_groups = np.zeros(len(group_names))
            for ticker, floor in absent_floors.items():
                if (group := self._group_of.get(ticker)) in positions:
                    in_groups[positions[group]] += floor
            feasible_set = loosened(feasible_set, sum(absent_floors.values()), in_groups)
        return check_feasible(feasible_set, held_elsewhere)

    def group_notes(self, tickers: pd.Index) -> list[str]:
        """Return notes on the assets that no group limit can reach, and the limits that reach none.

        Args:
            tickers: The assets that may be held.
        """
        texts = []
        if ungrouped := self._ungrouped(tickers):
            named = listing(ungrouped, _UNGROUPED_LISTED)
            texts.append(f"In no group, and so under no group limit: {named}.")
        present = {self._group_of.get(ticker) for ticker in tickers.tolist()}
        if empty := [group for group in self._group_ranges if group not in present]:
            texts.append(f"None of these assets is in {listing(empty)}, whose limit caps nothing.")
        return [Note(text, NoteKind.METHOD) for text in texts]

    def describe(self) -> str:
        """Return the constraints in a line, for a page."""
        parts = [f"each weight from {_percent(self.min_weight)} to {_percent(self.max_weight)}"]
        for group, (least, most) in self._group_ranges.items():
            if np.isfinite(least):
                parts.append(f"{group} at least {_percent(least)}")
            if np.isfinite(most):
                parts.append(f"{group} at most {_percent(most)}")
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
        for name in _DEFAULT_BOUNDS:
            for value in _numbers_in(getattr(self, name)):
                if abs(checks.number(name, value)) > _LARGEST_BOUND:
                    raise ValueError(f"{name} is {value}. {_FRACTIONS_HINT}")

    def _check_cardinality(self) -> None:
        if self.min_assets is not None:
            checks.whole_number("min_assets", self.min_assets, 1)
        if self.max_assets is not None:
            checks.whole_number("max_assets", self.max_assets, 1)
        if self.min_assets and self.max_assets and self.min_assets > self.max_assets:
            raise InfeasibleError("min_assets is above max_assets.")
        if self.min_assets and self.min_position == 0:
            raise ValueError("min_assets needs a min_position above zero, to say what counts.")

    def _check_groups(self) -> None:
        if self.group_limits is not None and not hasattr(self.group_limits, "items"):
            raise TypeError("group_limits gives a range by group, as in {'Tech': (0.1, 0.3)}.")
        if not self._group_of and self.group_limits:
            raise ValueError(
                f"group_limits names {listing(self.group_limits)}, which no ticker is in. Pass "
                "groups too."
            )
        typed: dict[str, object] = {}
        for name in self.group_limits or {}:
            if (other := typed.setdefault(self._group_called(name), name)) != name:
                raise ValueError(f"group_limits names one group twice: {other!r} and {name!r}.")

    def _ungrouped(self, tickers: pd.Index) -> list[str]:
        """Return the tickers that `groups` leaves out, or none if no group is limited."""
        if not self.group_limits:
            return []
        return [ticker for ticker in tickers.tolist() if ticker not in self._group_of]

    def _check_no_part_exceeds_the_whole(self) -> None:
        """Without shorts or borrowing, such a cap is a percentage typed by mistake."""
        caps = {
            "max_weight": _numbers_in(self.max_weight),
            "max_turnover": [self.max_turnover or 0],
            "A group limit": [most for _, most in self._group_ranges.values()],
        }
        if self.margin or min(_numbers_in(self.min_weight), default=0) < 0:
            return
        for name, values in caps.items():
            for value in values:
                if max(self.budget, 1) < value < np.inf:
                    raise ValueError(f"{name} is {value:g}. {_FRACTIONS_HINT}")

    def _check_group_tickers(self, universe: pd.Index) -> None:
        """A list of sectors may name far more tickers than the data, but not misspell one."""
        if self.group_limits and self._group_of.keys().isdisjoint(universe.tolist()):
            raise ValueError(f"groups names none of the tickers ({listing(universe)}).")
        ungrouped = self._ungrouped(universe)
        if not ungrouped:
            return
        spellings = {_letters_and_digits(ticker): ticker for ticker in self._group_of}
        for ticker in ungrouped:
            if typed := spellings.get(_letters_and_digits(ticker)):
                raise ValueError(f"groups names {typed!r}, and the data calls it {ticker!r}.")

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
    def _group_of(self) -> dict[str, str]:
        return {} if self.groups is None else groups_by_ticker(self.groups)

    @cached_property
    def _group_ranges(self) -> dict[str, tuple[float, float]]:
        """The least and the most that each limited group may hold. An open side is infinite."""
        return {
            self._group_called(name): self._checked_range(name, limit)
            for name, limit in (self.group_limits or {}).items()
        }

    def _group_called(self, name: str) -> str:
        """Return the group that a key of `group_limits` means, as `groups` spells it."""
        groups = {group_key(group): group for group in set(self._group_of.values())}
        if group_key(name) not in groups:
            hint = suggestion(str(name), sorted(groups.values()))
            raise ValueError(f"group_limits names {name!r}, which no ticker is in. {hint}")
        return groups[group_key(name)]

    @staticmethod
    def _checked_range(group: str, limit: Range) -> tuple[float, float]:
        if not isinstance(limit, tuple | list) or len(limit) != 2:
            raise TypeError(f"The limit on {group} must be a pair (least, most), not {limit!r}.")

        def checked(side: float | None, if_open: float) -> float:
            if side is None:
                return if_open
            return checks.number(f"The limit on {group}", side, -_LARGEST_BOUND, _LARGEST_BOUND)

        return checked(limit[0], -np.inf), checked(limit[1], np.inf)

    def _per_asset(self, name: str, tickers: pd.Index, universe: pd.Index) -> Floats:
        """Return `min_weight` or `max_weight` for each asset: (assets,)."""
        bound = getattr(self, name)
        if not hasattr(bound, "keys"):
            return np.full(len(tickers), float(bound))
        by_ticker = {str(ticker): float(value) for ticker, value in bound.items()}
        for_others = by_ticker.pop(OTHER_TICKERS, _DEFAULT_BOUNDS[name])
        if unknown := [ticker for ticker in by_ticker if ticker not in universe]:
            hint = suggestion(unknown[0], universe)
            raise ValueError(f"{name} names {listing(unknown)}, not in the data. {hint}")
        return np.array([by_ticker.get(ticker, for_others) for ticker in tickers])

    def _absent_floors(self, tickers: pd.Index) -> dict[str, float]:
        """Return the least weights that are asked by name for assets that cannot be held."""
        named = self.min_weight.items() if hasattr(self.min_weight, "items") else ()
        floors = {str(ticker): float(least) for ticker, least in named if least > 0}
        floors.pop(OTHER_TICKERS, None)
        return {ticker: least for ticker, least in floors.items() if ticker not in tickers}


def _numbers_in(bound: Bound) -> list[float]:
    return [value for _, value in bound.items()] if hasattr(bound, "items") else [bound]


def _percent(bound: Bound) -> str:
    return "a bound by ticker" if hasattr(bound, "keys") else f"{bound * 100:g}%"


def _letters_and_digits(ticker: str) -> str:
    return re.sub(r"[\W_]", "", ticker).upper()
