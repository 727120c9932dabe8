"""Bring a table of dates by tickers into its one clean form."""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask, limits, listing, suggestion
from mofin.market.calendar import date_label
from mofin.market.io.dates import as_dates
from mofin.market.io.numbers import is_numeric, read_cells
from mofin.market.io.options import ReadOptions, RepeatRule
from mofin.market.io.reading import Conflict, Reading
from mofin.market.io.return_sizes import kind_advice, seem_returns

_NO_OPTIONS = ReadOptions()
_SAMPLED_ROWS = 2_000
_MOST_STRAY_CONFLICTS = 2
ZERO_RULE = "A 0 is a total loss only if no price follows it."


class RepeatedDatesError(DataError):
    """Most dates come several times with different values, so the layout was not understood."""


def as_tickers(labels: pd.Index) -> pd.Index:
    """Return labels as stripped strings, or raise if any is repeated.

    Args:
        labels: The tickers as they were given.
    """
    given = labels.tolist()
    names = [str(label).strip() for label in given]
    is_clean = names == given and labels.dtype == "str"  # building an index of text is slow
    tickers = labels.rename("ticker") if is_clean else pd.Index(names, name="ticker")
    if not tickers.is_unique:
        repeated = tickers[tickers.duplicated()].unique()
        raise DataError(f"Duplicate ticker: {listing(repeated)}. Each may appear only once.")
    return tickers


def folded_tickers(tickers: pd.Index) -> pd.Index:
    """Return tickers in a form in which letter case and the width of characters do not count.

    Args:
        tickers: Text.
    """
    return tickers.str.normalize("NFKC").str.casefold()


def spelt_as_in(tickers: pd.Index, ticker: str) -> str:
    """Return the one of some tickers that differs from this only in letter case, or else itself.

    Args:
        tickers: Those that are known.
        ticker: What was typed.
    """
    if ticker in tickers:
        return ticker
    alike = [own for own in tickers.tolist() if str(own).casefold() == str(ticker).casefold()]
    return alike[0] if len(alike) == 1 else ticker


def column_of(table: pd.DataFrame, ticker: str, argument: str) -> pd.Series:
    """Return a ticker's column, in any letter case, or raise.

    Args:
        table: Dates by tickers.
        ticker: What was typed.
        argument: The keyword that it was given for.
    """
    ticker = spelt_as_in(table.columns, ticker)
    if ticker not in table.columns:
        hint = suggestion(ticker, map(str, table.columns))
        raise DataError(f"{argument}={ticker!r} is not a ticker in the data. {hint}")
    return table[ticker]


def tidy_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table as floats, with distinct tickers, and distinct dates in order.

    Args:
        table: Numbers or their text, dates by tickers.
    """
    limits.check_table(*table.shape)
    tickers = as_tickers(table.columns)
    dates = as_dates(table.index)
    values = table.to_numpy()
    is_view = not values.flags.writeable
    # Column-major whatever came in, so that equal data gives equal sums to the last bit.
    if is_view and values.dtype == float and values.flags.f_contiguous:
        tidy = table.copy(deep=False)  # pandas copies it if either is ever written to
        tidy.index = dates
        tidy.columns = tickers
    else:
        if values.dtype != float:
            numbers = as_numbers(table.set_axis(dates), None, _NO_OPTIONS, Reading(""))
            values = numbers.to_numpy(float)
        values = np.array(values, order="F", copy=not values.flags.writeable or None)
        tidy = pd.DataFrame(values, index=dates, columns=tickers, copy=False)
    if not dates.is_monotonic_increasing:
        tidy = tidy.sort_index(kind="stable")
    return settle_repeats(tidy, _NO_OPTIONS.repeats, Reading(""))


def tidy_prices(table: pd.DataFrame) -> pd.DataFrame:
    """Return a tidy copy without the dates that have no price, or raise if a price is bad.

    Args:
        table: Prices, dates by tickers. Each is positive and finite, or else missing. Zeros that
            end a ticker's prices are a total loss, and only the first is kept.
    """
    prices = tidy_table(table)
    values = prices.to_numpy()
    if values.size and values.min() > 0 and values.max() < np.inf:
        return prices
    _check_prices(prices, values)
    return with_one_zero(prices).dropna(how="all")


def final_zeros(values: Floats) -> Mask:
    """Return the zeros that no other price follows, which are total losses: (bars, assets).

    Args:
        values: Prices, (bars, assets).
    """
    is_zero = values == 0
    for asset in np.flatnonzero(is_zero.any(axis=0)):
        if len(others := np.flatnonzero(np.abs(values[:, asset]) > 0)):
            is_zero[: others[-1], asset] = False
    return np.asarray(is_zero)


def with_one_zero(prices: pd.DataFrame) -> pd.DataFrame:
    """Return prices in which a total loss is one zero, and then no price.

    Args:
        prices: Floats, dates by tickers, in order.
    """
    is_final = final_zeros(prices.to_numpy())
    if not is_final.any():
        return prices
    return prices.mask(is_final & (is_final.cumsum(axis=0) > 1))


def as_numbers(
    table: pd.DataFrame, wanted: list[int] | None, options: ReadOptions, reading: Reading
) -> pd.DataFrame:
    """Return some columns as numbers, or raise if a cell of theirs holds something else.

    Args:
        table: Cells by date.
        wanted: The positions of the columns, or None for all. The rest help to show the notation.
        options: Any decimal mark that the user named, and whether the numbers are in percent.
        reading: Where the decimal mark is recorded.
    """
    if all(map(is_numeric, set(table.dtypes.tolist()))) and not options.kind.in_percent:
        return table if wanted is None else table.iloc[:, wanted]
    decimal = options.decimal
    if wanted is not None:
        decimal = decimal or _decimal_mark_of(table, reading.continental)
        table = table.iloc[:, wanted]
    numbers = read_cells(table, decimal, reading.continental)
    unread = numbers.unread
    if options.kind.is_return and unread.any():
        unread = unread & ~table.astype("str").apply(_is_letter).to_numpy(bool)
    if unread.any():
        row, column = np.argwhere(unread)[0]
        raise DataError(
            f"Column {table.columns[column]} holds {table.iat[row, column]!r} on "
            f"{date_label(table.index[row])}, which is not a number such as 1234{numbers.decimal}5."
        )
    reading.decimal_mark = numbers.decimal
    reading.has_percent_signs |= bool(np.any(numbers.has_percent_sign))
    values = numbers.values
    if options.kind.in_percent:
        is_fraction = False if numbers.has_percent_sign is None else numbers.has_percent_sign
        values = np.where(is_fraction, values, values / 100)
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def settle_repeats(table: pd.DataFrame, rule: RepeatRule, reading: Reading) -> pd.DataFrame:
    """Return a table with one row per date.

    Args:
        table: Numbers, dates by tickers.
        rule: What to do where a repeated date has different values.
        reading: Where such conflicts are recorded.
    """
    if table.index.is_unique:
        return table
    by_date = table.groupby(level=0)
    differs = by_date.max() > by_date.min()
    conflicts = [
        Conflict(str(table.columns[column]), differs.index[row])
        for row, column in np.argwhere(differs)
    ]
    if conflicts and (rule.refuses or rule.drops):
        first = conflicts[0]
        doubt = (
            f"{date_label(first.date)} appears more than once, with different values for "
            f"{first.ticker}."
        )
        # Keeping one row of each date would splice tickers, or pass a bar for its day.
        is_usual = 2 * differs.any(axis=1).sum() > len(differs)
        are_many = len(conflicts) > max(_MOST_STRAY_CONFLICTS, differs.size / 4)
        if is_usual and (are_many or (rule.drops and len(conflicts) == differs.size)):
            raise RepeatedDatesError(
                f"{doubt} So do most dates. If the rows are bars within a day, call their column "
                "Time. If they are of several tickers, their column was not found."
            )
        if rule.refuses:
            raise DataError(
                f'{doubt} Give one row per date, or pass repeats="last" (or first, or drop).'
            )
    reading.conflicts += conflicts
    kept = by_date.last() if rule.keeps_last else by_date.first()
    return kept.mask(differs) if rule.drops else kept


def _is_letter(cells: pd.Series) -> pd.Series:
    """A lone letter is a database's code for why it has no return."""
    return cells.str.fullmatch(r"\s*\.?[A-Z]\s*")


def _decimal_mark_of(table: pd.DataFrame, continental: bool) -> str | None:
    """The mark that all the columns together show, or None to leave it to the wanted ones."""
    # Columns that are not used are often not plain, and reading all of them would be slow.
    sample = table.iloc[:: len(table) // _SAMPLED_ROWS + 1]
    if read_cells(sample).decimal == ",":
        return ","
    return read_cells(table, continental=True).decimal if continental else None


def _check_prices(prices: pd.DataFrame, values: Floats) -> None:
    is_bad = (values <= 0) | np.isinf(values)
    if not is_bad.any():
        return
    is_bad &= ~final_zeros(values)
    if not is_bad.any():
        return
    row, column = np.argwhere(is_bad)[0]
    ticker = prices.columns[column]
    rule = "Prices must be positive and finite"
    if len(others := prices.columns[np.flatnonzero(is_bad.any(axis=0))].drop(ticker)):
        rule += f", which also fails for {listing(others)}"
    raise DataError(
        f"{ticker} has a price of {values[row, column]:g} on {date_label(prices.index[row])}. "
        f"{rule}. {_remedy(prices, values[row, column])}"
    )


def _remedy(prices: pd.DataFrame, bad_price: float) -> str:
    if seem_returns(prices):
        return f"These look like returns{kind_advice(prices)}"
    if bad_price == 0:
        return f"{ZERO_RULE} Leave a missing price empty."
    if bad_price < 0:
        return (
            "Leave a missing or bad price empty. If a minus marks a quote's midpoint, as in CRSP's "
            "files, call the column PRC."
        )
    return "Leave a missing price empty."
