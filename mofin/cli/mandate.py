"""The options that say what a portfolio is for, what it may hold, and which one to choose."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options import assignments, fraction, interval, named_fractions, option
from mofin.core import checks, limits, names_in

if TYPE_CHECKING:
    import pandas as pd

    from mofin.objectives import ObjectiveLike
    from mofin.pareto import Front
    from mofin.portfolio import Constraints

_SEARCH, _CONSTRAINTS, _CHOICE = "Frontier", "Constraints", "Choosing"


@dataclass(frozen=True)
class SearchOptions:
    """Which frontier to find, and how."""

    objectives: Annotated[
        str | None,
        option(
            _SEARCH, "A,B", "Two to ten from `mofin objectives`; return,volatility unless given."
        ),
    ] = None
    points: Annotated[int, option(_SEARCH, "N", "The most portfolios to find.")] = 100
    method: Annotated[str, option(_SEARCH, "NAME", "auto, exact or nsga2.")] = "auto"
    effort: Annotated[float, option(_SEARCH, "N", "Scales a search's work and time.")] = 1.0
    horizon: Annotated[int, option(_SEARCH, "BARS", "Measure risk over this holding period.")] = 1
    scores: Annotated[
        Path | None,
        option(
            _SEARCH,
            "FILE",
            "Numbers by ticker. Its column esg is the objective max:esg or min:esg.",
        ),
    ] = None
    trapezoids: Annotated[
        Path | None,
        option(
            _SEARCH,
            "FILE",
            "Your own, by ticker: low, core_low, core_high, high; and liquidity_low...",
        ),
    ] = None

    def __post_init__(self) -> None:
        checks.one_of("method", self.method, ("auto", "exact", "nsga2"))
        checks.whole_number("points", self.points, 2, limits.MAX_POINTS)
        checks.positive("effort", self.effort, limits.MAX_EFFORT)

    def arguments(self) -> dict[str, Any]:
        """Those of `frontier`."""
        from mofin.portfolio import DEFAULT_OBJECTIVES

        given = {
            name: x for name, x in asdict(self).items() if name not in ("scores", "trapezoids")
        }
        if self.objectives is None:
            return given | {"objectives": DEFAULT_OBJECTIVES}
        return given | {"objectives": [self.objective(name) for name in names_in(self.objectives)]}

    def objective(self, name: str) -> "ObjectiveLike":
        """The name itself, or the score that "max:esg" stands for."""
        from mofin.market import read_numbers

        if self.trapezoids is not None and name.startswith("trapezoid_"):
            table = read_numbers(self.trapezoids).rename(columns=str.lower)
            liquidity = table.filter(like="liquidity_").rename(
                columns=lambda x: x.partition("_")[2]
            )
            own = mofin.portfolio.trapezoids(table, None if liquidity.empty else liquidity)
            return next((score for score in own if score.name == name), name)
        direction, _, column = name.partition(":")
        if direction not in ("min", "max"):
            return name
        if self.scores is None:
            raise ValueError(f"{name} needs --scores FILE, with the columns ticker and {column}.")
        table = read_numbers(self.scores).rename(columns=str.lower)
        checks.one_of(f"column of {self.scores}", column.lower(), table.columns.tolist())
        return mofin.Score(column, table[column.lower()], direction)  # type: ignore[arg-type]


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

    min_assets: Annotated[int | None, option(_CONSTRAINTS, "N", "The fewest assets to hold.")] = (
        None
    )
    max_assets: Annotated[int | None, option(_CONSTRAINTS, "N", "The most assets to hold.")] = None
    min_position: Annotated[
        str | None, option(_CONSTRAINTS, "WEIGHT", "Each weight is zero, or at least this.")
    ] = None
    budget: Annotated[str, option(_CONSTRAINTS, "WEIGHT", "What the weights sum to.")] = "1"
    max_leverage: Annotated[
        str | None, option(_CONSTRAINTS, "WEIGHT", "The most for long plus short, such as 1.6.")
    ] = None
    max_turnover: Annotated[
        str | None, option(_CONSTRAINTS, "WEIGHT", "One-way, from the current holdings.")
    ] = None
    margin: Annotated[
        str | None,
        option(_CONSTRAINTS, "LONG:SHORT:MAINTENANCE", "Borrow on margin, such as 0.5:0.5:1.3."),
    ] = None
    bounds: Annotated[
        Path | None,
        option(_CONSTRAINTS, "FILE", "A table of ticker, and min_weight, max_weight or both."),
    ] = None
    require: Annotated[
        list[str] | None,
        option(
            _CONSTRAINTS,
            "OBJECTIVE=WORST",
            "Such as tracking_error=5%, on any objective. Repeatable.",
        ),
    ] = None

    def constraints(self, search: SearchOptions) -> "Constraints":
        """The same limits, for the library."""
        from mofin.market import read_groups, read_numbers
        from mofin.portfolio import OTHER_TICKERS

        by_group = assignments(self.group_limit, "--group-limit")
        if bool(by_group) != bool(self.groups):
            raise ValueError("--groups and --group-limit go together.")
        names = (
            "min_weight",
            "max_weight",
            "min_position",
            "budget",
            "max_leverage",
            "max_turnover",
        )
        weights: dict[str, Any] = {
            name: fraction(text, f"--{name.replace('_', '-')}")
            for name in names
            if (text := getattr(self, name)) is not None
        }
        if self.bounds is not None:
            for name, column in read_numbers(self.bounds).rename(columns=str.lower).items():
                if name not in names[:2]:
                    raise ValueError(
                        f"{self.bounds} has {name!r}, not 'min_weight' or 'max_weight'."
                    )
                weights[str(name)] = {
                    **column.dropna().to_dict(),
                    OTHER_TICKERS: weights[str(name)],
                }
        required = _levels(self.require, "--require")
        named = ",".join([search.objectives or "", *required])
        if search.trapezoids and "trapezoid_" not in named:
            raise ValueError("--trapezoids needs an objective such as trapezoid_return.")
        if search.scores and "min:" not in named and "max:" not in named:
            raise ValueError("--scores needs an objective that names a column, such as max:esg.")
        return mofin.Constraints(
            **weights,
            margin=None
            if self.margin is None
            else mofin.Margin(*_numbers(self.margin, "--margin", 3)),
            min_assets=self.min_assets,
            max_assets=self.max_assets,
            limits={search.objective(name): level for name, level in required.items()},
            groups=read_groups(self.groups) if self.groups else None,
            group_limits={name: interval(text, "--group-limit") for name, text in by_group.items()},
        )


@dataclass(frozen=True)
class ChoiceOptions:
    """A rule that picks one point of a front."""

    choose: Annotated[
        str | None,
        option(
            _CHOICE,
            "RULE",
            "knee (the default), weighted, tchebycheff, gini, knee:2/3 or an objective.",
        ),
    ] = None
    limit: Annotated[
        list[str] | None,
        option(_CHOICE, "OBJECTIVE=WORST", "Choose within a limit, such as cvar=2%. Repeatable."),
    ] = None
    prefer: Annotated[
        list[str] | None,
        option(_CHOICE, "OBJECTIVE=WEIGHT", "How much each matters, such as return=1,cvar=2."),
    ] = None
    goal: Annotated[
        list[str] | None,
        option(_CHOICE, "OBJECTIVE=TARGET[:INDIFFERENCE:NIL:VETO]", "Choose by goals. Repeatable."),
    ] = None

    def row_of(self, front: "Front") -> "pd.Series":
        """The row that this picks."""
        is_agents = front.kind == "agent"
        return front.choose(
            **self.among_agents([*front.directions]) if is_agents else self.arguments()
        )

    def among_agents(self, objectives: list[str]) -> dict[str, Any]:
        """The same where, as in training, the objectives not named share what is left of 1."""
        from mofin.rl import preference_weights

        given = self.arguments()
        if given["preference"]:
            given["preference"] = dict(
                zip(objectives, preference_weights(given["preference"], objectives), strict=True)
            )
        return given | {"rule": given["rule"] or (None if self.goal else "tchebycheff")}

    def arguments(self) -> dict[str, Any]:
        """The arguments of `Front.choose`."""
        return {
            "rule": self.choose,
            "goals": {
                x: _numbers(y, "--goal", 4, blanks=True)
                for x, y in assignments(self.goal, "--goal").items()
            }
            or None,
            "limits": _levels(self.limit, "--limit"),
            "preference": named_fractions(self.prefer, "--prefer") or None,
        }


def _numbers(text: str, option_name: str, most: int, blanks: bool = False) -> list[Any]:
    """Read numbers joined by colons. With `blanks`, one that is left out is None."""
    parts = text.split(":")
    if len(parts) > most or not (any(parts) if blanks else all(parts)):
        raise ValueError(
            f"{option_name} takes up to {most} numbers joined by colons, not {text!r}."
        )
    return [fraction(part, option_name) if part else None for part in parts]


def _levels(entries: list[str] | None, option_name: str) -> dict[str, Any]:
    """Read NAME=WORST or NAME=LEAST:MOST."""
    return {
        name: (interval if ":" in text else fraction)(text, option_name)
        for name, text in assignments(entries, option_name).items()
    }
