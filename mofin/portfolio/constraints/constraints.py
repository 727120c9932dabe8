"""What a portfolio may hold, in the user's terms."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.backtesting import Margin
from mofin.core import Floats, InfeasibleError, Parameterised, checks, listing, suggestion
from mofin.objectives import ObjectiveLike
from mofin.portfolio.constraints.cardinality import Sparsity
from mofin.portfolio.constraints.feasibility import workable
from mofin.portfolio.constraints.feasible_set import Region

Bound = float | Mapping[str, float] | pd.Series
Limit = tuple[float | None, float | None]

OTHER_TICKERS = "*"
_DEFAULT_BOUNDS = {"min_weight": 0.0, "max_weight": 1.0}
# Past ten times the capital in one asset, a bound is surely a percentage typed by mistake.
_LARGEST_BOUND = 10
_USUAL_POSITION = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Constraints(Parameterised):
    """Limits on weights.

    Args:
        min_weight, max_weight: One number, or numbers by ticker; a ticker that is not named takes
            the number under "*", or else the default. A negative `min_weight` allows shorts.
        groups: The group of each ticker, such as its sector.
        group_limits: The least and most that a group may hold. None leaves a side open.
        min_assets, max_assets: How many may be held, long or short.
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
    group_limits: Mapping[str, Limit] | None = None
    min_assets: int | None = None
    max_assets: int | None = None
    min_position: float | None = None
    budget: float = 1.0
    max_leverage: float | None = None
    max_turnover: float | None = None
    margin: Margin | None = None
    limits: Mapping[ObjectiveLike, float | Limit] | None = None

    def __post_init__(self) -> None:
        for name in ("min_assets", "max_assets"):
            if (count := getattr(self, name)) is not None:
                checks.whole_number(name, count, 1)
        checks.number("budget", self.budget, -_LARGEST_BOUND, _LARGEST_BOUND)
        for name, most in (
            ("min_position", 1),
            ("max_leverage", 20),
            ("max_turnover", _LARGEST_BOUND),
        ):
            if (value := getattr(self, name)) is not None and checks.number(name, value, 0) > most:
                raise ValueError(f"{name} is {value}. Weights are fractions: 0.2 means 20%.")
        if (self.min_assets or 0) > (self.max_assets or np.inf):
            raise InfeasibleError("min_assets is above max_assets.")
        if self.min_assets and self.min_position == 0:
            raise ValueError("min_assets needs a min_position above zero, to say what counts.")
        if not isinstance(self.margin, Margin | None):
            raise TypeError("margin must be a mofin.Margin(...).")
        if self.margin is not None and self.budget != 1:
            raise ValueError("On margin the weights' sum is free, so leave out the budget.")
        if self.limits is not None and not isinstance(self.limits, Mapping):
            raise TypeError("limits gives a level by objective, as in {'value_at_risk': 0.02}.")
        for name in _DEFAULT_BOUNDS:
            for value in _values(getattr(self, name)):
                if abs(checks.number(name, value)) > _LARGEST_BOUND:
                    raise ValueError(f"{name} is {value}. Weights are fractions: 0.2 means 20%.")
        if not (self.groups is None or hasattr(self.groups, "items")):
            raise TypeError("groups gives each ticker's group, as in {'AAPL': 'Tech'}.")
        if (
            min(_values(self.min_weight), default=0) >= 0 and not self.margin
        ):  # then no part can exceed the whole
            caps = {
                "max_weight": _values(self.max_weight),
                "max_turnover": [self.max_turnover or 0],
            }
            caps["A group limit"] = [self._limits_of(x)[1] for x in self.group_limits or {}]
            for name, values in caps.items():
                if over := [x for x in values if max(self.budget, 1) < x < np.inf]:
                    raise ValueError(
                        f"{name} is {over[0]:g}. Weights are fractions: 0.2 means 20%."
                    )
        if not all(isinstance(group, Hashable) for group in self._group_of.values()):
            raise TypeError("groups gives each ticker's group, as in {'AAPL': 'Tech'}.")
        for group in self.group_limits or {}:
            self._limits_of(group)

    def compile(
        self,
        tickers: pd.Index,
        known: pd.Index | None = None,
        holdings: Floats | None = None,
        held_elsewhere: float = 0.0,
    ) -> Region:
        """The region for these assets. Tickers in `known` may be named though they are left out."""
        if self.max_turnover is not None and holdings is None:
            raise ValueError("max_turnover counts from current weights: give holdings.")
        names = tuple(self.group_limits or {})
        group_of = self._group_of
        positions = {name: position for position, name in enumerate(names)}
        limits = np.array([self._limits_of(name) for name in names]).reshape(-1, 2)
        known = tickers if known is None else known
        if names and group_of.keys().isdisjoint(known.tolist()):
            raise ValueError(f"groups names none of the tickers ({listing(known)}).")
        # A list of sectors may name far more tickers than the data, but not misspell one of them.
        loose = self.ungrouped(known)
        spellings = {_folded(ticker): ticker for ticker in group_of} if loose else {}
        for ticker in loose:
            if typed := spellings.get(_folded(ticker)):
                raise ValueError(f"groups names {typed!r}, and the data calls it {ticker!r}.")
        lower = self._per_asset("min_weight", tickers, known)
        leverage = np.inf if self.max_leverage is None else self.max_leverage
        spare = 0.0
        if (margin := self.margin) is not None:
            # With equal margins this is the whole rule, and otherwise a limit does the rest.
            leverage = min(
                leverage,
                1 + 1 / (min(margin.long, margin.short) if lower.min() < 0 else margin.long),
            )
            spare = min(leverage, 1 + 1 / margin.long)
        elif lower.min() >= 0 and leverage >= self.budget:
            leverage = np.inf  # with no shorts it cannot bind
        region = Region(
            tickers,
            lower=lower,
            upper=self._per_asset("max_weight", tickers, known),
            group=np.array([positions.get(group_of.get(t, ""), -1) for t in tickers.tolist()]),
            group_names=names,
            group_lower=limits[:, 0].copy(),
            group_upper=limits[:, 1].copy(),
            budget=0.0 if self.margin else self.budget,
            spare=spare,
            holdings=np.zeros(len(tickers)) if holdings is None else holdings,
            leverage=leverage,
            trading=np.inf if self.max_turnover is None else 2 * self.max_turnover - held_elsewhere,
            sparsity=self._sparsity(len(tickers)),
        )
        return workable(region, held_elsewhere)

    def ungrouped(self, tickers: pd.Index) -> list[str]:
        """Those that `groups` leaves out, if any group is limited."""
        group_of = self._group_of
        return [x for x in tickers.tolist() if x not in group_of] if self.group_limits else []

    def describe(self) -> str:
        """The limits in a line, for a page."""

        def bound(value: Bound) -> str:
            return "a bound by ticker" if hasattr(value, "keys") else f"{value * 100:g}%"

        parts = [f"each weight from {bound(self.min_weight)} to {bound(self.max_weight)}"]
        for group in self.group_limits or {}:
            sides = zip(("at least", "at most"), self._limits_of(group), strict=True)
            parts += [f"{group} {side} {bound(x)}" for side, x in sides if np.isfinite(x)]
        sparsity = self._sparsity(np.iinfo(int).max)
        further = {
            "at least {} assets": self.min_assets,
            "at most {} assets": self.max_assets,
            "no position under {}": bound(sparsity.floor) if sparsity and sparsity.floor else None,
            "weights sum to {}": None if self.budget == 1 else bound(self.budget),
            "{}": self.margin and self.margin.describe(),
            "leverage at most {:g}": self.max_leverage,
            "turnover at most {}": None if self.max_turnover is None else bound(self.max_turnover),
        }
        parts += [text.format(x) for text, x in further.items() if x is not None]
        return "; ".join(parts)

    def _sparsity(self, assets: int) -> Sparsity | None:
        fewest, most = self.min_assets or 0, min(self.max_assets or assets, assets)
        floor = self.min_position or (min(_USUAL_POSITION, 0.5 / fewest) if fewest else 0.0)
        return Sparsity(fewest, most, floor) if floor or most < assets else None

    @cached_property
    def _group_of(self) -> dict[str, str]:
        pairs = () if self.groups is None else self.groups.items()
        return {str(ticker): group for ticker, group in pairs}

    def _limits_of(self, group: str) -> tuple[float, float]:
        groups = set(self._group_of.values())
        if group not in groups:
            hint = (
                suggestion(str(group), sorted(map(str, groups))) if groups else "Pass groups too."
            )
            raise ValueError(f"group_limits names {group!r}, which no ticker is in. {hint}")
        limit = (self.group_limits or {})[group]
        if not isinstance(limit, tuple | list) or len(limit) != 2:
            raise TypeError(f"The limit on {group} must be a pair (least, most), not {limit!r}.")
        low, high = (
            open_side
            if side is None
            else checks.number(f"The limit on {group}", side, -_LARGEST_BOUND, _LARGEST_BOUND)
            for side, open_side in zip(limit, (-np.inf, np.inf), strict=True)
        )
        return low, high

    def _per_asset(self, name: str, tickers: pd.Index, known: pd.Index) -> Floats:
        bound = getattr(self, name)
        if not hasattr(bound, "keys"):
            return np.full(len(tickers), float(bound))
        by_ticker = {str(ticker): float(value) for ticker, value in bound.items()}
        usual = by_ticker.pop(OTHER_TICKERS, _DEFAULT_BOUNDS[name])
        if unknown := [ticker for ticker in by_ticker if ticker not in known]:
            raise ValueError(
                f"{name} names {listing(unknown)}, not in the data. {suggestion(unknown[0], known)}"
            )
        if name == "min_weight" and (
            owed := [t for t, x in by_ticker.items() if x > 0 and t not in tickers]
        ):
            raise InfeasibleError(f"min_weight asks for {listing(owed)}, with too short a history.")
        return np.array([by_ticker.get(ticker, usual) for ticker in tickers])


def _values(bound: Bound) -> list[float]:
    return [x for _, x in bound.items()] if hasattr(bound, "items") else [bound]


def _folded(ticker: str) -> str:
    return re.sub(r"[\W_]", "", ticker).upper()
