"""Whether some numbers are returns, and whether their size fits fractions or percent."""

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.market.io.reading import Reading

_NO_RETURN = (-99.99, -999.0)
# Codes that no fraction could be, but that are real returns in percent.
_NO_FRACTION = (-44.0, -55.0, -66.0, -77.0, -88.0, -99.0)
# Returns change sign on more than this share of bars, and jump about more than prices do.
_LEAST_SIGN_CHANGES = 0.1
_LEAST_ROUGHNESS = 0.25
# The median move, as an annual volatility. Hardly any asset is wilder.
_WILDEST = 4.0
# No asset's median move is larger than this, however long the bar.
_MOST_MEDIAN_MOVE = 0.3
# Among fewer moves than this, the median may be a crash.
_FEWEST_MOVES = 20
_MEDIAN_MOVE_IN_A_DEVIATION = 0.6745
_A_DAY = pd.Timedelta(days=1)
_A_YEAR = pd.Timedelta(days=365.25)
_PERCENT = 100


def without_placeholders(returns: pd.DataFrame, was_percent: bool = False) -> pd.DataFrame:
    """Return a table with NaN in place of codes for no return, such as −99.99 and −999.

    Args:
        returns: Returns as fractions or in percent, dates by tickers.
        was_percent: Whether they have been divided by 100. Otherwise −0.9999 is a real return.
    """
    written = returns * _PERCENT if was_percent else returns
    codes = _NO_RETURN if was_percent else _NO_RETURN + _NO_FRACTION
    return returns.mask(written.round(6).isin(codes))


def without_minus_99(returns: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Return a table with NaN for a bare −99 in percent, which is more often a code than a loss.

    Args:
        returns: Returns that were in percent, as fractions.
        reading: Whether they had percent signs, and where the codes are noted.
    """
    is_code = (returns * _PERCENT).round(6) == -99
    if reading.has_percent_signs or not is_code.any(axis=None):
        return returns
    reading.add_note(f"{reading.source}: -99 is read as missing. Write a real loss as -99%.")
    return returns.mask(is_code)


def seem_returns(table: pd.DataFrame) -> bool:
    """Return whether numbers keep changing sign, with no level that lasts from bar to bar.

    Args:
        table: Numbers, dates by tickers.
    """
    values = without_placeholders(table).to_numpy()
    is_known = np.isfinite(values[:-1]) & np.isfinite(values[1:])
    before = values[:-1][is_known]
    after = values[1:][is_known]
    if not len(before) or ((before < 0) != (after < 0)).mean() <= _LEAST_SIGN_CHANGES:
        return False
    change_in_size = np.median(np.abs(np.abs(after) - np.abs(before)))
    return bool(change_in_size >= _LEAST_ROUGHNESS * np.median(np.abs(after)))


def too_large_for_fractions(returns: pd.DataFrame) -> bool:
    """Return whether the usual move, read as a fraction, is beyond any asset's.

    Args:
        returns: Numbers, dates by tickers.
    """
    move = _median_move(returns.to_numpy())
    if move > _MOST_MEDIAN_MOVE:
        return True
    has_enough = (returns.abs() > 0).to_numpy().sum() >= _FEWEST_MOVES
    return bool(has_enough) and _as_volatility(move, returns.index) > _WILDEST


def kind_advice(returns: pd.DataFrame) -> str:
    """Return the end of a sentence that names the `kind` that fits, and the usual move under it.

    Args:
        returns: Numbers as they were written, dates by tickers.
    """
    returns = without_placeholders(returns)
    move = _median_move(returns.to_numpy())
    if too_large_for_fractions(returns):
        return f' in percent, with a usual move of {move:.2g}%. If so, pass kind="percent".'
    return (
        f'. If the usual move is {move:.2%}, they are fractions: pass kind="returns". If it is '
        f"only {move:.2g}%, divide them by 100 first."
    )


def _median_move(values: Floats) -> float:
    """The median size of the moves that are neither missing nor zero."""
    moves = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(moves)) if len(moves) else 0.0


def _as_volatility(median_move: float, dates: pd.Index) -> float:
    # Intraday moves are judged as a day's, since ticks make them look wilder than they are.
    step = max(pd.Series(dates).diff().median(), _A_DAY)
    return float(median_move / _MEDIAN_MOVE_IN_A_DEVIATION * np.sqrt(_A_YEAR / step))
