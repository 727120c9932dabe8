"""Numbers as people write them: 1,234.50, 1.234,50 €, $12, 8,73M, 5% and #N/A."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mofin.core import DataError, Floats, Mask

_NO_VALUE = r"(?i)[-–—.]*|n[./]?a\.?|nan|null|none|#n/a.*|#nv|#n/d"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|GBp|CHF|JPY|KRW|CNY|BRL|CAD|AUD|원|円|元|\\)"
_ORNAMENT = rf"{_CURRENCY}|[\s\p{{Z}}'’]"
_FACTORS = {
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
_SUFFIX = f"(?i)[{''.join(_FACTORS)}]$"
_MARKS = {".": ",", ",": "."}


class Numerals(NamedTuple):
    """A table's values, which cells held something else, and how they were written."""

    values: Floats
    unread: Mask
    decimal: str = "."
    percent: Mask | None = None  # the cells that had a sign, and so are fractions already


def numerals(
    table: pd.DataFrame, decimal: str | None = None, continental: bool = False
) -> Numerals:
    """Read all cells in one notation, which is the one that more of them need.

    If all read both ways, as 1.234 does, the mark is a point unless the table is `continental`.
    """
    values, unread = np.empty(table.shape, order="F"), np.zeros(table.shape, bool, order="F")
    is_text = np.array([dtype.kind not in "fiu" for dtype in table.dtypes], bool)
    if not is_text.all():
        values[:, ~is_text] = table.iloc[:, ~is_text].to_numpy(float)
    if not is_text.any() or table.empty:
        return Numerals(values, unread)
    columns = [
        pa.chunked_array(pa.array(x.array if x.dtype == "str" else x.astype("str")))
        for (_, x), wanted in zip(table.items(), is_text, strict=True)
        if wanted
    ]
    cells = pa.chunked_array(
        [chunk for column in columns for chunk in column.chunks], pa.large_string()
    )
    read = _read(cells, decimal, continental)
    values[:, is_text], unread[:, is_text] = (x.reshape(-1, len(table)).T for x in read[:2])
    percent = None
    if read.percent is not None:
        percent = np.zeros(table.shape, bool)
        percent[:, is_text] = read.percent.reshape(-1, len(table)).T
    return Numerals(values, unread, read.decimal, percent)


def has_decimals(column: pd.Series) -> bool:
    """Whether a column begins with numbers such as 12.5, which no date or ticker is."""
    return bool(
        column.head(50).astype("str").str.fullmatch(r"\d{1,8}[.,]\d*[1-9]0*|\d{1,4}\.0+").any()
    )


def _read(cells: pa.ChunkedArray, decimal: str | None, continental: bool) -> Numerals:
    if decimal == "." or not (decimal or continental):
        try:
            return Numerals(pc.cast(cells, pa.float64()).to_numpy(), np.zeros(len(cells), bool))
        except pa.ArrowInvalid:
            pass  # some are not plain
    text = pd.Series(pd.array(cells, dtype="str")).str.strip()
    blank = (text.isna() | text.str.fullmatch(_NO_VALUE)).to_numpy(bool)
    text = (
        _without(text, _ORNAMENT)
        .str.replace("−", "-")
        .str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    )
    factors = text.str[-1:].str.lower().map(_FACTORS).to_numpy(float, na_value=1.0)
    text = text.str.replace(_SUFFIX, "", regex=True)
    fits = {mark: text.str.fullmatch(_pattern(mark)).to_numpy(bool) for mark in _MARKS}
    if decimal is None:
        votes = int(fits[","].sum()) - int(fits["."].sum())
        doubtful = text[fits["."] & fits[","] & text.str.contains("[.,]").to_numpy(bool)]
        if not votes and continental and len(doubtful):
            raise DataError(
                f"{doubtful.iloc[0]} could have a decimal mark or a thousands mark. Pass "
                'decimal="," if decimals follow a comma, or else decimal=".".'
            )
        decimal = "," if votes > 0 else "."
    plain = text.where(fits[decimal]).str.replace(_MARKS[decimal], "").str.replace(decimal, ".")
    values = pc.cast(pa.array(plain), pa.float64()).to_numpy(zero_copy_only=False)
    percent = factors == _FACTORS["%"]
    values = np.where(percent, values / 100, values * factors)
    return Numerals(values, ~(fits[decimal] | blank), decimal, percent)


def _without(text: pd.Series, pattern: str) -> pd.Series:
    """By Arrow's expressions, which know Unicode's classes."""
    return pd.Series(pd.array(pc.replace_substring_regex(pa.array(text), pattern, ""), dtype="str"))


def _pattern(decimal: str) -> str:
    point, group = f"[{decimal}]", f"[{_MARKS[decimal]}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"  # lakhs too
    return rf"[-+]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
