"""Delimited text as a table of cells, below any titles."""

import csv
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple, cast

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from mofin.core import DataError, limits

SEPARATORS = "\t;|,"  # in order of preference: a comma may also be part of a number
_MOST_TITLE_LINES = 1_000


class Cells(NamedTuple):
    """The lines above a table, as cells; its first line; and all its text."""

    above: list[list[str]]
    first: list[str]
    body: memoryview
    separator: str

    def numbers(self, width: int, texts: int) -> pd.DataFrame | None:
        """`table`, far sooner, if all but its first `texts` columns are plain numbers."""
        try:
            return self._read([pa.large_string()] * texts + [pa.float64()] * (width - texts))
        except pa.ArrowInvalid:
            return None

    def table(self, width: int) -> tuple[pd.DataFrame, dict[int, list[str]]]:
        """A row per line, padded or cut to the width, and the lines that had another width."""
        ragged = {}

        def set_aside(row: pa.csv.InvalidRow) -> str:
            ragged[row.number - 1] = _rows([row.text], self.separator)[0]
            return "skip"

        table = self._read([pa.large_string()] * width, set_aside)
        text = cast(bytes, self.body.obj)
        if len(table) + len(ragged) < text.count(b"\n", len(text) - len(self.body)):
            raise DataError("A quote opens on one line and does not close on it.")
        if ragged:
            mended = [
                [cell or None for cell in padded(row, width)[:width]] for row in ragged.values()
            ]
            table.index = pd.RangeIndex(len(table) + len(ragged)).delete([*ragged])
            table = pd.concat(
                [table, pd.DataFrame(mended, [*ragged], table.columns, "str")]
            ).sort_index()
        return table, ragged

    def _read(
        self, types: list[pa.DataType], on_ragged: Callable[..., str] | None = None
    ) -> pd.DataFrame:
        limits.check_table(0, len(types))
        names = [*map(str, range(len(types)))]
        table: pd.DataFrame = pa.csv.read_csv(
            pa.py_buffer(self.body),
            # Threads would lose the numbers of ragged rows. Blocks must hold many rows to be quick.
            pa.csv.ReadOptions(
                column_names=names,
                use_threads=not on_ragged,
                block_size=max(8192 * len(types), 1 << 20),
            ),
            pa.csv.ParseOptions(
                delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=on_ragged
            ),
            pa.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).to_pandas(self_destruct=True)
        return table


def find(text: bytes, begins: Callable[[str], bool]) -> Cells | None:
    """The table that starts at the first line that `begins` one, if any does."""
    titles: list[str] = []
    for found in islice(re.finditer(rb"(?:\xef\xbb\xbf)?([^\r\n]+)", text), _MOST_TITLE_LINES):
        if begins(line := found[1].decode()):
            sniffer = csv.Sniffer()
            sniffer.preferred = [*SEPARATORS]
            shared = "".join(x for x in SEPARATORS if x in line and x in "".join(titles[-1:]))
            separator = sniffer.sniff(line[:500], delimiters=shared or SEPARATORS).delimiter
            *above, first = _rows([*titles, line], separator)
            return Cells(
                [*filter(any, above)], first, memoryview(text)[found.start(1) :], separator
            )
        titles.append(line)
    return None


def padded(row: list[str], width: int) -> list[str]:
    """A row with empty cells up to the width."""
    return row + [""] * (width - len(row))


def under(labels: list[str], table: pd.DataFrame) -> pd.DataFrame:
    """The table with these labels, and without columns that have neither label nor values."""
    names = padded(labels, table.shape[1])
    used = [
        i
        for i, x in enumerate(names)
        if x or table.iloc[:, i].astype("str").str.strip().fillna("").any()
    ]
    table = table.set_axis(names, axis=1).reset_index(drop=True)
    return table if len(used) == len(names) else table.iloc[:, used]


def _rows(lines: Iterable[str], separator: str) -> list[list[str]]:
    # Line by line, so that a stray quote in a title swallows nothing.
    rows = (next(csv.reader([x], delimiter=separator, skipinitialspace=True), []) for x in lines)
    return [[cell.strip() for cell in row] for row in rows]
