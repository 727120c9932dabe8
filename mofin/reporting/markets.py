"""A market in a notebook: how complete its prices are, and how they grew."""

from dataclasses import replace

import numpy as np

from mofin.core import evenly_spaced
from mofin.market import Market
from mofin.objectives import FRACTION, PRICE
from mofin.reporting import series, style
from mofin.reporting.blocks import Figure
from mofin.reporting.brief import Brief
from mofin.reporting.sortable import Column, SortableTable
from mofin.reporting.written import written_out

_MOST_ROWS = 8
_MOST_LINES = 20
_MOST_DATES = 1500


def market_brief(market: Market) -> Brief:
    """Return a market's size, its least complete tickers and its notes.

    Args:
        market: The prices.
    """
    title = f"Market of {market.summary()}"
    if not len(market):
        return Brief(title, notes=market.notes)
    facts = {"Frequency": market.frequency()}
    if market.currency:
        facts["Currency"] = market.currency
    if market.benchmark is not None:
        facts["Benchmark"] = str(market.benchmark.name)
    if market.signals:
        facts["Signals"] = ", ".join(market.signals)
    coverage = market.coverage()
    shown = coverage.head(_MOST_ROWS)
    columns = [
        Column("Ticker", shown["ticker"]),
        Column("First date", shown["first"]),
        Column("Last date", shown["last"]),
        Column("Dates with a price", shown["share"], FRACTION),
        Column("Last price", shown["last price"], PRICE),
    ]
    table = written_out(SortableTable("", columns))
    if len(shown) < len(coverage):
        caption = f"{len(shown)} of {len(coverage):,} tickers, the least complete first:"
        table = replace(table, caption=f"{caption} .coverage() has all.")
    return Brief(title, facts, [table], market.notes)


def growth_figure(market: Market) -> Figure:
    """Return what 1 in each ticker grew to. Of many, some from the best to the worst are drawn.

    Args:
        market: The prices.
    """
    close = market.close.dropna(axis=1, how="all")
    growth = close.ffill().where(close.bfill().notna())
    title = "Growth of 1"
    if len(close.columns):
        growth /= close.bfill().iloc[0]
    if len(close.columns) > _MOST_LINES:
        best_first = np.argsort(-growth.ffill().iloc[-1].to_numpy(), kind="stable")
        growth = growth.iloc[:, best_first[evenly_spaced(len(best_first), _MOST_LINES)]]
        title += f": {_MOST_LINES} of {len(close.columns):,} tickers, best to worst"
    growth = series.evenly_thinned(growth, _MOST_DATES)
    # A logarithmic scale would hide a total loss.
    scale = {} if (growth == 0).any(axis=None) else style.log_scale(growth)
    return series.lines(growth, list(style.MANY), title, **scale)
