"""A path of weights over several periods, after Abolmakarem et al. (2023).

A path is one long row of weights, period after period, so the usual solvers take it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.forecasting import Outlook
from mofin.objectives import (
    BUNDLES,
    BaseObjective,
    Batch,
    Form,
    Gradient,
    Linear,
    Sample,
    trade_sides,
)
from mofin.portfolio.constraints.feasible_set import Region


@dataclass(frozen=True, eq=False, kw_only=True)
class PathSample(Sample):
    """A sample of scenarios for each period: its forecast, plus each row of likely errors."""

    periods: Sequence[Sample]
    skill: Floats

    @classmethod
    def of(cls, sample: Sample, outlook: Outlook, step: int) -> Self:
        """From the history that an outlook was made on."""
        held = np.zeros(len(sample.tickers)) if sample.holdings is None else sample.holdings
        periods = [
            replace(
                sample.over(step),
                history=mean + errors,
                stated_mean=mean,
                dates=None,
                holdings=held,
            )
            for mean, errors in zip(outlook.means, outlook.errors, strict=True)
        ]
        tickers = pd.Index(np.tile(sample.tickers, len(periods)))
        return cls(tickers, periods[0].periods_per_year, periods=periods, skill=outlook.skill)

    def in_single_precision(self) -> Self:
        return replace(self, periods=[period.in_single_precision() for period in self.periods])


@dataclass(frozen=True, eq=False, kw_only=True)
class PathRegion(Region):
    """Each period's weights lie in that period's region."""

    periods: Sequence[Region]

    @classmethod
    def of(cls, first: Region, count: int) -> Self:
        """Only the first trade has a limit on turnover, since it is the only one that is made."""
        own = {field.name: getattr(first, field.name) for field in fields(Region)}
        own |= {name: np.tile(own[name], count) for name in ("lower", "upper")}
        return cls(**own, periods=[first, *[replace(first, trading=np.inf)] * (count - 1)])

    def violation(self, weights: Floats) -> Floats:
        return np.asarray(np.max([x.violation(w) for x, w in self._each(weights)], axis=0))

    def project(self, points: Floats, known: Floats | None = None) -> Floats:
        knowns = [None] * len(self.periods) if known is None else [w for _, w in self._each(known)]
        return np.hstack(
            [x.project(w, k) for (x, w), k in zip(self._each(points), knowns, strict=True)]
        )

    def tidy(self, weights: Floats) -> Floats:
        return np.hstack([region.tidy(part) for region, part in self._each(weights)])

    def best(self, scores: Floats) -> Floats:
        return np.hstack([region.best(part) for region, part in self._each(scores)])

    def along(self, slope: Floats, weights: Floats) -> Floats:
        pairs = zip(self._each(slope), self._each(weights), strict=True)
        return np.hstack([region.along(part, held) for (region, part), (_, held) in pairs])

    def _each(self, rows: Floats) -> list[tuple[Region, Floats]]:
        return list(zip(self.periods, np.split(rows, len(self.periods), axis=-1), strict=True))


class _OverPath(BaseObjective):
    def __init__(self, inner: BaseObjective, step: int) -> None:
        self._inner, self.needs = inner, inner.needs
        self.name, self.direction = inner.name, inner.direction
        self.unit = inner.unit.replace("a bar", "a period").replace("one-bar", f"{step}-bar")


class TerminalWealth(_OverPath):
    """`wealth` or `profit` if the forecasts come true, after the cost of every trade."""

    def __init__(self, inner: BaseObjective, step: int, cost_rate: float) -> None:
        super().__init__(inner, step)
        self._rate, self._stake = cost_rate, float(inner.name == "profit")
        self.definition = f"{inner.definition}, if the forecasts hold, after trading costs"

    def value(self, batch: Batch) -> Floats:
        return np.asarray(self._growths(batch)[0].prod(axis=0) - self._stake)

    def gradient(self, batch: Batch) -> Gradient:
        growths, trades = self._growths(batch)
        worths = (growths.prod(axis=0) / growths)[..., None]
        costs = self._rate * worths * trade_sides(trades, batch.smoothing)
        slopes = [
            Gradient(mean=worth[:, 0]).in_weights(part) - paid + saved
            for part, worth, paid, saved in zip(
                _periods(batch), worths, costs, [*costs[1:], 0], strict=True
            )
        ]
        return Gradient(weights=np.hstack(slopes))

    def form(self, sample: Sample) -> Linear | None:
        first, *later = _samples(sample)
        constant = 1 - self._stake + first.interest - self._rate * first.held_elsewhere
        return None if later else Linear(first.mean, trading=-self._rate, constant=constant)

    def _growths(self, batch: Batch) -> tuple[Floats, Floats]:
        """Each period's growth factor and trades. Drift within a period is left out."""
        parts, first = _periods(batch), _samples(batch.sample)[0]
        before = np.broadcast_to(first.held, parts[0].weights.shape)
        trades = np.diff([before, *(part.weights for part in parts)], axis=0)
        sizes = np.abs(trades).sum(axis=2)
        sizes[0] += first.held_elsewhere
        return 1 + np.array([part.mean for part in parts]) - self._rate * sizes, trades


class AcrossPeriods(_OverPath):
    """An objective's mean over the periods; or with a `sign`, the worst of sign·objective."""

    def __init__(self, inner: BaseObjective, step: int, sign: int = 0) -> None:
        super().__init__(inner, step)
        self._sign = sign
        self.definition = f"{inner.definition}, on the scenarios; the mean over the periods"

    def value(self, batch: Batch) -> Floats:
        values = np.array([self._inner.value(part) for part in _periods(batch)])
        return np.asarray((values * self._shares(values)).sum(axis=0))

    def gradient(self, batch: Batch) -> Gradient:
        parts, slopes = _periods(batch), []
        values = np.array([self._inner.value(part) for part in parts])
        for part, share in zip(parts, self._shares(values), strict=True):
            if (gradient := self._inner.gradient(part)) is None:
                raise ValueError(f"A forecast's path needs the gradient of {self.name}.")
            slopes.append(gradient.in_weights(part) * share[:, None])
        return Gradient(weights=np.hstack(slopes))

    def form(self, sample: Sample) -> Form | None:
        first, *later = _samples(sample)
        return None if later else self._inner.form(first)

    def _shares(self, values: Floats) -> Floats:
        if not self._sign:
            return np.full_like(values, 1 / len(values))
        worst = (self._sign * values).argmax(axis=0)
        return np.asarray(np.arange(len(values))[:, None] == worst, values.dtype)


def over_path(
    objective: BaseObjective, step: int, cost_rate: float, sign: int = 0
) -> BaseObjective:
    """The objective on a path. With the `sign` of a limit, it is that of the worst period."""
    if needed := {"benchmark", "holdings"} & {*objective.needs}:
        raise ValueError(
            f"{objective.name} reads the {needed.pop()}, which a forecast does not plan for. Its "
            "wealth is already net of trading costs."
        )
    if objective.name in ("wealth", "profit"):
        return TerminalWealth(objective, step, cost_rate)
    if objective.family in ("max_drawdown", "cdar", *BUNDLES["intervals"]):
        raise ValueError(f"{objective.name} needs bars in order, and scenarios have none.")
    return AcrossPeriods(objective, step, sign)


def _samples(sample: Sample) -> Sequence[Sample]:
    assert isinstance(sample, PathSample)
    return sample.periods


def _periods(batch: Batch) -> list[Batch]:
    """A batch for each period, which all objectives share."""
    if not batch.parts:
        samples = _samples(batch.sample)
        weights = np.split(batch.weights, len(samples), axis=1)
        batch.parts = [
            Batch(*x, smoothing=batch.smoothing) for x in zip(samples, weights, strict=True)
        ]
    return batch.parts
