"""Find the dates, tickers and fields in a table, and join several tables into one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market.calendar import local_days
from mofin.market.dates import as_dates
from mofin.market.tables import as_tickers, tidy

# Header names, in lower case and without spaces or punctuation.
_HEADERS = {
    "date": ("date", "datetime", "timestamp", "time", "day"),
    "adjusted": ("adjclose", "adjustedclose", "closeadj", "closeadjusted", "adjusted"),
    "close": ("close", "closelast", "closeprice", "closingprice", "last", "price"),
    "volume": ("volume", "vol"),
    "ticker": ("ticker", "symbol"),
}
_FIELD_OF = {name: field for field, names in _HEADERS.items() for name in names}
_BAR_FIELD = re.compile(r"\b(open|high|low|volume|settle|change|dividends)\b", re.IGNORECASE)


class Quotes(NamedTuple):
    """Tables of dates by tickers."""

    close: pd.DataFrame
    volume: pd.DataFrame | None = None
    unadjusted: pd.DataFrame | None = None


def quotes_from(table: pd.DataFrame, name: str, date_format: str | None = None) -> Quotes:
    """Read a wide table of closes, or the bars of one ticker, which is called `name`."""
    if isinstance(table.columns, pd.MultiIndex):
        return _from_two_levels(table)
    table = with_dates(table, date_format)
    fields = _fields(table.columns)
    if not _holds_bars(table, fields):
        if any(map(_is_unnamed, table.columns.tolist())):
            raise DataError("A column has values but no ticker in the header.")
        return Quotes(table)
    if "adjusted" in fields and "close" in fields and table[fields["adjusted"]].isna().all():
        raise DataError(f"{fields['adjusted']} is empty. Remove it to use {fields['close']}.")
    if "ticker" in fields:
        tickers = table[fields["ticker"]].dropna().unique()
        if len(tickers) > 1:
            raise DataError(
                "This table lists several tickers one below another. Give a column of closes per "
                "ticker, or a file per ticker."
            )
        name = str(tickers[0]) if len(tickers) else name
    return _assemble(
        {field: table[[label]].set_axis([name], axis=1) for field, label in fields.items()}
    )


def join(parts: Sequence[Quotes]) -> Quotes:
    """Put tables side by side, on all their dates."""
    as_tickers(pd.Index([ticker for part in parts for ticker in part.close.columns]))
    days = [pd.DatetimeIndex(local_days(pd.DatetimeIndex(part.close.index))) for part in parts]
    if len(parts) > 1 and all(index.is_unique for index in days):
        # Daily bars, which one source may stamp at midnight and another at the close.
        parts = [
            Quotes(
                part.close.set_axis(index),
                *(x if x is None else x.set_axis(index) for x in part[1:]),
            )
            for part, index in zip(parts, days, strict=True)
        ]
    if len({getattr(part.close.index, "tz", None) is None for part in parts}) > 1:
        raise DataError("Some files have a time zone and some do not, so their bars cannot align.")

    def side_by_side(tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame | None:
        known = [table for table in tables if table is not None]
        return pd.concat(known, axis=1, sort=True) if known else None

    return Quotes(
        pd.concat([part.close for part in parts], axis=1, sort=True),
        side_by_side([part.volume for part in parts]),
        side_by_side([part.unadjusted for part in parts]),
    )


def tidied(quotes: Quotes) -> Quotes:
    """The same quotes as numbers, with distinct dates in order."""
    volume, unadjusted = (None if table is None else tidy(table) for table in quotes[1:])
    return Quotes(tidy(quotes.close), volume, unadjusted)


def _holds_bars(table: pd.DataFrame, fields: dict[str, str]) -> bool:
    """Whether the columns are one ticker's fields, and not tickers. In doubt, it is an error."""
    labels = [str(label) for label in table.columns.tolist()]
    unused = [label for label in labels if label not in fields.values()]
    if "adjusted" not in fields and "close" not in fields:
        # OPEN and LOW are tickers, so it takes three of these to make a table of bars.
        if sum(bool(_BAR_FIELD.search(label)) for label in labels) >= 3:
            raise DataError(
                f"The columns {listing(labels)} look like bars, but none is called Close."
            )
        return False
    as_tickers(table.columns)
    if "adjusted" not in fields and (
        adjusted := [x for x in unused if re.search("adj.*close", x.lower())]
    ):
        raise DataError(f"If {adjusted[0]} holds the adjusted closes, call it Adj Close.")
    named = [label for field, label in fields.items() if field != "date"]
    others = [label for label in unused if table[label].dtype.kind == "f"]
    if others and len(named) == 1 and not any(map(_BAR_FIELD.search, labels)):
        if (label := named[0]).isupper():
            return False  # a ticker, among others
        raise DataError(
            f"{label} could be one ticker's closes, or a ticker beside {listing(others)}. Name it "
            "after its ticker, or remove the other columns."
        )
    return True


def _is_unnamed(label: object) -> bool:
    return label == "" or str(label).startswith("Unnamed: ")


def _fields(labels: pd.Index) -> dict[str, str]:
    """The label that holds each known field."""
    plain = {re.sub(r"[\W_]", "", str(label).lower()): label for label in labels.tolist()[::-1]}
    return {field: plain[name] for name, field in reversed(_FIELD_OF.items()) if name in plain}


def with_dates(table: pd.DataFrame, date_format: str | None) -> pd.DataFrame:
    """The table with its dates as its index."""
    if table.index.dtype.kind in "iu" and table.index.name is None:
        if table.columns.empty:
            raise DataError("The data holds no prices.")
        label = _fields(table.columns).get("date")
        # DAY and TIME are tickers too: a column of decimals is never the dates.
        position = 0 if label is None else table.columns.tolist().index(label)
        if table.iloc[:, position].dtype.kind == "f":
            position = 0
        labels = pd.Index(table.iloc[:, position])
        if labels.dtype.kind == "f":
            raise DataError("Prices need dates, as a DataFrame's index or in its first column.")
        # Columns with no name before the dates are row numbers.
        others = [
            i for i, name in enumerate(table.columns) if i > position or not _is_unnamed(name)
        ]
        table = table.iloc[:, [i for i in others if i != position]].set_axis(labels)
    if isinstance(table.index, pd.DatetimeIndex):
        return table
    return table.set_axis(as_dates(table.index, date_format))


def _from_two_levels(table: pd.DataFrame) -> Quotes:
    """Columns of (field, ticker) in either order, as `yfinance.download` returns them."""
    for level in range(2 if table.columns.nlevels == 2 else 0):
        fields = _fields(table.columns.unique(level))
        if "adjusted" in fields or "close" in fields:
            return _assemble(
                {
                    field: pd.DataFrame(table.xs(label, axis=1, level=level))
                    for field, label in fields.items()
                }
            )
    raise DataError("Columns with several levels must be (field, ticker), with a Close field.")


def _assemble(fields: dict[str, pd.DataFrame]) -> Quotes:
    if "adjusted" in fields:
        return Quotes(fields["adjusted"], fields.get("volume"), fields.get("close"))
    return Quotes(fields["close"], fields.get("volume"))
