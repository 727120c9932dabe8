"""The record of how one table was understood."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import pandas as pd

from mofin.core import Note, NoteKind

_MARK_NAMES = {".": "point", ",": "comma"}


class Layout(Enum):
    """How a table arranges its tickers and fields. Each value says so in words."""

    WIDE = "a column per ticker"
    LONG = "a row per date and ticker"
    BARS = "one ticker's bars"
    TWO_LEVELS = "columns by field and ticker"


class Conflict(NamedTuple):
    """A price that was given twice, differently.

    Attributes:
        ticker: Whose price it is.
        date: The date that was repeated.
    """

    ticker: str
    date: pd.Timestamp


@dataclass
class Reading:
    """How one table was understood. Each step of reading fills in what it finds.

    Attributes:
        source: The file and any sheet, or "DataFrame".
        file_options: The keywords of `load` that were given to settle its layout.
        date_form: How its dates were written: a strftime format, or some words.
        in_utc: Whether they were in UTC.
        layout: How it arranges tickers and fields.
        prices_from: Where the prices came from: a column's label, or some words.
        decimal_mark: "." or ",", or None if its numbers were not text.
        continental: Whether its style suggests a locale with decimal commas.
        has_percent_signs: Whether any of them had one, and so was read as a fraction.
        from_returns: Whether its prices were compounded from returns.
        has_delistings: Whether those returns include the losses on delisting.
        notes: What any result should say of it.
        conflicts: Each price that was given twice, differently.
    """

    source: str
    date_form: str | None = None
    in_utc: bool = False
    layout: Layout | None = None
    prices_from: str | None = None
    decimal_mark: str | None = None
    continental: bool = False
    has_percent_signs: bool = False
    from_returns: bool = False
    has_delistings: bool = False
    notes: list[Note] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    file_options: dict[str, str] = field(default_factory=dict)

    @property
    def facts(self) -> dict[str, str]:
        """What was found, in words, by heading. It is for showing."""
        found = {
            "Dates": self.date_form,
            "Layout": None if self.layout is None else self.layout.value,
            "Prices": self.prices_from,
            "Decimal mark": None if self.decimal_mark is None else _MARK_NAMES[self.decimal_mark],
        }
        return {heading: words for heading, words in found.items() if words is not None}

    def add_note(self, text: str) -> None:
        """Record something about the data that any result should say.

        Args:
            text: The sentence.
        """
        self.notes.append(Note(text, NoteKind.DATA))
