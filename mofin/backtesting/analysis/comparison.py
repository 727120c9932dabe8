"""`compare`: whether backtests differ by more than luck."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mofin.backtesting.analysis import significance
from mofin.backtesting.analysis.metrics import MAIN_METRICS, PerformanceMetrics
from mofin.backtesting.analysis.result import Backtest
from mofin.core import DataError, PathLike, checks
from mofin.market import infer_periods_per_year, period_label
from mofin.reporting import Page, write_page


@dataclass(eq=False, repr=False)
class Comparison:
    """Backtests side by side, on the dates that they share.

    Attributes:
        returns: Each backtest's returns on those dates.
        summary: A row per backtest, with its probabilistic and deflated Sharpe ratios.
        intervals: For each backtest and measure, its `estimate`, `low` and `high`.
        differences: For each other backtest and measure, its `estimate` less that of `against`,
            with a paired interval from `low` to `high`.
        overfitting: The probability that the best of them on some bars is below their median on
            the others. Pure luck gives 0.5.
    """

    returns: pd.DataFrame
    summary: pd.DataFrame
    intervals: pd.DataFrame
    differences: pd.DataFrame
    overfitting: float
    against: str
    level: float

    def less_baseline(self, name: str) -> pd.DataFrame:
        """One backtest's rows of `differences`."""
        return self.differences.loc[[name]].droplevel(0)

    def report(self, path: PathLike) -> Path:
        """Write one offline HTML page."""
        return write_page(path, self.page())

    def page(self) -> Page:
        """That page, to use as a chapter of another."""
        from mofin.backtesting.report.tear_sheet import comparison_page

        return comparison_page(self)

    def __repr__(self) -> str:
        shown = self.summary[["cagr", *MAIN_METRICS, "deflated_sharpe"]]
        return (
            f"Compared on {period_label(self.returns.index)}\n{shown.round(4).to_string()}\n\n"
            f"Less {self.against}, with {self.level:.0%} intervals\n"
            f"{self.differences.round(4).to_string()}\n\n"
            f"Probability of backtest overfitting: {self.overfitting:.0%}"
        )


def compare(
    backtests: Mapping[str, Backtest],
    *,
    against: str | None = None,
    trials: int | None = None,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Compare backtests on the dates that they share.

    Args:
        backtests: Two or more, by name.
        against: The one that the others are measured from; the last unless given.
        trials: How many variants you tried in all, if more than these. The deflated Sharpe ratio
            allows for picking the best of that many.
        level, resamples, seed: Of the paired block bootstrap.
    """
    if not isinstance(backtests, Mapping) or not all(
        isinstance(result, Backtest) for result in backtests.values()
    ):
        raise TypeError("compare takes backtests by name, as in {'mine': result, 'other': other}.")
    if len(backtests) < 2:
        raise ValueError("compare needs at least two backtests.")
    named = {str(name): result for name, result in backtests.items()}
    against = list(named)[-1] if against is None else checks.one_of("against", against, named)
    trials = len(named) if trials is None else checks.whole_number("trials", trials, len(named))
    returns, metrics = _shared_returns(named), named[against].metrics
    if not returns.index.equals(named[against].returns.index):
        rates = named[against].accounts["risk_free"].loc[returns.index]
        same_bars = len(named[against].returns.loc[returns.index[0] : returns.index[-1]]) == len(
            returns
        )
        periods = metrics.periods_per_year
        metrics = PerformanceMetrics(
            periods if same_bars else infer_periods_per_year(pd.DatetimeIndex(returns.index)),
            float(rates.mean()) * periods,
        )
    return compare_returns(returns, metrics, against, trials, level, resamples, seed)


def compare_returns(
    returns: pd.DataFrame,
    metrics: PerformanceMetrics,
    against: str,
    trials: int,
    level: float = 0.95,
    resamples: int = 1000,
    seed: int = 0,
) -> Comparison:
    """Compare columns of returns."""
    series, base = (
        np.ascontiguousarray(returns.to_numpy().T),
        returns.columns.tolist().index(against),
    )
    excess, estimates = metrics.excess(series), metrics.main(series)
    summary = metrics.measure(series).set_axis(returns.columns)
    summary["probabilistic_sharpe"] = [significance.probabilistic_sharpe(x) for x in excess]
    summary["deflated_sharpe"] = significance.deflated_sharpes(excess, trials)
    draws = significance.bootstrap(series, metrics, resamples, seed)
    intervals = {
        name: significance.interval_table(estimates[i], draws[i], level)
        for i, name in enumerate(returns.columns)
    }
    differences = {
        name: significance.interval_table(
            estimates[i] - estimates[base], draws[i] - draws[base], level
        )
        for i, name in enumerate(returns.columns)
        if i != base
    }
    return Comparison(
        returns,
        summary,
        pd.concat(intervals, names=["backtest"]),
        pd.concat(differences, names=["backtest"]),
        significance.overfitting_probability(excess),
        against,
        level,
    )


def _shared_returns(backtests: Mapping[str, Backtest]) -> pd.DataFrame:
    if len({getattr(result.equity.index, "tz", None) is None for result in backtests.values()}) > 1:
        raise DataError("Some of the backtests have a time zone and some do not.")
    curves = pd.concat({name: x.equity for name, x in backtests.items()}, axis=1, join="inner")
    if len(curves) < 3:
        periods = "; ".join(f"{n}: {period_label(x.equity.index)}" for n, x in backtests.items())
        raise DataError(f"The backtests share fewer than 3 dates ({periods}).")
    for name, result in backtests.items():
        if result.equity.index[0] == curves.index[0]:
            curves.loc[curves.index[0], name] = result.settings["capital"]
    return curves.pct_change().iloc[1:]
