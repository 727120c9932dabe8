"""Estimators of expected returns.

To add one, subclass `MeanEstimator` and list it in `MEANS`. `Estimates`, its messages and `--mean`
then take its name.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks, listing
from mofin.market import as_tickers
from mofin.objectives import CASH_LIKE, SIGNAL_PREFIX, Sample
from mofin.portfolio.estimation.base import Estimate, Estimator, positions_of
from mofin.portfolio.estimation.covariance import LedoitWolf
from mofin.portfolio.estimation.own import is_own_estimator, name_of, own_mean
from mofin.portfolio.estimation.prior import PRIOR_SHARPE, posterior_means
from mofin.portfolio.estimation.signal_means import SignalRule
from mofin.portfolio.estimation.units import check_means

# Stated annual returns below this may be per bar, though not plainly enough to refuse them.
_SUSPICIOUSLY_SMALL = 0.005


class MarketPortfolio(NamedTuple):
    """The portfolio that the average investor holds.

    Attributes:
        weights: Weights or capitalisations by ticker, at any scale. None means the
            benchmark's weights if they are known, and otherwise equal ones.
        risk_aversion: Its return above the risk-free rate, over its variance.
        has_benchmark: Whether to describe it as the benchmark's weights, if it has none of its own.
    """

    weights: Mapping[str, float] | None
    risk_aversion: float
    has_benchmark: bool = False

    def weights_in(self, sample: Sample) -> Floats:
        """Return its weights among some assets, which sum to 1: (assets,).

        Args:
            sample: Has the assets, and perhaps a benchmark's weights.
        """
        if self.weights is None:
            return sample.neutral_weights
        tickers = sample.tickers
        weights = _aligned(self.weights, tickers, "market_weights")
        if not weights.any():
            raise DataError(f"market_weights are zero for all of {listing(tickers)}.")
        return np.asarray(weights / weights.sum())

    def describe(self) -> str:
        """Return its weights in a few words."""
        if self.weights is not None:
            return "the market weights"
        return "the benchmark's weights" if self.has_benchmark else "equal weights"


class MeanEstimator(Estimator):
    """Estimates each asset's expected return in one bar: (assets,).

    Args:
        market: For an estimator that `reads_market`.

    Attributes:
        is_historical: Whether it rests on past means, which are mostly noise.
        reads_market: Whether it reads the market portfolio, and with it the risk-free rate and the
            estimated covariance.
        reads_risk_aversion: Whether it reads the market's risk aversion too.
        signals: The names of the market's signals that it reads.
    """

    is_historical: ClassVar[bool] = False
    reads_market: ClassVar[bool] = False
    reads_risk_aversion: ClassVar[bool] = False
    signals: tuple[str, ...] = ()

    def __init__(self, market: MarketPortfolio) -> None:
        self.market = market


class SampleMean(MeanEstimator):
    """The sample's own."""

    name = "sample"
    needs_history = False
    changes_sample = False
    is_historical = True

    def estimate(self, sample: Sample) -> Estimate:
        return Estimate(sample.mean)

    def describe(self, of_moments: bool) -> str:
        return "means as given" if of_moments else "historical means"


class BayesStein(MeanEstimator):
    """Past means, moved towards their average (Jorion 1986).

    With N assets, T bars and gaps d from the average, they move (N + 2) / (N + 2 + T·dᵀΣ⁻¹d) of
    the way. Σ is any factor model's, or else Ledoit and Wolf's: both have an inverse with more
    assets than bars. Cash-like assets keep their own mean.
    """

    name = "shrunk"
    is_historical = True

    def estimate(self, sample: Sample) -> Estimate:
        mean = sample.returns.mean(axis=0)
        is_risky = sample.relative_risks > CASH_LIKE
        assets = int(is_risky.sum())
        shrinkage = 0.0
        if assets >= 2:
            gaps = mean[is_risky] - mean[is_risky].mean()
            if sample.factor_model is not None:
                scaled = sample.factor_model.among(np.flatnonzero(is_risky)).solve(gaps)
            else:
                covariance = LedoitWolf().estimate(sample).values[np.ix_(is_risky, is_risky)]
                covariance[np.diag_indices(assets)] *= 1 + 1e-12  # two bars leave no shrinkage
                scaled = np.linalg.solve(covariance, gaps)
            distance = len(sample.returns) * float(gaps @ scaled)
            shrinkage = (assets + 2) / (assets + 2 + distance)
            mean[is_risky] -= shrinkage * gaps
        note = f"Each mean was moved {shrinkage:.0%} of the way to the average asset's."
        return Estimate(mean, (note,))

    def describe(self, of_moments: bool) -> str:
        return "historical means, shrunk towards their average"


class Equilibrium(MeanEstimator):
    """The returns that make the market's weights w optimal: risk-free rate + risk aversion·Σw."""

    name = "equilibrium"
    needs_history = False
    reads_market = True
    reads_risk_aversion = True

    def estimate(self, sample: Sample) -> Estimate:
        weights = self.market.weights_in(sample)
        premium = self.market.risk_aversion * (sample.risk_model @ weights)
        return Estimate(sample.base_rate / sample.periods_per_year + premium)

    def describe(self, of_moments: bool) -> str:
        weights = self.market.describe()
        return f"returns implied by {weights} at risk aversion {self.market.risk_aversion:g}"


class Posterior(MeanEstimator):
    """The equilibrium at a Sharpe ratio of 0.4, moved a little towards past means."""

    name = "posterior"
    reads_market = True

    def estimate(self, sample: Sample) -> Estimate:
        return Estimate(posterior_means(sample, self.market.weights_in(sample)))

    def describe(self, of_moments: bool) -> str:
        weights = self.market.describe()
        return f"posterior means, from a Sharpe ratio of {PRIOR_SHARPE:g} for {weights}"


MEANS: dict[str, type[MeanEstimator]] = {
    kind.name: kind for kind in (SampleMean, BayesStein, Equilibrium, Posterior)
}


class StatedMean(MeanEstimator):
    """A user's own numbers.

    Args:
        annual: Expected returns a year, by ticker.
        market: Unused.
    """

    name = "your expected returns"
    needs_history = False
    is_stated = True

    def __init__(self, annual: Mapping[str, float], market: MarketPortfolio) -> None:
        super().__init__(market)
        self._annual = annual

    def estimate(self, sample: Sample) -> Estimate:
        annual = _aligned(self._annual, sample.tickers, "mean")
        check_means(annual, sample)
        mean = annual / sample.periods_per_year
        if sample.periods_per_year > 1 and 0 < np.abs(annual).max() < _SUSPICIOUSLY_SMALL:
            note = "Your expected returns are all under 0.5%. They are taken as annual."
            return Estimate(mean, (note,))
        return Estimate(mean)

    def describe(self, of_moments: bool) -> str:
        return self.name


class SignalMean(MeanEstimator):
    """Returns from a signal of the market, as it is known at each fit.

    Args:
        rule: Which signal, and how its values become returns.
        market: Whose equilibrium a score is added to.
    """

    name = "a signal"
    reads_market = True

    def __init__(self, rule: SignalRule, market: MarketPortfolio) -> None:
        super().__init__(market)
        self._rule = rule
        self.signals = (rule.signal,)

    def estimate(self, sample: Sample) -> Estimate:
        return Estimate(self._rule.means(sample, self.market.weights_in(sample)))

    def describe(self, of_moments: bool) -> str:
        return self._rule.describe()


class OwnMean(MeanEstimator):
    """A user's own estimator, which is fitted again to each sample.

    Args:
        estimator: A function of the past returns, or an object whose `fit` sets `location_`.
        market: Unused.
    """

    name = "your estimator of means"

    def __init__(self, estimator: Any, market: MarketPortfolio) -> None:
        super().__init__(market)
        self._estimator = estimator

    def estimate(self, sample: Sample) -> Estimate:
        return Estimate(own_mean(self._estimator, sample))

    def describe(self, of_moments: bool) -> str:
        return f"means by {name_of(self._estimator)}"


def checked_mean(mean: Any) -> Any:
    """Return a user's `mean` as a known name, their estimator, a copy of their numbers, or None.

    Args:
        mean: A name in `MEANS`, "signal:NAME", an estimator, numbers by ticker, or None.
    """
    if isinstance(mean, str) and mean.startswith(SIGNAL_PREFIX):
        SignalRule.parse(mean)
        return mean
    if isinstance(mean, str):
        return checks.one_of("mean", mean, MEANS)
    return mean if mean is None or is_own_estimator(mean) else by_ticker(mean, "mean")


def mean_estimator(mean: Any, market: MarketPortfolio, has_views: bool) -> MeanEstimator:
    """Return the estimator that a user asked for.

    Args:
        mean: What `checked_mean` returned.
        market: The market portfolio. If it has weights, the default is the equilibrium.
        has_views: Whether there are views, which also start from the equilibrium by default.
    """
    if mean is None:
        is_black_litterman = has_views or market.weights is not None
        return Equilibrium(market) if is_black_litterman else SampleMean(market)
    if is_own_estimator(mean):
        return OwnMean(mean, market)
    if isinstance(mean, str) and mean.startswith(SIGNAL_PREFIX):
        return SignalMean(SignalRule.parse(mean), market)
    return MEANS[mean](market) if isinstance(mean, str) else StatedMean(mean, market)


def by_ticker(numbers: Any, argument: str) -> dict[str, float]:
    """Return a checked copy of a user's numbers.

    Args:
        numbers: A mapping or a Series, by ticker.
        argument: What to call them in an error.
    """
    if not isinstance(numbers, Mapping | pd.Series):
        raise TypeError(f"{argument} must be numbers by ticker, in a dict or a Series.")
    tickers = as_tickers(pd.Index(list(numbers.keys())))
    return {
        ticker: checks.number(f"{argument} of {ticker}", number)
        for ticker, (_, number) in zip(tickers, numbers.items(), strict=True)
    }


def _aligned(numbers: Mapping[str, float], tickers: pd.Index, argument: str) -> Floats:
    given = pd.Series(numbers, dtype=float)
    return given.iloc[positions_of(tickers, given.index, argument)].to_numpy()
