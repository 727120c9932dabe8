"""Numbers as people write them: 1,234.50, 1.234,50 €, $12, 8,73M, 5% and #N/A."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionDtype

from mofin.core import DataError, Floats, Mask

_NO_VALUE = r"(?i)[-–—.]*|n[./]?a\.?|nan|null|none|#n/a.*|#nv|#n/d"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|GBp|CHF|JPY|KRW|CNY|BRL|CAD|AUD|원|円|元|\\)"
_ORNAMENT = rf"{_CURRENCY}|[\s\p{{Z}}'’]"
_MULTIPLIERS = {
    "%": 0.01,
    "k": 1e3,
    "m": 1e6,
    "b": 1e9,
    "만": 1e4,
    "万": 1e4,
    "억": 1e8,
    "億": 1e8,
    "亿": 1e8,
}
_SUFFIX = f"(?i)[{''.join(_MULTIPLIERS)}]$"
# The thousands mark that goes with each decimal mark.
_THOUSANDS_MARKS = {".": ",", ",": "."}
_ROWS_THAT_SHOW_DECIMALS = 50


class AmbiguousMarkError(DataError):
    """A number such as 1.234 reads two ways, and nothing else in its table says which.

    Args:
        doubt: A sentence that names the number.
    """

    def __init__(self, doubt: str) -> None:
        super().__init__(doubt)
        self.doubt = doubt

    def __str__(self) -> str:
        return f'{self.doubt} Pass decimal="," if decimals follow a comma, or else decimal=".".'


@dataclass(frozen=True)
class Numbers:
    """Some cells, read as numbers. Each array has the shape of the cells.

    Attributes:
        values: The numbers; NaN where a cell is empty or holds something else.
        unread: The cells that hold something else.
        decimal: The decimal mark, "." or ",".
        has_percent_sign: The cells that had one, and so are fractions already. None if all the
            cells were plain.
    """

    values: Floats
    unread: Mask
    decimal: str = "."
    has_percent_sign: Mask | None = None


def is_numeric(dtype: np.dtype | ExtensionDtype) -> bool:
    """Return whether a column holds numbers, and so needs no reading.

    Args:
        dtype: The column's type.
    """
    return dtype.kind in "fiu"


def read_cells(
    table: pd.DataFrame, decimal: str | None = None, continental: bool = False
) -> Numbers:
    """Return all the cells of a table as numbers, read in one notation: (rows, columns).

    Args:
        table: Columns of numbers or of text.
        decimal: The decimal mark, or None for the one that more cells need.
        continental: Whether it is an error if all cells read both ways, as 1.234 does. Otherwise
            the mark is then a point.
    """
    unread = np.zeros(table.shape, bool, order="F")
    is_text = np.array([not is_numeric(dtype) for dtype in table.dtypes.tolist()], bool)
    if not is_text.any() or table.empty:
        return Numbers(np.array(table.to_numpy(float), order="F"), unread)
    values = np.empty(table.shape, order="F")
    if not is_text.all():
        values[:, ~is_text] = table.iloc[:, ~is_text].to_numpy(float)

    def as_columns(flat: np.ndarray) -> np.ndarray:
        return flat.reshape(-1, len(table)).T

    numbers = _read(_end_to_end(table, is_text), decimal, continental)
    values[:, is_text] = as_columns(numbers.values)
    unread[:, is_text] = as_columns(numbers.unread)
    has_percent_sign = None
    if numbers.has_percent_sign is not None:
        has_percent_sign = np.zeros(table.shape, bool)
        has_percent_sign[:, is_text] = as_columns(numbers.has_percent_sign)
    return Numbers(values, unread, numbers.decimal, has_percent_sign)


def has_decimals(column: pd.Series) -> bool:
    """Return whether a column begins with numbers such as 12.5, which no date or ticker is.

    Args:
        column: Numbers or text.
    """
    cells = column.array[:_ROWS_THAT_SHOW_DECIMALS].tolist()
    return any(re.fullmatch(r"\d{1,8}[.,]\d*[1-9]0*|\d{1,4}\.0+", str(cell)) for cell in cells)


def _end_to_end(table: pd.DataFrame, is_text: Mask) -> pa.ChunkedArray:
    """The columns of text as one long column, which is read in a single pass."""
    chunks = []
    for (_, column), wanted in zip(table.items(), is_text, strict=True):
        if wanted:
            text = column.array if column.dtype == "str" else column.astype("str")
            chunks += pa.chunked_array(pa.array(text)).chunks
    return pa.chunked_array(chunks, pa.large_string())


def _read(cells: pa.ChunkedArray, decimal: str | None, continental: bool) -> Numbers:
    could_be_plain = decimal == "." or not (decimal or continental)
    if could_be_plain:
        try:
            return Numbers(pc.cast(cells, pa.float64()).to_numpy(), np.zeros(len(cells), bool))
        except pa.ArrowInvalid:
            pass  # some are not plain
    text = pd.Series(pd.array(cells, dtype="str")).str.strip()
    is_blank = (text.isna() | text.str.fullmatch(_NO_VALUE)).to_numpy(bool)
    text = _without_ornaments(text)
    multipliers = text.str[-1:].str.lower().map(_MULTIPLIERS).to_numpy(float, na_value=1.0)
    text = text.str.replace(_SUFFIX, "", regex=True)

    fits = {mark: text.str.fullmatch(_pattern(mark)).to_numpy(bool) for mark in _THOUSANDS_MARKS}
    decimal = decimal or _likelier_mark(text, fits, continental)
    plain = text.where(fits[decimal]).str.replace(_THOUSANDS_MARKS[decimal], "")
    plain = plain.str.replace(decimal, ".")
    values = pc.cast(pa.array(plain), pa.float64()).to_numpy(zero_copy_only=False)
    has_percent_sign = multipliers == _MULTIPLIERS["%"]
    values = np.where(has_percent_sign, values / 100, values * multipliers)
    return Numbers(values, ~(fits[decimal] | is_blank), decimal, has_percent_sign)


def _without_ornaments(text: pd.Series) -> pd.Series:
    """Without currencies and spaces, and with a plain minus in place of − or brackets."""
    # By Arrow's expressions, which know Unicode's classes.
    bare = pc.replace_substring_regex(pa.array(text), _ORNAMENT, "")
    if not pc.all(pc.string_is_ascii(bare)).as_py():
        bare = pc.utf8_normalize(bare, "NFKC")  # wide digits, as East Asian keyboards type them
    text = pd.Series(pd.array(bare, dtype="str")).str.replace("−", "-")
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _likelier_mark(text: pd.Series, fits: Mapping[str, Mask], continental: bool) -> str:
    """The decimal mark with which more cells are numbers."""
    comma_lead = int(fits[","].sum()) - int(fits["."].sum())
    if comma_lead == 0 and continental:
        doubtful = text[fits["."] & fits[","] & text.str.contains("[.,]").to_numpy(bool)]
        if len(doubtful):
            raise AmbiguousMarkError(
                f"{doubtful.iloc[0]} could have a decimal mark or a thousands mark."
            )
    return "," if comma_lead > 0 else "."


def _pattern(decimal: str) -> str:
    """What a number looks like with this decimal mark."""
    point = f"[{decimal}]"
    group = f"[{_THOUSANDS_MARKS[decimal]}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"  # lakhs too
    return rf"[-+]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
