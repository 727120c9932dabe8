"""Bring a table of dates by tickers into its one clean form."""

import numpy as np
import pandas as pd

from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market.calendar import date_label
from mofin.market.dates import as_dates


def as_tickers(labels: pd.Index) -> pd.Index:
    """Labels as distinct strings."""
    tickers = pd.Index([str(label).strip() for label in labels.tolist()], name="ticker")
    if not tickers.is_unique:
        repeated = tickers[tickers.duplicated()].unique()
        raise DataError(f"Duplicate ticker: {listing(repeated)}. Each may appear only once.")
    return tickers


def tidy(table: pd.DataFrame, copy: bool = True) -> pd.DataFrame:
    """The table as floats, with distinct tickers and distinct dates in order."""
    tickers, dates = as_tickers(table.columns), as_dates(table.index)
    result = pd.DataFrame(_numbers(table, dates, copy), index=dates, columns=tickers, copy=False)
    if not dates.is_monotonic_increasing:
        result = result.sort_index(kind="stable")
    return result if dates.is_unique else _merge_repeated_dates(result)


def tidy_prices(table: pd.DataFrame) -> pd.DataFrame:
    """A tidy copy in which every price is positive, and every date has one."""
    prices = tidy(table)
    values = prices.to_numpy()
    if values.size and values.min() > 0 and values.max() < np.inf:
        return prices
    wrong = (values <= 0) | np.isinf(values)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        others = prices.columns[wrong.any(axis=0)].drop(prices.columns[column])
        raise DataError(
            f"{prices.columns[column]} has a price of {values[row, column]:g} on "
            f"{date_label(prices.index[row])}. Prices must be positive and finite"
            + (f", which also fails for {listing(others)}" if len(others) else "")
            + (
                ". These look like returns: compound them into prices first."
                if (values < 0).mean() > 0.2
                else ". Leave a missing price empty."
            )
        )
    return prices.dropna(how="all")


def _numbers(table: pd.DataFrame, dates: pd.DatetimeIndex, copy: bool) -> np.ndarray:
    if all(dtype.kind in "fiu" for dtype in set(table.dtypes.tolist())):
        # Column-major whatever came in, so that equal data gives equal sums to the last bit.
        return np.array(table.to_numpy(dtype=float), order="F", copy=copy or None)
    values = np.empty(table.shape, order="F")
    for position, (name, cells) in enumerate(table.items()):
        text = cells if cells.dtype.kind in "fiu" else cells.astype("str").str.strip()
        values[:, position] = pd.to_numeric(text, errors="coerce")
        unread = np.isnan(values[:, position]) & (text.notna() & (text != "")).to_numpy(bool)
        if unread.any():
            row = int(unread.argmax())
            raise DataError(
                f"Column {name} holds {text.iloc[row]!r} on {date_label(dates[row])}, which is not "
                "a plain number such as 1234.5."
            )
    return values


def _merge_repeated_dates(table: pd.DataFrame) -> pd.DataFrame:
    by_date = table.groupby(level=0)
    conflicts = by_date.max() > by_date.min()
    if conflicts.to_numpy().any():
        row, column = np.argwhere(conflicts)[0]
        raise DataError(
            f"{date_label(conflicts.index[row])} appears more than once, with different values for "
            f"{table.columns[column]}. Give one row per date."
        )
    return by_date.first()
