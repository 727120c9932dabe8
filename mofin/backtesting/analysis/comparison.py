"""Several series of returns side by side, with paired intervals on their differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mofin.backtesting.analysis import significance
from mofin.backtesting.analysis.metrics import PerformanceMetrics
from mofin.backtesting.report.charts import equity_chart
from mofin.backtesting.report.comparison_page import comparison_page
from mofin.backtesting.report.metric_words import metric_columns
from mofin.core import PathLike
from mofin.objectives import FRACTION
from mofin.reporting import (
    Brief,
    Briefed,
    Column,
    Facts,
    Page,
    SortableTable,
    Table,
    plotted,
    sheet_of,
    write_report,
)

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(eq=False, repr=False)
class Comparison(Briefed):
    """Backtests side by side, on the dates that they share.

    Attributes:
        returns: Each backtest's returns on those dates.
        summary: A row per backtest, with its probabilistic and deflated Sharpe ratios.
        intervals: For each backtest and measure, its `estimate`, `low` and `high`.
        differences: For each other backtest and measure, its `estimate` less that of `against`,
            with a paired interval from `low` to `high`.
        overfitting: The probability that the best of them on some bars is below their median on
            the others. Pure luck gives 0.5.
        against: The name of the one that the others are measured from.
        level: The confidence of the intervals.
        risk_free: The annual rate that the ratios are measured against.
        has_risk_free: Whether that rate was given, even as 0.
        periods_per_year: Bars in a year.
        notes: What the backtests said of their data, of hindsight and of what they left out.
    """

    returns: pd.DataFrame
    summary: pd.DataFrame
    intervals: pd.DataFrame
    differences: pd.DataFrame
    overfitting: float
    against: str
    level: float
    risk_free: float
    has_risk_free: bool = False
    periods_per_year: float | None = None
    notes: Sequence[str] = ()

    def less_baseline(self, name: str) -> pd.DataFrame:
        """Return one backtest's rows of `differences`.

        Args:
            name: Which backtest.
        """
        return self.differences.loc[[name]].droplevel(0)

    def report(self, path: PathLike) -> Path:
        """Write one offline HTML page, or a workbook of its main tables.

        Args:
            path: An .html or .xlsx file. It may replace an earlier report, and nothing else.

        Returns:
            Its path.
        """
        return write_report(path, self.page, self._brief, self._sheets)

    def plot(self) -> "Figure":
        """Return a plotly figure of what 1 grew to in each backtest, after costs."""
        return plotted(equity_chart((self.returns + 1).cumprod(), "").figure)

    def page(self) -> Page:
        """Return that page, to use as a chapter of another."""
        others = self.summary.index.drop(self.against)
        return comparison_page(
            returns=self.returns,
            summary=self.summary,
            differences={name: self.less_baseline(name) for name in others},
            against=self.against,
            level=self.level,
            overfitting=self.overfitting,
            risk_free=self.risk_free,
            has_risk_free=self.has_risk_free,
            periods_per_year=self.periods_per_year,
            notes=self.notes,
        )

    def _brief(self) -> Brief:
        page = self.page()
        (facts,) = [block.items for block in page.blocks if isinstance(block, Facts)]
        tables = [block for block in page.blocks if isinstance(block, Table)]
        if page.finding:
            facts = {"Finding": page.finding, **facts}
        return Brief(page.title, facts, tables, self.notes)

    def _sheets(self) -> list[SortableTable]:
        def titled(title: str, figures: pd.DataFrame, caption: str = "") -> SortableTable:
            names = [Column(str(name), each) for name, each in figures.index.to_frame().items()]
            columns = [*names, *metric_columns(figures, self.periods_per_year)]
            return SortableTable(title, columns, caption)

        def by_bound(table: pd.DataFrame) -> pd.DataFrame:
            wide = {name: rows.droplevel(0).T for name, rows in table.groupby(level=0, sort=False)}
            return pd.concat(wide, names=["Backtest", "Figure"])

        interval = f"with the ends of its {self.level:.0%} interval."
        return [
            titled("Performance", self.summary.rename_axis("Backtest")),
            titled("Intervals", by_bound(self.intervals), f"Each figure, {interval}"),
            titled("Differences", by_bound(self.differences), f"From {self.against}, {interval}"),
            sheet_of("Returns", self.returns, "Date", FRACTION),
        ]


def compare_returns(
    returns: pd.DataFrame,
    metrics: PerformanceMetrics,
    against: str,
    trials: int,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Return the comparison of some columns of returns.

    Args:
        returns: Dates by names.
        metrics: The calendar and risk-free rate to measure by.
        against: The column that the others are measured from.
        trials: How many variants were tried in all, for the deflated Sharpe ratio.
        level: The confidence of the intervals.
        resamples: How many times the bars are resampled.
        seed: The same seed gives the same intervals.
    """
    series = np.ascontiguousarray(returns.to_numpy().T)
    excess = metrics.excess(series)
    summary = metrics.measure(series).set_axis(returns.columns)
    summary["probabilistic_sharpe"] = [significance.probabilistic_sharpe(row) for row in excess]
    summary["deflated_sharpe"] = significance.deflated_sharpes(excess, trials)

    estimates = metrics.main(series)
    draws = significance.bootstrap(series, metrics, resamples, seed)
    base = returns.columns.tolist().index(against)
    intervals = {}
    differences = {}
    for row, name in enumerate(returns.columns):
        intervals[name] = significance.interval_table(estimates[row], draws[row], level)
        if row != base:
            differences[name] = significance.interval_table(
                estimates[row] - estimates[base], draws[row] - draws[base], level
            )
    return Comparison(
        returns=returns,
        summary=summary,
        intervals=pd.concat(intervals, names=["backtest"]),
        differences=pd.concat(differences, names=["backtest"]),
        overfitting=significance.overfitting_probability(excess),
        against=against,
        level=level,
        risk_free=metrics.risk_free,
        periods_per_year=metrics.periods_per_year,
    )
