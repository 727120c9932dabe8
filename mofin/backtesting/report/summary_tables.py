"""A backtest's main figures as tables of text, for a terminal or a page."""

from collections.abc import Iterable

from mofin.backtesting.analysis.comparison import Comparison
from mofin.backtesting.analysis.metrics import ACTIVE_UNITS, MAIN_METRICS
from mofin.backtesting.report.metric_words import (
    explanations,
    interval_text,
    metric_term,
    metric_text,
)
from mofin.backtesting.report.verdict import STRATEGY
from mofin.backtesting.report.view import BacktestView
from mofin.objectives import ANNUAL, MONEY
from mofin.reporting import Table, Term, format_value

_CAPITAL = Term("Capital", "The money that it started with.", MONEY)
_FINAL_EQUITY = Term("Final equity", "What the account was worth at the end.", MONEY)
_INCOME = Term("Income: interest on cash", "What idle cash earned. It is not a cost.", MONEY)
_TOTAL_COSTS = Term("Total costs", "The costs above, added up over the whole run.", MONEY)
_YEARLY_COSTS = Term("Total costs, yearly", "What they took from equity in a year.", ANNUAL)
_INTERVAL_MEANING = "Where the figure may truly lie, from resampling the run's own returns."
_PERFORMANCE_METRICS = (
    "cagr",
    "return",
    "volatility",
    "sharpe",
    "sortino",
    "calmar",
    "max_drawdown",
    "value_at_risk",
    "cvar",
    "skewness",
    "kurtosis",
    "probabilistic_sharpe",
)


def performance_table(beside: Comparison) -> Table:
    """Return the strategy's return and risk beside its baselines', with intervals.

    Args:
        beside: What `compare_with_baselines` gave.
    """
    intervals = beside.intervals.loc[[STRATEGY]].droplevel(0)
    terms = {name: metric_term(name, beside.periods_per_year) for name in _PERFORMANCE_METRICS}
    rows = []
    for metric, term in terms.items():
        own, *others = (metric_text(metric, value) for value in beside.summary[metric])
        interval = interval_text(intervals, metric) if metric in MAIN_METRICS else ""
        rows.append([term.label, own, interval, *others])
    interval_label = f"{beside.level:.0%} interval"
    header = ["", STRATEGY, interval_label, *beside.summary.index[1:]]
    explained = {interval_label: _INTERVAL_MEANING} | explanations(terms.values())
    return Table("Performance", header, rows, "After costs. Ratios are yearly.", terms=explained)


def trading_table(result: BacktestView) -> Table:
    """Return the strategy's income, exposure, turnover and costs.

    Args:
        result: The backtest.
    """
    summary = result.summary()

    def from_summary(metrics: Iterable[str]) -> list[tuple[Term, float]]:
        periods_per_year = result.metrics.periods_per_year
        return [(metric_term(name, periods_per_year), summary[name]) for name in metrics]

    figures = [
        (_CAPITAL, result.config.capital),
        (_FINAL_EQUITY, result.equity.iloc[-1]),
        (_INCOME, summary["interest"]),
        *from_summary(["turnover", "gross_exposure", "net_exposure"]),
        *from_summary(result.costs.columns),
        (_TOTAL_COSTS, result.costs.to_numpy().sum()),
        (_YEARLY_COSTS, _yearly_cost(result)),
    ]
    rows = [[term.label, format_value(float(value), term.unit)] for term, value in figures]
    caption = "Turnover is one-way, and exposures are averages. Money is for the whole run."
    terms = explanations(term for term, _ in figures)
    return Table("Trading", ["", STRATEGY], rows, caption, terms=terms)


def _yearly_cost(result: BacktestView) -> float:
    """Each bar's costs over its equity before them, added up and divided by the years."""
    costs = result.costs.sum(axis=1)
    shares_of_equity = (costs / (result.equity + costs))[result.equity > 0]
    return float(shares_of_equity.sum() / result.metrics.years(len(result.returns)))


def benchmark_tables(result: BacktestView) -> list[Table]:
    """Return a table of the strategy against its benchmark, or none if it has none.

    Args:
        result: The backtest.
    """
    if result.benchmark is None:
        return []
    summary = result.summary()
    names = [name for name in ACTIVE_UNITS if name in summary]
    terms = [metric_term(name, result.metrics.periods_per_year) for name in names]
    table = Table(
        f"Against {result.benchmark.label}",
        [term.label for term in terms],
        [[metric_text(name, summary[name]) for name in names]],
        "The benchmark pays no costs.",
        words=(),
        terms=explanations(terms),
    )
    return [table]
