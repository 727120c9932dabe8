"""The Front: the result of every search."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from mofin.core import (
    DataError,
    InfeasibleError,
    PathLike,
    checks,
    counted,
    listing,
    store,
    write_files,
)
from mofin.pareto import indicators
from mofin.pareto.axis import Axis, axis_position
from mofin.pareto.choosing import Choice, Limits
from mofin.pareto.goals import Goals
from mofin.reporting import SMALLEST_SHOWN

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_FORMAT = store.Format("front", version=1)


@dataclass(eq=False, repr=False)
class Front:
    """Solutions and their scores. It is plain data, and keeps the rows that it is given.

    Attributes:
        scores: A row per solution and a column per objective, in natural sign and unit.
        solutions: The same rows: weights by ticker, or whatever else was searched.
        objectives: The name, direction and unit of each column of `scores`.
        details: The same rows: other facts about each solution.
        exact: Whether every point is a proven optimum.
        baselines: Scores of plain alternatives, such as equal weight.
        components: Scores of what solutions are made of, such as single assets.
        returns, baseline_returns: Returns by date of each solution and baseline.
        holdout, holdout_baselines: The same rows' scores on later bars, which took no part in
            the search.
        holdout_returns: Returns on those bars: a column per solution, and then per baseline.
        others, holdout_others: Named sets of further points, drawn beside the front.
        stretches: What the bars of `scores` and of `holdout` are called.
        tables: Further tables by name, each a mapping of `table`, `units` and `caption`.
        attachments: JSON and tables that turn a row back into its solution, such as an agent.
        kind: What one solution is called.
        facts: How the front was made.
        notes: What a reader should know before trusting it.
        make_ranges: Computes `ranges`, on first need, since that takes many more searches.
    """

    scores: pd.DataFrame
    solutions: pd.DataFrame
    objectives: Sequence[Axis]
    _: KW_ONLY
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    exact: bool = False
    baselines: pd.DataFrame | None = None
    components: pd.DataFrame | None = None
    returns: pd.DataFrame | None = None
    baseline_returns: pd.DataFrame | None = None
    holdout: pd.DataFrame | None = None
    holdout_baselines: pd.DataFrame | None = None
    holdout_returns: pd.DataFrame | None = None
    others: dict[str, pd.DataFrame] = field(default_factory=dict)
    holdout_others: dict[str, pd.DataFrame] = field(default_factory=dict)
    stretches: Sequence[str] = ("in sample", "holdout")
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    kind: str = "solution"
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    make_ranges: Callable[[], dict[str, Any]] = field(default=dict, compare=False)

    def __post_init__(self) -> None:
        self.objectives = [Axis(*axis) for axis in self.objectives]
        self.stretches = tuple(self.stretches)
        for axis in self.objectives:
            checks.one_of("direction", axis.direction, ("min", "max"))
        if [axis.name for axis in self.objectives] != self.scores.columns.tolist():
            raise ValueError("The objectives must name the columns of scores, in order.")
        if self.details.columns.empty:
            self.details = pd.DataFrame(index=self.scores.index)
        if not all(self.scores.index.equals(part.index) for part in (self.solutions, self.details)):
            raise ValueError("scores, solutions and details must have the same rows.")

    @property
    def directions(self) -> dict[str, str]:
        """Whether each objective is minimised or maximised."""
        return {axis.name: axis.direction for axis in self.objectives}

    def choose(
        self,
        rule: str | None = None,
        *,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
    ) -> pd.Series:
        """One row of `solutions`. Its `name` is its label, so `scores.loc[row.name]` scores it.

        Rules see each objective scaled from its best on the front, 0, to its worst, 1.

        Args:
            rule: An objective's name, for its best; "knee" or "weighted", for the least sum;
                "tchebycheff", for the least worst objective; "gini", which lies between those;
                "knee:2/3", for the least sum of squares in the middle third of the last risk; or
                "goals".
                The default is "knee", or "tchebycheff" if there is a preference or agents.
            limits: The worst acceptable score by objective, or a pair (least, most). A tuned
                front adds its `worst`, if any point meets that.
            preference: How much each objective matters; one that is not named does not.
            goals: A target or a `Goal` by objective. The best weighted satisfaction wins.
        """
        # A front of agents is often straight, and then its knee is anywhere.
        rule = rule or ("tchebycheff" if self.kind == "agent" and not goals else None)
        if standing := self.attachments.get("limits"):
            limits = {**standing, **(limits or {})}
        choice = Choice(self.objectives, rule, limits, preference, goals)
        return self.solutions.iloc[choice.pick(self.scores.to_numpy(float))]

    def label_of(self, row: "pd.Series | Hashable") -> Any:
        """The label of a row that `choose` gave, or of a label itself."""
        label = row.name if isinstance(row, pd.Series) else row
        if label not in self.solutions.index:
            raise ValueError(f"This front has no row {label!r}. Pass what front.choose() gives.")
        return label

    def position_of(self, row: "pd.Series | Hashable") -> int:
        """Its place among the rows."""
        return self.solutions.index.tolist().index(self.label_of(row))

    def knees(self, segments: int = 3) -> pd.DataFrame:
        """The solution at the knee of each equal segment of the last risk that has any point."""
        rows = []
        for part in range(1, checks.whole_number("segments", segments, 1) + 1):
            with suppress(InfeasibleError):
                rows.append(self.choose(f"knee:{part}/{segments}").name)
        return self.solutions.loc[rows]

    def hypervolume(self, reference: Mapping[str, float] | Sequence[float] | None = None) -> float:
        """The volume that the front dominates; an estimate past six objectives.

        With a reference, the worst score of interest for each objective, it is in natural units
        and compares fronts. Without, objectives are scaled from 0 to 1 and the reference is 1.1.
        """
        signs = np.array([axis.sign for axis in self.objectives])
        costs = self.scores.to_numpy(float) * signs
        costs = costs[indicators.has_all_scores(costs)]
        if reference is None:
            return (
                indicators.hypervolume(indicators.MinMaxScale.of(costs)(costs))
                if len(costs)
                else 0.0
            )
        if isinstance(reference, Mapping | pd.Series):
            placed = {axis_position(str(name), self.objectives): x for name, x in reference.items()}
            reference = [placed[column] for column in sorted(placed)]
        if np.shape(reference) != signs.shape:
            raise ValueError(f"The reference needs a score for each of {listing(self.directions)}.")
        worst = [checks.number("reference", value) for value in reference]
        return indicators.hypervolume(costs, signs * worst)

    @cached_property
    def ranges(self) -> dict[str, Any]:
        """How the weights vary over fronts of resampled data; empty where that is not measured.

        `resamples` gave a front and `failed` did not. If enough did, `low` and `high` are tables
        like `solutions`, and `moved` has the mean share of each row that they held differently.
        """
        return self.make_ranges()

    def stability(self, row: "pd.Series | Hashable | None" = None) -> pd.DataFrame:
        """One portfolio's `weight` by ticker, with its `low` and `high` under resampling.

        They are the 10th and 90th percentiles, so assets that only resamples hold are listed too.
        `attrs["moved"]` is the share of the portfolio that resamples hold differently, on average.

        Args:
            row: What `choose` gives, or a label of `solutions`. The knee unless given.
        """
        label = self.label_of(self.choose() if row is None else row)
        if "low" not in self.ranges:
            raise DataError(
                "Too few resamples of the returns gave a frontier."
                if self.ranges
                else "Stability is known only for a frontier of portfolios fitted to prices."
            )
        sides = {"weight": self.solutions, "low": self.ranges["low"], "high": self.ranges["high"]}
        table = pd.DataFrame({name: side.loc[label] for name, side in sides.items()})
        sizes = table.abs().to_numpy()
        order = np.lexsort((-sizes.max(axis=1), -sizes[:, 0].round(6)))
        table = table.take(order[sizes.max(axis=1)[order] >= SMALLEST_SHOWN])
        table.attrs["moved"] = float(self.ranges["moved"].loc[label, "moved"])
        return table

    def plot(self) -> "Figure":
        """A plotly figure: a scatter, a 3-D scatter or parallel coordinates."""
        from plotly.graph_objects import Figure

        from mofin.pareto.page import front_figure

        return Figure(front_figure(self))

    def report(self, path: PathLike, chosen: pd.Series | None = None) -> Path:
        """Write one offline, interactive HTML page. It opens on `chosen`, or else on the knee."""
        from mofin.pareto.page import front_page
        from mofin.reporting import write_page

        return write_page(path, front_page(self, chosen))

    def save(self, folder: PathLike) -> None:
        """Save as JSON and arrays, with CSV copies of the main tables for other programs."""
        write_files(folder, _FORMAT.name, self.files())

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by file name."""
        exports = {"scores": self.scores, "solutions": self.solutions, "details": self.details}
        if self.holdout is not None:
            exports["holdout"] = self.holdout
        exports |= {name: part["table"] for name, part in self.tables.items()}
        content = {part.name: getattr(self, part.name) for part in fields(self) if part.compare}
        if self.ranges:
            content["ranges"] = self.ranges
        return store.csv_files(exports) | _FORMAT.encode(content)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Open a saved front. Loading runs no code."""
        return _FORMAT.load(folder, lambda saved: cls._from_saved(**saved))

    @classmethod
    def _from_saved(cls, ranges: dict[str, Any] | None = None, **content: Any) -> Self:
        return cls(**content, make_ranges=(ranges or {}).copy)

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        size = counted(len(self), ("exact " if self.exact else "") + self.kind)
        return f"Front of {size}\n{self.scores.to_string(max_rows=10)}"
