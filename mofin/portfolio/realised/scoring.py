"""Promises and results, measured so that a perfect forecast would make them equal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import RETURN_SERIES_NEEDS, PerformanceMetrics
from mofin.core import Floats, Indices
from mofin.objectives import (
    BaseObjective,
    Batch,
    Need,
    OverHorizon,
    PathRule,
    Sample,
    get_objective,
    score,
)
from mofin.portfolio.default_choice import balanced_utilities
from mofin.portfolio.problem import Problem


@dataclass(frozen=True, eq=False)
class Promises:
    """What one fit expected of some portfolios, by its own estimates.

    Attributes:
        scores: (portfolios, objectives)
        utilities: What the rule "balanced" ranks them by, a year. (portfolios,)
        mean: The expected return per bar. (portfolios,)
        deviation: Its standard deviation. (portfolios,)
        outcomes: Equally likely returns, if an objective needs them. (portfolios, scenarios)
        risk_free: The annual rate.
    """

    scores: Floats
    utilities: Floats
    mean: Floats
    deviation: Floats
    outcomes: Floats | None
    risk_free: float

    @classmethod
    def of(cls, problem: Problem, weights: Floats) -> Self:
        """Return what a problem's sample says of some portfolios.

        Args:
            problem: That of one fit.
            weights: (portfolios, assets)
        """
        batch = Batch(problem.sample, weights)
        scores = score(problem.objectives, batch)
        pooled = filter(_is_pooled, problem.objectives)
        needs_outcomes = any(Need.HISTORY in objective.needs for objective in pooled)
        return cls(
            scores=scores,
            utilities=balanced_utilities(problem.sample, weights),
            mean=batch.mean,
            deviation=np.sqrt(batch.variance),
            outcomes=batch.series.astype(np.float32) if needs_outcomes else None,
            risk_free=problem.sample.risk_free,
        )


def promised_scores(
    promises: Sequence[Promises],
    row: int,
    objectives: Sequence[BaseObjective],
    periods_per_year: float,
) -> Floats:
    """Return what a run of fits promised of one account, all dates together: (objectives,).

    Calm and wild months together have more volatility, and a worse tail, than the average month.
    So a measure of the distribution of returns is taken on the mixture of every fit's
    distribution. Any other is averaged over the fits.

    Args:
        promises: Those of each fit.
        row: The account's place among each fit's portfolios.
        objectives: Those of the scores.
        periods_per_year: Bars in a year.
    """
    if not promises:
        return np.full(len(objectives), np.nan)
    scores = pd.DataFrame(np.array([fit.scores[row] for fit in promises])).mean().to_numpy()
    scores = scores.copy()
    means = np.array([fit.mean[row] for fit in promises])
    variances = np.array([fit.deviation[row] for fit in promises]) ** 2
    risk_free = float(np.mean([fit.risk_free for fit in promises]))
    of_moments = Sample(
        pd.RangeIndex(1),
        periods_per_year,
        stated_mean=means.mean(keepdims=True),
        stated_covariance=np.array([[variances.mean() + means.var()]]),
        risk_free=risk_free,
    )
    mixture = _mixture(promises, row)
    for column, objective in enumerate(objectives):
        if not _is_pooled(objective):
            continue
        sample = replace(of_moments, history=mixture)
        scores[column] = objective.of(sample, np.ones(1))
    return np.asarray(scores)


def _mixture(promises: Sequence[Promises], row: int) -> Floats | None:
    """Every fit's outcomes as those of one asset, with as many from each: (outcomes, 1)."""
    outcomes = [fit.outcomes[row] for fit in promises if fit.outcomes is not None]
    if not outcomes:
        return None
    count = max(map(len, outcomes))
    middles = (np.arange(count) + 0.5) / count
    stretched = [
        each if len(each) == count else np.sort(each)[(middles * len(each)).astype(int)]
        for each in outcomes
    ]
    return np.concatenate(stretched, dtype=float)[:, None]


def _is_pooled(objective: BaseObjective) -> bool:
    """Whether it measures the distribution of one bar's return, and nothing else."""
    return (
        objective.needs <= RETURN_SERIES_NEEDS
        and objective.path_rule is PathRule.MEAN
        and not objective.is_own_code
        and not isinstance(objective, OverHorizon)
    )


def on_returns(objective: BaseObjective) -> BaseObjective | None:
    """Return the objective that measures this on an account's returns, if any can.

    Args:
        objective: One of a frontier's. A measure of the weights themselves has none.
    """
    if Need.WEIGHTS not in objective.needs:
        return objective
    is_net_return = objective.reads_means and Need.HOLDINGS in objective.needs
    return get_objective("return") if is_net_return else None  # the ledger has taken the costs


@dataclass(frozen=True, eq=False)
class Accounts:
    """The net returns of some accounts on the same bars.

    Attributes:
        returns: (accounts, bars)
        benchmark: The returns that tracking error and beta are measured against, if any. (bars,)
        metrics: The calendar and the risk-free rate.
    """

    returns: Floats
    benchmark: Floats | None
    metrics: PerformanceMetrics

    def as_assets(self) -> Sample:
        """Return a sample in which each account is an asset, so that a horizon compounds it."""
        return Sample(
            pd.RangeIndex(len(self.returns)),
            self.metrics.periods_per_year,
            self.returns.T,
            risk_free=self.metrics.risk_free,
            benchmark=self.benchmark,
            benchmark_is_equal_weight=False,
        )

    def scores(self, objectives: Sequence[BaseObjective]) -> Floats:
        """Return their scores, (accounts, objectives), with NaN where returns do not give one.

        Args:
            objectives: Those of a frontier.
        """
        count = len(self.returns)
        batch = Batch(self.as_assets(), np.eye(count), series=self.returns)
        scores = np.full((count, len(objectives)), np.nan)
        for column, objective in enumerate(map(on_returns, objectives)):
            if objective is not None:
                scores[:, column] = objective.value(batch)
        return scores

    def on_bars(self, bars: Indices) -> Self:
        """Return the same accounts on some of the bars.

        Args:
            bars: Their positions, which may repeat.
        """
        benchmark = None if self.benchmark is None else self.benchmark[bars]
        return replace(self, returns=self.returns.take(bars, axis=1), benchmark=benchmark)
