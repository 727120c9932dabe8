"""Efficient frontiers of portfolios, and strategies that trade them."""

from mofin.backtesting import BuyAndHold, ConstantMix, EqualWeight, InverseVolatility
from mofin.objectives import trapezoids
from mofin.portfolio._frontier import frontier
from mofin.portfolio._optimize import optimize, optimized_front
from mofin.portfolio._stress import stress
from mofin.portfolio._walk_forward import walk_forward
from mofin.portfolio.constraints.constraints import OTHER_TICKERS, Constraints
from mofin.portfolio.estimation.covariance import COVARIANCES
from mofin.portfolio.estimation.estimates import ESTIMATES, Estimates, as_estimates
from mofin.portfolio.estimation.expected_returns import MEANS
from mofin.portfolio.estimation.scenarios import SCENARIOS
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Mandate
from mofin.portfolio.multi_period.later_steps import path_of
from mofin.portfolio.optimizers.dispatch import METHODS
from mofin.portfolio.optimizers.named.base import Optimizer
from mofin.portfolio.optimizers.named.hierarchical import HierarchicalRiskParity
from mofin.portfolio.optimizers.named.own import OptimizerInputs
from mofin.portfolio.optimizers.named.registry import OPTIMIZERS, get_optimizer
from mofin.portfolio.optimizers.named.risk_parity import RiskParity
from mofin.portfolio.planned_account import config_of
from mofin.portfolio.realised.rows import backtest_of, strategy_of
from mofin.portfolio.realised.strategy import FrontierPoint
from mofin.portfolio.rebalance import Rebalance

__all__ = [
    "COVARIANCES",
    "DEFAULT_OBJECTIVES",
    "ESTIMATES",
    "MEANS",
    "METHODS",
    "OPTIMIZERS",
    "OTHER_TICKERS",
    "SCENARIOS",
    "BuyAndHold",
    "ConstantMix",
    "Constraints",
    "EqualWeight",
    "Estimates",
    "FrontierPoint",
    "HierarchicalRiskParity",
    "InverseVolatility",
    "Mandate",
    "Optimizer",
    "OptimizerInputs",
    "Rebalance",
    "RiskParity",
    "as_estimates",
    "backtest_of",
    "config_of",
    "frontier",
    "get_optimizer",
    "optimize",
    "optimized_front",
    "path_of",
    "strategy_of",
    "stress",
    "trapezoids",
    "walk_forward",
]
