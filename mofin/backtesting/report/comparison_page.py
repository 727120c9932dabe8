"""The page of several backtests side by side."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mofin.backtesting.analysis.metrics import MAIN_METRICS
from mofin.backtesting.report.charts import drawdown_chart, equity_chart
from mofin.backtesting.report.drawdown_tables import worst_of_each
from mofin.backtesting.report.metric_words import (
    explanations,
    interval_text,
    luck_clause,
    metric_term,
    metric_text,
)
from mofin.core import counted, listing
from mofin.market import period_label
from mofin.objectives import FRACTION
from mofin.reporting import Block, Facts, Notes, Page, Table, Term, format_value, risk_free_fact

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
    periods_per_year: float | None,
    notes: Sequence[str],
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
        periods_per_year: Bars in a year.
        notes: The backtests' cautions.
    """
    facts = {
        "Judged on": f"{counted(len(returns), 'return')} from {period_label(returns.index)}",
        **risk_free_fact(risk_free, is_given=has_risk_free),
        "Probability of overfitting": (
            f"{format_value(overfitting, FRACTION)}: how often the best on half of the dates is "
            "below the median on the rest. Luck gives 50%."
        ),
    }
    if ruined := ruined_among(returns):
        facts["Ruined"] = f"{ruined}, whatever the ratios say. The comparison ends there."
    performance = [
        [str(name), *(metric_text(metric, figures[metric]) for metric in _SHOWN)]
        for name, figures in summary.iterrows()
    ]
    terms = {metric: metric_term(metric, periods_per_year) for metric in _SHOWN}
    labels = [term.label for term in terms.values()]
    blocks: list[Block] = [
        Facts(facts),
        Notes(notes),
        equity_chart((returns + 1).cumprod(), "Growth of 1, after costs."),
        Table("Performance", ["", *labels], performance, terms=explanations(terms.values())),
        _differences_table(differences, against, level, terms),
        drawdown_chart(returns),
        worst_of_each(returns, periods_per_year),
    ]
    finding = _finding(returns, summary, differences, against, level)
    return Page("Backtests compared", " · ".join(returns.columns), blocks, finding)


def _finding(
    returns: pd.DataFrame,
    summary: pd.DataFrame,
    differences: Mapping[str, pd.DataFrame],
    against: str,
    level: float,
) -> str:
    """Whether the best of the others has a higher Sharpe ratio than the baseline."""
    if ruined := ruined_among(returns):
        return f"{ruined} lost everything, and the comparison ends there."
    sharpes = summary["sharpe"].dropna()
    if against not in sharpes.index or len(sharpes) == 1:
        riskless = listing(summary.index.difference(sharpes.index))
        return f"{riskless} took no risk, so Sharpe ratios cannot rank them."
    if (sharpes < 0).all():
        return "All made less than cash, so their Sharpe ratios do not rank them."
    rival = str(sharpes.drop(against).idxmax())
    gap, low, high = differences[rival].T["sharpe"].tolist()
    best, other = (rival, against) if gap > 0 else (against, rival)
    if gap < 0:
        low, high = -high, -low
    elif gap == 0:
        return f"None has a higher Sharpe ratio than {against}, and {rival} has the same."
    return (
        f"The highest Sharpe ratio is that of {best}: {sharpes[best]:z.2f}, against "
        f"{sharpes[other]:z.2f} for {other}. The lead is {abs(gap):.2f} ({level:.0%} interval: "
        f"{low:+.2f} to {high:+.2f}), {luck_clause(low, high)}."
    )


def ruined_among(returns: pd.DataFrame) -> str:
    """Return the names of the series that lost everything, joined by commas.

    Args:
        returns: Dates by names.
    """
    return listing(returns.columns[(returns <= -1).any()])


def _differences_table(
    differences: Mapping[str, pd.DataFrame], against: str, level: float, terms: Mapping[str, Term]
) -> Table:
    rows = []
    for name, intervals in differences.items():
        for metric in MAIN_METRICS:
            estimate, low, high = intervals.T[metric].tolist()
            gap = [metric_text(metric, estimate), interval_text(intervals, metric)]
            is_clear = bool(low * high > 0)
            shown_name = name if metric == MAIN_METRICS[0] else ""
            rows.append([shown_name, terms[metric].label, *gap, format_value(is_clear)])
    header = ["", "", "Difference", f"{level:.0%} interval", "More than luck"]
    caption = (
        "Intervals come from resampling the same dates for both. "
        "Luck could explain a difference whose interval holds zero."
    )
    return Table(f"Differences from {against}", header, rows, caption, words=(0, 1))
