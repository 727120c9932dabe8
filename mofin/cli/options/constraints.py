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
from mofin.cli.options.side_files import read_side_file

if TYPE_CHECKING:
    import pandas as pd

    from mofin.backtesting import MarginRule
    from mofin.portfolio import Constraints

_PANEL = "Constraints"
_BOUNDS = ("min_weight", "max_weight", "max_active_weight")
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
        list[Path] | None,
        option(_PANEL, "FILE", "A table of ticker, and sector, country and the like. Repeatable."),
    ] = None
    group_limit: Annotated[
        list[str] | None,
        option(_PANEL, "GROUP=LEAST:MOST", "Such as Tech=0.1:0.3 or country=:0.5. Repeatable."),
    ] = None
    max_active_weight: Annotated[
        str | None, option(_PANEL, "WEIGHT", "The most that a weight may be off the benchmark's.")
    ] = None
    active_group_limit: Annotated[
        list[str] | None,
        option(_PANEL, "[GROUP=]BAND", "Off the benchmark's: 5%, or Tech=-2%:4%. Repeatable."),
    ] = None
    exposure_limit: Annotated[
        list[str] | None,
        option(_PANEL, "[FACTOR=]BAND", "Such as Value=0.2 or Market=0.9:1.1. Repeatable."),
    ] = None
    active_exposure_limit: Annotated[
        list[str] | None,
        option(_PANEL, "[FACTOR=]BAND", "The same, less the benchmark's exposure. Repeatable."),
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
        option(
            _PANEL, "FILE", "A table of ticker, and min_weight, max_weight or max_active_weight."
        ),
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
        group_limits = parse_assignments(self.group_limit, "--group-limit")
        if (group_limits or self.active_group_limit) and not self.groups:
            raise ValueError("--groups and limits on groups go together: give the file of groups.")
        if self.groups and not (group_limits or self.active_group_limit):
            raise ValueError("--groups and --group-limit or --active-group-limit go together.")
        weight_limits = self._weight_limits()
        required = parse_limits(self.require, "--require")
        search.check_files_are_used(list(required))
        return mofin.Constraints(
            **weight_limits,
            margin=self._margin(),
            min_assets=self.min_assets,
            max_assets=self.max_assets,
            limits={search.objective(name): level for name, level in required.items()},
            groups=groupings_in(self.groups) if self.groups else None,
            group_limits={
                group: parse_interval(text, "--group-limit") for group, text in group_limits.items()
            },
            active_group_limits=_bands(self.active_group_limit, "--active-group-limit"),
            exposure_limits=_bands(self.exposure_limit, "--exposure-limit"),
            active_exposure_limits=_bands(self.active_exposure_limit, "--active-exposure-limit"),
        )

    def _weight_limits(self) -> dict[str, Any]:
        """The limits that are weights, by keyword. --bounds makes the bounds per ticker."""
        from mofin.market import SideFile, read_numbers
        from mofin.portfolio import OTHER_TICKERS

        limits: dict[str, Any] = {}
        for name in _WEIGHT_LIMITS:
            text = getattr(self, name)
            if text is not None:
                limits[name] = parse_fraction(text, flag_of(name))
        if self.bounds is None:
            return limits
        table = read_side_file(read_numbers, self.bounds, expected=_BOUNDS)
        for name in table.columns:
            if name not in _BOUNDS:
                raise ValueError(
                    f"{self.bounds} has {name!r}, not 'min_weight' or 'max_weight' or "
                    f"'max_active_weight'. {SideFile.of(self.bounds).advice('max_weight')}"
                )
            for_others = {OTHER_TICKERS: limits[name]} if name in limits else {}
            limits[name] = {**table[name].dropna().to_dict(), **for_others}
        return limits

    def _margin(self) -> "MarginRule | None":
        if self.margin is not None and self.debt_margin is not None:
            raise ValueError("Give --margin or --debt-margin, not both.")
        if self.margin is not None:
            return mofin.Margin(*parse_numbers(self.margin, "--margin", most=4))
        if self.debt_margin is not None:
            return mofin.DebtMargin(*parse_numbers(self.debt_margin, "--debt-margin", most=3))
        return None


def groupings_in(paths: list[Path]) -> "pd.DataFrame":
    """Return the groupings of some files side by side: tickers by groupings.

    Args:
        paths: The files. A column whose label another file has too takes its own file's name.
    """
    import pandas as pd

    from mofin.core import group_key, groupings
    from mofin.market import SideFile, read_groupings

    found = [
        (path, label, group_of)
        for path in paths
        for label, group_of in groupings(read_side_file(read_groupings, path)).items()
    ]
    labels = [group_key(label) for _, label, _ in found]
    columns: dict[str, dict[str, str]] = {}
    for path, label, group_of in found:
        name = label if labels.count(group_key(label)) == 1 else SideFile.path_in(path).stem
        if name in columns:
            raise ValueError(f"--groups has two groupings called {label}. Rename one's column.")
        columns[name] = group_of
    return pd.DataFrame(columns)


def _bands(entries: list[str] | None, flag: str) -> dict[str, Any] | None:
    """Return a size or a pair by name. One without a name is for all the others."""
    from mofin.portfolio import OTHER_TICKERS

    named = [entry if "=" in entry else f"{OTHER_TICKERS}={entry}" for entry in entries or []]
    return parse_limits(named, flag) or None
