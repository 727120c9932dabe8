"""Objectives that measure what a portfolio is exposed to."""

from dataclasses import replace

import numpy as np

from mofin.core import DataError, Floats
from mofin.objectives.active_risk import ActiveRisk
from mofin.objectives.base import BaseObjective, Parameter
from mofin.objectives.batch import NO_RISK, Batch
from mofin.objectives.factor_covariance import Covariance, FactorCovariance
from mofin.objectives.forms import Linear, Quadratic, TailLoss
from mofin.objectives.gradient import Gradient
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import ANNUAL, MONEY_PER_BAR, Unit


class Liquidity(LinearObjective):
    """Σ|w|·(the asset's median traded value)."""

    name = "liquidity"
    title = "Traded value"
    meaning = "How much of the holdings the market usually trades, weighted by position"
    direction = "max"
    unit = MONEY_PER_BAR
    definition = "Median traded value of each asset, weighted by the size of its position"
    needs = frozenset({Need.HISTORY, Need.TRADED_VALUE, Need.WEIGHTS})

    def form(self, sample: Sample) -> Linear:
        return Linear(_traded_value(sample), long_only=True)


class BetaGap(BaseObjective):
    """|β − target|, where β is the slope of returns on the benchmark's.

    Against benchmark weights b it is wᵀΣb / bᵀΣb, with the estimated covariance.
    """

    name = "beta_gap"
    title = "Gap from beta {setting}"
    meaning = "How far beta is from {setting}, against the benchmark or else equal weight"
    direction = "min"
    unit = Unit("beta")
    definition = "Distance of beta from a target, against the benchmark or else equal weight"
    needs = frozenset({Need.HISTORY, Need.BENCHMARK})
    parameter = Parameter("target", default=1.0, low=-np.inf, high=np.inf)
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        if batch.sample.active_risk is not None:
            return np.abs(batch.weights @ _asset_betas(batch.sample) - self.setting)
        return np.abs(batch.series @ _beta_loadings(batch.sample) - self.setting)

    def gradient(self, batch: Batch) -> Gradient:
        if batch.sample.active_risk is not None:
            betas = _asset_betas(batch.sample)
            slope = np.outer(np.sign(batch.weights @ betas - self.setting), betas)
            return Gradient(weights=slope.astype(batch.weights.dtype))
        loadings = _beta_loadings(batch.sample)
        sides = np.sign(batch.series @ loadings - self.setting)
        return Gradient(series=np.outer(sides, loadings))

    def form(self, sample: Sample) -> TailLoss:
        gap = np.append(_asset_betas(sample), -self.setting)
        # The size of the gap is the worse of two losses: the gap and its negative.
        return TailLoss(np.array([gap, -gap]), 1)


class TrackingError(BaseObjective):
    """The annual volatility of the active return.

    Against benchmark weights b it is √(P·(w − b)ᵀΣ(w − b)), with the estimated covariance.
    """

    name = "tracking_error"
    title = "Tracking error"
    meaning = "How widely returns stray from the benchmark's, or else equal weight's"
    direction = "min"
    unit = ANNUAL
    definition = "Volatility of the return less the benchmark's, or else equal weight's"
    needs = frozenset({Need.HISTORY, Need.BENCHMARK})
    reads_horizon = True
    is_centred = True

    def value(self, batch: Batch) -> Floats:
        if (risk := batch.sample.active_risk) is not None:
            variance = batch.active_variance + risk.unexplained
            return np.asarray(np.sqrt(batch.sample.periods_per_year * variance))
        active = _active_returns(batch)
        return np.asarray(np.sqrt(_annualising_factor(batch) * np.vecdot(active, active)))

    def gradient(self, batch: Batch) -> Gradient:
        risk = np.maximum(self.value(batch), NO_RISK)
        if batch.sample.active_risk is not None:
            by_variance = Gradient(variance=batch.sample.periods_per_year / (2 * risk))
            return Gradient(weights=by_variance.in_weights(batch.active))
        return Gradient(
            series=_active_returns(batch) * (_annualising_factor(batch) / risk)[:, None]
        )

    def form(self, sample: Sample) -> Quadratic:
        if sample.active_risk is not None:
            return _active_form(sample.risk_model, sample.active_risk)
        with_short_benchmark = np.column_stack([sample.centred, -_centred_benchmark(sample)])
        return Quadratic(with_short_benchmark.T @ with_short_benchmark)


def _active_form(covariance: Covariance, risk: ActiveRisk) -> Quadratic:
    """What no asset explains is the variance of one more, with a constant weight of 1."""
    if not risk.unexplained:
        return Quadratic(covariance, risk.centre)
    if isinstance(covariance, FactorCovariance):
        loadings = np.pad(covariance.loadings, [(0, 1), (0, 0)])
        specific = np.append(covariance.specific, risk.unexplained)
        return Quadratic(replace(covariance, loadings=loadings, specific=specific), risk.centre)
    matrix = np.pad(covariance, (0, 1))
    matrix[-1, -1] = risk.unexplained
    return Quadratic(matrix, risk.centre)


def _asset_betas(sample: Sample) -> Floats:
    """Each asset's beta, (assets,)."""
    risk = sample.active_risk
    if risk is None:
        return _beta_loadings(sample) @ sample.returns
    with_benchmark = sample.risk_model @ risk.centre
    variance = risk.centre @ with_benchmark + risk.unexplained
    if variance <= NO_RISK**2:
        raise DataError("beta_gap needs a benchmark whose price moves.")
    return np.asarray(with_benchmark / variance)


def _active_returns(batch: Batch) -> Floats:
    """Returns less the benchmark's, centred: (portfolios, bars)."""
    return batch.centred - _centred_benchmark(batch.sample)


def _annualising_factor(batch: Batch) -> float:
    """Turns a sum of squares into an annual variance."""
    return batch.sample.periods_per_year / (batch.bars - 1)


def _centred_benchmark(sample: Sample) -> Floats:
    benchmark = sample.benchmark_returns
    if benchmark is None:
        raise DataError("This objective needs a benchmark.")
    return np.asarray(benchmark - benchmark.mean())


def _traded_value(sample: Sample) -> Floats:
    if sample.traded_value is None:
        raise DataError("liquidity needs volumes.")
    return sample.traded_value


def _beta_loadings(sample: Sample) -> Floats:
    """The vector whose product with a return series is its beta."""
    centred = _centred_benchmark(sample)
    if centred.std() <= NO_RISK:
        raise DataError("beta_gap needs a benchmark whose price moves.")
    return np.asarray(centred / (centred @ centred))
