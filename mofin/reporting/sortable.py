"""Tables that a reader can sort, search and download, however long they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.market import date_label
from mofin.objectives import NO_UNIT, Notation, Unit, as_unit
from mofin.reporting import style
from mofin.reporting.terms import Term

_DIGITS = 10  # of each number, for sorting and for downloads
_WHOLE = {"maximumFractionDigits": 0}
_CENTS = {"minimumFractionDigits": 2, "maximumFractionDigits": 2}
_FOUR_DIGITS = {"minimumSignificantDigits": 4, "maximumSignificantDigits": 4}
_FEW_DIGITS = {"maximumSignificantDigits": 3}
_PERCENT = {"style": "percent"}

# The browser writes the numbers, with the first `Intl.NumberFormat` whose least size they reach.
NumberFormats = list[tuple[float, dict[str, Any]]]
_FORMATS: Mapping[Notation, NumberFormats] = {
    Notation.PERCENT: [
        (1e-3, _PERCENT | _CENTS),
        (1e-8, _PERCENT | _FEW_DIGITS),
        (0, _PERCENT | _CENTS),
    ],
    Notation.MONEY: [(0.01, _CENTS), (1e-8, _FEW_DIGITS), (0, _CENTS)],
    Notation.PRICE: [(1, _CENTS), (0, _FOUR_DIGITS)],
    Notation.SHARES: [(1, {"maximumFractionDigits": 2}), (0, {"maximumSignificantDigits": 4})],
    Notation.NUMBER: [
        (1e6, _FOUR_DIGITS | {"notation": "compact"}),
        (1e3, _WHOLE),
        (0, _FOUR_DIGITS),
    ],
}


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a `SortableTable`.

    Attributes:
        label: Its heading.
        values: Numbers, dates, bools or words. A missing one is left blank.
        unit: The unit of its numbers, which says how they are written.
        explanation: What the heading means, in a sentence.
        group: A heading above it, which neighbours of the same group share.
    """

    label: str
    values: pd.Series
    unit: Unit = NO_UNIT
    explanation: str = ""
    group: str = ""

    @classmethod
    def of(cls, term: Term, values: pd.Series, group: str = "") -> Self:
        """Return a column under a term's label, with its unit and its explanation.

        Args:
            term: What the values are.
            values: The cells.
            group: A heading above it, which neighbours of the same group share.
        """
        return cls(term.label, values, term.unit, term.explanation, group)

    @property
    def holds_numbers(self) -> bool:
        """Whether it is sorted by size and set flush right."""
        return self.values.dtype.kind in "iuf"

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it."""
        column: dict[str, Any] = {"label": f"{self.group} {self.label}".strip()}
        if not self.holds_numbers:
            return column | {"values": _as_words(self.values)}
        formats = _FORMATS[self.unit.notation]
        if self.values.dtype.kind != "f":
            formats = [(0, _WHOLE | {"useGrouping": "min2"})]  # so that row 1200 is as it is typed
        values = style.numbers(self.values.to_numpy(float, na_value=np.nan), _DIGITS)
        return column | {"values": values, "formats": formats}


@dataclass(frozen=True)
class SortableTable:
    """Rows that a reader can sort, search and download as CSV. Many are shown a page at a time.

    Attributes:
        title: The heading, and the name of the download.
        columns: All of one length. The rows stand in their order at first.
        caption: A sentence under the heading.
    """

    title: str
    columns: Sequence[Column]
    caption: str = ""

    @property
    def terms(self) -> dict[str, str]:
        """The explanation of each heading that has one."""
        return {each.label: each.explanation for each in self.columns if each.explanation}

    def to_json(self) -> dict[str, Any]:
        """Return it as the page's script reads it."""
        return {"title": self.title, "columns": [column.to_json() for column in self.columns]}


def sortable_table_of(
    frame: pd.DataFrame, title: str, units: Mapping[str, str], caption: str = ""
) -> SortableTable:
    """Return a DataFrame's columns as a table that a reader can sort, search and download.

    Args:
        frame: The values. Its index is not shown.
        title: The table's heading.
        units: A `Unit` or its text by column. Other columns are shown as plain numbers.
        caption: A sentence under the heading.
    """
    by_label = {str(name): unit for name, unit in units.items()}  # a column may be a year
    columns = [
        Column(str(name), values, as_unit(by_label.get(str(name), NO_UNIT)))
        for name, values in frame.items()
    ]
    return SortableTable(title, columns, caption)


def _as_words(values: pd.Series) -> list[str]:
    """Each distinct value is written once, since long tables repeat their dates and tickers."""
    codes, distinct = pd.factorize(values)
    words = [value if type(value) is str else _as_word(value) for value in distinct.tolist()]
    return list(np.array([*words, ""], dtype=object)[codes])  # a missing value has the code −1


def _as_word(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return date_label(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
