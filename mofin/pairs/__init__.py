"""Pairs and baskets: scan, search, select honestly, and trade."""

from mofin.pairs.hedges import hedge_ratios, johansen, kalman
from mofin.pairs.page import current_tables, scan_facts, scan_page, scan_table, significance_table
from mofin.pairs.results import PairsBacktest
from mofin.pairs.scanning import scan
from mofin.pairs.searching import search
from mofin.pairs.selection import select
from mofin.pairs.trader import Trader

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
