"""Objectives measured over a holding period, and not over one bar."""

from mofin.core import Floats
from mofin.objectives.base import BaseObjective, WrappedObjective
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Form
from mofin.objectives.gradient import Gradient
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample


class OverHorizon(WrappedObjective):
    """An objective on the returns of buying a portfolio at any bar and holding it for several.

    Args:
        inner: The objective, as it is measured on single bars.
        bars: The holding period.
    """

    def __init__(self, inner: BaseObjective, bars: int) -> None:
        super().__init__(inner)
        self._bars = bars
        self.needs = frozenset({*inner.needs, Need.HISTORY})
        self.unit = inner.unit.over_horizon(bars)
        self.definition = f"{inner.definition}; a bar here is {bars}, held without rebalancing"

    def value(self, batch: Batch) -> Floats:
        return self.inner.value(batch.over(self._bars))

    def gradient(self, batch: Batch) -> Gradient | None:
        held = batch.over(self._bars)
        gradient = self.inner.gradient(held)
        return None if gradient is None else Gradient(weights=gradient.in_weights(held))

    def form(self, sample: Sample) -> Form | None:
        return self.inner.form(sample.over(self._bars))

    def as_ratio(self) -> tuple[BaseObjective, BaseObjective] | None:
        ratio = self.inner.as_ratio()
        if ratio is None:
            return None
        reward, risk = ratio
        return over_horizon(reward, self._bars), over_horizon(risk, self._bars)

    def for_ranking(self) -> BaseObjective:
        ranking = self.inner.for_ranking()
        return self if ranking is self.inner else OverHorizon(ranking, self._bars)


def over_horizon(objective: BaseObjective, bars: int) -> BaseObjective:
    """Return the objective for a holding period, which is itself unless that matters to it.

    Args:
        objective: The objective, as it is measured on single bars.
        bars: The holding period.
    """
    return OverHorizon(objective, bars) if bars > 1 and objective.reads_horizon else objective
