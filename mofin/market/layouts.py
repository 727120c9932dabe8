"""Find the tickers and fields in a table: wide, long, one ticker's bars, or under two headers."""

import re

import numpy as np
import pandas as pd

from mofin.core import DataError, limits, listing
from mofin.market import bars
from mofin.market.headers import field_and_ticker, field_of, fields_in, is_unnamed
from mofin.market.hints import Hints, Reading
from mofin.market.indexing import with_dates
from mofin.market.numerals import has_decimals, numerals
from mofin.market.quotes import Quotes
from mofin.market.tables import as_numbers, settle_repeats, tidy_table

_MOST_LONG_COLUMNS = 100
_DATES = re.compile(r"(?i)dates?[\W_]*\d*")


def quotes_from(table: pd.DataFrame, name: str, hints: Hints, reading: Reading) -> Quotes:
    """Read a table of any layout as numbers. If it is of one ticker, that is called `name`."""
    is_headless = all(isinstance(axis, pd.RangeIndex) for axis in table.axes)
    table = _with_split_labels(with_dates(table, hints.date_format, reading))
    if table.columns.nlevels > 1:
        return _assembled(_from_two_levels(table, hints, reading), hints, reading)
    tickers = None
    if (place := _ticker_column(table)) is not None:
        tickers, table = table.iloc[:, place], table.iloc[:, np.arange(table.shape[1]) != place]
    table = bars.named_by_shape(table) if is_headless else table
    places = bars.wanted_columns(table.columns, hints)
    if tickers is None and not bars.holds_bars(table, places, hints):
        labels = table.columns.tolist()
        if any(map(is_unnamed, labels)):
            raise DataError("A column has values but no ticker in the header.")
        if dates := [*filter(_DATES.fullmatch, map(str, labels))]:
            raise DataError(
                f"{dates[0]} is a second column of dates. Give all tickers the same one."
            )
        reading.facts |= {"Layout": "a column per ticker", "Prices": "as they are"}
        table = _without_remarks(table, reading)
        return _assembled({"close": as_numbers(table, None, hints, reading)}, hints, reading)
    if not places and table.shape[1] != 1:
        raise bars.no_close(table.columns)
    places = places or {"close": 0}
    reading.facts["Layout"] = (
        "one ticker's bars" if tickers is None else "a row per date and ticker"
    )
    reading.facts["Prices"] = str(table.columns[places["close"]])
    numbers = as_numbers(table, [*places.values()], hints, reading)
    parts = {
        field: column.to_frame(name) if tickers is None else _unstacked(column, tickers)
        for field, (_, column) in zip(places, numbers.items(), strict=True)
    }
    return _assembled(parts, hints, reading)


def _with_split_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Turn labels such as "AAPL.Close" into two levels, if that gives every ticker a close."""
    labels, pairs = table.columns.tolist(), []
    for label in labels:
        if not isinstance(label, str) or not (pair := field_and_ticker(label)):
            return table
        pairs.append((field_of(pair[0]), *pair))
    tickers, spelling = {ticker for *_, ticker in pairs}, {field: x for field, x, _ in pairs[::-1]}
    priced = {
        ticker
        for field, _, ticker in pairs
        if field == ("adjusted" if "adjusted" in spelling else "close")
    }
    if not pairs or priced != tickers or (len(tickers) == 1 and any(map(field_of, labels))):
        return table
    return table.set_axis(
        pd.MultiIndex.from_tuples([(spelling[x], y) for x, _, y in pairs]), axis=1
    )


def _without_remarks(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Without columns that hold only words."""
    texts = [place for place, dtype in enumerate(table.dtypes.tolist()) if dtype.kind not in "fiu"]
    first = table.iloc[:1, texts].to_numpy(object).ravel().tolist() if texts else []
    likely = [i for i, cell in zip(texts, first, strict=False) if not re.search(r"\d", str(cell))]
    words = [
        place
        for place in likely
        if (cells := table.iloc[:, place].dropna().astype("str")).str.contains("[a-zA-Z]{2}").any()
        and not cells.str.contains(r"\d").any()
        and numerals(cells.to_frame()).unread.any()
    ]
    if not words or len(words) == table.shape[1]:
        return table
    reading.notes.append(f"Left out, since it holds only words: {listing(table.columns[words])}.")
    return table.iloc[:, np.delete(np.arange(table.shape[1]), words)]


def _ticker_column(table: pd.DataFrame) -> int | None:
    """The column that is called so, or else the only one of words where dates repeat."""
    if not 1 < table.shape[1] < _MOST_LONG_COLUMNS:
        return None
    place = fields_in(table.columns).get("ticker")
    # STOCK and CODE could be tickers themselves, over columns of prices.
    if place is not None and not has_decimals(cells := table.iloc[:, place]):
        is_words = cells.astype("str").str.contains("[A-Za-z]").all()
        if is_words or cells.nunique() <= 1 or not table.index.is_unique:
            return place
    if 2 * table.index.nunique() > len(table) + 1 or table.index.is_unique:
        return None
    head = table.head(200)
    words = numerals(head).unread | head.astype("str").apply(
        lambda x: x.str.match(r"0\d+$")
    ).to_numpy(bool)
    (found,) = (words.mean(axis=0) >= 0.5).nonzero()
    return int(found[0]) if len(found) == 1 else None


def _unstacked(values: pd.Series, names: pd.Series) -> pd.DataFrame:
    """Dates by tickers. A date comes as often as any one ticker repeats it."""
    if names.isna().any():
        raise DataError(f"Row {int(names.isna().to_numpy().argmax()) + 1} has no ticker.")
    typed, spellings = pd.factorize(names.astype("str").str.strip())
    same, _ = pd.Index(spellings).str.normalize("NFKC").str.casefold().factorize()
    columns, tickers = same[typed], spellings[np.unique(same, return_index=True)[1]]
    days, dates = values.index.factorize()
    repeats = pd.Series(days).groupby(days * len(tickers) + columns).cumcount().to_numpy()
    rows, keys = pd.factorize(repeats * len(dates) + days, sort=True)
    limits.check_table(len(keys), len(tickers))
    table = np.full((len(keys), len(tickers)), np.nan)
    table[rows, columns] = values.to_numpy()
    return pd.DataFrame(table, dates[keys % len(dates)], tickers, copy=False)


def _from_two_levels(
    table: pd.DataFrame, hints: Hints, reading: Reading
) -> dict[str, pd.DataFrame]:
    """Columns of (field, ticker) in either order, as `yfinance.download` returns them."""
    levels = range(2 if table.columns.nlevels == 2 else 0)
    for level in sorted(levels, key=lambda x: -len(fields_in(table.columns.unique(x)))):
        labels = table.columns.unique(level)
        if places := bars.wanted_columns(labels, hints):
            reading.facts["Layout"] = "columns by field and ticker"
            reading.facts["Prices"] = str(labels[places["close"]])
            used = table.columns.get_level_values(level).isin(labels[[*places.values()]])
            tickers = table.columns.get_level_values(1 - level)
            if len(lacking := tickers.difference([*tickers[used], ""])):
                raise DataError(f"There is no {reading.facts['Prices']} for {listing(lacking)}.")
            numbers = as_numbers(table, np.flatnonzero(used).tolist(), hints, reading)
            return {
                x: pd.DataFrame(numbers.xs(labels[i], axis=1, level=level))
                for x, i in places.items()
            }
    raise DataError("Columns with several levels must be (field, ticker), with a Close field.")


def _assembled(parts: dict[str, pd.DataFrame], hints: Hints, reading: Reading) -> Quotes:
    close = settle_repeats(parts.pop("close"), hints.repeats, reading)
    if "unadjusted" in parts:
        quoted, adjusted = (x.columns[x.notna().any()] for x in (parts["unadjusted"], close))
        if len(lacking := quoted.difference(adjusted)):
            raise DataError(
                f"{reading.facts['Prices']} is empty for {listing(lacking)}. To use the quoted "
                'closes, name them, as in column="Close".'
            )
    if "volume" in parts and not (parts["volume"] > 0).any(axis=None):
        del parts["volume"]  # zeros throughout stand for unknown
    rule = "last" if hints.repeats == "last" else "first"
    return Quotes(
        close, **{x: tidy_table(settle_repeats(y, rule, Reading(""))) for x, y in parts.items()}
    )
