"""`Membership`: which of a market's tickers may be held at each bar."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Indices, Mask, Note, NoteKind, counted, listing, prefixed
from mofin.market.calendar import period_label
from mofin.market.io.options import ReadOptions
from mofin.market.panels import Panels
from mofin.market.universe.sources import MembersSource, read_members

_TABLE = "members"


class Membership:
    """A point-in-time universe, on a market's dates and tickers.

    Args:
        panels: Its one table.
        notes: What a reader should know about it.
    """

    def __init__(self, panels: Panels, notes: Sequence[Note] = ()) -> None:
        self._panels = panels
        self.notes = tuple(notes)

    @classmethod
    def aligned(
        cls,
        given: "MembersSource | Membership",
        close: pd.DataFrame,
        options: ReadOptions | None = None,
    ) -> "Membership":
        """Return the members at each bar of some closes.

        Args:
            given: A table or a file, or another market's membership.
            close: The market's closes, which are tidy already.
            options: What settles a file that could be read two ways.
        """
        if isinstance(given, Membership):
            table = given.table
            if table.index.identical(close.index) and table.columns.equals(close.columns):
                return given
            given = table
        try:
            everyone, reading_notes = read_members(given, close, options or ReadOptions())
            table = everyone.reindex(columns=close.columns, fill_value=False).astype(bool)
            _check_some(everyone, table)
        except DataError as error:
            raise DataError(f"The members: {error}") from error
        notes = [prefixed("The members: ", note) for note in reading_notes]
        notes += [Note(text, NoteKind.DATA) for text in _on_coverage(everyone, table)]
        return cls(Panels({_TABLE: table}, len(table)), notes)

    @property
    def table(self) -> pd.DataFrame:
        """Whether each ticker is a member, dates by tickers."""
        return self._panels[_TABLE]

    def with_values(self, is_member: Mask) -> Self:
        """Return other members on the same dates and tickers.

        Args:
            is_member: (bars, assets).
        """
        table = pd.DataFrame(is_member, self.table.index, self.table.columns)
        return type(self)(Panels({_TABLE: table}, len(table)), self.notes)

    def cut(self, start: int | None, stop: int | None) -> Self:
        """Return the members on some consecutive bars.

        Args:
            start: The position of the first bar, as in a slice.
            stop: The position after the last bar, as in a slice.
        """
        return type(self)(self._panels.cut(start, stop), self.notes)

    def take(self, rows: Indices, columns: Indices) -> Self:
        """Return the membership of some bars and tickers.

        Args:
            rows: The positions of the dates.
            columns: The positions of the tickers.
        """
        return type(self)(self._panels.take(rows, columns), self.notes)


def _check_some(everyone: pd.DataFrame, table: pd.DataFrame) -> None:
    if not everyone.columns.isin(table.columns).any():
        raise DataError(
            f"They are {listing(everyone.columns)}, and none of the market's tickers: "
            f"{listing(table.columns)}."
        )
    if not table.to_numpy().any():
        raise DataError(
            f"None of the market's tickers is one on its dates, {period_label(table.index)}."
        )


def _on_coverage(everyone: pd.DataFrame, table: pd.DataFrame) -> Iterator[str]:
    is_member = everyone.to_numpy(bool)
    is_lacking = is_member.any(axis=0) & ~everyone.columns.isin(table.columns)
    if is_lacking.any():
        share = is_member[:, is_lacking].sum() / is_member.sum()
        yield (
            f"The prices lack {counted(int(is_lacking.sum()), 'member')} of this period, "
            f"{share:.0%} of the universe on average: {listing(everyone.columns[is_lacking], 4)}. "
            "If those are the ones that left, results still favour the survivors."
        )
    if outsiders := table.columns[~table.any()].tolist():
        yield f"Never a member in this period, and so never held: {listing(outsiders)}."
    is_empty = ~np.asarray(table.to_numpy().any(axis=1))
    if is_empty.any():
        yield (
            f"There are no members on {counted(int(is_empty.sum()), 'bar')}, "
            f"{period_label(table.index[is_empty])}, so nothing is held then."
        )
