"""Objectives by name."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mofin.core import Floats, UnknownNameError, limits, names_in, suggestion
from mofin.objectives.base import DIRECTIONS, BaseObjective, Direction
from mofin.objectives.batch import Batch
from mofin.objectives.measures import (
    drawdown,
    exposures,
    holdings,
    moments,
    ratios,
    returns,
    risk,
    tails,
)
from mofin.objectives.needs import Need
from mofin.objectives.signals import ACTIVE_PREFIX, SIGNAL_PREFIX, SignalExposure
from mofin.objectives.spreads import measures as spreads
from mofin.objectives.uncertain import fuzzy, intervals, trapezoidal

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
    drawdown.MaxDrawdown,
    drawdown.ConditionalDrawdownAtRisk,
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
    kind.bundle: tuple(member.name for member in _BUILT_IN if member.bundle == kind.bundle)
    for kind in _BUILT_IN
    if kind.bundle is not None
}


def get_objective(objective: ObjectiveLike) -> BaseObjective:
    """Return the objective that a name stands for.

    Args:
        objective: A name such as "return" or "cvar:0.99", or an objective, which is returned as
            it is. "min:" or "max:" before that of a spread objective sets its direction.
    """
    if isinstance(objective, BaseObjective):
        return objective
    if not isinstance(objective, str):
        raise TypeError(
            f"An objective is a name or a mofin.Objective(name, function, direction), not "
            f"{objective!r}."
        )
    name, colon, typed_setting = (part.strip() for part in objective.lower().partition(":"))
    if name in DIRECTIONS:
        return _in_direction(typed_setting, name)
    if name == "var":
        raise ValueError(f"{objective!r} could mean 'variance' or 'value_at_risk'. Say which.")
    if name not in VOCABULARY:
        raise UnknownNameError(f"Unknown objective {objective!r}. {suggestion(name, VOCABULARY)}")
    kind = VOCABULARY[name]
    found = kind(_parsed_setting(kind, typed_setting) if colon else None)
    found.name = name + colon + typed_setting
    found.is_built_in = True
    if kind.parameter is not None and not found.reads_trade_costs:
        found.definition = f"{kind.definition} ({kind.parameter.name} {found.setting:g})"
    return found


def portfolio_objective(objective: ObjectiveLike, *, bare_signal: bool = False) -> ObjectiveLike:
    """Return the exposure to a signal if that is what a name means, or else what was given.

    Whether the market has such a signal is known only when it is measured.

    Args:
        objective: A signal is named "max:value" or "min:value". "max:active:value" is measured
            against the benchmark, and "max:signal:liquidity" is a signal with a built-in's name.
        bare_signal: Whether an unknown name with no direction is a signal of which more is better.
    """
    if not isinstance(objective, str):
        return objective
    first, colon, rest = (part.strip() for part in objective.partition(":"))
    has_direction = bool(colon) and first.lower() in DIRECTIONS
    direction: Direction = "min" if has_direction and first.lower() == "min" else "max"
    name = rest if has_direction else objective.strip()
    if name.partition(":")[0].strip().lower() in {*VOCABULARY, *BUNDLES, "var"}:
        return objective
    if not (has_direction or bare_signal):
        raise UnknownNameError(
            f"Unknown objective {objective!r}. {suggestion(name.lower(), VOCABULARY)} A signal of "
            f'the market needs a direction: "max:{name}" or "min:{name}".'
        )
    for prefix in (ACTIVE_PREFIX, SIGNAL_PREFIX):
        if name.startswith(prefix):
            return SignalExposure(name.removeprefix(prefix).strip(), direction, prefix)
    return SignalExposure(name, direction, built_ins=() if has_direction else VOCABULARY)


def portfolio_objectives(
    objectives: ObjectiveLike | Iterable[ObjectiveLike],
) -> list[BaseObjective]:
    """Return the objectives of a front of portfolios, among which may be signals of the market.

    Args:
        objectives: A list of names and objectives, or names joined by commas.
    """
    return front_objectives([portfolio_objective(each) for each in _listed(objectives)])


def resolve_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Return distinct objectives, with each bundle replaced by its members.

    Args:
        objectives: A list of names and objectives, one of either, or names joined by commas.
    """
    found = [get_objective(member) for given in _listed(objectives) for member in _unbundled(given)]
    for position, objective in enumerate(found):
        if any(_are_the_same(objective, earlier) for earlier in found[:position]):
            raise ValueError(f"The objective {objective.name} is listed twice.")
    return found


def front_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Return distinct objectives, after checking that their number makes a front.

    Args:
        objectives: A list of names and objectives, or names joined by commas.
    """
    chosen = resolve_objectives(objectives)
    limits.check_objectives(len(chosen))
    return chosen


def data_needs(objectives: Iterable[BaseObjective]) -> frozenset[Need]:
    """Return everything that some objectives read from a sample.

    Args:
        objectives: The objectives.
    """
    return frozenset(need for objective in objectives for need in objective.needs)


def score(objectives: Sequence[BaseObjective], batch: Batch) -> Floats:
    """Return scores in natural sign and unit, (portfolios, objectives).

    Args:
        objectives: What to measure.
        batch: The portfolios, on their sample.
    """
    return np.column_stack([objective.value(batch) for objective in objectives])


def _listed(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> Iterable[ObjectiveLike]:
    if isinstance(objectives, Mapping | set):
        raise TypeError("Give objectives as a list. Each has its own direction.")
    if isinstance(objectives, str):
        return names_in(objectives)
    return [objectives] if isinstance(objectives, BaseObjective) else objectives


def _in_direction(name: str, direction: str) -> BaseObjective:
    """A spread may be wanted wide or narrow. Other objectives are good in one direction only."""
    found = get_objective(name)
    if found.direction == direction:
        return found
    if not found.measures_spreads:
        raise ValueError(f"{name} has its own direction, {found.direction}.")
    found.direction = "min" if direction == "min" else "max"
    found.name = f"{direction}:{found.name}"
    return found


def _unbundled(objective: ObjectiveLike) -> list[ObjectiveLike]:
    if not isinstance(objective, str):
        return [objective]
    name, colon, typed_setting = objective.strip().lower().partition(":")
    if name not in BUNDLES:
        return [objective]
    return [member + colon + typed_setting for member in BUNDLES[name]]


def _parsed_setting(kind: type[BaseObjective], typed: str) -> float:
    parameter = kind.parameter
    if parameter is None:
        raise ValueError(f"{kind.name} takes no parameter, and was given {typed!r}.")
    try:
        setting = int(typed) if parameter.whole else float(typed)
    except ValueError:
        setting = np.nan
    if parameter.low <= setting < parameter.high and np.isfinite(setting):
        return setting

    wanted = "a whole number" if parameter.whole else "a number"
    if np.isfinite(parameter.low):
        highest = parameter.high - 1 if parameter.whole else parameter.high
        wanted += f" between {parameter.low:g} and {highest:g}"
    raise ValueError(
        f"The {parameter.name} of {kind.name} must be {wanted}, as in "
        f"'{kind.name}:{parameter.default:g}', not {typed!r}."
    )


def _are_the_same(one: BaseObjective, other: BaseObjective) -> bool:
    """Whether they would share a column, or are one objective written two ways."""
    if type(one) is type(other) and one.parameter is not None:
        return (one.setting, one.reads_trade_costs) == (other.setting, other.reads_trade_costs)
    return one.name == other.name
