"""The options that say what a portfolio is for, what it may hold, and which one to choose."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options import assignments, fraction, interval, named_fractions, option
from mofin.core import checks, limits

if TYPE_CHECKING:
    from mofin.portfolio import Constraints

_SEARCH, _CONSTRAINTS, _CHOICE = "Frontier", "Constraints", "Choosing"


@dataclass(frozen=True)
class SearchOptions:
    """Which frontier to find, and how."""

    objectives: Annotated[
        str, option(_SEARCH, "A,B", "Two to ten, joined by commas. `mofin objectives` lists them.")
    ] = "return,volatility"
    points: Annotated[int, option(_SEARCH, "N", "The most portfolios to find.")] = 100
    method: Annotated[str, option(_SEARCH, "NAME", "auto, exact or nsga2.")] = "auto"
    effort: Annotated[float, option(_SEARCH, "N", "Scales a search's work and time.")] = 1.0

    def __post_init__(self) -> None:
        checks.one_of("method", self.method, ("auto", "exact", "nsga2"))
        checks.whole_number("points", self.points, 2, limits.MAX_POINTS)
        checks.positive("effort", self.effort, limits.MAX_EFFORT)


@dataclass(frozen=True)
class ConstraintOptions:
    """Limits on weights."""

    min_weight: Annotated[
        str, option(_CONSTRAINTS, "WEIGHT", "The least in any asset; below 0 allows shorts.")
    ] = "0"
    max_weight: Annotated[
        str, option(_CONSTRAINTS, "WEIGHT", "The most in any asset, such as 0.2 or 20%.")
    ] = "1"
    groups: Annotated[
        Path | None, option(_CONSTRAINTS, "FILE", "A table with the columns ticker and group.")
    ] = None
    group_limit: Annotated[
        list[str] | None,
        option(_CONSTRAINTS, "GROUP=LEAST:MOST", "Such as Tech=0.1:0.3. Repeatable."),
    ] = None

    def constraints(self) -> "Constraints":
        """The same limits, for the library."""
        from mofin.market.lists import read_groups

        by_group = assignments(self.group_limit, "--group-limit")
        if bool(by_group) != bool(self.groups):
            raise ValueError("--groups and --group-limit go together.")
        return mofin.Constraints(
            min_weight=fraction(self.min_weight, "--min-weight"),
            max_weight=fraction(self.max_weight, "--max-weight"),
            groups=read_groups(self.groups) if self.groups else None,
            group_limits={name: interval(text, "--group-limit") for name, text in by_group.items()},
        )


@dataclass(frozen=True)
class ChoiceOptions:
    """A rule that picks one point of a front."""

    choose: Annotated[
        str | None,
        option(_CHOICE, "RULE", "knee (the default), weighted, tchebycheff, gini or an objective."),
    ] = None
    limit: Annotated[
        list[str] | None,
        option(_CHOICE, "OBJECTIVE=WORST", "Choose within a limit, such as cvar=2%. Repeatable."),
    ] = None
    prefer: Annotated[
        list[str] | None,
        option(_CHOICE, "OBJECTIVE=WEIGHT", "How much each matters, such as return=1,cvar=2."),
    ] = None

    def arguments(self) -> dict[str, Any]:
        """The arguments of `Front.choose`."""
        worst = assignments(self.limit, "--limit")
        return {
            "rule": self.choose,
            "limits": {
                name: (interval if ":" in text else fraction)(text, "--limit")
                for name, text in worst.items()
            },
            "preference": named_fractions(self.prefer, "--prefer") or None,
        }
