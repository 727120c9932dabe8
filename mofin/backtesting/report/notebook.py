"""A backtest in a notebook, and in a workbook."""

import pandas as pd

from mofin.backtesting.report.metric_words import metric_columns
from mofin.backtesting.report.verdict import STRATEGY
from mofin.backtesting.report.view import BacktestView
from mofin.market import date_label, period_label
from mofin.objectives import FRACTION, MONEY, PRICE
from mofin.reporting import Brief, Column, SortableTable, sheet_of, titled_sheet, written_out

_BRIEF_METRICS = ("cagr", "volatility", "sharpe", "max_drawdown", "turnover", "gross_exposure")
_TRADE_UNITS = {"price": PRICE, "value": MONEY, "cost": MONEY}


def backtest_brief(result: BacktestView) -> Brief:
    """Return a backtest's main figures and its notes. Its baselines are not run for this.

    Args:
        result: The backtest.
    """
    facts = {"Period": period_label(result.equity.index), "Costs": result.config.costs.describe()}
    if result.equity.iloc[-1] <= 0:
        facts["Ruined"] = f"on {date_label(result.equity.index[-1])}, whatever the ratios say"
    figures = result.summary()[list(_BRIEF_METRICS)].to_frame().T
    columns = metric_columns(figures, result.metrics.periods_per_year)
    table = written_out(SortableTable("", columns))
    return Brief(f"Backtest: {result.name}", facts, [table], result.notes)


def backtest_sheets(result: BacktestView) -> list[SortableTable]:
    """Return the tables of a backtest's workbook.

    Args:
        result: The backtest.
    """
    others = {name: result.returns_of(equity) for name, equity in result.baselines.items()}
    measured = result.metrics.measure(pd.DataFrame(others).to_numpy().T).set_axis(list(others))
    summary = pd.concat([result.summary().to_frame(STRATEGY).T, measured])
    figures = metric_columns(summary, result.metrics.periods_per_year)
    equity = pd.concat([result.equity.rename(STRATEGY), result.baselines], axis=1)
    weights = result.weights.loc[result.accounts["traded"] > 0]
    weights = weights.where(weights != 0).dropna(axis=1, how="all")
    sheets = [
        SortableTable("Summary", [Column("", summary.index.to_series()), *figures]),
        sheet_of("Equity", equity, "Date", MONEY),
        sheet_of("Weights after trades", weights, "Date", FRACTION),
        titled_sheet("Trades", result.trades, _TRADE_UNITS),
    ]
    return [*sheets, titled_sheet("Events", result.events)] if len(result.events) else sheets
