"""The options that say which frontier to find."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mofin
from mofin.cli.options.common import option
from mofin.cli.options.side_files import read_side_file
from mofin.core import checks, limits, names_in

if TYPE_CHECKING:
    import pandas as pd

    from mofin.objectives import ObjectiveLike

_PANEL = "Frontier"
_TRAPEZOID_PREFIX = "trapezoid_"
_LIQUIDITY_PREFIX = "liquidity_"


@dataclass(frozen=True)
class SearchOptions:
    """Which frontier to find, and how."""

    objectives: Annotated[
        str | None,
        option(
            _PANEL, "A,B", "Two to ten from `mofin objectives`; return,volatility unless given."
        ),
    ] = None
    points: Annotated[int, option(_PANEL, "N", "The most portfolios to find.")] = 100
    method: Annotated[str, option(_PANEL, "NAME", "How to solve, such as exact or nsga2.")] = "auto"
    effort: Annotated[float, option(_PANEL, "N", "Scales a search's work and time.")] = 1.0
    horizon: Annotated[int, option(_PANEL, "DAYS", "Measure risk over this holding period.")] = 1
    scores: Annotated[
        Path | None,
        option(
            _PANEL,
            "FILE",
            "Numbers by ticker. Its column esg is the objective max:esg or min:esg.",
        ),
    ] = None
    trapezoids: Annotated[
        Path | None,
        option(
            _PANEL,
            "FILE",
            "Your own, by ticker: low, core_low, core_high, high; and liquidity_low...",
        ),
    ] = None

    def __post_init__(self) -> None:
        checks.one_of("method", self.method, mofin.portfolio.METHODS)
        checks.whole_number("points", self.points, 2, limits.MAX_POINTS)
        checks.positive("effort", self.effort, limits.MAX_EFFORT)

    def keywords(self) -> dict[str, Any]:
        """Return the keywords that `mofin.frontier` and `Rebalance` take."""
        from mofin.portfolio import DEFAULT_OBJECTIVES

        objectives: Any = DEFAULT_OBJECTIVES
        if self.objectives is not None:
            objectives = [self.objective(name) for name in names_in(self.objectives)]
        return {
            "objectives": objectives,
            "points": self.points,
            "method": self.method,
            "effort": self.effort,
            "horizon": self.horizon,
        }

    def objective(self, name: str) -> "ObjectiveLike":
        """Return the objective that a name stands for.

        Args:
            name: One of `mofin objectives`, which is returned as it is unless --trapezoids
                gives its numbers; or a column of --scores, as in "max:esg", or else a signal.
        """
        if self.trapezoids is not None and name.startswith(_TRAPEZOID_PREFIX):
            return _trapezoid_objective(name, self.trapezoids)
        if self.scores is None or not _names_a_score(name):
            return name
        direction, _, column = name.partition(":")
        table = _read_table(self.scores)
        if _as_name(column) not in table.columns:
            return name
        return mofin.Score(column, table[_as_name(column)], direction)  # type: ignore[arg-type]

    def check_files_are_used(self, required: list[str]) -> None:
        """Refuse --trapezoids or --scores if no objective reads it.

        Args:
            required: The objectives that --require names, which may read them too.
        """
        names = [*names_in(self.objectives or ""), *required]
        if self.trapezoids and not any(name.startswith(_TRAPEZOID_PREFIX) for name in names):
            raise ValueError("--trapezoids needs an objective such as trapezoid_return.")
        if self.scores is None:
            return
        named = [_as_name(name.partition(":")[2]) for name in names if _names_a_score(name)]
        if not named:
            raise ValueError("--scores needs an objective that names a column, such as max:esg.")
        columns = _read_table(self.scores).columns.tolist()
        if set(named).isdisjoint(columns):  # any others are signals
            checks.one_of(f"column of {self.scores}", named[0], columns)


def _names_a_score(name: str) -> bool:
    return name.partition(":")[0] in ("min", "max")


def _read_table(path: Path) -> "pd.DataFrame":
    from mofin.market import read_numbers

    return read_side_file(read_numbers, path).rename(columns=_as_name)


def _as_name(label: str) -> str:
    """A label as a flag names it, such as core_low for "Core low"."""
    return "_".join(label.lower().split())


def _trapezoid_objective(name: str, path: Path) -> "ObjectiveLike":
    """The objective of this name on a file's trapezoids, or the name if the file gives none."""
    table = _read_table(path)
    liquidity = table.filter(like=_LIQUIDITY_PREFIX)
    liquidity = liquidity.rename(columns=lambda column: column.partition("_")[2])
    objectives = mofin.portfolio.trapezoids(table, None if liquidity.empty else liquidity)
    by_name: dict[str, ObjectiveLike] = {objective.name: objective for objective in objectives}
    return by_name.get(name, name)
