"""The market's part of an observation: log returns and a user's features, and their scaling."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import MOST_DAILY_BARS, DataError, Floats, listing
from mofin.market import (
    Market,
    date_label,
    in_timezone_of,
    is_priced,
    last_priced_bar,
    rows_known_at,
    tidy_table,
    times_known,
)
from mofin.rl.envs.observations import OBSERVATION_LIMIT

FeatureFunction = Callable[[Market], pd.DataFrame]
Features = pd.DataFrame | FeatureFunction | None

_ROWS_FOR_SPACING = 30  # the last rows of the features, which show how often they come


class Scaler(NamedTuple):
    """Standardises the inputs: the assets' returns, and then any features.

    Attributes:
        mean: What is taken from each input, (inputs,) or (bars, inputs). It is 0 for returns.
        std: What each is then divided by, in the same shape.
    """

    mean: Floats
    std: Floats

    @classmethod
    def expanding(cls, inputs: Floats, assets: int) -> Self:
        """Return a scaler with a row per bar, from that bar and the earlier ones.

        Args:
            inputs: Unscaled, and NaN where unknown, (bars, inputs).
            assets: How many of the first columns are returns, which are not centred.
        """
        known = ~np.isnan(inputs)
        counts = np.maximum(known.cumsum(axis=0), 1)
        # Measured from each feature's first value, so that a large level costs no precision.
        origin = np.nan_to_num(inputs[known.argmax(axis=0), np.arange(inputs.shape[1])])
        origin[:assets] = 0
        values = np.where(known, inputs - origin, 0)
        mean = values.cumsum(axis=0) / counts
        mean[:, :assets] = 0
        variance = np.square(values).cumsum(axis=0) / counts - mean**2
        return cls(origin + mean, np.sqrt(np.where(variance > 0, variance, 1)))

    @classmethod
    def fit(cls, inputs: Floats, assets: int) -> Self:
        """Return one fixed scaler, from all of the bars.

        Args:
            inputs: Unscaled, and NaN where unknown, (bars, inputs).
            assets: How many of the first columns are returns, which are not centred.
        """
        by_bar = cls.expanding(inputs, assets)
        return cls(by_bar.mean[-1], by_bar.std[-1])

    def __call__(self, inputs: Floats) -> Floats:
        """Return the inputs scaled and clipped, in single precision, with 0 for the unknown."""
        scaled = np.clip((inputs - self.mean) / self.std, -OBSERVATION_LIMIT, OBSERVATION_LIMIT)
        return np.where(np.isnan(scaled), 0, scaled).astype(np.float32, order="C")


def market_inputs(market: Market, features: pd.DataFrame | None, delist_after: int) -> Floats:
    """Return unscaled log returns and then features, (bars, assets + features).

    Args:
        market: The prices.
        features: What `checked_features` gave.
        delist_after: The bars in a row without a price that delist an asset.
    """
    returns = log_returns(market.close.to_numpy(), delist_after)
    return np.hstack([returns, features_at(features, market.dates)])


def log_returns(prices: Floats, delist_after: int) -> Floats:
    """Return the log return since each asset's previous price, (bars, assets).

    Args:
        prices: NaN where there is none, (bars, assets). A bankrupt asset's 0 counts as none.
        delist_after: A return that spans more bars than this is NaN.
    """
    log_prices = np.log(np.where(is_priced(prices), prices, np.nan))
    previous = last_priced_bar(prices)[:-1].clip(min=0)
    bars_spanned = np.arange(1, len(prices))[:, None] - previous
    returns = np.full(log_prices.shape, np.nan)
    returns[1:] = log_prices[1:] - np.take_along_axis(log_prices, previous, axis=0)
    returns[1:][bars_spanned > delist_after] = np.nan
    return returns


def checked_features(features: Any, periods_per_year: float) -> pd.DataFrame | None:
    """Return a user's own columns as numbers, by the time at which they are known.

    Args:
        features: A DataFrame or a Series by date, or None for no features.
        periods_per_year: The market's bars in a year, which tell whether it is intraday.
    """
    if features is None:
        return None
    if not isinstance(features, pd.DataFrame | pd.Series):
        raise TypeError("features must be a DataFrame of numbers by date, or give one.")
    table = tidy_table(pd.DataFrame(features))
    unusable = table.isin([np.inf, -np.inf]).any() | table.isna().all()
    if unusable.any():
        raise DataError(f"The feature {unusable.idxmax()} is empty, or holds an infinity.")
    is_intraday = periods_per_year > MOST_DAILY_BARS
    table = table.set_axis(times_known(pd.DatetimeIndex(table.index), is_intraday))
    none_has_ended = table.bfill().notna().all(axis=1)
    return table.ffill()[none_has_ended]


def features_on(
    features: Features, market: Market, periods_per_year: float, *, allow_empty: bool = False
) -> pd.DataFrame | None:
    """Return features as a table, working them out first if they are a function.

    Args:
        features: What `checked_features` gave, or a function from a market to a table by date.
        market: What that function is given.
        periods_per_year: The market's bars in a year.
        allow_empty: Do not refuse a column of the function's that has no value yet.
    """
    if not callable(features):
        return features
    table = features(market)
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise TypeError("The function in features must return a DataFrame of numbers by date.")
    # It has seen the last bar, so a value that it leaves out there has not ended.
    table = pd.DataFrame(table).replace([np.inf, -np.inf], np.nan).ffill()
    if not allow_empty:
        return checked_features(table, periods_per_year)
    is_empty = np.broadcast_to(table.isna().all(), table.shape)
    checked = checked_features(table.mask(is_empty, 0), periods_per_year)
    assert checked is not None
    return checked.mask(np.broadcast_to(is_empty[0], checked.shape))


def continued_features(known: pd.DataFrame, later: Any, periods_per_year: float) -> pd.DataFrame:
    """Return features that go on to later dates. Where both have a value, the later table's holds.

    Args:
        known: What `checked_features` gave.
        later: By date, with at least those columns.
        periods_per_year: The market's bars in a year.
    """
    needed = known.columns.tolist()
    table = checked_features(later, periods_per_year)
    if table is None or not set(needed) <= set(table.columns):
        raise DataError(f"The agent's features are: {listing(needed)}.")
    return table[needed].combine_first(known)[needed]


def features_at(features: pd.DataFrame | None, dates: pd.DatetimeIndex) -> Floats:
    """Return the latest values known at each date, and NaN before the first: (dates, features).

    Args:
        features: What `checked_features` gave.
        dates: Bars in order. The features must not have ended before the last.
    """
    if features is None:
        return np.empty((len(dates), 0))
    known = pd.DatetimeIndex(features.index)
    overdue = in_timezone_of(known, dates[-1]) - known[-1]
    if overdue > pd.Timedelta(0):
        usual_spacing = pd.Series(known[-_ROWS_FOR_SPACING:]).diff().median()
        if not overdue < usual_spacing:  # which is unknown if there is one row
            raise DataError(
                f"The features end on {date_label(known[-1])}, before {date_label(dates[-1])}. "
                "Continue them, by with_features or --features."
            )
    rows = rows_known_at(known, dates)
    return np.where(rows[:, None] < 0, np.nan, features.to_numpy()[rows])
