"""What is worked out about a frontier's portfolios only when someone asks.

That is what to expect of them, the well-known portfolios beside them, and their other scores.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, InfeasibleError, in_calendar_words
from mofin.market import Market
from mofin.objectives import Batch, Need, Sample, sample_of, score
from mofin.pareto import Expectations, Front, Landmarks, Rescoring
from mofin.portfolio.default_choice import balanced_utilities, looking_forward
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.optimizers.named.registry import OPTIMIZERS
from mofin.portfolio.problem import Problem


@dataclass(eq=False)
class Appraisal:
    """A frontier with all that it was found from. It knows no bar after the fitted ones.

    Only `holdout` is later, and that is read for nothing but the landmarks' holdout scores.

    Attributes:
        mandate: What was asked for.
        problem: What was solved.
        sample: The fitted bars and the account, before any estimates were applied.
        universe: All of the market's tickers.
        weights: The front's portfolios, (rows, assets).
        baselines: The weights of each baseline, by name. (assets,)
        market: The fitted prices, or None for Moments.
        missing: What was done about short histories.
        holdout: The later bars, if some were held out.
    """

    mandate: Mandate
    problem: Problem
    sample: Sample
    universe: pd.Index
    weights: Floats
    baselines: Mapping[str, Floats]
    market: Market | None
    missing: str | None
    holdout: Sample | None

    def attach_to(self, front: Front) -> None:
        """Let a front ask for each of these parts when it first needs it.

        Args:
            front: The frontier of these `weights`.
        """
        front.make_expectations = self.expectations
        front.make_landmarks = self.landmarks
        front.make_rescoring = self.rescoring

    def expectations(self) -> Expectations:
        """Return the scores and the utilities of the portfolios on forward estimates."""
        forward, basis = self._forward
        baselines = self._scores(forward, np.array(list(self.baselines.values())))
        return Expectations(
            scores=self._scores(forward, self.weights),
            baselines=baselines.set_axis(list(self.baselines)),
            utilities=pd.Series(balanced_utilities(forward, self.weights), name="utility"),
            basis=basis,
        )

    def landmarks(self) -> Landmarks | None:
        """Return those portfolios of `mofin.optimize` that can keep to the constraints, if any."""
        found = {}
        for name, optimizer in OPTIMIZERS.items():
            with suppress(ValueError, DataError, InfeasibleError):
                optimizer.check(self.mandate.constraints, self.universe)
                found[name] = optimizer.weights(self.problem)
        if not found:
            return None
        names = list(found)
        weights = np.array(list(found.values()))

        def scores_on(sample: Sample) -> pd.DataFrame:
            return self._scores(sample, weights).set_axis(names)

        return Landmarks(
            weights=pd.DataFrame(weights, names, self.sample.tickers),
            scores=scores_on(self.problem.sample),
            expected=scores_on(self._forward[0]),
            holdout=None if self.holdout is None else scores_on(self.holdout),
        )

    def rescoring(self) -> Rescoring:
        """Return the portfolios on the front's own estimates, with all that the market can add."""
        sample = self.sample
        if with_benchmark := self._read_again(Need.BENCHMARK):
            sample = replace(
                sample, benchmark=with_benchmark.benchmark, active_risk=with_benchmark.active_risk
            )
        if with_volumes := self._read_again(Need.TRADED_VALUE):
            traded, corners = with_volumes.traded_value, with_volumes.traded_corners
            sample = replace(sample, traded_value=traded, traded_corners=corners)
        sample = self.mandate.estimates.apply(sample, self.universe)
        return Rescoring(sample, self.weights, self.mandate.horizon)

    @cached_property
    def _forward(self) -> tuple[Sample, str]:
        """The sample on forward estimates, and those in words unless they are the front's own."""
        own = self.mandate.estimates
        forward = own if self.market is None else looking_forward(own)
        if forward is own:
            return self.problem.sample, ""
        forward = forward.on_bars_of(self.sample.periods_per_year)
        basis = forward.describe(has_benchmark=self.sample.benchmark_weights is not None)
        basis = in_calendar_words(basis, self.sample.periods_per_year)
        return forward.apply(self.sample, self.universe), basis

    def _scores(self, sample: Sample, weights: Floats) -> pd.DataFrame:
        objectives = self.problem.objectives
        names = [objective.name for objective in objectives]
        return pd.DataFrame(score(objectives, Batch(sample, weights)), columns=names)

    def _read_again(self, need: Need) -> Sample | None:
        """The same bars with something that the objectives did not read, if the market has it."""
        if self.market is None or need in self.mandate.needs:
            return None
        try:
            sample = sample_of(self.market, {need}, self.missing)
        except DataError:
            return None
        has_same_assets = sample.tickers.equals(self.sample.tickers)
        has_same_bars = sample.dates is not None and sample.dates.equals(self.sample.dates)
        return sample if has_same_assets and has_same_bars else None


def appraise_first_steps(front: Front, next_period: Sample) -> None:
    """Let a front of paths be chosen from by the scores of their first steps.

    Args:
        front: Its scores are a forecast already, so they are what to expect of it.
        next_period: The forecast's scenarios for the first step.
    """
    assert front.baselines is not None
    weights = front.solutions.to_numpy()
    utilities = pd.Series(balanced_utilities(next_period, weights), name="utility")
    front.make_expectations = partial(Expectations, front.scores, front.baselines, utilities, "")
    front.make_rescoring = partial(Rescoring, next_period, weights)
