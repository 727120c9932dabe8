"""The options that say what a portfolio may hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options.common import flag_of, option
from mofin.cli.options.parsing import (
    parse_assignments,
    parse_fraction,
    parse_interval,
    parse_limits,
    parse_numbers,
)
from mofin.cli.options.search import SearchOptions

if TYPE_CHECKING:
    from mofin.backtesting import MarginRule
    from mofin.portfolio import Constraints

_PANEL = "Constraints"
_BOUNDS = ("min_weight", "max_weight")
_WEIGHT_LIMITS = (*_BOUNDS, "min_position", "budget", "max_leverage", "max_turnover")


@dataclass(frozen=True)
class ConstraintOptions:
    """Limits on weights."""

    min_weight: Annotated[
        str, option(_PANEL, "WEIGHT", "The least in any asset; below 0 allows shorts.")
    ] = "0"
    max_weight: Annotated[
        str, option(_PANEL, "WEIGHT", "The most in any asset, such as 0.2 or 20%.")
    ] = "1"
    groups: Annotated[
        Path | None, option(_PANEL, "FILE", "A table with the columns ticker and group.")
    ] = None
    group_limit: Annotated[
        list[str] | None,
        option(_PANEL, "GROUP=LEAST:MOST", "Such as Tech=0.1:0.3. Repeatable."),
    ] = None
    min_assets: Annotated[int | None, option(_PANEL, "N", "The fewest assets to hold.")] = None
    max_assets: Annotated[int | None, option(_PANEL, "N", "The most assets to hold.")] = None
    min_position: Annotated[
        str | None, option(_PANEL, "WEIGHT", "Each weight is zero, or at least this.")
    ] = None
    budget: Annotated[str, option(_PANEL, "WEIGHT", "What the weights sum to.")] = "1"
    max_leverage: Annotated[
        str | None, option(_PANEL, "WEIGHT", "The most for long plus short, such as 1.6.")
    ] = None
    max_turnover: Annotated[
        str | None, option(_PANEL, "WEIGHT", "One-way, from the current holdings.")
    ] = None
    margin: Annotated[
        str | None,
        option(
            _PANEL,
            "LONG[:SHORT:KEEP_LONG:KEEP_SHORT]",
            "Borrow as a US broker allows: 0.5, or 0.5:0.5:0.25:0.3.",
        ),
    ] = None
    debt_margin: Annotated[
        str | None,
        option(_PANEL, "LONG:SHORT:RATIO", "Borrow with margin on the debt, such as 0.5:0.5:1.3."),
    ] = None
    bounds: Annotated[
        Path | None,
        option(_PANEL, "FILE", "A table of ticker, and min_weight, max_weight or both."),
    ] = None
    require: Annotated[
        list[str] | None,
        option(
            _PANEL,
            "OBJECTIVE=WORST",
            "Such as tracking_error=5%, on any objective. Repeatable.",
        ),
    ] = None

    def constraints(self, search: SearchOptions) -> "Constraints":
        """Return the same limits, for the library.

        Args:
            search: It holds the files that an objective in --require may read.
        """
        from mofin.market import read_groups

        group_limits = parse_assignments(self.group_limit, "--group-limit")
        if bool(group_limits) != bool(self.groups):
            raise ValueError("--groups and --group-limit go together.")
        weight_limits = self._weight_limits()
        required = parse_limits(self.require, "--require")
        search.check_files_are_used(list(required))
        return mofin.Constraints(
            **weight_limits,
            margin=self._margin(),
            min_assets=self.min_assets,
            max_assets=self.max_assets,
            limits={search.objective(name): level for name, level in required.items()},
            groups=read_groups(self.groups) if self.groups else None,
            group_limits={
                group: parse_interval(text, "--group-limit") for group, text in group_limits.items()
            },
        )

    def _weight_limits(self) -> dict[str, Any]:
        """The limits that are weights, by keyword. --bounds makes the two bounds per ticker."""
        from mofin.market import read_numbers
        from mofin.portfolio import OTHER_TICKERS

        limits: dict[str, Any] = {}
        for name in _WEIGHT_LIMITS:
            text = getattr(self, name)
            if text is not None:
                limits[name] = parse_fraction(text, flag_of(name))
        if self.bounds is None:
            return limits
        table = read_numbers(self.bounds).rename(columns=str.lower)
        for name in table.columns:
            if name not in _BOUNDS:
                raise ValueError(f"{self.bounds} has {name!r}, not 'min_weight' or 'max_weight'.")
            limits[name] = {**table[name].dropna().to_dict(), OTHER_TICKERS: limits[name]}
        return limits

    def _margin(self) -> "MarginRule | None":
        if self.margin is not None and self.debt_margin is not None:
            raise ValueError("Give --margin or --debt-margin, not both.")
        if self.margin is not None:
            return mofin.Margin(*parse_numbers(self.margin, "--margin", most=4))
        if self.debt_margin is not None:
            return mofin.DebtMargin(*parse_numbers(self.debt_margin, "--debt-margin", most=3))
        return None
