"""Pairs and baskets: scan, search, select honestly, and trade."""

from mofin.pairs.formation._scan import scan
from mofin.pairs.formation._search import search
from mofin.pairs.formation._select import select
from mofin.pairs.report.scan_page import scan_facts, scan_page, scan_table
from mofin.pairs.results import PairsBacktest, current_tables, significance_table
from mofin.pairs.trader import Trader
from mofin.pairs.trading.hedges import hedge_ratios, johansen, kalman
from mofin.pairs.trading.rules import Bands, Exit, LinearRule, OptimalBands, Rule
from mofin.pairs.trading.sizing import EqualSizing, Sizing, VolatilitySizing
from mofin.pairs.trading.spreads import (
    FixedSpread,
    ForgettingSpread,
    KalmanSpread,
    RebasedSpread,
    RollingSpread,
    Spread,
)
from mofin.pairs.trading.state import BasketState
from mofin.pairs.trading.thresholds import optimal_threshold

__all__ = [
    "Bands",
    "BasketState",
    "EqualSizing",
    "Exit",
    "FixedSpread",
    "ForgettingSpread",
    "KalmanSpread",
    "LinearRule",
    "OptimalBands",
    "PairsBacktest",
    "RebasedSpread",
    "RollingSpread",
    "Rule",
    "Sizing",
    "Spread",
    "Trader",
    "VolatilitySizing",
    "current_tables",
    "hedge_ratios",
    "johansen",
    "kalman",
    "optimal_threshold",
    "scan",
    "scan_facts",
    "scan_page",
    "scan_table",
    "search",
    "select",
    "significance_table",
]
