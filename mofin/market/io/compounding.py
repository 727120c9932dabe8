"""Prices from a table of returns."""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask
from mofin.market.calendar import date_label
from mofin.market.io.options import ValueKind
from mofin.market.io.reading import Reading

_FIRST_PRICE = 100
_NO_RETURN = (-0.9999, -9.99, -99.99, -999.0)  # -99.99 and -999, in percent or not
# Values that are all positive, with a median above this, look like prices.
_MOST_MEDIAN_FRACTION = 0.5
_MOST_MEDIAN_FROM_PERCENT = 0.05
_FEWEST_TO_LOOK_LIKE_PRICES = 3
# Fractions with a median size above this look like percent.
_MOST_MEDIAN_MOVE = 0.3
# Daily returns in percent that never reach this look like fractions.
_LEAST_LARGEST_MOVE = 0.005
_DAYS_A_MONTH = 30.4
_SHORTEST_MONTH = 28


def compound(returns: pd.DataFrame, kind: ValueKind, reading: Reading) -> pd.DataFrame:
    """Return prices that start from 100, a bar before each ticker's first return.

    Args:
        returns: Simple returns as fractions, dates by tickers.
        kind: What the user said that they were written in.
        reading: Where notes are recorded.
    """
    returns = returns.mask(returns.round(6).isin(_NO_RETURN))
    _check_are_returns(returns, kind, reading)
    dates = pd.DatetimeIndex(returns.index)
    values = returns.to_numpy()
    one_row_before = [(1, 0), (0, 0)]
    has_price = np.pad(~np.isnan(values), one_row_before)
    if holes := _count_holes(has_price):
        reading.add_note(f"{holes:,} missing returns are left out of the compounded prices.")
    # The bar before a ticker's first return holds its first price.
    first_bars = np.maximum(has_price.argmax(axis=0) - 1, 0)
    has_price[first_bars, np.arange(values.shape[1])] |= has_price.any(axis=0)
    prices = _FIRST_PRICE * np.nancumprod(np.pad(values, one_row_before) + 1, axis=0)
    reading.prices_from = f"compounded from {kind.name}"
    dates = dates.insert(0, _start_of_first_return(dates))
    return pd.DataFrame(np.where(has_price, prices, np.nan), dates, returns.columns)


def _check_are_returns(returns: pd.DataFrame, kind: ValueKind, reading: Reading) -> None:
    """Refuse prices and percent that were passed as something else, and total losses."""
    values: Floats = returns.to_numpy()
    dates = pd.DatetimeIndex(returns.index)
    known = values[~np.isnan(values)]
    if len(dates) < 2 or not len(known):
        raise DataError("Returns need at least two dates.")
    worst = known.min()
    most_median = _MOST_MEDIAN_FROM_PERCENT if kind.in_percent else _MOST_MEDIAN_FRACTION
    if len(known) >= _FEWEST_TO_LOOK_LIKE_PRICES and worst > 0 and np.median(known) > most_median:
        raise DataError(f'These look like prices, and not returns. Leave out kind="{kind.name}".')
    if not kind.in_percent and (worst <= -1 or np.median(np.abs(known)) > _MOST_MEDIAN_MOVE):
        raise DataError(
            'These returns are too large to be fractions. If they are percent, pass kind="percent".'
        )
    if worst <= -1:
        row, column = np.argwhere(values <= -1)[0]
        raise DataError(f"{returns.columns[column]} loses everything on {date_label(dates[row])}.")
    is_tiny = kind.in_percent and np.abs(known).max() < _LEAST_LARGEST_MOVE
    if is_tiny and np.median(np.diff(dates)) >= np.timedelta64(1, "D"):
        reading.add_note('No return reaches 0.5%. If they were fractions, pass kind="returns".')


def _count_holes(has_return: Mask) -> int:
    """The missing returns between each ticker's first and last."""
    has_begun = np.maximum.accumulate(has_return)
    has_not_ended = np.maximum.accumulate(has_return[::-1])[::-1]
    return int((has_begun & has_not_ended & ~has_return).sum())


def _start_of_first_return(dates: pd.DatetimeIndex) -> pd.Timestamp:
    """One usual step before the first date."""
    first = dates[0]
    step = pd.Series(dates).diff().median()
    if step.days >= _SHORTEST_MONTH:
        months = round(step.days / _DAYS_A_MONTH)
        if first.is_month_end:
            return first - pd.offsets.MonthEnd(months)
        return first - pd.DateOffset(months=months)
    is_every_weekday = step.days in (1, 2, 3) and (dates.day_of_week < 5).all()
    return first - (pd.offsets.BDay() if is_every_weekday else step)
