"""Prices from a table of returns."""

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.market.calendar import date_label
from mofin.market.hints import Reading

_NO_RETURN = (-0.9999, -9.99, -99.99, -999.0)  # -99.99 and -999, in percent or not


def prices_from(returns: pd.DataFrame, kind: str, reading: Reading) -> pd.DataFrame:
    """Levels that start from 100, a bar before each ticker's first return, which is a fraction."""
    returns = returns.mask(returns.round(6).isin(_NO_RETURN))
    values, dates = returns.to_numpy(), pd.DatetimeIndex(returns.index)
    known = values[~np.isnan(values)]
    if len(dates) < 2 or not len(known):
        raise DataError("Returns need at least two dates.")
    if (
        len(known) >= 3
        and known.min() > 0
        and np.median(known) > (0.5 if kind == "returns" else 0.05)
    ):
        raise DataError(f'These look like prices, and not returns. Leave out kind="{kind}".')
    if kind == "returns" and (known.min() <= -1 or np.median(np.abs(known)) > 0.3):
        raise DataError(
            'These returns are too large to be fractions. If they are percent, pass kind="percent".'
        )
    if known.min() <= -1:
        row, column = np.argwhere(values <= -1)[0]
        raise DataError(f"{returns.columns[column]} loses everything on {date_label(dates[row])}.")
    if (
        kind == "percent"
        and np.abs(known).max() < 0.005
        and np.median(np.diff(dates)) >= np.timedelta64(1, "D")
    ):
        reading.notes.append('No return reaches 0.5%. If they were fractions, pass kind="returns".')
    present = np.pad(~np.isnan(values), [(1, 0), (0, 0)])
    if (
        holes := ~present
        & np.maximum.accumulate(present)
        & np.maximum.accumulate(present[::-1])[::-1]
    ).any():
        reading.notes.append(
            f"{holes.sum():,} missing returns are left out of the compounded prices."
        )
    present[np.maximum(present.argmax(axis=0) - 1, 0), np.arange(values.shape[1])] |= present.any(
        axis=0
    )
    levels = 100 * np.nancumprod(np.pad(values, [(1, 0), (0, 0)]) + 1, axis=0)
    reading.facts["Prices"] = f"compounded from {kind}"
    return pd.DataFrame(
        np.where(present, levels, np.nan), dates.insert(0, _before(dates)), returns.columns
    )


def _before(dates: pd.DatetimeIndex) -> pd.Timestamp:
    """When the first return began."""
    step = pd.Series(dates).diff().median()
    if (months := round(step.days / 30.4)) and step.days >= 28:
        return dates[0] - (
            pd.offsets.MonthEnd(months) if dates[0].is_month_end else pd.DateOffset(months=months)
        )
    return dates[0] - (
        pd.offsets.BDay() if step.days in (1, 2, 3) and (dates.day_of_week < 5).all() else step
    )
