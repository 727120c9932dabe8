"""Pairs and baskets: scan, search, select honestly, and trade."""

from mofin.pairs.formation._scan import scan
from mofin.pairs.formation._search import search
from mofin.pairs.formation._select import select
from mofin.pairs.report.scan_page import scan_facts, scan_page, scan_table
from mofin.pairs.results import PairsBacktest, current_tables, significance_table
from mofin.pairs.trader import Trader
from mofin.pairs.trading.hedges import hedge_ratios, johansen, kalman

__all__ = [
    "PairsBacktest",
    "Trader",
    "current_tables",
    "hedge_ratios",
    "johansen",
    "kalman",
    "scan",
    "scan_facts",
    "scan_page",
    "scan_table",
    "search",
    "select",
    "significance_table",
]
