"""Tell a column of remarks from one of prices."""

import re

import numpy as np
import pandas as pd

from mofin.core import listing
from mofin.market.io.headers import Field, field_of, split_label
from mofin.market.io.numbers import is_numeric, read_cells
from mofin.market.io.reading import Reading

# In capitals, NOTE and MEMO may be tickers.
_REMARKS_LABELS = {
    spelling
    for name in ("note", "notes", "memo", "remark", "remarks", "comment", "comments")
    for spelling in (name, name.title(), name.upper())
} - {"NOTE", "MEMO"}
_PRICES = (Field.ADJUSTED, Field.CLOSE, Field.OPEN, Field.HIGH, Field.LOW, Field.VOLUME)
_NUMBER = re.compile(r"\W{0,2}[\d.,]+(?:e[-+]?\d+)?\W{0,2}")
# A currency or a unit beside a number is shorter than this.
_WORD = r"[A-Za-z]{4}|^\D*(?:[A-Za-z]{2}|[^\x00-\x7f])\D*$"


def without_remarks(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Return a table without the columns that hold words and no number, or are called remarks.

    Args:
        table: Cells by date.
        reading: Where what is left out is noted.
    """
    if table.columns.nlevels > 1:
        return table
    labels = table.columns.tolist()
    remarks = {place for place, label in enumerate(labels) if label in _REMARKS_LABELS}
    dtypes = table.dtypes.tolist()
    if not all(map(is_numeric, set(dtypes))):
        texts = [place for place, dtype in enumerate(dtypes) if not is_numeric(dtype)]
        # A number in the first row rules out nearly every column, without a look at the rest.
        first_row = table.iloc[:1].to_numpy(object).ravel().tolist()
        remarks |= {
            place
            for place in (texts if first_row else ())
            if not _NUMBER.fullmatch(str(first_row[place]))
            and holds_only_words(table.iloc[:, place])
        }
    remarks = {place for place in remarks if not _is_field(labels[place])}
    if not remarks or len(remarks) == len(labels):
        return table
    names = [labels[place] or "a column with no name" for place in sorted(remarks)]
    reading.add_note(f"Left out, since it holds only words: {listing(names)}.")
    return table.iloc[:, np.delete(np.arange(len(labels)), sorted(remarks))]


def _is_field(label: object) -> bool:
    """Words in place of a bar's prices are a fault, and no remarks."""
    split = split_label(str(label))
    return field_of(split.field_label if split else label) in _PRICES


def holds_only_words(column: pd.Series) -> bool:
    """Return whether a column has words, and no cell that is a number.

    Args:
        column: Numbers or text.
    """
    cells = column.dropna().astype("str")
    if cells.tail(1).str.fullmatch(_NUMBER.pattern).any() or not cells.str.contains(_WORD).any():
        return False
    numbers = read_cells(cells.to_frame())
    return bool(numbers.unread.any() and np.isnan(numbers.values).all())  # "null" is a price
