"""Efficient frontiers of portfolios, and strategies that trade them."""

from mofin.backtesting.baselines import BuyAndHold, ConstantMix, EqualWeight, InverseVolatility
from mofin.objectives.trapezoids import trapezoids
from mofin.portfolio.constraints import Constraints
from mofin.portfolio.estimates import Estimates
from mofin.portfolio.frontiers import frontier
from mofin.portfolio.path_results import path_of
from mofin.portfolio.rebalance import Rebalance

__all__ = [
    "BuyAndHold",
    "ConstantMix",
    "Constraints",
    "EqualWeight",
    "Estimates",
    "InverseVolatility",
    "Rebalance",
    "frontier",
    "path_of",
    "trapezoids",
]
