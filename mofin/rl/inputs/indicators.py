"""What is measured of each asset at each bar. To add an indicator, add a line to INDICATORS."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.rl.inputs.statistics import (
    LONG_HALF_LIFE,
    SHORT_HALF_LIFE,
    MarketStatistics,
    ReturnSeries,
    lagged,
    running_mean,
)

HALF_LIVES = (1, 3, 10, 30, 90, 250)  # in bars
SPANS = (3, 5, 10, 21, 63, 252)  # on daily bars, up to a week, a month, a quarter and a year
_SURPRISE_HALF_LIFE = 3


class Indicator(NamedTuple):
    """A family of measurements.

    Attributes:
        label: A template of one member's name, with {} for its parameter.
        measure: From the statistics, a series of returns and a parameter to the values:
            (bars, assets), or (bars, 1) if they are the same for all. NaN where unknown.
        parameters: From the statistics and the agent's window to the members that there are.
        only_ranks: Whether it only compares assets. A level that drifts for years seems to time the
            market by luck, and later leaves the range that it was fitted on.
        is_supplied: Whether the user gives it, so that it may have outliers of any size.
    """

    label: str
    measure: Callable[[MarketStatistics, ReturnSeries, Any], Floats]
    parameters: Callable[[MarketStatistics, int], Iterable[Any]]
    only_ranks: bool = False
    is_supplied: bool = False


def _past_return(_: MarketStatistics, series: ReturnSeries, lag: int) -> Floats:
    return lagged(series.standardised, lag - 1)


def _trend(_: MarketStatistics, series: ReturnSeries, half_life: int) -> Floats:
    table = pd.DataFrame(series.standardised, copy=False)
    return table.ewm(halflife=half_life, adjust=False).mean().to_numpy()


def _momentum(_: MarketStatistics, series: ReturnSeries, span: int) -> Floats:
    total = series.standardised.cumsum(axis=0)
    return np.asarray(total - lagged(total, span))


def _volatility(_: MarketStatistics, series: ReturnSeries, half_life: int) -> Floats:
    return np.log(series.variance(half_life)) / 2


def _volatility_change(_: MarketStatistics, series: ReturnSeries, __: None) -> Floats:
    return np.log(series.variance(SHORT_HALF_LIFE) / series.variance(LONG_HALF_LIFE)) / 2


def _beta(statistics: MarketStatistics, _: ReturnSeries, __: None) -> Floats:
    return statistics.beta - 1


def _volume(statistics: MarketStatistics, _: ReturnSeries, __: None) -> Floats:
    return _surprise(_required(statistics.market.volume, "volumes"))


def _range(statistics: MarketStatistics, _: ReturnSeries, __: None) -> Floats:
    market = statistics.market
    high = _required(market.high, "highs")
    return _surprise((high - _required(market.low, "lows")) / high)


def _signal(statistics: MarketStatistics, _: ReturnSeries, name: str) -> Floats:
    return statistics.market.signals[name].to_numpy(float)


def _feature(statistics: MarketStatistics, _: ReturnSeries, name: str) -> Floats:
    return statistics.feature_table[[name]].to_numpy()


def _features_by_ticker(statistics: MarketStatistics, _: ReturnSeries, __: None) -> Floats:
    table = statistics.feature_table
    tickers = statistics.market.tickers
    if not table.columns.isin(tickers).any():
        raise DataError(
            f"The agent reads a feature for each ticker, and has none for {listing(tickers)}. "
            "Train it with a column for those too, or give the values as a signal."
        )
    return table.reindex(columns=tickers).to_numpy()


def _surprise(amounts: Floats) -> Floats:
    """The log of a recent level over the usual one."""
    logs = np.log(np.where(amounts > 0, amounts, np.nan))
    return running_mean(logs, _SURPRISE_HALF_LIFE) - running_mean(logs, LONG_HALF_LIFE)


def _required(panel: pd.DataFrame | None, what: str) -> Floats:
    if panel is None:
        raise DataError(f"The agent reads {what}, which this market lacks.")
    return panel.to_numpy(float)


def _if(is_known: bool) -> list[None]:
    return [None] if is_known else []


def _names_of_market_features(statistics: MarketStatistics, _: int) -> list[str]:
    names = statistics.feature_table.columns
    return [name for name in names if name not in statistics.market.close.columns]


def _has_features_by_ticker(statistics: MarketStatistics, _: int) -> list[None]:
    return _if(bool(statistics.feature_table.columns.isin(statistics.market.tickers).any()))


# The keys are stored in saved agents.
INDICATORS = {
    "return": Indicator("return at lag {}", _past_return, lambda _, window: range(1, window + 1)),
    "trend": Indicator("returns, half-life {}", _trend, lambda *_: HALF_LIVES),
    "momentum": Indicator("return over {} bars", _momentum, lambda *_: SPANS),
    "volatility": Indicator(
        "volatility, half-life {}",
        _volatility,
        lambda *_: (SHORT_HALF_LIFE, LONG_HALF_LIFE),
        only_ranks=True,
    ),
    "volatility_change": Indicator("rise in volatility", _volatility_change, lambda *_: [None]),
    "beta": Indicator("beta", _beta, lambda *_: [None], only_ranks=True),
    "volume": Indicator(
        "rise in volume", _volume, lambda known, _: _if("volume" in known.market.panels)
    ),
    "range": Indicator(
        "rise in range", _range, lambda known, _: _if({"high", "low"} <= set(known.market.panels))
    ),
    "signal": Indicator(
        "signal {}", _signal, lambda known, _: list(known.market.signals), is_supplied=True
    ),
    "feature": Indicator("feature {}", _feature, _names_of_market_features, is_supplied=True),
    "features_by_ticker": Indicator(
        "own feature", _features_by_ticker, _has_features_by_ticker, is_supplied=True
    ),
}
