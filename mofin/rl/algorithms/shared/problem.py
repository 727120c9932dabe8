"""One training of a shared policy: its bars, its inputs and the scales of its objectives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mofin.core import DataError, Floats
from mofin.rl.algorithms.shared.learner import Task
from mofin.rl.algorithms.shared.prior import USUAL_SHARPE, shrunk_returns
from mofin.rl.algorithms.shared.screening import ReturnScreen, risk_tilts
from mofin.rl.algorithms.shared.simulator import PolicySpace, Simulator
from mofin.rl.algorithms.shared.stretch import Stretch, usable_bars
from mofin.rl.calibration import Calibration
from mofin.rl.config import TrainingConfig
from mofin.rl.inputs.limits import WeightLimits
from mofin.rl.inputs.statistics import MarketStatistics
from mofin.rl.inputs.tilts import EqualWeightTilt, LeastVarianceTilt, Tilt, VolatilityTimingTilt
from mofin.rl.training.data_split import FEWEST_BARS

_LEAST_RANGE = 0.1  # of the range from cash, for an objective that the two ends hardly move
_RIDGE = 0.05  # on the correlations between what the tilts earn


class SharedProblem:
    """What learning, validation and the final refit share.

    Args:
        statistics: Those of the training and validation bars.
        training_bars: How many of them are for training.
        config: The settings.
        limits: What the weights must keep within.
        simulator_type: The way of learning.
        objectives: The rewards or objectives.

    Attributes:
        training: The bars that the policy is first fitted on.
        validation: Those that say how far to trust it.
        seen: Both together.
        plain_tilts: Equal weight, and the tilts that rest on risk alone.
        tilts: Those, and then the ones that forecast returns on the training bars.
        calibration: The scales of the objectives.
    """

    def __init__(
        self,
        statistics: MarketStatistics,
        training_bars: int,
        config: TrainingConfig,
        limits: WeightLimits,
        simulator_type: type[Simulator],
        objectives: Sequence[Any],
    ) -> None:
        self._config = config
        self._simulator_type = simulator_type
        self._objectives = objectives
        self._simulators: dict[tuple[Stretch, tuple[Tilt, ...]], Simulator] = {}
        self.limits = limits
        bars = usable_bars(statistics)
        split = int(np.searchsorted(bars, training_bars))
        fewest = min(split, len(bars) - split)
        if fewest < FEWEST_BARS + config.delay - 1:
            raise DataError(
                f"The training or validation bars have only {fewest} on which nearly every asset "
                f"has a price and some history, and each needs {FEWEST_BARS + config.delay - 1}."
            )
        self.training = Stretch(statistics, bars[:split], config.delay)
        # The last training bar decides the first validation return.
        self.validation = Stretch(statistics, bars[split - 1 :], config.delay)
        self.seen = Stretch(statistics, bars, config.delay)

        has_budget = limits.budget is not None
        self.plain_tilts = [EqualWeightTilt(), *risk_tilts(self.training, has_budget)]
        self._screen = ReturnScreen(self.training, self.seen, config.window)
        self.tilts = [*self.plain_tilts, *self._screen.admitted(self.training)]
        stretch, reference = self._reference()
        self.calibration = self._calibration(stretch, reference[stretch.bars])
        self._risk = max(float(stretch.earnings(reference).std()), 1e-12)

    @property
    def forecasts(self) -> list[Tilt]:
        """The tilts that forecast returns on the training bars."""
        return [tilt for tilt in self.tilts if tilt.seeks_return]

    def tilts_for_refit(self) -> list[Tilt]:
        """Return the tilts that earned the trust, and any more that pass on all the bars seen."""
        return [*self.plain_tilts, *self._screen.admitted(self.seen, kept=self.forecasts)]

    def simulator(self, stretch: Stretch, shrunk: Sequence[Tilt] = ()) -> Simulator:
        """Return what scores policies on some bars.

        Args:
            stretch: One of this problem's.
            shrunk: The tilts whose mean returns are moved towards the prior. With none, the returns
                are the real ones.
        """
        key = (stretch, tuple(shrunk))
        if key not in self._simulators:
            market = stretch.market(shrunk_returns(stretch, shrunk) if shrunk else stretch.returns)
            self._simulators[key] = self._simulator_type(market, self._config, self._objectives)
        return self._simulators[key]

    def task(self, stretch: Stretch, tilts: Sequence[Tilt]) -> Task:
        """Return the fitting of some tilts on some bars.

        Args:
            stretch: One of this problem's.
            tilts: Equal weight, and then any others.
        """
        earned = self._earnings(stretch, tilts)
        deviations = np.maximum(earned.std(axis=0), 1e-12)
        values, vectors = np.linalg.eigh(_correlations(earned / deviations))
        basis = self._risk / deviations[:, None] * (vectors / np.sqrt(values)) @ vectors.T
        tickers = stretch.statistics.market.tickers
        space = PolicySpace(
            stretch.weights_of(tilts), basis, stretch.tradable, tickers, self.limits
        )
        full_size = min(self._risk / deviations[0], self.limits.full_size)
        # The validation bars picked no forecast, so there its record needs no marking down.
        shrunk = self.plain_tilts if stretch is self.validation else tilts
        return Task(tilts, space, self.simulator(stretch, shrunk), self.calibration, full_size)

    def _calibration(self, stretch: Stretch, reference: Floats) -> Calibration:
        """From cash to the reference; or from least variance, if the agent must be invested."""
        simulator = self.simulator(stretch, self.plain_tilts)
        from_cash = simulator.calibration(0 * reference, reference)
        if not self.limits.budget or LeastVarianceTilt() not in self.plain_tilts:
            return from_cash
        statistics = stretch.statistics
        raw = self.limits.budget * statistics.least_variance[stretch.bars]
        min_risk = self.limits.project(raw, stretch.tradable, statistics.market.tickers).weights
        measured = simulator.calibration(min_risk, reference)
        sizes = np.maximum(np.abs(measured.ranges), _LEAST_RANGE * np.abs(from_cash.ranges))
        return replace(measured, ranges=np.copysign(sizes, measured.ranges))

    def _reference(self) -> tuple[Stretch, Floats]:
        """A policy that cannot have overfitted, at full size, and the bars to measure it on.

        It is equal weight, cut back when volatility is high; or a regression of the tilts, if that
        clearly beats equal weight on the validation bars, which it did not see.
        """
        statistics = self.seen.statistics
        equal_weight = statistics.equal_weights * (self.limits.budget or 1)
        if self.forecasts:
            regressed = self._best_mix([EqualWeightTilt(), *self.forecasts])
            gain = self._net_sharpe(regressed) - max(self._net_sharpe(equal_weight), 0)
            is_better = gain > 1 / np.sqrt(len(self.validation.bars))  # a standard error
            if is_better and self._is_bold(regressed, equal_weight):
                return self.validation, regressed
        # A few crashes can be most of equal weight's variance, which no agent would bear.
        for tilt in self.plain_tilts:
            if isinstance(tilt, VolatilityTimingTilt) and not tilt.by_asset:
                return self.seen, equal_weight + np.minimum(statistics.weights_of(tilt), 0)
        return self.seen, equal_weight

    def _is_bold(self, weights: Floats, equal_weight: Floats) -> bool:
        """Whether they earn half of what equal weight is expected to. Short bonds, say, do not."""
        years_a_bar = 1 / self.seen.statistics.periods_per_year
        expected = USUAL_SHARPE * self.seen.earnings(equal_weight).std() * years_a_bar**0.5
        return bool(self.validation.earnings(weights).mean() > expected / 2)

    def _best_mix(self, tilts: Sequence[Tilt]) -> Floats:
        """The weights, at full size, of the mix with the best Sharpe ratio on the training bars."""
        statistics = self.seen.statistics
        earned = self._earnings(self.training, tilts)
        deviations = np.maximum(earned.std(axis=0), 1e-12)
        weights = [statistics.weights_of(tilt) for tilt in tilts]
        costs = np.array([self._costs(each, self.training).mean() for each in weights])
        means = earned.mean(axis=0)
        net_means = np.sign(means) * np.maximum(np.abs(means) - costs, 0)
        sizes = np.linalg.solve(_correlations(earned / deviations), net_means / deviations)
        raw = np.tensordot(sizes / deviations, weights, axes=1)
        held = raw if self.limits.allows_shorts else np.maximum(raw, 0)
        gross = np.abs(held[self.training.bars]).sum(axis=1).mean()
        raw *= self.limits.full_size / max(gross, 1e-12)
        return self.limits.project(raw, statistics.tradable, statistics.market.tickers).weights

    def _net_sharpe(self, weights: Floats) -> float:
        """A bar, on the validation bars."""
        earned = self.validation.earnings(weights) - self._costs(weights, self.validation)
        return float(earned.mean() / max(earned.std(), 1e-12))

    def _costs(self, weights: Floats, stretch: Stretch) -> Floats:
        """Roughly what following some weights costs at each bar."""
        rates = self._config.costs.rates(stretch.statistics.market.close.columns)
        return np.asarray(np.abs(np.diff(weights[stretch.bars], axis=0)) @ rates)

    @staticmethod
    def _earnings(stretch: Stretch, tilts: Sequence[Tilt]) -> Floats:
        weights = map(stretch.statistics.weights_of, tilts)
        return np.column_stack([stretch.earnings(each) for each in weights])


def _correlations(standardised: Floats) -> Floats:
    centred = standardised - standardised.mean(axis=0)
    return np.asarray(centred.T @ centred / len(centred) + _RIDGE * np.eye(centred.shape[1]))
