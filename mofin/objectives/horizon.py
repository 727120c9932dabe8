"""Objectives measured over a holding period, and not over one bar."""

from mofin.core import Floats
from mofin.objectives.base import BaseObjective
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Form
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample


class OverHorizon(BaseObjective):
    """An objective on the returns of buying a portfolio at any bar and holding it for several."""

    def __init__(self, inner: BaseObjective, bars: int) -> None:
        self._inner, self._bars = inner, bars
        self.name, self.direction = inner.name, inner.direction
        self.needs = (*inner.needs, "history")
        self.unit = inner.unit.replace("a bar", f"in {bars} bars").replace("one-bar", f"{bars}-bar")
        self.definition = f"{inner.definition}; a bar here is {bars}, held without rebalancing"

    def value(self, batch: Batch) -> Floats:
        return self._inner.value(batch.over(self._bars))

    def gradient(self, batch: Batch) -> Gradient | None:
        held = batch.over(self._bars)
        gradient = self._inner.gradient(held)
        return None if gradient is None else Gradient(weights=gradient.in_weights(held))

    def form(self, sample: Sample) -> Form | None:
        return self._inner.form(sample.over(self._bars))

    def as_ratio(self) -> tuple[BaseObjective, BaseObjective] | None:
        parts = self._inner.as_ratio()
        return parts and (over_horizon(parts[0], self._bars), over_horizon(parts[1], self._bars))


def over_horizon(objective: BaseObjective, bars: int) -> BaseObjective:
    """The objective for this holding period, which is itself unless that matters to it."""
    return OverHorizon(objective, bars) if bars > 1 and objective.reads_horizon else objective
