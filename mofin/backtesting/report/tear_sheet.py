"""The page of one backtest, beside its baselines."""

from typing import Protocol

import pandas as pd

from mofin.backtesting.analysis.benchmark import BacktestBenchmark
from mofin.backtesting.analysis.comparison import Comparison, compare_returns
from mofin.backtesting.analysis.metrics import (
    ACTIVE_UNITS,
    MAIN_METRICS,
    TRADING_UNITS,
    PerformanceMetrics,
)
from mofin.backtesting.capacity_curve import CapacityCurve
from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.report import charts
from mofin.backtesting.report.attribution_tables import attribution_table
from mofin.backtesting.report.comparison_page import interval_text, metric_text
from mofin.backtesting.report.verdict import EQUAL_WEIGHT, STRATEGY, against_benchmark, verdict_on
from mofin.objectives import MONEY
from mofin.pareto import Groupings
from mofin.reporting import (
    Block,
    Chart,
    Facts,
    Notes,
    Page,
    Row,
    Table,
    format_value,
    table_of,
    with_risk_free_fact,
)

_RECENT_ROWS = 200
_LINES_SHOWN = 12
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


class BacktestView(Protocol):
    """What a page reads of a `Backtest`, which explains each part."""

    name: str
    config: BacktestConfig
    facts: dict[str, str]
    notes: list[str]
    accounts: pd.DataFrame
    fills: pd.DataFrame
    events: pd.DataFrame
    prices: pd.DataFrame
    benchmark: BacktestBenchmark | None
    groups: Groupings

    @property
    def equity(self) -> pd.Series: ...
    @property
    def returns(self) -> pd.Series: ...
    @property
    def weights(self) -> pd.DataFrame: ...
    @property
    def trades(self) -> pd.DataFrame: ...
    @property
    def costs(self) -> pd.DataFrame: ...
    @property
    def capacity(self) -> CapacityCurve | None: ...
    @property
    def baselines(self) -> pd.DataFrame: ...
    @property
    def metrics(self) -> PerformanceMetrics: ...
    def returns_of(self, equity: pd.Series) -> pd.Series: ...
    def summary(self) -> pd.Series: ...
    def attribution(self, by: str | None = None) -> pd.DataFrame: ...
    @property
    def trades_spreads(self) -> bool:
        """Whether it is judged against cash whatever its net exposure was."""

    def own_blocks(self) -> list[Block]: ...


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


def performance_table(beside: Comparison) -> Table:
    """Return the strategy's return and risk beside its baselines', with intervals.

    Args:
        beside: What `compare_with_baselines` gave.
    """
    intervals = beside.intervals.loc[[STRATEGY]].droplevel(0)
    rows = []
    for metric in _PERFORMANCE_METRICS:
        own, *others = (metric_text(metric, value) for value in beside.summary[metric])
        interval = interval_text(intervals, metric) if metric in MAIN_METRICS else ""
        rows.append([metric, own, interval, *others])
    header = ["", STRATEGY, "95% interval", *beside.summary.index[1:]]
    caption = "Rates and ratios are annual. VaR, CVaR (both 95%) and shape are of one bar."
    return Table("Performance", header, rows, caption)


def trading_table(result: BacktestView) -> Table:
    """Return the strategy's exposure, turnover and costs.

    Args:
        result: The backtest.
    """
    summary = result.summary()
    rows = [
        ["capital", format_value(result.config.capital, MONEY)],
        ["final equity", format_value(float(result.equity.iloc[-1]), MONEY)],
        *(
            [metric, metric_text(metric, summary[metric])]
            for metric in TRADING_UNITS
            if metric in summary
        ),
    ]
    return Table("Trading", ["", STRATEGY], rows, "Turnover is one-way, a year. Costs are totals.")


def benchmark_tables(result: BacktestView) -> list[Table]:
    """Return a table of the strategy against its benchmark, or none if it has none.

    Args:
        result: The backtest.
    """
    if result.benchmark is None:
        return []
    summary = result.summary()
    names = [name for name in ACTIVE_UNITS if name in summary]
    row = [metric_text(name, summary[name]) for name in names]
    caption = "Rates and ratios are annual. The benchmark pays no costs."
    return [Table(f"Against {result.benchmark.label}", names, [row], caption, words=())]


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
