"""Estimators of the covariance.

To add one, subclass `CovarianceEstimator` and list it in `COVARIANCES`. `Estimates`, its messages
and `--covariance` then take its name.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mofin.backtesting import DailyBars
from mofin.core import DataError, checks, counted, listing
from mofin.market import Moments, as_tickers
from mofin.objectives import CASH_LIKE, FactorCovariance, Sample
from mofin.portfolio.estimation.base import Estimate, Estimator, positions_of
from mofin.portfolio.estimation.factor_fitting import principal_components, regressed_on
from mofin.portfolio.estimation.factor_returns import Factors, factor_bars
from mofin.portfolio.estimation.own import is_own_estimator, name_of, own_covariance
from mofin.portfolio.estimation.shrinkage import quadratic_inverse_shrinkage
from mofin.portfolio.estimation.units import variance_ratio
from mofin.portfolio.estimation.volatility import VOLATILITY_HALF_LIFE, filtered, recency_weights

# With fewer returns than this for each asset, an optimizer finds portfolios whose risk is hidden.
MIN_RETURNS_PER_ASSET = 2
_PLAUSIBLE_VARIANCE_RATIOS = (0.1, 10)
_CORRELATION_HALF_LIFE = DailyBars(250, fewest=50)
_LARGEST_SURPRISE = 4  # in deviations, so that no one bar sets a correlation


class CovarianceEstimator(Estimator):
    """Estimates the covariance of one bar's returns: (assets, assets).

    Args:
        half_life: The user's `half_life`, which only an estimator with a default for it takes.

    Attributes:
        default_half_life: In bars, if it forgets old returns.
    """

    default_half_life: ClassVar[float | None] = None

    def __init__(self, half_life: float | None = None) -> None:
        self.half_life: float | None = None
        if self.default_half_life is not None:
            self.half_life = self.default_half_life if half_life is None else half_life
            if not isinstance(self.half_life, DailyBars):
                self.half_life = checks.number("half_life", self.half_life, 1)
        elif half_life is not None:
            names = [f'"{name}"' for name, kind in COVARIANCES.items() if kind.default_half_life]
            raise ValueError(f"half_life goes with the covariance {' or '.join(names)}.")

    def applied_to(self, sample: Sample) -> tuple[Sample, tuple[str, ...]]:
        """Return a sample that has this covariance, and any notes on it.

        Args:
            sample: The bars to fit on.
        """
        covariance, notes = self.estimate(sample)
        return replace(sample, stated_covariance=covariance), notes


class SampleCovariance(CovarianceEstimator):
    """The sample's own."""

    name = "sample"
    needs_history = False
    changes_sample = False

    def estimate(self, sample: Sample) -> Estimate:
        return Estimate(sample.covariance)

    def describe(self, of_moments: bool) -> str:
        return "covariance as given" if of_moments else "sample covariance"


class LedoitWolf(CovarianceEstimator):
    """(1 − δ)·S + δ·v·I, for the sample covariance S and its mean variance v.

    δ is that of Ledoit and Wolf (2004). Cash-like assets keep their own variance, or a Treasury
    bill would get a stock's risk.
    """

    name = "ledoit_wolf"

    def estimate(self, sample: Sample) -> Estimate:
        from sklearn.covariance import ledoit_wolf_shrinkage

        centred = sample.centred
        covariance = centred.T @ centred / len(centred)
        is_risky = sample.relative_risks > CASH_LIKE
        if not is_risky.any():
            return Estimate(covariance)
        shrinkage = ledoit_wolf_shrinkage(centred[:, is_risky], assume_centered=True)
        shrinkage = float(np.clip(shrinkage, 0, 1))
        variances = covariance.diagonal()
        target = np.diag(np.where(is_risky, variances[is_risky].mean(), variances))
        return Estimate((1 - shrinkage) * covariance + shrinkage * target)

    def describe(self, of_moments: bool) -> str:
        return "Ledoit-Wolf covariance"


class ExponentiallyWeighted(CovarianceEstimator):
    """The unbiased covariance about the weighted mean, with weights ∝ 0.5^(age / half_life)."""

    name = "ewma"
    default_half_life = DailyBars(60, fewest=12)
    half_life: float

    def estimate(self, sample: Sample) -> Estimate:
        bar_weights = recency_weights(sample, self.half_life)
        covariance = np.atleast_2d(np.cov(sample.returns, rowvar=False, aweights=bar_weights))
        effective_bars = 1 / (bar_weights @ bar_weights)
        if effective_bars >= MIN_RETURNS_PER_ASSET * len(sample.tickers):
            return Estimate(covariance)
        note = (
            f"This half-life leaves the worth of {effective_bars:.0f} returns, too few for "
            f"{len(sample.tickers)} assets: risk is far understated."
        )
        return Estimate(covariance, (note,))

    def describe(self, of_moments: bool) -> str:
        return f"exponentially weighted covariance, half-life {self.half_life:g} bars"


class Dynamic(CovarianceEstimator):
    """Today's volatilities, around a shrunk correlation of the returns with volatility taken out.

    Correlations change more slowly than volatilities, and there are far more of them to estimate,
    so they have a longer half-life.
    """

    name = "dynamic"
    default_half_life = VOLATILITY_HALF_LIFE
    half_life: float

    def estimate(self, sample: Sample) -> Estimate:
        surprises, deviations = filtered(sample, self.half_life)
        slower = _CORRELATION_HALF_LIFE.on_bars_of(sample.periods_per_year)
        weights = recency_weights(sample, max(slower, self.half_life))
        rows = surprises.clip(-_LARGEST_SURPRISE, _LARGEST_SURPRISE)
        rows -= weights @ rows
        rows *= np.sqrt(weights)[:, None]
        sizes = np.linalg.norm(rows, axis=0)
        moves = sizes > 0
        covariance = np.diag(deviations**2)
        if moves.any():
            observations = 1 / float(weights @ weights) - 1
            shrunk = quadratic_inverse_shrinkage(rows[:, moves] / sizes[moves], observations)
            scale = deviations[moves] / np.sqrt(shrunk.diagonal())
            shrunk *= np.outer(scale, scale)
            if moves.all():
                return Estimate(shrunk)
            covariance[np.ix_(moves, moves)] = shrunk
        return Estimate(covariance)

    def describe(self, of_moments: bool) -> str:
        return f"dynamic covariance with nonlinear shrinkage, half-life {self.half_life:g} bars"


class FactorModel(CovarianceEstimator):
    """Σ = BFBᵀ + D, which a sample keeps in that form.

    Args:
        half_life: Refused, if there is one.
        factors: A number of principal components, None to choose it, or the user's returns.
    """

    name = "factor"

    def __init__(self, half_life: float | None = None, factors: Factors | None = None) -> None:
        super().__init__(half_life)
        self._factors = factors

    def applied_to(self, sample: Sample) -> tuple[Sample, tuple[str, ...]]:
        model, notes = self._fit(sample)
        return replace(sample, stated_covariance=None, factor_model=model), notes

    def estimate(self, sample: Sample) -> Estimate:
        model, notes = self._fit(sample)
        return Estimate(model.dense(), notes)

    def describe(self, of_moments: bool) -> str:
        if self._factors is None:
            return "factor covariance, on the principal components that stand above noise"
        if isinstance(self._factors, int):
            return f"factor covariance, on {counted(self._factors, 'principal component')}"
        return f"factor covariance, on {listing(self._factors)}"

    def _fit(self, sample: Sample) -> tuple[FactorCovariance, tuple[str, ...]]:
        notes: tuple[str, ...] = ()
        if isinstance(self._factors, int | None):
            model = principal_components(sample.centred, self._factors)
        else:
            returns, is_covered, names, notes = factor_bars(self._factors, sample)
            model = regressed_on(sample.returns[is_covered], returns, names)
        variances = model.variances()
        explained = np.median(1 - model.specific / np.where(variances > 0, variances, 1))
        note = (
            f"With {counted(len(model.names), 'factor')}, the model explains {explained:.0%} of "
            "the median asset's variance. It takes the rest to be unrelated between assets."
        )
        return model, (*notes, note)


COVARIANCES: dict[str, type[CovarianceEstimator]] = {
    kind.name: kind
    for kind in (SampleCovariance, LedoitWolf, ExponentiallyWeighted, Dynamic, FactorModel)
}


class StatedCovariance(CovarianceEstimator):
    """A user's own table.

    Args:
        table: Annual covariances, with tickers on both axes.
        half_life: Refused, if there is one.
    """

    name = "your covariance"
    needs_history = False
    is_stated = True

    def __init__(self, table: pd.DataFrame, half_life: float | None = None) -> None:
        super().__init__(half_life)
        self._table = table

    def estimate(self, sample: Sample) -> Estimate:
        positions = positions_of(sample.tickers, self._table.index, "The covariance")
        annual = self._table.to_numpy()[np.ix_(positions, positions)]
        ratio = variance_ratio(annual.diagonal(), sample)
        covariance = annual / sample.periods_per_year
        least, most = _PLAUSIBLE_VARIANCE_RATIOS
        if least < ratio < most:
            return Estimate(covariance)
        note = (
            f"Your variances are {ratio:.3g} times the historical ones. They should be annual, "
            "and of returns as fractions."
        )
        return Estimate(covariance, (note,))

    def describe(self, of_moments: bool) -> str:
        return self.name


class OwnCovariance(CovarianceEstimator):
    """A user's own estimator, which is fitted again to each sample.

    Args:
        estimator: One of scikit-learn's, or a function of the past returns.
        half_life: Refused, if there is one.
    """

    name = "your covariance estimator"

    def __init__(self, estimator: Any, half_life: float | None = None) -> None:
        super().__init__(half_life)
        self._estimator = estimator

    def estimate(self, sample: Sample) -> Estimate:
        return Estimate(own_covariance(self._estimator, sample))

    def describe(self, of_moments: bool) -> str:
        return f"covariance by {name_of(self._estimator)}"


def checked_covariance(covariance: Any) -> Any:
    """Return a user's `covariance` as a known name, their estimator or a valid copy of their table.

    Args:
        covariance: A name in `COVARIANCES`, an estimator, a DataFrame, or a mapping of mappings.
    """
    if isinstance(covariance, str):
        return checks.one_of("covariance", covariance, COVARIANCES)
    if is_own_estimator(covariance):
        return covariance
    if not isinstance(covariance, pd.DataFrame | Mapping):
        raise TypeError(
            f"covariance must be {listing(COVARIANCES)}, a scikit-learn estimator, a function of "
            "the returns, or a DataFrame with tickers on both axes."
        )
    table = pd.DataFrame(covariance)
    if unpaired := set(as_tickers(table.index)) ^ set(as_tickers(table.columns)):
        raise DataError(f"The covariance has {listing(sorted(unpaired))} on only one of its axes.")
    return Moments(pd.Series(0.0, table.columns), table).covariance


def covariance_estimator(
    covariance: Any, half_life: float | None, factors: Factors | None = None
) -> CovarianceEstimator:
    """Return the estimator that a user asked for.

    Args:
        covariance: What `checked_covariance` returned.
        half_life: In bars, if they gave one.
        factors: What `checked_factors` returned.
    """
    if factors is not None:
        if not isinstance(covariance, str) or COVARIANCES[covariance] is not FactorModel:
            raise ValueError('factors goes with the covariance "factor".')
        return FactorModel(half_life, factors)
    if isinstance(covariance, str):
        return COVARIANCES[covariance](half_life)
    if is_own_estimator(covariance):
        return OwnCovariance(covariance, half_life)
    return StatedCovariance(covariance, half_life)
