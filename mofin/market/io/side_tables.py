"""One table of a side file: cells by ticker, and the titles that they stand under."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask
from mofin.market.io.cells import (
    FEWER_CELLS,
    MORE_CELLS,
)
from mofin.market.io.numbers import AmbiguousMarkError, Numbers, read_cells
from mofin.market.io.side_labels import SideFile, places_of

GAINED_A_CELL = 1
LOST_A_CELL = -1


@dataclass(frozen=True)
class SideTable:
    """One table of a side file, without its headings and notices.

    Attributes:
        cells: The other columns by the column of tickers, in which "" is a line without one.
        titles: The title or heading that each line stands under, or "".
        faults: For each line, `GAINED_A_CELL`, `LOST_A_CELL` or 0.
        continental: Whether its style suggests decimal commas.
    """

    cells: pd.DataFrame
    titles: np.ndarray
    faults: np.ndarray
    continental: bool = False

    @property
    def header(self) -> list[object]:
        """Its labels, with that of the tickers first."""
        return [self.cells.index.name, *self.cells.columns]

    @cached_property
    def numbers(self) -> Numbers:
        """All its cells as numbers, in the one notation that they show together."""
        try:
            return read_cells(self.cells, continental=self.continental)
        except AmbiguousMarkError as error:  # these files take no `decimal`
            raise DataError(f"{error.doubt} Write it plainly, as in 1200 or 1.2000.") from None

    def where(self, is_kept: Mask) -> Self:
        """Return some of its lines.

        Args:
            is_kept: For each line.
        """
        if is_kept.all():
            return self
        kept = self.cells[is_kept], self.titles[is_kept], self.faults[is_kept]
        return type(self)(*kept, self.continental)

    def is_under(self, fits: Callable[[str], object]) -> Mask:
        """Return the lines whose title or heading is of some kind.

        Args:
            fits: Whether a title is.
        """
        return np.isin(self.titles, [title for title in set(self.titles) if fits(title)])

    def places(self, role: str) -> list[int]:
        """Return the positions of the columns that best fit a role. Several are a tie.

        Args:
            role: Such as "shares" or "weight".
        """
        return places_of(role, self.cells.columns.tolist())

    def named_in(self, file: SideFile) -> list[int]:
        """Return the positions of the columns that the user named, other than the tickers.

        Args:
            file: Where it is from.
        """
        return [place for place, label in enumerate(self.cells.columns) if label in file.columns]

    def amounts(self, role: str) -> Floats:
        """Return the numbers of the column that has some role, or NaN where there are none.

        Args:
            role: Such as "price" or "value".
        """
        places = self.places(role)
        return self.numbers.values[:, places[0]] if places else np.full(len(self.cells), np.nan)

    def checked_numbers(self, places: list[int]) -> Floats:
        """Return some columns as numbers, or raise if a cell of theirs holds something else.

        Args:
            places: Their positions.
        """
        values = self.numbers.values[:, places]
        if (is_bad := self.numbers.unread[:, places] | np.isinf(values)).any():
            row, column = np.argwhere(is_bad)[0]
            cells = self.cells.iloc[:, places]
            raise DataError(
                f"{cells.index[row]} has {cells.iat[row, column]!r} under {cells.columns[column]}. "
                "Write a plain number such as 1200, 0.05 or 5%."
            )
        return values

    def check_lines(self) -> None:
        """Raise if a line has no ticker, or has lost or gained a cell and so may be shifted."""
        if self.faults.any():
            line = np.flatnonzero(self.faults)[0]
            fault = MORE_CELLS if self.faults[line] == GAINED_A_CELL else FEWER_CELLS
            raise DataError(f"The row of {self.name_of(line)} {fault}")
        if (is_nameless := self.cells.index == "").any():
            raise DataError(f"A line has {self.name_of(is_nameless.argmax())!r} but no ticker.")

    def name_of(self, line: int | np.integer) -> str:
        """Return a line's ticker, or else its name or first cell.

        Args:
            line: Its position.
        """
        if ticker := self.cells.index[int(line)]:
            return str(ticker)
        cells = self.cells.iloc[int(line)]
        return str(next(iter([*cells.iloc[self.places("name")].dropna(), *cells.dropna()]), ""))


def joined(tables: list[SideTable]) -> SideTable:
    """Return the first table, with the lines of all that repeat its header, as pages do.

    Args:
        tables: Those of one file.
    """
    first = tables[0]
    pages = [table for table in tables if table.header == first.header]
    if len(pages) == 1:
        return first
    titles = np.concatenate([page.titles for page in pages])
    faults = np.concatenate([page.faults for page in pages])
    return SideTable(pd.concat([page.cells for page in pages]), titles, faults, first.continental)
