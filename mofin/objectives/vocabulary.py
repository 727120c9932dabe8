"""Objectives by name."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mofin.core import Floats, limits, names_in, suggestion
from mofin.objectives import (
    exposures,
    fuzzy,
    holdings,
    intervals,
    moments,
    ratios,
    returns,
    risk,
    spreads,
    tails,
    trapezoidal,
)
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch
from mofin.objectives.needs import Need

ObjectiveLike = str | BaseObjective

_BUILT_IN: tuple[type[BaseObjective], ...] = (
    returns.Return,
    holdings.NetReturn,
    returns.LogReturn,
    returns.Wealth,
    returns.Profit,
    ratios.Sharpe,
    ratios.Sortino,
    risk.Variance,
    risk.Volatility,
    risk.DownsideRisk,
    risk.Semideviation,
    risk.MeanAbsoluteDeviation,
    tails.ValueAtRisk,
    tails.ConditionalValueAtRisk,
    tails.WorstLoss,
    tails.MaxDrawdown,
    tails.ConditionalDrawdownAtRisk,
    moments.Skewness,
    moments.Kurtosis,
    exposures.Liquidity,
    exposures.BetaGap,
    exposures.TrackingError,
    holdings.Concentration,
    holdings.Turnover,
    fuzzy.FuzzyReturn,
    fuzzy.FuzzyDownsideRisk,
    fuzzy.FuzzySkewness,
    trapezoidal.TrapezoidReturn,
    trapezoidal.TrapezoidRisk,
    trapezoidal.TrapezoidLiquidity,
    intervals.ReturnLow,
    intervals.ReturnHigh,
    intervals.VolatilityLow,
    intervals.VolatilityHigh,
    spreads.SpreadVolatility,
    spreads.ZeroCrossings,
    spreads.AdfMargin,
    spreads.SpreadMagnitude,
    spreads.Adf,
    spreads.HalfLife,
)
VOCABULARY = {kind.name: kind for kind in _BUILT_IN}
# Names that stand for a model's objectives together.
BUNDLES = {
    "fuzzy": ("fuzzy_return", "fuzzy_downside_risk", "fuzzy_skewness"),
    "intervals": ("return_low", "return_high", "volatility_low", "volatility_high"),
}


def get_objective(objective: ObjectiveLike) -> BaseObjective:
    """The objective that a name such as "return" or "cvar:0.99" stands for."""
    if isinstance(objective, BaseObjective):
        return objective
    if not isinstance(objective, str):
        raise TypeError(
            f"An objective is a name or a mofin.Objective(name, function, direction), not "
            f"{objective!r}."
        )
    name, colon, typed = (part.strip() for part in objective.lower().partition(":"))
    if name == "var":
        raise ValueError(f"{objective!r} could mean 'variance' or 'value_at_risk'. Say which.")
    if name not in VOCABULARY:
        raise ValueError(f"Unknown objective {objective!r}. {suggestion(name, VOCABULARY)}")
    kind = VOCABULARY[name]
    found = kind(_setting(kind, typed) if colon else None)
    found.name = name + colon + typed
    found.is_built_in = True
    if kind.parameter is not None:
        found.definition = f"{kind.definition} ({kind.parameter.name} {found.setting:g})"
    return found


def resolve_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Distinct objectives from a list, or from names joined by commas."""
    if isinstance(objectives, Mapping | set):
        raise TypeError("Give objectives as a list. Each has its own direction.")
    if isinstance(objectives, str):
        objectives = names_in(objectives)
    listed = [objectives] if isinstance(objectives, BaseObjective) else objectives
    found = [get_objective(part) for objective in listed for part in _unbundled(objective)]
    for position, objective in enumerate(found):
        if any(_same(objective, earlier) for earlier in found[:position]):
            raise ValueError(f"The objective {objective.name} is listed twice.")
    return found


def front_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Resolve objectives, and check that their number makes a front."""
    chosen = resolve_objectives(objectives)
    limits.check_objectives(len(chosen))
    return chosen


def data_needs(objectives: Iterable[BaseObjective]) -> frozenset[Need]:
    """Everything that these objectives read from a sample."""
    return frozenset(need for objective in objectives for need in objective.needs)


def score(objectives: Sequence[BaseObjective], batch: Batch) -> Floats:
    """Portfolios by objectives, in natural sign and unit."""
    return np.column_stack([objective.value(batch) for objective in objectives])


def _unbundled(objective: ObjectiveLike) -> list[ObjectiveLike]:
    name, colon, typed = str(objective).strip().lower().partition(":")
    return [part + colon + typed for part in BUNDLES[name]] if name in BUNDLES else [objective]


def _setting(kind: type[BaseObjective], typed: str) -> float:
    if kind.parameter is None:
        raise ValueError(f"{kind.name} takes no parameter, and was given {typed!r}.")
    name, default, low, high, whole = kind.parameter
    try:
        setting = int(typed) if whole else float(typed)
        if low <= setting < high and np.isfinite(setting):
            return setting
    except ValueError:
        pass
    allowed = f" between {low:g} and {high - whole:g}" if np.isfinite(low) else ""
    raise ValueError(
        f"The {name} of {kind.name} must be a {'whole ' * whole}number{allowed}, as in "
        f"'{kind.name}:{default:g}', not {typed!r}."
    )


def _same(one: BaseObjective, other: BaseObjective) -> bool:
    if type(one) is type(other) and one.parameter is not None:
        return one.setting == other.setting
    return one.name == other.name
