"""Efficient frontiers of portfolios, and strategies that trade them."""

from mofin.backtesting import BuyAndHold, ConstantMix, EqualWeight, InverseVolatility
from mofin.objectives import trapezoids
from mofin.portfolio._frontier import frontier
from mofin.portfolio.constraints.constraints import OTHER_TICKERS, Constraints
from mofin.portfolio.estimation.estimates import COVARIANCES, MEANS, Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate
from mofin.portfolio.multi_period.results import path_of
from mofin.portfolio.rebalance import Rebalance

__all__ = [
    "COVARIANCES",
    "DEFAULT_OBJECTIVES",
    "MEANS",
    "OTHER_TICKERS",
    "BuyAndHold",
    "ConstantMix",
    "Constraints",
    "EqualWeight",
    "Estimates",
    "InverseVolatility",
    "Mandate",
    "Rebalance",
    "frontier",
    "path_of",
    "trapezoids",
]
