"""The page of one backtest, beside its baselines."""

import pandas as pd

from mofin.backtesting.analysis.comparison import Comparison, compare_returns
from mofin.backtesting.report import charts
from mofin.backtesting.report.attribution_tables import attribution_table
from mofin.backtesting.report.summary_tables import (
    benchmark_tables,
    performance_table,
    trading_table,
)
from mofin.backtesting.report.verdict import EQUAL_WEIGHT, STRATEGY, against_benchmark, verdict_on
from mofin.backtesting.report.view import BacktestView
from mofin.objectives import MONEY
from mofin.reporting import (
    Block,
    Chart,
    Facts,
    Notes,
    Page,
    Row,
    Table,
    table_of,
    with_risk_free_fact,
)

_RECENT_ROWS = 200
_LINES_SHOWN = 12


def tear_sheet(result: BacktestView, seed: int = 0, beside: Comparison | None = None) -> Page:
    """Return the page of one backtest.

    Args:
        result: The backtest.
        seed: The same seed gives the same intervals.
        beside: What `compare_with_baselines` gave, which spares measuring them again.
    """
    beside = beside or compare_with_baselines(result, seed)
    risk_charts = [
        charts.drawdown_chart(beside.returns),
        charts.volatility_chart(beside.returns, result.metrics.periods_per_year),
    ]
    facts = with_risk_free_fact(result.facts, result.metrics.risk_free)  # version 1 lacks it
    blocks: list[Block] = [
        Facts({name: fact for name, fact in facts.items() if fact != result.name}),
        Notes([*result.notes, verdict(result, beside)]),
        equity_chart_of(result),
        Row([performance_table(beside), trading_table(result)], wide_first=True),
        *benchmark_tables(result),
        *result.own_blocks(),
        Row(risk_charts),
        charts.monthly_chart(result.returns),
        *_attribution_tables(result),
        charts.weights_chart(result.weights),
        charts.costs_chart(result.costs),
        *([] if result.capacity is None else [result.capacity.block()]),
        _trades_table(result),
    ]
    if len(result.events):
        blocks.append(table_of(result.events.iloc[-_RECENT_ROWS:], "Events", {}))
    return Page("Backtest", result.name, blocks)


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
    against = None
    if result.benchmark is not None:
        against = against_benchmark(result.benchmark, result.summary(), beside, result.metrics)
    risk_free = result.metrics.risk_free
    return verdict_on(result.accounts, risk_free, beside, result.trades_spreads, against)


def _attribution_tables(result: BacktestView) -> list[Table]:
    tickers = result.prices.columns
    splits = [name for name, of in result.groups.items() if tickers.isin(list(of)).any()]
    return [attribution_table(result.attribution(by), _LINES_SHOWN) for by in [*splits, "asset"]]


def _trades_table(result: BacktestView) -> Table:
    latest = result.trades.iloc[-_RECENT_ROWS:][::-1]
    if result.fills.empty:
        latest = latest.drop(columns="tag")
    caption = f"The latest {len(latest):,} of {len(result.trades):,}, at adjusted prices."
    return table_of(latest, "Trades", dict.fromkeys(latest.columns, MONEY), caption)
