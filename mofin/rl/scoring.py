"""The shared objectives, on accounts whose weights change from bar to bar."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np

from mofin.core import Floats, Indices, checks, limits, names_in
from mofin.market import Market, rates_on
from mofin.objectives import (
    ANNUAL,
    BaseObjective,
    Batch,
    Gradient,
    ObjectiveLike,
    Sample,
    data_needs,
    resolve_objectives,
)

_Values = TypeVar("_Values")
_SMOOTHING = 0.2


@dataclass(frozen=True)
class Played(Generic[_Values]):
    """A row per account, and bars along the last axis."""

    returns: _Values
    weights: _Values  # by asset
    traded: _Values  # as a fraction of equity


class Turnover(BaseObjective):
    """As in a backtest's summary. Its series is what was traded."""

    name, direction, unit = "turnover", "min", ANNUAL
    definition = "Half of the value traded in a year, over equity"

    def value(self, batch: Batch) -> Floats:
        return batch.sample.periods_per_year / 2 * batch.mean

    def gradient(self, batch: Batch) -> Gradient:
        return Gradient(mean=batch.sample.periods_per_year / 2)


def account_objectives(objectives: ObjectiveLike | Iterable[ObjectiveLike]) -> list[BaseObjective]:
    """Resolve objectives that can score an account."""
    if isinstance(objectives, str | BaseObjective):
        objectives = names_in(objectives) if isinstance(objectives, str) else [objectives]
    found = resolve_objectives(
        [Turnover() if str(x).strip().lower() == "turnover" else x for x in objectives]
    )
    checks.whole_number("The number of objectives", len(found), 1, limits.MAX_OBJECTIVES)
    for objective in found:
        if objective.reads_assets or {"spread", "holdings"} & {*objective.needs}:
            raise ValueError(f"{objective.name} cannot be an agent's objective.")
        if objective.name == "utility":
            raise ValueError('"utility" names the mix of the objectives. Give yours another name.')
    return found


def part_read_by(objective: BaseObjective) -> str:
    """The field of `Played` that an objective scores."""
    if isinstance(objective, Turnover):
        return "traded"
    return "weights" if "weights" in objective.needs else "returns"


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores accounts on some bars. An objective that reads weights is averaged over the bars."""

    objectives: list[BaseObjective]
    sample: Sample

    @classmethod
    def of(cls, objectives: list[BaseObjective], market: Market, bars: Indices) -> Self:
        """For the returns from each of these bars to the next of them."""
        read, dates = data_needs(objectives), market.dates[bars]
        sample = Sample(
            market.close.columns,
            market.periods_per_year,
            risk_free=float(rates_on(dates[1:], market.risk_free).mean()),
        )
        if "benchmark" in read:
            index = market.close if market.benchmark is None else market.benchmark.to_frame()
            moves = index.ffill().iloc[bars].pct_change().mean(axis=1).fillna(0)
            sample = replace(sample, benchmark=moves.to_numpy()[1:])
        if "traded_value" in read:
            volumes = Sample.of_market(market.bars(bars[0], bars[-1] + 1), ["traded_value"], "trim")
            sample = replace(sample, traded_value=volumes.traded_value)
        return cls(objectives, sample)

    def values(self, played: Played[Floats]) -> Floats:
        """Accounts by objectives, in natural sign and unit."""
        count = len(played.returns)
        return np.column_stack(
            [x.value(batch).reshape(count, -1).mean(axis=1) for x, batch in self._batches(played)]
        )

    def slopes(self, played: Played[Floats]) -> list[Floats]:
        """Each objective's derivative by the part that it reads, and 0 where it is undefined."""
        count, assets, bars = played.weights.shape
        slopes = []
        for objective, batch in self._batches(played):
            if (gradient := objective.gradient(batch)) is None:
                raise ValueError(
                    f'method="direct" needs the gradient of {objective.name}: pass gradient= to '
                    "mofin.Objective."
                )
            if part_read_by(objective) == "weights":
                by_bar = gradient.in_weights(batch).reshape(count, bars, assets)
                slopes.append(by_bar.swapaxes(1, 2) / bars)
            else:
                slopes.append(gradient.in_series(batch))
        return [np.where(np.isfinite(slope), slope, 0) for slope in slopes]

    def _batches(self, played: Played[Floats]) -> list[tuple[BaseObjective, Batch]]:
        def batch(part: str) -> Batch:
            if part == "weights":
                rows = played.weights.swapaxes(1, 2).reshape(-1, len(self.sample.tickers))
                return Batch(self.sample, rows)
            return Batch(self.sample, series=getattr(played, part), smoothing=_SMOOTHING)

        batches = {part: batch(part) for part in set(map(part_read_by, self.objectives))}
        return [(x, batches[part_read_by(x)]) for x in self.objectives]
