"""The page of one backtest, beside its baselines."""

from collections.abc import Sequence

import pandas as pd

from mofin.backtesting.analysis.comparison import Comparison, compare_returns
from mofin.backtesting.report import charts
from mofin.backtesting.report.attribution_tables import attribution_table
from mofin.backtesting.report.drawdown_tables import drawdowns_table
from mofin.backtesting.report.holdings_chart import holdings_chart
from mofin.backtesting.report.records_tables import events_table, trades_table
from mofin.backtesting.report.summary_tables import (
    benchmark_tables,
    performance_table,
    trading_table,
)
from mofin.backtesting.report.verdict import (
    EQUAL_WEIGHT,
    STRATEGY,
    Verdict,
    against_benchmark,
    verdict_on,
)
from mofin.backtesting.report.view import BacktestView
from mofin.objectives import FRACTION
from mofin.reporting import (
    Block,
    Chart,
    Column,
    Facts,
    Holdings,
    Notes,
    Page,
    Row,
    SortableTable,
    Table,
    format_value,
    with_risk_free_fact,
)

_MOST_LINES = 25


def tear_sheet(
    result: BacktestView,
    seed: int = 0,
    beside: Comparison | None = None,
    next_steps: Sequence[Block] | None = None,
) -> Page:
    """Return the page of one backtest.

    Args:
        result: The backtest.
        seed: The same seed gives the same intervals.
        beside: What `compare_with_baselines` gave, which spares measuring them again.
        next_steps: What stands under its holdings, such as the command for a saved run's orders.
            Unless given, it is that command with blanks to fill in.
    """
    beside = beside or compare_with_baselines(result, seed)
    if next_steps is None:
        next_steps = [command] if (command := result.orders_command()) else []
    periods_per_year = result.metrics.periods_per_year
    found = _verdict(result, beside)
    facts = with_risk_free_fact(result.facts, result.metrics.risk_free)  # version 1 lacks it
    risk_charts = [
        charts.drawdown_chart(beside.returns),
        charts.volatility_chart(beside.returns, periods_per_year),
    ]
    blocks: list[Block] = [
        Facts({name: fact for name, fact in facts.items() if fact != result.name}),
        Notes([note for note in (found.rest, *result.notes) if note]),
        equity_chart_of(result),
        Row([performance_table(beside), trading_table(result)], wide_first=True),
        *benchmark_tables(result),
        Row(risk_charts),
        drawdowns_table(beside.returns, result.equity.index[0], periods_per_year),
        charts.monthly_chart(result.returns),
        *result.own_blocks(),
        _holdings(result),
        *next_steps,
        *_attribution_tables(result),
        charts.costs_chart(result.costs),
        *([] if result.capacity is None else [result.capacity.block()]),
        trades_table(result.trades, "Baskets" if result.trades_spreads else "Tag"),
    ]
    if len(result.events):
        blocks.append(events_table(result.events))
    return Page("Backtest", result.name, blocks, result.finding(found.finding))


def equity_chart_of(result: BacktestView) -> Chart:
    """Return the chart of a backtest's equity beside its baselines'.

    Args:
        result: The backtest.
    """
    equity = pd.concat([result.equity.rename(STRATEGY), result.baselines], axis=1)
    caption = "After costs. Equal weight trades monthly under the same rules."
    return charts.equity_chart(equity, caption)


def compare_with_baselines(result: BacktestView, seed: int = 0) -> Comparison:
    """Return the strategy and its baselines, measured against equal weight.

    Args:
        result: The backtest.
        seed: The same seed gives the same intervals.
    """
    baselines = {name: result.returns_of(equity) for name, equity in result.baselines.items()}
    returns = pd.DataFrame({STRATEGY: result.returns, **baselines})
    return compare_returns(returns, result.metrics, EQUAL_WEIGHT, trials=1, seed=seed)


def verdict(result: BacktestView, beside: Comparison) -> str:
    """Return the finding in a few sentences: return, risk, ruin, and whether it could be luck.

    Args:
        result: The backtest.
        beside: What `compare_with_baselines` gave.
    """
    return _verdict(result, beside).text


def _verdict(result: BacktestView, beside: Comparison) -> Verdict:
    against = None
    if result.benchmark is not None:
        against = against_benchmark(result.benchmark, result.summary(), beside, result.metrics)
    risk_free = result.metrics.risk_free
    return verdict_on(result.accounts, risk_free, beside, result.trades_spreads, against)


def _attribution_tables(result: BacktestView) -> list[Block]:
    tickers = result.prices.columns
    splits = [name for name, of in result.groups.items() if tickers.isin(list(of)).any()]
    return [_attribution_block(result.attribution(by)) for by in [*splits, "asset"]]


def _attribution_block(attribution: pd.DataFrame) -> Table | SortableTable:
    """Every line is listed: with their total if they are few, and otherwise to sort and search."""
    short = attribution_table(attribution, _MOST_LINES)
    if len(attribution) <= _MOST_LINES:
        return short
    lines = attribution if "benchmark_weight" in attribution else attribution.drop(columns="active")
    lines = lines.sort_values(lines.columns[-1], ascending=False, kind="stable")
    columns = [Column(str(attribution.attrs["by"]).capitalize(), lines.index.to_series())]
    for label, (_, values) in zip(short.header[1:], lines.items(), strict=True):
        columns.append(Column(label, values, FRACTION, short.terms.get(label, "")))
    total = format_value(float(lines["contribution"].sum()), FRACTION)
    return SortableTable(short.title, columns, f"{short.caption} Contributions add up to {total}.")


def _holdings(result: BacktestView) -> Holdings:
    weights = result.weights.loc[:, result.weights.any()]
    chart = holdings_chart(weights, result.groups)
    return Holdings(chart.title, chart.figure, chart.caption, weights, result.equity)
