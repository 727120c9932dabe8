"""The page of several backtests side by side."""

from collections.abc import Mapping

import pandas as pd

from mofin.backtesting.analysis.metrics import MAIN_METRICS, METRIC_UNITS
from mofin.backtesting.report.charts import drawdown_chart, equity_chart
from mofin.core import counted, listing
from mofin.market import period_label
from mofin.objectives import FRACTION
from mofin.reporting import Facts, Page, Table, format_value, risk_free_fact

_SHOWN = ("cagr", *MAIN_METRICS, "probabilistic_sharpe", "deflated_sharpe")


def comparison_page(
    returns: pd.DataFrame,
    summary: pd.DataFrame,
    differences: Mapping[str, pd.DataFrame],
    against: str,
    level: float,
    overfitting: float,
    risk_free: float,
    has_risk_free: bool,
) -> Page:
    """Return the page of a comparison.

    Args:
        returns: Dates by backtests.
        summary: Backtests by metrics.
        differences: For each other backtest, intervals of its metrics less those of `against`.
        against: The name of the baseline.
        level: The confidence of the intervals.
        overfitting: The probability of backtest overfitting.
        risk_free: The annual rate that the ratios are measured against.
        has_risk_free: Whether that rate was given, even as 0.
    """
    facts = {
        "Judged on": f"{counted(len(returns), 'return')} from {period_label(returns.index)}",
        **risk_free_fact(risk_free, is_given=has_risk_free),
        "Probability of overfitting": f"{format_value(overfitting, FRACTION)}; luck gives 50%",
    }
    if ruined := ruined_among(returns):
        facts["Ruined"] = f"{ruined}, whatever the ratios say. The comparison ends there."
    performance = [
        [str(name), *(metric_text(metric, figures[metric]) for metric in _SHOWN)]
        for name, figures in summary.iterrows()
    ]
    gaps = [
        [name, *(_estimate_text(intervals, metric) for metric in MAIN_METRICS)]
        for name, intervals in differences.items()
    ]
    caption = f"With {level:.0%} intervals from a paired block bootstrap."
    blocks = [
        Facts(facts),
        equity_chart((returns + 1).cumprod(), "Growth of 1, after costs."),
        Table("Performance", ["", *_SHOWN], performance),
        Table(f"Less {against}", ["", *MAIN_METRICS], gaps, caption),
        drawdown_chart(returns),
    ]
    return Page("Backtests compared", " · ".join(returns.columns), blocks)  # type: ignore[arg-type]


def ruined_among(returns: pd.DataFrame) -> str:
    """Return the names of the series that lost everything, joined by commas.

    Args:
        returns: Dates by names.
    """
    return listing(returns.columns[(returns <= -1).any()])


def metric_text(metric: str, value: float) -> str:
    """Return a figure in its metric's unit.

    Args:
        metric: A name in a backtest's summary.
        value: The figure.
    """
    return format_value(float(value), METRIC_UNITS[metric])


def interval_text(intervals: pd.DataFrame, metric: str) -> str:
    """Return one metric's interval, as in "4.10% to 9.30%".

    Args:
        intervals: Metrics by `low` and `high`.
        metric: Which row.
    """
    low = metric_text(metric, intervals["low"][metric])
    high = metric_text(metric, intervals["high"][metric])
    return f"{low} to {high}"


def _estimate_text(intervals: pd.DataFrame, metric: str) -> str:
    estimate = metric_text(metric, intervals["estimate"][metric])
    return f"{estimate} ({interval_text(intervals, metric)})"
