"""The Front: the result of every search."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from mofin.core import (
    DataError,
    Floats,
    InfeasibleError,
    PathLike,
    checks,
    listing,
    write_files,
)
from mofin.market import MarketLike, as_market
from mofin.objectives import BaseObjective, ObjectiveLike
from mofin.pareto import indicators, saving
from mofin.pareto.axis import axis_position
from mofin.pareto.choosing import BALANCED, ROW_OR_RULE, Choice
from mofin.pareto.data import FrontData
from mofin.pareto.goals import Goals
from mofin.pareto.limits import Limits
from mofin.pareto.ranges import NOT_ASKED_FOR
from mofin.pareto.reasons import Reason
from mofin.pareto.report.figures import tradeoffs_of
from mofin.pareto.report.notebook import front_about, front_brief, front_sheets
from mofin.pareto.report.page import page_of
from mofin.pareto.report.promises import with_finding
from mofin.pareto.rescoring import Rescoring
from mofin.pareto.risk import contributions
from mofin.pareto.risk.lines import GroupsLike, check_groups_fit, grouping_for
from mofin.pareto.risk.stress import Periods, Shocks, Stress, stress_test
from mofin.reporting import Brief, Briefed, Command, Page, plotted, write_report

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Front(FrontData, Briefed):
    """Solutions and their scores, with the means to choose, measure, draw and save them.

    It takes the fields of `FrontData`, which explains them all.

    Attributes:
        scores: A row per solution and a column per objective, in natural sign and unit.
        solutions: The same rows: weights by ticker, or whatever else was searched.
        chosen: The label of the row that its page opens on and that orders follow, if any.
        details: The same rows: other facts about each solution.
        baselines: Scores of plain alternatives, such as equal weight.
        holdout: The same rows' scores on later bars, if some were held out.
        expected: For portfolios, the same rows' scores on forward estimates.
        notes: What a reader should know before trusting it.
    """

    def choose(
        self,
        rule: ObjectiveLike | None = None,
        *,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
        row: Hashable | None = None,
    ) -> pd.Series:
        """Return one row of `solutions`. `scores.loc[row.name]` has its scores.

        Rules see each objective scaled from its best on the front, 0, to its worst, 1. A ratio
        below zero counts by its `merits`, so that more risk is never better.

        Args:
            rule: "balanced", for the portfolio of greatest utility on forward estimates; an
                objective, for its best, which among portfolios need not be one of the front's;
                a signal of the market with its direction, such as "max:value";
                "knee" or "weighted", for the least sum; "tchebycheff", for the least worst
                objective; "gini", which lies between those; "knee:2/3", for the least sum of
                squares in the middle third of the last risk; or "goals". Unless given it is
                "tchebycheff" with a preference or among agents, and otherwise `default_rule`:
                "balanced" for most frontiers of portfolios, and "knee" for other fronts.
            limits: The worst acceptable score by objective, or a pair (least, most). A tuned
                front adds its `worst`, if any point meets that.
            preference: Each objective's share. Those that are not named split what is left of 1.
            goals: A target or a `Goal` by objective. The best weighted satisfaction wins.
            row: A row's label, in place of all the others.

        Raises:
            InfeasibleError: If no point meets the limits.
        """
        if row is not None:
            if rule or limits or preference or goals:
                raise ValueError(ROW_OR_RULE)
            return self.solutions.iloc[self.position_of(row)]
        choice = self.choice(rule, limits=limits, preference=preference, goals=goals)
        chosen = self.solutions.iloc[self._pick(choice)]
        self.reasons[chosen.name] = Reason.of(choice, self.objectives)
        return chosen

    def _pick(self, choice: Choice) -> int:
        utilities = self._utilities() if choice.is_balanced else None
        other_scores = None
        if choice.other_objective is not None:
            other_scores = self._merits_by(choice.other_objective)
        merits = None if self.merits is None else self.merits.to_numpy(float)
        return choice.pick(
            self.scores.to_numpy(float), merits, utilities=utilities, other_scores=other_scores
        )

    def choice(
        self,
        rule: ObjectiveLike | None = None,
        *,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        goals: Goals | None = None,
    ) -> Choice:
        """Return the checked rule that `choose` would apply. Its `rule` is the rule's name.

        Args:
            rule: A rule's name or an objective. The front's default unless given.
            limits: The worst acceptable score by objective, or a pair (least, most).
            preference: Each objective's share.
            goals: A target or a `Goal` by objective.
        """
        return Choice(
            self.objectives,
            rule,
            {**self.standing_limits, **(limits or {})},
            preference,
            goals,
            default_rule=self.default_rule or self.kind.default_rule,
            of_portfolios=self.kind.holds_weights or self.make_rescoring is not None,
        )

    def _utilities(self) -> Floats:
        if self.expectations is None:
            raise DataError(
                f'The rule "{BALANCED}" needs forward estimates, and this front has none. '
                f"{self._choices_left()}"
            )
        return self.expectations.utilities.to_numpy(float)

    def _merits_by(self, objective: BaseObjective) -> Floats:
        if self.rescoring is None:
            raise DataError(
                f"This front keeps no data to score its rows on {objective.name}. "
                f"{self._choices_left()}"
            )
        return self.rescoring.merits(objective)

    def _choices_left(self) -> str:
        names = listing(["knee", *self.directions])
        return f"Choose a row, or by one of {names}, or find the frontier again."

    def chosen_solution(self) -> pd.Series:
        """Return the row of `solutions` that is `chosen`, or what `choose()` gives if none is."""
        if self.chosen is None:
            return self.choose()
        return self.solutions.iloc[self.position_of(self.chosen)]

    def label_of(self, row: "pd.Series | Hashable") -> Any:
        """Return a row's label in the index of `solutions`.

        Args:
            row: What `choose` gives, or a label itself.
        """
        label = row.name if isinstance(row, pd.Series) else row
        if label not in self.solutions.index:
            labels = self.solutions.index.tolist()
            known = f" Its rows run from {labels[0]!r} to {labels[-1]!r}." if labels else ""
            raise ValueError(f"This front has no row {label!r}.{known}")
        return label

    def position_of(self, row: "pd.Series | Hashable") -> int:
        """Return a row's place among the rows, counted from 0.

        Args:
            row: What `choose` gives, or a label of `solutions`.
        """
        return self.solutions.index.tolist().index(self.label_of(row))

    def knees(self, segments: int = 3) -> pd.DataFrame:
        """Return the solution at the knee of each equal segment of the last risk.

        Args:
            segments: How many segments. One that holds no point gives no row.
        """
        checks.whole_number("segments", segments, 1)
        labels = []
        for segment in range(1, segments + 1):
            with suppress(InfeasibleError):
                labels.append(self.choose(f"knee:{segment}/{segments}").name)
        return self.solutions.loc[labels]

    def hypervolume(self, reference: Mapping[str, float] | Sequence[float] | None = None) -> float:
        """Return the volume that the front dominates; an estimate past six objectives.

        Args:
            reference: The worst score of interest for each objective, by name or in order. The
                volume is then in natural units, and compares fronts. Without it, objectives are
                scaled from 0 to 1 and the reference is 1.1.
        """
        signs = np.array([axis.sign for axis in self.objectives])
        losses = self.scores.to_numpy(float) * signs
        losses = losses[indicators.has_all_scores(losses)]
        if reference is not None:
            return indicators.hypervolume(losses, signs * self._reference_point(reference))
        if not len(losses):
            return 0.0
        return indicators.hypervolume(indicators.MinMaxScale.of(losses)(losses))

    def _reference_point(self, reference: Mapping[str, float] | Sequence[float]) -> Floats:
        if isinstance(reference, Mapping | pd.Series):
            by_column = {
                axis_position(str(name), self.objectives): worst
                for name, worst in reference.items()
            }
            reference = [by_column[column] for column in sorted(by_column)]
        if np.shape(reference) != (len(self.objectives),):
            raise ValueError(f"The reference needs a score for each of {listing(self.directions)}.")
        return np.array([checks.number("reference", worst) for worst in reference])

    def stability(self, row: "pd.Series | Hashable | None" = None) -> pd.DataFrame:
        """Return one portfolio's `weight` by ticker, with its `low` and `high` under resampling.

        They are the 10th and 90th percentiles, so assets that only resamples hold are listed too.
        `attrs["moved"]` is the share of the portfolio that resamples hold differently, on average.
        A searched frontier is searched again for this. Its page and its files have the ranges of
        all rows only once this has been called.

        Args:
            row: What `choose` gives, or a label of `solutions`. The chosen row unless given.
        """
        label = self.label_of(self.chosen_solution() if row is None else row)
        if self.ranges is None and self.defers_ranges:
            raise DataError(f"This front was saved without its ranges. {NOT_ASKED_FOR}")
        if self.ranges is None:
            raise DataError(
                "Stability is known only for a frontier of portfolios fitted to prices."
            )
        if self.ranges.bands is None:
            raise DataError("Too few resamples of the returns gave a frontier.")
        return self.ranges.bands.around(self.solutions, label)

    def risk_contributions(
        self,
        row: "pd.Series | Hashable | None" = None,
        by: str | None = None,
        *,
        groups: GroupsLike | None = None,
    ) -> pd.DataFrame:
        """Return where one portfolio's risk comes from, under the front's own covariance.

        `contribution` adds up to the annual volatility, and `share` to 1. With a benchmark of
        weights, `active_contribution` adds up to the tracking error, and `share_of_active` to 1.

        Args:
            row: What `choose` gives, or a label of `solutions`. The chosen row unless given.
            by: "asset"; "group", or the name of one of several groupings; or "factor", under a
                factor model. It is "group" if groups are given, and otherwise "asset".
            groups: Each ticker's group, in place of those of the front's constraints.
        """
        weights = self._weights_of(row)
        sample = self._kept_rescoring().risk_sample
        by, group_of = grouping_for(by, groups, self.groups, others=["factor"])
        is_by_factor = by == "factor" and not group_of
        split = contributions.by_factor if is_by_factor else contributions.by_asset
        table = split(sample, weights.to_numpy(float))
        if group_of is not None:
            check_groups_fit(sample.tickers, group_of)
            table = contributions.by_group(table, group_of)
        table.attrs.update(by=by, row=self.solutions.index.tolist()[self.position_of(weights)])
        return table

    def stress(
        self,
        row: "pd.Series | Hashable | None" = None,
        market: MarketLike | None = None,
        *,
        periods: Periods | None = None,
        shocks: Shocks | None = None,
        unpriced: str = "error",
        spread: bool = True,
    ) -> Stress:
        """Return what one portfolio would have made in past periods, and would under shocks.

        Args:
            row: What `choose` gives, or a label of `solutions`. The chosen row unless given.
            market: Prices that span the periods, which may lie outside the fitted bars.
            periods: By name, in a list, or one alone. Each is (start, end), from the first close
                to the last between those dates; or one year, month or day, from the close before.
            shocks: Returns by ticker or factor, such as {"AAPL": -0.2}, or several such by name.
            unpriced: For an asset that lacks a price in a period: "error"; "estimate", to move it
                as the front's covariance expects from the others; or "flat", to hold it still.
            spread: Whether a shock carries to all else, as the front's covariance expects.
        """
        return stress_test(
            self._weights_of(row),
            None if market is None else as_market(market),
            lambda: self._kept_rescoring().sample,
            periods,
            shocks,
            unpriced=unpriced,
            spread=spread,
        )

    def _weights_of(self, row: "pd.Series | Hashable | None") -> pd.Series:
        if not self.kind.holds_weights:
            raise DataError(f"This is for a front of portfolios, and not of {self.kind.noun}s.")
        return self.chosen_solution() if row is None else self.solutions.iloc[self.position_of(row)]

    def _kept_rescoring(self) -> Rescoring:
        if self.rescoring is None:
            raise DataError("This front keeps no covariance. Find the frontier again.")
        return self.rescoring

    def plot(self) -> "Figure":
        """Return a plotly figure: a scatter, a 3-D scatter or parallel coordinates."""
        selected = self._selected(None)
        return plotted(with_finding(tradeoffs_of(self).figure(selected), self))

    def page(self, chosen: pd.Series | None = None, orders: Command | None = None) -> Page:
        """Return the page that `report` writes, as blocks.

        Args:
            chosen: The row that it opens on, as `choose` gives it. The chosen row unless given.
            orders: The command that follows its saved run. The page adds the row to it.
        """
        return page_of(self, self._selected(chosen) if len(self) else None, orders)

    def report(self, path: PathLike, chosen: pd.Series | None = None) -> Path:
        """Write one offline HTML page, or a workbook of its main tables.

        Args:
            path: An .html or .xlsx file. It may replace an earlier report, and nothing else.
            chosen: The row that it opens on, as `choose` gives it. The chosen row unless given.

        Returns:
            The path that was written.
        """

        def about() -> Brief:
            return front_about(
                self, self.scores.index[self._selected(chosen)] if len(self) else None
            )

        return write_report(
            path, lambda: self.page(chosen), about, lambda: list(front_sheets(self))
        )

    def _selected(self, chosen: pd.Series | None) -> int:
        if not len(self):
            raise InfeasibleError("This front is empty, so there is nothing to show.")
        if not (chosen is None or isinstance(chosen, pd.Series)):
            raise TypeError("chosen must be a row of solutions, such as front.choose() gives.")
        return self.position_of(self.chosen_solution() if chosen is None else chosen)

    def save(self, folder: PathLike, chosen: "pd.Series | Hashable | None" = None) -> None:
        """Save as JSON and arrays, with CSV copies of the main tables for other programs.

        Args:
            folder: Where to save it. An earlier front there is replaced.
            chosen: The row to save as the chosen one, or its label. `self.chosen` unless given.
        """
        write_files(folder, saving.FORMAT.name, self.files(chosen))

    def files(self, chosen: "pd.Series | Hashable | None" = None) -> dict[str, bytes]:
        """Return what `save` writes, by file name.

        Args:
            chosen: The row to save as the chosen one, or its label. `self.chosen` unless given.
        """
        row = self.chosen if chosen is None else chosen
        return saving.front_files(self, None if row is None else self.position_of(row))

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Return a saved front. Loading runs no code.

        Args:
            folder: Where it was saved.
        """
        return saving.load_front(folder, cls)

    def _brief(self) -> Brief:
        return front_brief(self)
