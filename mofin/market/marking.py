"""What an asset is worth at a bar with no price, as a holder's account would show it."""

import numpy as np
import pandas as pd

from mofin.core import Floats, Mask

# A move is a shock if it is beyond this many deviations of a random walk of its length.
_DEVIATIONS_IN_A_SHOCK = 5
_LEAST_SHOCK = np.log(1.25)
# An asset that usually skips more of the market's bars than this has longer bars, and no halts.
_MOST_USUAL_STEP = 2
_MINUTES_A_DAY = 24 * 60


def with_losses_marked(prices: Floats) -> Floats:
    """Return prices that stay at zero after a total loss: (bars, assets).

    Args:
        prices: Prices, NaN where there is none: (bars, assets).
    """
    is_zero = prices == 0
    if not is_zero.any():
        return prices
    return np.where(np.logical_or.accumulate(is_zero, axis=0), 0.0, prices)


def with_halts_marked(prices: Floats, absent: Mask, dates: pd.DatetimeIndex) -> tuple[Floats, Mask]:
    """Return prices that stand still through each halt, and where the halts are.

    A halted asset gains no price at a time of the week at which it never trades.

    Args:
        prices: Prices, NaN where there is none: (bars, assets).
        absent: The bars of long holes, and those before a first price or after a last.
        dates: The date of each bar.
    """
    is_halted = np.zeros_like(absent)
    marked = prices
    for asset in np.flatnonzero(absent.any(axis=0)):
        priced = np.flatnonzero(~np.isnan(prices[:, asset]))
        if len(priced) < 2:
            continue
        halted = priced[0] + np.flatnonzero(absent[priced[0] : priced[-1], asset])
        if not len(halted) or np.median(np.diff(priced)) > _MOST_USUAL_STEP:
            continue
        is_halted[halted, asset] = True
        slots = _times_of_week(dates)
        halted = halted[np.isin(slots[halted], slots[priced])]
        if marked is prices:
            marked = prices.copy(order="F")
        marked[halted, asset] = prices[priced[np.searchsorted(priced, halted) - 1], asset]
    return marked, is_halted


def shocks(across: Floats, bars: Floats, ordinary: Floats) -> Mask:
    """Return which returns across holes are too large for the time that passed: (holes, assets).

    Args:
        across: The returns across the holes, (holes, assets).
        bars: How many bars each hole is worth, (holes, 1).
        ordinary: The returns of the other bars, (bars, assets).
    """
    deviation = ordinary.std(axis=0) if len(ordinary) else np.inf
    limit = np.maximum(_DEVIATIONS_IN_A_SHOCK * deviation * np.sqrt(bars), _LEAST_SHOCK)
    with np.errstate(divide="ignore"):
        return np.asarray(np.abs(np.log1p(across)) > limit)


def _times_of_week(dates: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(dates.day_of_week * _MINUTES_A_DAY + dates.hour * 60 + dates.minute)
