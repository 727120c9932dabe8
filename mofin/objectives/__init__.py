"""The one vocabulary of objectives that scores frontiers, backtests and agents."""

from mofin.objectives.active_risk import ActiveRisk
from mofin.objectives.base import DIRECTIONS, BaseObjective, PathRule, WrappedObjective
from mofin.objectives.batch import NO_RISK, Batch, nan_if_riskless
from mofin.objectives.cash_funds import find_cash_funds
from mofin.objectives.custom import Objective, Score
from mofin.objectives.factor_covariance import Covariance, FactorCovariance
from mofin.objectives.forms import (
    IMPACT_POWER,
    Form,
    Linear,
    Quadratic,
    Risk,
    SampleVariance,
    SquaredShortfall,
    TailDrawdown,
    TailLoss,
)
from mofin.objectives.gradient import Gradient
from mofin.objectives.horizon import OverHorizon, over_horizon
from mofin.objectives.linear import trade_sides
from mofin.objectives.market_sample import sample_of
from mofin.objectives.measures.drawdown import drawdowns, falls_from_peak
from mofin.objectives.measures.holdings import Turnover
from mofin.objectives.measures.ratios import ratio_merit
from mofin.objectives.measures.tails import mean_loss
from mofin.objectives.needs import Need
from mofin.objectives.sample import CASH_LIKE, FEWEST_HORIZONS, Sample, TradeCosts
from mofin.objectives.scenarios import ScenarioRows, Scenarios
from mofin.objectives.signals import (
    SIGNAL_PREFIX,
    check_signal,
    signal_notes,
    signal_values,
    signals_read,
)
from mofin.objectives.spreads.batch import MOST_LEGS, Spreads, SpreadStatistics
from mofin.objectives.uncertain.trapezoidal import trapezoids
from mofin.objectives.units import (
    ANNUAL,
    ANNUAL_TURNOVER,
    BARS,
    FRACTION,
    MONEY,
    NO_UNIT,
    PER_BAR,
    PRICE,
    RATIO,
    SHARES,
    Notation,
    Unit,
    as_unit,
)
from mofin.objectives.vocabulary import (
    VOCABULARY,
    ObjectiveLike,
    data_needs,
    front_objectives,
    get_objective,
    portfolio_objective,
    portfolio_objectives,
    resolve_objectives,
    score,
)
from mofin.objectives.wording import Wording, built_in_wording

__all__ = [
    "ANNUAL",
    "ANNUAL_TURNOVER",
    "BARS",
    "CASH_LIKE",
    "DIRECTIONS",
    "FEWEST_HORIZONS",
    "FRACTION",
    "IMPACT_POWER",
    "MONEY",
    "MOST_LEGS",
    "NO_RISK",
    "NO_UNIT",
    "PER_BAR",
    "PRICE",
    "RATIO",
    "SHARES",
    "SIGNAL_PREFIX",
    "VOCABULARY",
    "ActiveRisk",
    "BaseObjective",
    "Batch",
    "Covariance",
    "FactorCovariance",
    "Form",
    "Gradient",
    "Linear",
    "Need",
    "Notation",
    "Objective",
    "ObjectiveLike",
    "OverHorizon",
    "PathRule",
    "Quadratic",
    "Risk",
    "Sample",
    "SampleVariance",
    "ScenarioRows",
    "Scenarios",
    "Score",
    "SpreadStatistics",
    "Spreads",
    "SquaredShortfall",
    "TailDrawdown",
    "TailLoss",
    "TradeCosts",
    "Turnover",
    "Unit",
    "Wording",
    "WrappedObjective",
    "as_unit",
    "built_in_wording",
    "check_signal",
    "data_needs",
    "drawdowns",
    "falls_from_peak",
    "find_cash_funds",
    "front_objectives",
    "get_objective",
    "mean_loss",
    "nan_if_riskless",
    "over_horizon",
    "portfolio_objective",
    "portfolio_objectives",
    "ratio_merit",
    "resolve_objectives",
    "sample_of",
    "score",
    "signal_notes",
    "signal_values",
    "signals_read",
    "trade_sides",
    "trapezoids",
]
