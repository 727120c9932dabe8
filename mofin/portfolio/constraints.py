"""What a portfolio may hold, in the user's terms."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mofin.core import checks
from mofin.core.arrays import Floats
from mofin.core.errors import InfeasibleError
from mofin.core.text import listing, suggestion
from mofin.portfolio.region import Region

Bound = float | Mapping[str, float] | pd.Series
Limit = tuple[float | None, float | None]

_DEFAULT_BOUNDS = {"min_weight": 0.0, "max_weight": 1.0}
# Past ten times the capital in one asset, a bound is surely a percentage typed by mistake.
_LARGEST_BOUND = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Constraints:
    """Limits on weights, which always sum to 1.

    Args:
        min_weight, max_weight: One number, or numbers by ticker; a ticker that is not named keeps
            the default. A negative `min_weight` allows short positions.
        groups: The group of each ticker, such as its sector.
        group_limits: The least and most that a group may hold. None leaves a side open.
    """

    min_weight: Bound = 0.0
    max_weight: Bound = 1.0
    groups: Mapping[str, str] | pd.Series | None = None
    group_limits: Mapping[str, Limit] | None = None

    def __post_init__(self) -> None:
        for name in _DEFAULT_BOUNDS:
            for value in _values(getattr(self, name)):
                if abs(checks.number(name, value)) > _LARGEST_BOUND:
                    raise ValueError(f"{name} is {value}. Weights are fractions: 0.2 means 20%.")
        if (
            isinstance(self.max_weight, float | int)
            and self.max_weight > 1
            and min(_values(self.min_weight), default=0) >= 0
        ):
            raise ValueError(
                f"max_weight is {self.max_weight:g}. Weights are fractions: 0.2 means 20%."
            )
        if not all(isinstance(group, Hashable) for group in self._group_of().values()):
            raise TypeError("groups gives each ticker's group, as in {'AAPL': 'Tech'}.")
        for group in self.group_limits or {}:
            self._limits_of(group)

    def compile(self, tickers: pd.Index, known: pd.Index | None = None) -> Region:
        """The region for these assets. Tickers in `known` may be named though they are left out."""
        names = tuple(self.group_limits or {})
        group_of = self._group_of()
        positions = {name: position for position, name in enumerate(names)}
        limits = np.array([self._limits_of(name) for name in names]).reshape(-1, 2)
        known = tickers if known is None else known
        if names and not known.isin(list(group_of)).any():
            raise ValueError(f"groups names none of the tickers ({listing(known)}).")
        # A list of sectors may name far more tickers than the data, but not misspell one of them.
        spellings = {_folded(ticker): ticker for ticker in group_of} if names else {}
        for ticker in self.ungrouped(known):
            if typed := spellings.get(_folded(ticker)):
                raise ValueError(f"groups names {typed!r}, and the data calls it {ticker!r}.")
        return Region(
            tickers,
            lower=self._per_asset("min_weight", tickers, known),
            upper=self._per_asset("max_weight", tickers, known),
            group=np.array([positions.get(group_of.get(t, ""), -1) for t in tickers.tolist()]),
            group_names=names,
            group_lower=limits[:, 0].copy(),
            group_upper=limits[:, 1].copy(),
        )

    def ungrouped(self, tickers: pd.Index) -> list[str]:
        """Those that `groups` leaves out, if any group is limited."""
        group_of = self._group_of()
        return [x for x in tickers.tolist() if x not in group_of] if self.group_limits else []

    def describe(self) -> str:
        """The limits in a line, for a page."""

        def bound(value: Bound) -> str:
            return "a bound by ticker" if hasattr(value, "keys") else f"{value * 100:g}%"

        parts = [f"each weight from {bound(self.min_weight)} to {bound(self.max_weight)}"]
        for group in self.group_limits or {}:
            sides = zip(("at least", "at most"), self._limits_of(group), strict=True)
            parts += [f"{group} {side} {bound(x)}" for side, x in sides if np.isfinite(x)]
        return "; ".join(parts)

    def _group_of(self) -> dict[str, str]:
        pairs = () if self.groups is None else self.groups.items()
        return {str(ticker): group for ticker, group in pairs}

    def _limits_of(self, group: str) -> tuple[float, float]:
        groups = set(self._group_of().values())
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
        if unknown := [ticker for ticker in by_ticker if ticker not in known]:
            raise ValueError(
                f"{name} names {listing(unknown)}, not in the data. {suggestion(unknown[0], known)}"
            )
        if name == "min_weight" and (
            owed := [t for t, x in by_ticker.items() if x > 0 and t not in tickers]
        ):
            raise InfeasibleError(f"min_weight asks for {listing(owed)}, with too short a history.")
        return np.array([by_ticker.get(ticker, _DEFAULT_BOUNDS[name]) for ticker in tickers])


def _values(bound: Bound) -> list[float]:
    return [x for _, x in bound.items()] if hasattr(bound, "items") else [bound]


def _folded(ticker: str) -> str:
    return re.sub(r"[\W_]", "", ticker).upper()
