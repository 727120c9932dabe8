"""What a front holds. Producers fill it, and pages and saved files read it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from mofin.core import Floats, checks
from mofin.market import usual_periods_per_year
from mofin.objectives import DIRECTIONS, Unit, as_unit
from mofin.pareto.appraisal import Expectations, Landmarks
from mofin.pareto.axis import Axis
from mofin.pareto.kinds import KINDS, SOLUTION, SolutionKind
from mofin.pareto.merits import merit_notes
from mofin.pareto.ranges import WeightRanges
from mofin.pareto.reasons import Reason
from mofin.pareto.rescoring import Rescoring
from mofin.pareto.review import Review
from mofin.pareto.risk.lines import Groupings
from mofin.reporting import Term

# A key in the `attrs` of a front's `solutions`, which pandas hands on to rows and selections.
CHOSEN_UNTIL = "chosen_until"


@dataclass(frozen=True, eq=False)
class ExtraTable:
    """A further table that a front's producer adds, such as every trial of a tuning run.

    Attributes:
        table: The values. `extra["table"]` gives them too.
        units: The unit of each column that has one.
        caption: A sentence under its heading.
    """

    table: pd.DataFrame
    units: Mapping[str, Unit]
    caption: str

    def __getitem__(self, key: Literal["table"]) -> pd.DataFrame:
        if key != "table":
            raise KeyError(f'{key!r} is not a key. The values are under "table".')
        return self.table


@dataclass(eq=False, repr=False)
class FrontData:
    """Solutions and their scores. It is plain data, and keeps the rows that it is given.

    Attributes:
        scores: A row per solution and a column per objective, in natural sign and unit.
        solutions: The same rows: weights by ticker, or whatever else was searched. For
            portfolios and baskets, `attrs["chosen_until"]` is the last bar that chose them.
        objectives: The name, direction and unit of each column of `scores`.
        kind: What one solution is, such as PORTFOLIO.
        chosen: The label of the row that was chosen, if any. It is saved with the front, its page
            opens on it, and orders follow it.
        reasons: By label, the choice that last gave each row. The chosen row's is saved.
        default_rule: The rule that `choose` takes when it is given none. The kind's unless given.
        merits: What ranks the rows in place of `scores`, if any ratio is below zero. `rank_by`
            sets it.
        details: The same rows: other facts about each solution.
        part_details: Columns of `details` that are shown after a solution's own parts, because
            solutions may differ only in those.
        holdings: For rows that are not weights, such as agents, the same rows' average weights by
            ticker: on the bars of `holdout` if there are any, and otherwise on those of `scores`.
        exact: Whether every point is a proven optimum.
        is_selection: Whether the rows were picked and tested one by one, and are no frontier.
        standing_limits: The worst acceptable score by objective, which every choice keeps to.
        baselines: Scores of plain alternatives, such as equal weight.
        components: Scores of what solutions are made of, such as single assets.
        returns: Returns by date of each solution.
        baseline_returns: Returns by date of each baseline.
        holdout: The same rows' scores on later bars, which took no part in the search.
        holdout_baselines: The baselines' scores on those bars.
        holdout_returns: Returns on those bars: a column per solution, and then per baseline.
        promised: For walk-forward results, the scores that the fits expected of the same rows.
        promised_baselines: What they expected of any baselines.
        others: Scores of named sets of further points, drawn beside the front.
        holdout_others: Their scores on the later bars.
        stretches: What the bars of `scores` and of `holdout` are called.
        groups: For portfolios, each ticker's group by grouping, as their constraints gave them.
        tables: Further tables by name.
        attachments: JSON and tables that turn a row back into its solution, such as an agent.
            Only the front's producer reads them.
        unsaved: The like that a saved front cannot keep, such as strategies with a user's code.
        facts: How the front was made.
        notes: What a reader should know before trusting it.
        defers_ranges: Whether its page and its files go without `ranges` until someone reads them.
        make_ranges: Computes `ranges`, on first need, since that takes many more searches.
        make_expectations: Computes `expectations`, on first need.
        make_landmarks: Computes `landmarks`, on first need.
        make_rescoring: Computes `rescoring`, on first need.
        make_review: Computes `review`, on first need.
    """

    scores: pd.DataFrame
    solutions: pd.DataFrame
    objectives: Sequence[Axis]
    _: KW_ONLY
    kind: SolutionKind = SOLUTION
    chosen: Hashable | None = None
    reasons: dict[Hashable, Reason] = field(default_factory=dict)
    default_rule: str | None = None
    merits: pd.DataFrame | None = None
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    part_details: Sequence[str] = ()
    holdings: pd.DataFrame | None = None
    exact: bool = False
    is_selection: bool = False
    standing_limits: dict[str, float] = field(default_factory=dict)
    baselines: pd.DataFrame | None = None
    components: pd.DataFrame | None = None
    returns: pd.DataFrame | None = None
    baseline_returns: pd.DataFrame | None = None
    holdout: pd.DataFrame | None = None
    holdout_baselines: pd.DataFrame | None = None
    holdout_returns: pd.DataFrame | None = None
    promised: pd.DataFrame | None = None
    promised_baselines: pd.DataFrame | None = None
    others: dict[str, pd.DataFrame] = field(default_factory=dict)
    holdout_others: dict[str, pd.DataFrame] = field(default_factory=dict)
    stretches: Sequence[str] = ("in sample", "holdout")
    groups: Groupings = field(default_factory=dict)
    tables: dict[str, ExtraTable] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    unsaved: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    defers_ranges: bool = False
    make_ranges: Callable[[], WeightRanges] | None = field(default=None, compare=False)
    make_expectations: Callable[[], Expectations | None] | None = field(default=None, compare=False)
    make_landmarks: Callable[[], Landmarks | None] | None = field(default=None, compare=False)
    make_rescoring: Callable[[], Rescoring] | None = field(default=None, compare=False)
    make_review: Callable[[], Review] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self.objectives = [_checked(Axis(*axis)) for axis in self.objectives]
        self.stretches = tuple(self.stretches)
        self.part_details = tuple(self.part_details)
        if self.kind not in KINDS.values():
            raise TypeError(f"kind must be one such as mofin.pareto.PORTFOLIO, not {self.kind!r}.")
        if [axis.name for axis in self.objectives] != self.scores.columns.tolist():
            raise ValueError("The objectives must name the columns of scores, in order.")
        if self.details.columns.empty:
            self.details = pd.DataFrame(index=self.scores.index)
        if not all(self.scores.index.equals(part.index) for part in (self.solutions, self.details)):
            raise ValueError("scores, solutions and details must have the same rows.")
        if self.kind.dates_its_rows:
            self._date_rows()

    def _date_rows(self) -> None:
        tables = [self.returns]
        if self.kind.holdout_helps_choose:
            tables.append(self.holdout_returns)
        last_bars = [table.index[-1] for table in tables if table is not None and len(table)]
        if last_bars and isinstance(last_bars[0], pd.Timestamp):
            self.solutions.attrs[CHOSEN_UNTIL] = max(last_bars).isoformat()

    def rank_by(self, merits: Floats) -> None:
        """Keep the rows' merits if they differ from their scores, and say so in the notes.

        Args:
            merits: The value of each objective's `for_ranking`, (rows, objectives).
        """
        if not np.array_equal(merits, self.scores.to_numpy(float), equal_nan=True):
            self.merits = pd.DataFrame(merits, self.scores.index, self.scores.columns)
            self.notes += merit_notes(self.scores, self.merits, self.kind.noun)

    @property
    def directions(self) -> dict[str, str]:
        """Whether each objective is minimised or maximised."""
        return {axis.name: axis.direction for axis in self.objectives}

    @cached_property
    def periods_per_year(self) -> float | None:
        """The bars in a year of its `returns`, by their dates; None if it has no dated ones."""
        dates = None if self.returns is None else self.returns.index
        if not isinstance(dates, pd.DatetimeIndex) or len(dates) < 2:
            return None
        return usual_periods_per_year(dates)

    @property
    def terms(self) -> dict[str, Term]:
        """Each objective's label and explanation for people, by name."""
        return {axis.name: axis.term(self.periods_per_year) for axis in self.objectives}

    @cached_property
    def ranges(self) -> WeightRanges | None:
        """How the weights vary over fronts of resampled data; None where that is not measured."""
        return None if self.make_ranges is None else self.make_ranges()

    @property
    def ranges_are_computed(self) -> bool:
        """Whether there are `ranges` that can be read without any more searches."""
        return vars(self).get("ranges") is not None

    @property
    def shown_ranges(self) -> WeightRanges | None:
        """The `ranges` that its page and its files hold: none that wait to be asked for."""
        return None if self.defers_ranges and not self.ranges_are_computed else self.ranges

    @cached_property
    def expectations(self) -> Expectations | None:
        """What to expect of the portfolios on later bars; None where that is not estimated."""
        return None if self.make_expectations is None else self.make_expectations()

    @property
    def expected(self) -> pd.DataFrame | None:
        """The rows of `scores` on forward estimates; None where there are no such estimates."""
        return None if self.expectations is None else self.expectations.scores

    @property
    def expected_baselines(self) -> pd.DataFrame | None:
        """The rows of `baselines` on the same estimates."""
        return None if self.expectations is None else self.expectations.baselines

    @property
    def shown_expectations(self) -> Expectations | None:
        """The `expectations`, unless they only repeat the scores."""
        found = self.expectations
        return found if found is not None and found.basis else None

    @property
    def shown_facts(self) -> dict[str, str]:
        """The `facts`, and what any expected scores rest on."""
        found = self.shown_expectations
        return self.facts if found is None else self.facts | {"Expected": found.basis}

    @cached_property
    def landmarks(self) -> Landmarks | None:
        """The portfolios of `mofin.optimize`, beside a frontier; None where there are none."""
        return None if self.make_landmarks is None else self.make_landmarks()

    @cached_property
    def rescoring(self) -> Rescoring | None:
        """What scores the rows on any other objective; None if the front keeps no such data."""
        return None if self.make_rescoring is None else self.make_rescoring()

    @cached_property
    def review(self) -> Review | None:
        """For walk-forward results, their intervals and their finding; otherwise None."""
        return None if self.make_review is None else self.make_review()

    def __len__(self) -> int:
        return len(self.scores)


def _checked(axis: Axis) -> Axis:
    checks.one_of("direction", axis.direction, DIRECTIONS)
    return axis._replace(unit=as_unit(axis.unit))
