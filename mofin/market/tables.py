"""Bring a table of dates by tickers into its one clean form."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import DataError, limits, listing
from mofin.market.calendar import date_label
from mofin.market.dates import as_dates
from mofin.market.hints import Hints, Reading
from mofin.market.numerals import numerals

_NO_HINTS, _SAMPLED_ROWS = Hints(), 2_000


def as_tickers(labels: pd.Index) -> pd.Index:
    """Labels as distinct strings."""
    given = labels.tolist()
    names = [str(label).strip() for label in given]
    is_clean = names == given and labels.dtype == "str"  # building an index of text is slow
    tickers = labels.rename("ticker") if is_clean else pd.Index(names, name="ticker")
    if not tickers.is_unique:
        repeated = tickers[tickers.duplicated()].unique()
        raise DataError(f"Duplicate ticker: {listing(repeated)}. Each may appear only once.")
    return tickers


def tidy_table(table: pd.DataFrame, copy: bool = True) -> pd.DataFrame:
    """The table as floats, with distinct tickers and distinct dates in order."""
    limits.check_table(*table.shape)
    tickers, dates = as_tickers(table.columns), as_dates(table.index)
    numbers = as_numbers(table.set_axis(dates), None, _NO_HINTS, Reading("")).to_numpy(dtype=float)
    # Column-major whatever came in, so that equal data gives equal sums to the last bit.
    values = np.array(numbers, order="F", copy=copy or None)
    result = pd.DataFrame(values, index=dates, columns=tickers, copy=False)
    if not dates.is_monotonic_increasing:
        result = result.sort_index(kind="stable")
    return settle_repeats(result, "error", Reading(""))


def tidy_prices(table: pd.DataFrame) -> pd.DataFrame:
    """A tidy copy in which every price is positive, and every date has one."""
    prices = tidy_table(table)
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
                '. These look like returns: pass kind="returns" for fractions, or kind="percent".'
                if (values < 0).mean() > 0.1
                else ". Leave a missing price empty."
            )
        )
    return prices.dropna(how="all")


def as_numbers(
    table: pd.DataFrame, wanted: list[int] | None, hints: Hints, reading: Reading
) -> pd.DataFrame:
    """These columns of a table by date, or all, as floats. The others help to show the notation."""
    if all(dtype.kind in "fiu" for dtype in set(table.dtypes.tolist())) and hints.kind != "percent":
        return table if wanted is None else table.iloc[:, wanted]
    if wanted is not None:
        sample = table.iloc[:: len(table) // _SAMPLED_ROWS + 1]
        # Columns that are not used are often not plain, and would slow down the rest.
        if hints.decimal is None and numerals(sample).decimal == ",":
            hints = replace(hints, decimal=",")
        elif hints.decimal is None and reading.continental:
            hints = replace(hints, decimal=numerals(table, None, True).decimal)
        table = table.iloc[:, wanted]
    values, unread, decimal, has_percent_sign = numerals(table, hints.decimal, reading.continental)
    if unread.any():
        row, column = np.argwhere(unread)[0]
        raise DataError(
            f"Column {table.columns[column]} holds {table.iat[row, column]!r} on "
            f"{date_label(table.index[row])}, which is not a number such as 1234{decimal}5."
        )
    reading.facts["Decimal mark"] = "comma" if decimal == "," else "point"
    if hints.kind == "percent":
        values = np.where(
            has_percent_sign if has_percent_sign is not None else False, values, values / 100
        )
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def settle_repeats(table: pd.DataFrame, rule: str, reading: Reading) -> pd.DataFrame:
    """One row per date. Where repeats differ, keep the "first" or "last" value, or "drop" it."""
    if table.index.is_unique:
        return table
    by_date = table.groupby(level=0)
    conflicts = by_date.max() > by_date.min()
    found = [(str(table.columns[j]), conflicts.index[i]) for i, j in np.argwhere(conflicts)]
    if found and rule == "error":
        raise DataError(
            f"{date_label(found[0][1])} appears more than once, with different values for "
            f'{found[0][0]}. Give one row per date, or pass repeats="last" (or first, or drop).'
        )
    reading.conflicts += found
    kept = by_date.last() if rule == "last" else by_date.first()
    return kept.mask(conflicts) if rule == "drop" else kept
