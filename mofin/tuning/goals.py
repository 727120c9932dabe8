"""What a search aims for: its objectives, and the worst score of interest in each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mofin import objectives as vocabulary
from mofin.backtesting import METRIC_UNITS
from mofin.core import Floats, checks, limits, names_in
from mofin.objectives import BaseObjective, ObjectiveLike
from mofin.pareto import Axis, axes_of, axis_position, check_not_percentage

TuningObjectivesLike = Mapping[str, str] | Sequence[ObjectiveLike] | str

# Figures of a backtest's summary that are not in the vocabulary, and have a plain direction.
_DIRECTIONS = {
    **dict.fromkeys(("cagr", "calmar", "probabilistic_sharpe"), "max"),
    **dict.fromkeys(("commission", "slippage", "short_fee", "financing"), "min"),
}


class TuningObjectives:
    """The objectives of a search.

    Attributes:
        axes: Each one's name, direction and unit.
        known: Those that mofin can compute, by name.
        worst: The user's reference point as costs, with inf where none was given.
    """

    def __init__(self, objectives: TuningObjectivesLike, worst: Mapping[str, float] | None) -> None:
        self.known: dict[str, BaseObjective] = {}
        if isinstance(objectives, str):
            objectives = names_in(objectives)
        if isinstance(objectives, Mapping):
            self.axes = [
                self._axis(name, checks.one_of("direction", direction, ("min", "max")))
                for name, direction in objectives.items()
            ]
        elif isinstance(objectives, Sequence):
            self.axes = [self._axis(objective, None) for objective in objectives]
        else:
            raise TypeError("objectives must be a list of names, or map names to 'min' or 'max'.")
        self.names = [axis.name for axis in self.axes]
        if len(set(self.names)) < len(self.names):
            raise ValueError("An objective is listed twice.")
        limits.check_objectives(len(self.axes))
        self.signs = np.array([axis.sign for axis in self.axes], float)
        self.worst = self._reference({} if worst is None else worst)

    def _axis(self, objective: Any, direction: str | None) -> Axis:
        try:
            found = vocabulary.get_objective(objective)
        except ValueError as error:
            if direction := direction or _DIRECTIONS.get(objective):
                return Axis(objective, direction, METRIC_UNITS.get(objective, ""))
            raise ValueError(
                f"{error} For a score of your own, give directions: {{{objective!r}: 'max', ...}}."
            ) from None
        (axis,) = axes_of([found])
        if direction and isinstance(objective, str):
            axis = axis._replace(name=objective)
        self.known[axis.name] = found
        return axis._replace(direction=direction or axis.direction)

    def _reference(self, worst: Mapping[str, float]) -> Floats:
        if not isinstance(worst, Mapping):
            raise TypeError("worst maps objectives to scores, as in {'sharpe': 0}.")
        costs = np.full(len(self.axes), np.inf)
        for name, value in worst.items():
            place = axis_position(name, self.axes)
            costs[place] = self.signs[place] * checks.number(f"The worst {name}", value)
            check_not_percentage(self.axes[place], value)
        return costs
