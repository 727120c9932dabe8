"""What a search aims for: its objectives, and the worst score of interest in each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mofin.backtesting import METRIC_UNITS, RETURN_SERIES_NEEDS
from mofin.core import Floats, checks, limits, names_in
from mofin.objectives import NO_UNIT, BaseObjective, Need, ObjectiveLike, get_objective
from mofin.pareto import Axis, axes_of, axis_position, check_not_percentage

TuningObjectivesLike = Mapping[str, str] | Sequence[ObjectiveLike] | str

# Figures of a backtest's summary that are not in the vocabulary, and have a plain direction.
_SUMMARY_DIRECTIONS = {
    "cagr": "max",
    "calmar": "max",
    "probabilistic_sharpe": "max",
    "commission": "min",
    "slippage": "min",
    "short_fee": "min",
    "financing": "min",
}
# Those that more risk improves while they lose: each one's risk, and where it breaks even.
_SUMMARY_RATIOS = {"calmar": ("max_drawdown", 0.0), "probabilistic_sharpe": ("volatility", 0.5)}


@dataclass(frozen=True)
class TuningObjective:
    """One objective of a search, and where a backtest's score on it comes from.

    Attributes:
        axis: Its name, direction and unit.
        of_returns: The objective that scores a backtest's returns, if returns are all it reads.
        from_summary: Whether the score is the backtest's summary figure of this name instead.
        risk: The name of the risk that it is a ratio over, if it is one and is maximised.
        break_even: The score of such a ratio below which it is losing.
    """

    axis: Axis
    of_returns: BaseObjective | None = None
    from_summary: bool = False
    risk: str | None = None
    break_even: float = 0.0


class TuningObjectives:
    """The objectives of a search.

    Args:
        objectives: "min" or "max" by name, or a list of objectives whose direction mofin knows.
        worst: The worst score of interest, for some or all of them.

    Attributes:
        members: Each objective, in order.
        axes: Each one's name, direction and unit.
        names: Each one's name.
        signs: The factors that turn scores into losses, where smaller is better: (objectives,).
        worst_losses: `worst` as losses, with inf where none was given: (objectives,).
    """

    def __init__(
        self, objectives: TuningObjectivesLike, worst: Mapping[str, float] | None = None
    ) -> None:
        self.members = _resolve_all(objectives)
        self.axes = [member.axis for member in self.members]
        self.names = [axis.name for axis in self.axes]
        if len(set(self.names)) < len(self.names):
            raise ValueError("An objective is listed twice.")
        limits.check_objectives(len(self.axes))
        self.signs = np.array([axis.sign for axis in self.axes], float)
        self.worst_losses = self._worst_losses({} if worst is None else worst)

    @property
    def worst_scores(self) -> dict[str, float]:
        """The worst score of interest in its natural sign, for the objectives that have one."""
        scores = zip(self.names, (self.signs * self.worst_losses).tolist(), strict=True)
        return {name: score for name, score in scores if np.isfinite(score)}

    def _worst_losses(self, worst: Mapping[str, float]) -> Floats:
        if not isinstance(worst, Mapping):
            raise TypeError("worst maps objectives to scores, as in {'sharpe': 0}.")
        losses = np.full(len(self.axes), np.inf)
        for name, score in worst.items():
            position = axis_position(name, self.axes)
            losses[position] = self.signs[position] * checks.number(f"The worst {name}", score)
            check_not_percentage(self.axes[position], score)
        return losses


def _resolve_all(objectives: TuningObjectivesLike) -> list[TuningObjective]:
    if isinstance(objectives, str):
        objectives = names_in(objectives)
    if isinstance(objectives, Mapping):
        return [
            _resolve(name, checks.one_of("direction", direction, ("min", "max")))
            for name, direction in objectives.items()
        ]
    if isinstance(objectives, Sequence):
        return [_resolve(objective, direction=None) for objective in objectives]
    raise TypeError("objectives must be a list of names, or map names to 'min' or 'max'.")


def _resolve(stated: Any, direction: str | None) -> TuningObjective:
    """Return what a name or an objective stands for. A direction overrides its own."""
    try:
        # A portfolio's turnover is that of one trade, while a backtest's is that of a year.
        objective = get_objective(stated).for_account()
    except ValueError as error:
        return _outside_vocabulary(stated, direction, error)

    (axis,) = axes_of([objective])
    if direction:
        # The function's scores are looked up by the name as the user spelt it.
        name = stated if isinstance(stated, str) else axis.name
        axis = axis._replace(name=name, direction=direction)
    if frozenset(objective.needs) <= RETURN_SERIES_NEEDS:
        divisor = objective.divisor if axis.direction == "max" else None
        risk = None if divisor is None else divisor.name
        return TuningObjective(axis, of_returns=objective, risk=risk)
    # Of the rest, a summary holds only turnover. A user's `Score` is never swapped for a figure
    # that happens to share its name.
    return TuningObjective(axis, from_summary=Need.TRADES in objective.needs)


def _outside_vocabulary(name: str, direction: str | None, error: ValueError) -> TuningObjective:
    """Return a figure of a backtest's summary, such as "cagr", or a score of the user's own."""
    direction = direction or _SUMMARY_DIRECTIONS.get(name)
    if direction is None:
        # The same type, so that an unknown name is still known for one.
        raise type(error)(
            f"{error} For a score of your own, give directions: {{{name!r}: 'max', ...}}."
        ) from None
    axis = Axis(name, direction, METRIC_UNITS.get(name, NO_UNIT))
    if name in _SUMMARY_RATIOS and direction == "max":
        risk, break_even = _SUMMARY_RATIOS[name]
        return TuningObjective(axis, from_summary=True, risk=risk, break_even=break_even)
    return TuningObjective(axis, from_summary=True)
