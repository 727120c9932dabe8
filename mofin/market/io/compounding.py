"""Prices from a table of returns."""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask
from mofin.market.calendar import date_label
from mofin.market.io.options import ValueKind
from mofin.market.io.reading import Reading
from mofin.market.io.return_sizes import (
    kind_advice,
    too_large_for_fractions,
    without_minus_99,
    without_placeholders,
)

_FIRST_PRICE = 100
# Values that are all positive, with a median above this, look like prices.
_MOST_MEDIAN_FRACTION = 0.5
_MOST_MEDIAN_FROM_PERCENT = 0.05
_FEWEST_TO_LOOK_LIKE_PRICES = 3
# Gross returns have a median as near to 1 as this.
_NEAR_ONE = 0.1
_FEWEST_TO_LOOK_GROSS = 20
# A price's median change is less than this share of it.
_MOST_PRICE_CHANGE = 0.3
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
    returns = without_placeholders(returns, kind.in_percent)
    if kind.in_percent:
        returns = without_minus_99(returns, reading)
    _check_are_returns(returns, kind, reading)
    returns = _ending_at_total_losses(returns)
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
    reading.from_returns = True
    reading.prices_from = f"compounded from {kind.name}"
    dates = dates.insert(0, _start_of_first_return(dates))
    return pd.DataFrame(np.where(has_price, prices, np.nan), dates, returns.columns)


def _check_are_returns(returns: pd.DataFrame, kind: ValueKind, reading: Reading) -> None:
    """Refuse prices and percent that were passed as something else."""
    values: Floats = returns.to_numpy()
    known = values[~np.isnan(values)]
    if len(returns) < 2 or not len(known):
        raise DataError("Returns need at least two dates.")
    _check_are_not_prices(values, kind)
    # A total loss says nothing of the unit.
    usual = returns.mask(returns == -1)
    if kind.in_percent:
        is_tiny = np.abs(usual).max(axis=None) < _LEAST_LARGEST_MOVE
        if is_tiny and np.median(np.diff(returns.index)) >= np.timedelta64(1, "D"):
            reading.add_note('No return reaches 0.5%. If they were fractions, pass kind="returns".')
    elif too_large_for_fractions(usual):
        raise DataError(
            f"These are too large to be fractions. They look like returns{kind_advice(usual)}"
        )


def _check_are_not_prices(values: Floats, kind: ValueKind) -> None:
    """Refuse large positive numbers that change little from bar to bar."""
    known = values[~np.isnan(values)]
    level = np.median(known)
    most_median = _MOST_MEDIAN_FROM_PERCENT if kind.in_percent else _MOST_MEDIAN_FRACTION
    if len(known) < _FEWEST_TO_LOOK_LIKE_PRICES or known.min() < 0 or level <= most_median:
        return
    changes = np.diff(values, axis=0)
    changes = changes[~np.isnan(changes)]
    if len(changes) and np.median(np.abs(changes)) > _MOST_PRICE_CHANGE * level:
        return  # a few good years
    # A price remembers its last value. A gross return does not, so its changes vary more than it.
    is_gross = len(changes) >= _FEWEST_TO_LOOK_GROSS and changes.std() > known.std()
    if is_gross and abs(level - 1) < _NEAR_ONE:
        one = 100 if kind.in_percent else 1
        raise DataError(f"These look like gross returns. If so, subtract {one} from each.")
    raise DataError(
        f'These look like prices, and not returns. If they are, leave out kind="{kind.name}".'
    )


def _ending_at_total_losses(returns: pd.DataFrame) -> pd.DataFrame:
    """Without the returns after one of −100%, or an error if any says that something was left."""
    values = returns.to_numpy()
    if not (values <= -1).any():
        return returns
    if (values < -1).any():
        row, column = np.argwhere(values < -1)[0]
        raise DataError(
            f"{returns.columns[column]} has a return of {values[row, column]:.1%} on "
            f"{date_label(returns.index[row])}, and nothing can lose more than 100%. Write a total "
            "loss as -100%, and leave a missing return empty. Log returns must be made simple."
        )
    is_lost = values == -1
    is_after_loss = is_lost.cumsum(axis=0) > is_lost
    moves_again = is_after_loss & (np.abs(values) > 0) & ~is_lost
    if moves_again.any():
        row, column = np.argwhere(moves_again)[0]
        lost = returns.index[is_lost[:, column].argmax()]
        raise DataError(
            f"{returns.columns[column]} loses everything on {date_label(lost)}, and yet has a "
            f"return on {date_label(returns.index[row])}. If the loss is real, leave the later "
            "returns empty. If it stands for no return, leave it empty."
        )
    return returns.mask(is_after_loss)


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
