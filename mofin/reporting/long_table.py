"""A sortable table of very many rows, which keeps each number only to the digits that it shows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.objectives import Notation
from mofin.reporting.packing import packed
from mofin.reporting.sortable import Column, SortableTable

_MOST_DECIMALS = 12
_MOST_DIGITS = 15  # that a script's numbers hold exactly


class _Precision(NamedTuple):
    """Numbers of at least `least` are shown with `decimals`, and smaller ones with `digits`."""

    least: float
    decimals: int
    digits: int


_PRECISIONS: Mapping[Notation, _Precision] = {
    Notation.PERCENT: _Precision(least=1e-3, decimals=4, digits=3),
    Notation.MONEY: _Precision(least=0.01, decimals=2, digits=3),
    Notation.PRICE: _Precision(least=1, decimals=2, digits=4),
    Notation.SHARES: _Precision(least=1, decimals=2, digits=4),
    Notation.NUMBER: _Precision(least=1e3, decimals=0, digits=4),
}


@dataclass(frozen=True)
class LongTable:
    """A table that stays small and quick with a hundred thousand rows.

    Attributes:
        table: Its columns. Their numbers must be finite.
    """

    table: SortableTable

    def to_json(self) -> dict[str, Any]:
        """Return its headings, formats and distinct words, as the page's script reads them."""
        columns = []
        for column in self.table.columns:
            values = column.values
            distinct = values.iloc[:0] if column.holds_numbers else values.drop_duplicates()
            columns.append(replace(column, values=distinct).to_json())
        return {"title": self.table.title, "columns": columns}

    def arrays(self) -> list[dict[str, str | int]]:
        """Return the cells, packed: digits and decimals for numbers, and a code for words."""
        arrays = []
        for column in self.table.columns:
            if column.holds_numbers:
                arrays += [packed(part) for part in _digits_and_decimals(column)]
            else:
                codes, _ = pd.factorize(column.values, use_na_sentinel=False)
                arrays.append(packed(codes, as_changes=True))
        return arrays


def _digits_and_decimals(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Each number is its digits over ten to the power of its decimals."""
    values = np.nan_to_num(column.values.to_numpy(float), posinf=0, neginf=0)
    if column.values.dtype.kind != "f":
        return values, np.zeros(len(values))
    least, decimals, digits = _PRECISIONS[column.unit.notation]
    sizes = np.where(values == 0, 1, np.abs(values))
    whole_digits = np.floor(np.log10(sizes)) + 1
    places = np.where(sizes >= least, decimals, digits - whole_digits)
    places = np.minimum(places, np.minimum(_MOST_DECIMALS, _MOST_DIGITS - whole_digits))
    return np.round(values * 10.0**places), places
