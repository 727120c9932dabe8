"""Pages of backtests."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.comparison import Comparison, compare_returns
from mofin.backtesting.analysis.metrics import MAIN_METRICS, METRIC_UNITS
from mofin.backtesting.analysis.result import Backtest
from mofin.core import counted
from mofin.market import period_label
from mofin.objectives import ANNUAL, FRACTION, drawdowns
from mofin.reporting import (
    Block,
    Chart,
    Facts,
    Notes,
    Page,
    Row,
    Table,
    format_value,
    series,
    style,
    table_of,
    unit_label,
)

_MOST_DATES = 1500
_MOST_HOLDINGS = 12
_RECENT = 200
_RETURN_MEASURES = (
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


def tear_sheet(result: Backtest, seed: int = 0, beside: Comparison | None = None) -> Page:
    """The page of one backtest. `beside` spares measuring its baselines again."""
    return Page(
        "Backtest", result.name, _blocks(result, beside or compare_with_baselines(result, seed))
    )


def compare_with_baselines(result: Backtest, seed: int = 0) -> Comparison:
    """The strategy and its baselines, measured against equal weight."""
    baselines = {name: result.returns_of(equity) for name, equity in result.baselines.items()}
    returns = pd.DataFrame({"strategy": result.returns, **baselines})
    return compare_returns(returns, result.metrics, "equal weight", trials=1, seed=seed)


def _blocks(result: Backtest, beside: Comparison) -> list[Block]:
    """Everything on a tear sheet, from top to bottom."""
    returns = beside.returns
    colours = [style.MAIN, *style.OTHERS]
    equity = pd.concat([result.equity.rename("strategy"), result.baselines], axis=1)
    costs = result.costs.cumsum()
    return [
        Facts({name: fact for name, fact in result.facts.items() if fact != result.name}),
        Notes([*result.notes, verdict(beside)]),
        _wealth_chart(
            equity, colours, "After costs. Equal weight trades monthly under the same rules."
        ),
        Row([performance_table(beside), trading_table(result)], wide_first=True),
        *result.own_blocks(),
        Row([_drawdown_chart(returns, colours), _rolling_chart(result, returns, colours)]),
        _monthly_chart(result.returns),
        _weights_chart(result.weights),
        Chart(
            "Costs so far", series.stacked(_thinned(costs), "money"), "In the capital's currency."
        ),
        *_recent_tables(result),
    ]


def verdict(beside: Comparison) -> str:
    """One sentence on whether the strategy's Sharpe ratio differs from equal weight's."""
    gap, low, high = beside.less_baseline("strategy").T["sharpe"].tolist()
    if np.isnan(gap):
        return "The strategy took no risk, so it has no Sharpe ratio to compare."
    if max(abs(low), abs(high)) < 1e-9:
        return "The strategy is the same as its baseline, equal weight."
    sure = "more than luck explains" if low * high > 0 else "which luck could explain"
    side = f"{abs(gap):.2f} {'above' if gap > 0 else 'below'}" if round(gap, 2) else "about"
    return (
        f"Its Sharpe ratio is {side} equal weight's "
        f"({beside.level:.0%} interval of the difference: {low:+.2f} to {high:+.2f}), {sure}."
    )


def performance_table(beside: Comparison) -> Table:
    """Return and risk beside the baselines', with intervals."""
    intervals, summary = beside.intervals.loc[["strategy"]].droplevel(0), beside.summary
    rows = []
    for name in _RETURN_MEASURES:
        own, *others = (format_value(value, METRIC_UNITS[name]) for value in summary[name].tolist())
        rows.append([name, own, _span(intervals, name) if name in MAIN_METRICS else "", *others])
    header = ["", "strategy", "95% interval", *summary.index[1:]]
    return Table(
        "Performance",
        header,
        rows,
        "Rates and ratios are annual. VaR, CVaR (both 95%) and shape are of one bar.",
    )


def trading_table(result: Backtest) -> Table:
    """Exposure, turnover and costs."""
    figures = result.summary()["turnover":].to_dict()
    rows = [["capital", format_value(result.settings["capital"], "money")]]
    rows.append(["final equity", format_value(float(result.equity.iloc[-1]), "money")])
    rows += [
        [str(name), format_value(value, METRIC_UNITS[str(name)])] for name, value in figures.items()
    ]
    return Table(
        "Trading", ["", "strategy"], rows, "Turnover is one-way, a year. Costs are totals."
    )


def comparison_page(comparison: Comparison) -> Page:
    """The page of several backtests."""
    returns, summary = comparison.returns, comparison.summary
    colours = list(islice(cycle([style.MAIN, *style.OTHERS]), returns.shape[1]))
    shown = ["cagr", *MAIN_METRICS, "probabilistic_sharpe", "deflated_sharpe"]
    measures = [
        [str(name), *(format_value(float(x[m]), METRIC_UNITS[m]) for m in shown)]
        for name, x in summary.iterrows()
    ]
    differences = []
    for name in summary.index.drop(comparison.against):
        gaps = comparison.less_baseline(name)
        cells = [
            f"{format_value(float(gaps['estimate'][m]), METRIC_UNITS[m])} ({_span(gaps, m)})"
            for m in MAIN_METRICS
        ]
        differences.append([name, *cells])
    facts = {
        "Judged on": f"{counted(len(returns), 'return')} from {period_label(returns.index)}",
        "Probability of overfitting": f"{format_value(comparison.overfitting, FRACTION)}; luck gives 50%",
    }
    paired = f"With {comparison.level:.0%} intervals from a paired block bootstrap."
    return Page(
        "Backtests compared",
        " · ".join(returns.columns),
        [
            Facts(facts),
            _wealth_chart((returns + 1).cumprod(), colours, "Growth of 1, after costs."),
            Table("Performance", ["", *shown], measures),
            Table(f"Less {comparison.against}", ["", *MAIN_METRICS], differences, paired),
            _drawdown_chart(returns, colours),
        ],
    )


def _span(intervals: pd.DataFrame, name: str) -> str:
    return " to ".join(
        format_value(float(intervals[end][name]), METRIC_UNITS[name]) for end in ("low", "high")
    )


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    return series.evenly_thinned(table, _MOST_DATES)


def _wealth_chart(equity: pd.DataFrame, colours: list[str], caption: str) -> Chart:
    # A log scale would hide ruin.
    scale = style.LOG_SCALE if equity.to_numpy().min() > 0 else {}
    caption += " The scale is logarithmic." if scale else ""
    return Chart("Equity", series.lines(_thinned(equity), colours, **scale), caption)


def _drawdown_chart(returns: pd.DataFrame, colours: list[str]) -> Chart:
    falls = drawdowns(np.maximum(returns.to_numpy().T + 1, 0)).T
    table = pd.DataFrame(-falls, returns.index, returns.columns)
    # Thinned, but never past the deepest point.
    rows = _thinned(table).index.union(pd.Index(table.idxmin().unique()))
    return Chart(
        "Drawdown", series.lines(table.loc[rows], colours, unit=FRACTION), "From the last peak."
    )


def _rolling_chart(result: Backtest, returns: pd.DataFrame, colours: list[str]) -> Chart:
    periods = result.metrics.periods_per_year
    window = max(min(round(periods / 2), len(returns) // 4), 2)
    volatility = returns.rolling(window).std() * periods**0.5
    figure = series.lines(_thinned(volatility), colours, unit=ANNUAL, rangemode="tozero")
    return Chart(
        "Rolling volatility", figure, f"Over {counted(window, 'bar')}, in {unit_label(ANNUAL)}."
    )


def _monthly_chart(returns: pd.Series) -> Chart:
    return Chart("Monthly returns", series.calendar_of(returns), "After costs.")


def _weights_chart(weights: pd.DataFrame) -> Chart:
    sizes = weights.abs().mean().sort_values(ascending=False, kind="stable")
    held = sizes.index[sizes > 0]
    shown = series.evenly_thinned(weights, 500)
    table, rest = shown[held[:_MOST_HOLDINGS]], shown[held[_MOST_HOLDINGS:]]
    others = {
        "others, long": rest.clip(lower=0).sum(axis=1),
        "others, short": rest.clip(upper=0).sum(axis=1),
    }
    table = pd.concat([table, pd.DataFrame({k: x for k, x in others.items() if x.any()})], axis=1)
    return Chart(
        "Weights", series.stacked(table, FRACTION), "Of equity, as they drift between trades."
    )


def _recent_tables(result: Backtest) -> Sequence[Block]:
    trades = result.trades.iloc[-_RECENT:][::-1]
    trades = trades if len(result.fills) else trades.drop(columns="tag")
    caption = f"The latest {len(trades):,} of {len(result.trades):,}, at adjusted prices."
    tables = [table_of(trades, "Trades", dict.fromkeys(trades.columns, "money"), caption)]
    return tables + [table_of(result.events.iloc[-_RECENT:], "Events", {})] * (
        len(result.events) > 0
    )
