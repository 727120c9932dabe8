"""The data that a path is planned on: scenarios for each period ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.forecasting import Outlook
from mofin.objectives import Batch, Sample


@dataclass(frozen=True, eq=False, kw_only=True)
class PathSample(Sample):
    """A sample of scenarios for each period: its forecast, plus each row of likely errors.

    A path is one long row of weights, (periods·assets,), so the usual optimizers take it.

    Attributes:
        periods: The samples, from the next period on. A bar of one is a scenario.
        skill: That of the forecasts, as `Outlook` defines it. (periods,)
    """

    periods: Sequence[Sample]
    skill: Floats

    @classmethod
    def of(cls, history: Sample, outlook: Outlook, step: int) -> Self:
        """Return the scenarios of an outlook.

        Args:
            history: The sample that it was made on. Without holdings, a path starts from cash.
            outlook: The forecasts and their likely errors.
            step: The bars in a period.
        """
        holdings = np.zeros(len(history.tickers)) if history.holdings is None else history.holdings
        undated = replace(history.over(step), dates=None, holdings=holdings)
        periods = [
            replace(undated, history=mean + errors, stated_mean=mean)
            for mean, errors in zip(outlook.means, outlook.errors, strict=True)
        ]
        tickers = pd.Index(np.tile(history.tickers, len(periods)))
        return cls(tickers, undated.periods_per_year, periods=periods, skill=outlook.skill)

    def with_stated_covariance(self) -> Self:
        return replace(self, periods=[period.with_stated_covariance() for period in self.periods])

    def in_single_precision(self) -> Self:
        return replace(self, periods=[period.in_single_precision() for period in self.periods])


def period_samples(sample: Sample) -> Sequence[Sample]:
    """Return the sample of each period.

    Args:
        sample: A `PathSample`.
    """
    assert isinstance(sample, PathSample)
    return sample.periods


def period_batches(batch: Batch) -> list[Batch]:
    """Return a batch for each period. They are made once, so all objectives share their sums.

    Args:
        batch: Paths on a `PathSample`.
    """
    if not batch.parts:
        samples = period_samples(batch.sample)
        steps = np.split(batch.weights, len(samples), axis=1)
        batch.parts = [
            Batch(sample, weights, smoothing=batch.smoothing)
            for sample, weights in zip(samples, steps, strict=True)
        ]
    return batch.parts
