"""Delimited text as a table of cells, below any titles."""

import csv
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mofin.core import DataError, Mask, limits

SEPARATORS = "\t;|,"  # in order of preference: a comma may also be part of a number
NUMBER = r"[-+($€£]*\.?\d[\d.,]*(?:[eE][-+]?\d+)?[%)]?"
MORE_CELLS = "has more cells than the header. Label each column, and quote a number with a comma."
FEWER_CELLS = "has fewer cells than the header."
_MOST_TITLE_LINES = 1_000
_SNIFFED_CHARACTERS = 500
# Arrow's blocks must hold many rows to be quick.
_BLOCK_BYTES_A_COLUMN = 8_192
_LEAST_BLOCK_BYTES = 1 << 20
# A line that is not empty, after any byte order mark.
_LINE = re.compile(rb"(?:\xef\xbb\xbf)?([^\r\n]+)")
_BREAK = r"[\r\n]"
_WORDS_A_CLAUSE = 4  # prose has more between its commas, and a table's row has fewer

Row = list[str]


class TextTable(NamedTuple):
    """A table's cells as text.

    Attributes:
        cells: A row per line, each padded or cut to one width.
        ragged: The whole of each line that had another width, by its row.
    """

    cells: pd.DataFrame
    ragged: dict[int, Row]


@dataclass(frozen=True)
class DelimitedText:
    """A table that was found in some text, and is not read yet.

    Attributes:
        text: The whole text, in UTF-8.
        start: Where in it the table's first line begins.
        separator: What stands between cells.
        above: The cells of each line above the table, less empty lines.
        first_row: The cells of the table's first line.
    """

    text: bytes
    start: int
    separator: str
    above: list[Row]
    first_row: Row

    def as_plain_numbers(self, width: int, text_columns: int) -> pd.DataFrame | None:
        """Return the table far sooner than `as_text` does, or None if it is not all plain.

        Args:
            width: The cells in every row.
            text_columns: How many columns of text come before the numbers.
        """
        types = [pa.large_string() if i < text_columns else pa.float64() for i in range(width)]
        try:
            return self._read(types)
        except pa.ArrowInvalid:
            return None

    def as_text(self, width: int) -> TextTable:
        """Return the table with every cell as text, or as missing if it is empty.

        Args:
            width: The cells that a row should have.
        """
        ragged: dict[int, Row] = {}

        def set_aside(row: pa.csv.InvalidRow) -> str:
            ragged[row.number - 1] = _split(row.text, self.separator)
            return "skip"

        table = self._read([pa.large_string() for _ in range(width)], set_aside)
        rows = len(table) + len(ragged)
        if b'"' in self.text and (rows < self._count_lines() or self.text.count(b'"') % 2):
            _check_no_row_is_quoted(table, ragged.values(), self.separator)
        if ragged:
            fitted = [[cell or None for cell in padded(x, width)[:width]] for x in ragged.values()]
            mended = pd.DataFrame(fitted, list(ragged), table.columns, "str")
            table.index = pd.RangeIndex(rows).delete(list(ragged))
            table = pd.concat([table, mended]).sort_index()
        return TextTable(table, ragged)

    def _count_lines(self) -> int:
        line_end = _line_end(self.text)
        return self.text.count(line_end, self.start) + (not self.text.endswith(line_end))

    def _read(
        self, types: list[pa.DataType], on_ragged: Callable[..., str] | None = None
    ) -> pd.DataFrame:
        limits.check_table(0, len(types))
        names = [str(place) for place in range(len(types))]
        table: pd.DataFrame = pa.csv.read_csv(
            pa.py_buffer(memoryview(self.text)[self.start :]),
            pa.csv.ReadOptions(
                column_names=names,
                use_threads=not on_ragged,  # threads would lose the numbers of ragged rows
                block_size=max(_BLOCK_BYTES_A_COLUMN * len(types), _LEAST_BLOCK_BYTES),
            ),
            pa.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=bool(on_ragged) and b'"' in self.text,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pa.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).to_pandas(self_destruct=True)
        return table


def find_table(text: bytes, begins_table: Callable[[str], bool]) -> DelimitedText | None:
    """Return the first table in some text, or None if no line begins one.

    Args:
        text: Delimited text in UTF-8.
        begins_table: Whether a line is the table's first.
    """
    titles: list[str] = []
    for found in islice(_LINE.finditer(text), _MOST_TITLE_LINES):
        line = found[1].decode()
        if begins_table(line):
            separator = _separator(line, titles[-1] if titles else "")
            above = [_split(title, separator) for title in titles]
            above = [row for row in above if any(row)]
            return DelimitedText(text, found.start(1), separator, above, _split(line, separator))
        titles.append(line)
    return None


def padded(row: Row, width: int) -> Row:
    """Return a row with empty cells after it.

    Args:
        row: The cells.
        width: The fewest cells that it should have.
    """
    return row + ["" for _ in range(width - len(row))]


def filled_width(row: Row) -> int:
    """Return how many cells a row has, up to its last that is not empty.

    Args:
        row: The cells.
    """
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def has_number_beyond(table: pd.DataFrame, labels: Row) -> Mask:
    """Return the rows with a number just after the last label, whose cells may be shifted.

    Args:
        table: The cells.
        labels: The header.
    """
    beyond = filled_width(labels)
    if beyond >= table.shape[1]:
        return np.zeros(len(table), bool)
    return table.iloc[:, beyond].astype("str").str.fullmatch(rf"\s*{NUMBER}\s*").to_numpy(bool)


def lines_matching(text: bytes, pattern: str) -> list[tuple[int, str]]:
    """Return each line that holds a pattern, and where in the text it begins.

    Args:
        text: Text in UTF-8.
        pattern: A regular expression, which Arrow runs far sooner than Python would.
    """
    lines = pc.split_pattern(pa.array([text], pa.large_binary()), _line_end(text)).flatten()
    starts = np.append(0, np.cumsum(pc.binary_length(lines).to_numpy() + 1))
    found = pc.indices_nonzero(pc.match_substring_regex(lines, pattern)).to_pylist()
    return [(int(starts[place]), lines[place].as_py().decode()) for place in found]


def labelled(table: pd.DataFrame, labels: Row) -> pd.DataFrame:
    """Return a table under a header, without the columns that have neither label nor values.

    Args:
        table: The cells.
        labels: The header, which may stop short of the last columns.
    """
    labels = padded(labels, table.shape[1])
    used = [place for place, label in enumerate(labels) if label or _has_text(table.iloc[:, place])]
    table = table.set_axis(labels, axis=1).reset_index(drop=True)
    return table if len(used) == len(labels) else table.iloc[:, used]


def _check_no_row_is_quoted(table: pd.DataFrame, ragged: Iterable[Row], separator: str) -> None:
    """A notice or a remark may run over several lines, but a stray quote would swallow rows."""
    cells = [cell for row in ragged for cell in row if re.search(_BREAK, cell)]
    for _, column in table.items():
        cells += column[column.str.contains(_BREAK)].tolist()
    for line in [*"\n".join(cells).splitlines(), *cells]:
        marks = line.count(separator)
        if marks >= table.shape[1] - 1 and line.count(" ") < marks * _WORDS_A_CLAUSE:
            raise DataError(f"A quote opens and does not close on its line, near {line[:30]!r}.")


def _line_end(text: bytes) -> bytes:
    return b"\n" if b"\n" in text else b"\r"


def _has_text(column: pd.Series) -> bool:
    return bool(column.astype("str").str.strip().fillna("").any())


def _separator(line: str, line_above: str) -> str:
    """The separator of a line. One that the header has too is preferred."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    shared = "".join(mark for mark in SEPARATORS if mark in line and mark in line_above)
    return sniffer.sniff(line[:_SNIFFED_CHARACTERS], delimiters=shared or SEPARATORS).delimiter


def _split(line: str, separator: str) -> Row:
    # Line by line, so that a stray quote in a title swallows nothing.
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]
