"""Tilts: the portfolio that one input asks for at each bar.

A shared policy holds a weighted sum of tilts, as in the parametric portfolio policies of Brandt,
Santa-Clara and Valkanov (2009). Each has one coefficient, whatever the number of assets. The
fields of these classes are the keys of saved agents.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Parameterised
from mofin.rl.inputs.indicators import INDICATORS
from mofin.rl.inputs.statistics import INPUT_LIMIT, MarketStatistics, ReturnSeries

_USUAL_SHARE = 0.15  # of a forecast of variance, which reverts to its usual level
_MOST_TIMING = 4.0  # times the usual position
_TAIL = 0.05  # of an input's values, on each side of its bulk
_FENCE = 1.5  # widths of that bulk beyond it: 6.6 standard deviations, if the input is normal


class Tilt(Parameterised, ABC):
    """Weights by bar that are made from the bars up to each.

    Attributes:
        seeks_return: Whether it rests on a forecast of return, and not only on one of risk.
        lowers_risk: Whether it is there to lower risk, and so is never held in reverse.
    """

    seeks_return: ClassVar[bool] = False
    lowers_risk: ClassVar[bool] = False

    @property
    @abstractmethod
    def label(self) -> str:
        """Its name in a table."""

    @abstractmethod
    def weights(self, statistics: MarketStatistics) -> Floats:
        """Return its weights: (bars, assets).

        Args:
            statistics: Those of the market to hold.
        """


@dataclass(frozen=True)
class EqualWeightTilt(Tilt):
    """The same weight in every tradable asset."""

    saved_as = "equal_weight_tilt"

    @property
    def label(self) -> str:
        return "equal weight"

    def weights(self, statistics: MarketStatistics) -> Floats:
        return np.asarray(statistics.equal_weights)


@dataclass(frozen=True)
class LeastVarianceTilt(Tilt):
    """The way from equal weight to the portfolio of least variance."""

    saved_as = "least_variance_tilt"
    lowers_risk = True

    @property
    def label(self) -> str:
        return "least variance"

    def weights(self, statistics: MarketStatistics) -> Floats:
        return np.asarray(statistics.least_variance - statistics.equal_weights)


@dataclass(frozen=True)
class VolatilityTimingTilt(Tilt):
    """The way from equal weight to holding in proportion to 1 / forecast variance.

    Attributes:
        half_life: Of the running variance, in bars.
        by_asset: Whether each asset is sized by its own variance, or all by the market's.
        usual_variance: The variance a bar at which the position is that of equal weight.
    """

    saved_as = "volatility_timing_tilt"
    lowers_risk = True

    half_life: int
    by_asset: bool
    usual_variance: float

    @property
    def label(self) -> str:
        whose = "each asset's" if self.by_asset else "the market's"
        return f"less when {whose} volatility is high, half-life {self.half_life}"

    def weights(self, statistics: MarketStatistics) -> Floats:
        series = statistics.of_assets if self.by_asset else statistics.of_market
        forecast = self.forecast(series.variance(self.half_life))
        size = np.minimum(self.usual_variance / forecast, _MOST_TIMING)
        return np.where(statistics.seasoned, statistics.equal_weights * (size - 1), 0)

    def forecast(self, recent: Floats) -> Floats:
        """Return the variance to expect, which reverts towards its usual level.

        Args:
            recent: The running variance.
        """
        return _USUAL_SHARE * self.usual_variance + (1 - _USUAL_SHARE) * recent


class Style(NamedTuple):
    """A way to turn an indicator into a bet.

    Attributes:
        label: A template of the bet's name, with {} for the indicator's.
        returns: The series that the indicator is measured on, and whose volatility sizes the bet.
        is_relative: Whether it bets on each asset against the others, with no beta.
        is_common: Whether it makes one bet on all of the assets.
    """

    label: str
    returns: Callable[[MarketStatistics], ReturnSeries]
    is_relative: bool = False
    is_common: bool = False


STYLES = {
    "market": Style("{}, of the market", lambda known: known.of_market, is_common=True),
    "own": Style("{}, of each asset", lambda known: known.of_assets),
    "relative": Style(
        "{}, relative to the others", lambda known: known.of_residuals, is_relative=True
    ),
}


@dataclass(frozen=True)
class IndicatorTilt(Tilt):
    """Each asset in proportion to its standardised indicator over its volatility.

    Attributes:
        indicator: A key of INDICATORS.
        parameter: Which member of that family, such as a half-life or a signal's name.
        style: A key of STYLES.
        mean: What is taken from the indicator, as measured on the training bars.
        std: What it is then divided by.
        lowest: What the indicator is first clipped to, if it had outliers on the training bars.
        highest: Likewise.
    """

    saved_as = "indicator_tilt"
    seeks_return = True

    indicator: str
    parameter: Any
    style: str
    mean: float = 0.0
    std: float = 1.0
    lowest: float | None = None
    highest: float | None = None

    @property
    def label(self) -> str:
        name = INDICATORS[self.indicator].label.format(self.parameter)
        return STYLES[self.style].label.format(name)

    def weights(self, statistics: MarketStatistics) -> Floats:
        return self._bet_on(self._values(statistics), statistics)

    def scaled_on(self, statistics: MarketStatistics, bars: int) -> tuple[Self, Floats] | None:
        """Return it with its scale measured, and its weights, or None if it never varies.

        Args:
            statistics: Those of the market to hold.
            bars: How many of the first bars to measure on.
        """
        clipped = self._without_outliers(statistics, bars)
        values = clipped._values(statistics)
        known = values[:bars][~np.isnan(values[:bars])]
        if not len(known) or not known.std() > 1e-9 * np.abs(known).max():
            return None
        scaled = replace(clipped, mean=float(known.mean()), std=float(known.std()))
        return scaled, scaled._bet_on(values, statistics)

    def _without_outliers(self, statistics: MarketStatistics, bars: int) -> Self:
        """A few huge values would set the scale, and leave all the others near zero."""
        if not INDICATORS[self.indicator].is_supplied:
            return self
        lowest, highest = _outlier_limits(self._measure(statistics)[:bars])
        return replace(self, lowest=lowest, highest=highest)

    def _measure(self, statistics: MarketStatistics) -> Floats:
        series = STYLES[self.style].returns(statistics)
        values = INDICATORS[self.indicator].measure(statistics, series, self.parameter)
        if self.lowest is not None:
            values = np.maximum(values, self.lowest)
        if self.highest is not None:
            values = np.minimum(values, self.highest)
        return values

    def _values(self, statistics: MarketStatistics) -> Floats:
        """The indicator, and NaN where it does not count: (bars, assets) or (bars, 1)."""
        style = STYLES[self.style]
        values = self._measure(statistics)
        if style.is_common and values.shape[1] == 1:
            return np.where(statistics.seasoned.any(axis=1, keepdims=True), values, np.nan)
        values = np.where(statistics.seasoned, values, np.nan)
        if style.is_common:
            return _mean_across_assets(values)
        return values - _mean_across_assets(values) if style.is_relative else values

    def _bet_on(self, values: Floats, statistics: MarketStatistics) -> Floats:
        style = STYLES[self.style]
        scores = ((values - self.mean) / self.std).clip(-INPUT_LIMIT, INPUT_LIMIT)
        weights = statistics.equal_weights * (scores / style.returns(statistics).volatility)
        weights[np.isnan(weights)] = 0
        if style.is_relative:
            beta = statistics.beta * statistics.seasoned
            hedge = np.vecdot(weights, beta) / np.maximum(np.vecdot(beta, beta), 1e-12)
            weights -= hedge[:, None] * beta
        return np.asarray(weights)


@dataclass(frozen=True, eq=False)
class AssetTermsTilt(Tilt):
    """What shared weights cannot see: that one asset leads another, or follows its own past.

    It is fitted by ticker, and so is zero for a ticker that it has not seen.

    Attributes:
        own: By ticker, what its own last standardised return is multiplied by.
        cross: What each other's is multiplied by: leading tickers by following tickers.
    """

    saved_as = "asset_terms_tilt"
    seeks_return = True

    own: pd.Series
    cross: pd.DataFrame

    @property
    def label(self) -> str:
        return "lead and lag, by ticker" if len(self.cross) else "autocorrelation, by ticker"

    def weights(self, statistics: MarketStatistics) -> Floats:
        tickers = statistics.market.close.columns
        latest = statistics.of_assets.standardised * statistics.seasoned
        scores = latest * self.own.reindex(tickers, fill_value=0).to_numpy(float)
        leaders = tickers.get_indexer(self.cross.index)
        cross = self.cross.reindex(columns=tickers, fill_value=0).to_numpy(float)
        scores += latest[:, leaders[leaders >= 0]] @ cross[leaders >= 0]
        weights = statistics.equal_weights * scores / statistics.of_assets.volatility
        return np.where(statistics.seasoned, weights, 0)


def _outlier_limits(values: Floats) -> tuple[float | None, float | None]:
    """The values to clip to, and None on a side that has no outliers."""
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return None, None
    # The median is left out, or the rare events of a signal that is mostly 0 would be outliers.
    median = np.median(known)
    low, high = np.quantile(known[known != median], [_TAIL, 1 - _TAIL])
    margin = _FENCE * (max(high, median) - min(low, median))
    lowest = float(min(low, median) - margin)
    highest = float(max(high, median) + margin)
    return lowest if known.min() < lowest else None, highest if known.max() > highest else None


def _mean_across_assets(values: Floats) -> Floats:
    is_known = ~np.isnan(values)
    count = is_known.sum(axis=1, keepdims=True)
    total = values.sum(axis=1, keepdims=True, where=is_known)
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)
