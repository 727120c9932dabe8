"""The tables by ticker in a side file, found in its text as tables of prices are."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask
from mofin.market.io import files
from mofin.market.io.cells import (
    FEWER_CELLS,
    MORE_CELLS,
    NUMBER,
    SEPARATORS,
    DelimitedText,
    Row,
    filled_width,
    find_table,
    has_number_beyond,
    labelled,
    lines_matching,
)
from mofin.market.io.headers import plain
from mofin.market.io.numbers import AmbiguousMarkError, Numbers, has_decimals, read_cells
from mofin.market.io.side_labels import SideFile, places_of, ticker_place

# Two of these, with no number beside them, begin another table.
_HEADER_WORDS = (
    "ticker|symbol|instrument|code|header|date|time|description|amount|name|account|quantity|qty|"
    "shares|price|weight|balance|isin|cusip"
)
_NO_TICKER = ["-", "--", "---", "–", "—", "n/a", "N/A"]
_HEADING = re.compile(
    r"(?is).*\s.*|[-=`*_#]{3,}|equities|stocks|etfs|funds|options|futures|bonds|longs|shorts|"
    r"(foot)?notes|sold|watchlist"
)
_CAPTION = re.compile(r"(?i).*:|(as of|source|generated|date downloaded)\b.*")
_SENTENCE = re.compile(r"(?s)(\S+\s+){6}.*\.")
_MORE, _FEWER = 1, -1
_TITLE_BYTES = 1_000


@dataclass(frozen=True)
class SideTable:
    """One table of a side file, without its headings and notices.

    Attributes:
        cells: The other columns by the column of tickers, in which "" is a line without one.
        titles: The title or heading that each line stands under, or "".
        faults: 1 for a line that has gained a cell, −1 for one that has lost one, or else 0.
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
            fault = MORE_CELLS if self.faults[line] == _MORE else FEWER_CELLS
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


def side_tables(
    file: SideFile, encoding: str | None = None, first_will_do: bool = False
) -> Iterator[SideTable | list[object]]:
    """Yield each table of a file that has a column of tickers, and the header of any other.

    Args:
        file: Text, Parquet or a workbook, of which all the visible sheets count.
        encoding: The encoding of text, or None to detect it.
        first_will_do: Whether the first column is the tickers if no header names one.
    """
    sheets = files.contents(file.path, encoding=encoding)
    for sheet, content in sheets.items():
        if isinstance(content, pd.DataFrame):
            yield _from_parquet(content, file, first_will_do)
        elif (first := find_table(content, partial(_names_tickers, file))) is not None:
            for found in _from_here_on(first):
                yield _from_text(found, file, sheet if len(sheets) > 1 else "", False)
        elif (first := _by_width(content)) is not None:
            yield _from_text(first, file, "", first_will_do)


def fitting_tables(
    file: SideFile,
    fits: Callable[[SideTable], object],
    need: str,
    lack: str | None = None,
    first_will_do: bool = False,
) -> list[SideTable]:
    """Return a file's tables of some kind, or raise an error that shows the columns it has.

    Args:
        file: Any side file.
        fits: Whether a table is of that kind.
        need: The column that the error asks for, beside the tickers.
        lack: The error's first sentence, if it is not that the header lacks them.
        first_will_do: Whether the first column is the tickers if no header names one.
    """
    found = list(side_tables(file, first_will_do=first_will_do))
    tables = [table for table in found if isinstance(table, SideTable) and len(table.cells)]
    if fitting := [table for table in tables if fits(table)]:
        return fitting
    if not found:
        raise DataError("There must be a header of two or more columns.")
    if not tables and any(isinstance(table, SideTable) for table in found):
        raise DataError("There is nothing below the header.")
    header = max((x.header if isinstance(x, SideTable) else x for x in found), key=len)
    file.renamed(pd.DataFrame(columns=header))  # names a column that is not there
    raise file.lacks(header, need, lack)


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


def _filled_cells(line: str) -> Row:
    """Whatever the separator, which is not known until the table is found."""
    cells = re.findall(f'"[^"]*"|[^{SEPARATORS}"]+', line)
    return [text for cell in cells if (text := cell.strip('"').strip())]


def _has_number(cells: Row) -> bool:
    return any(re.fullmatch(NUMBER, cell) for cell in cells)


def _names_tickers(file: SideFile, line: str) -> bool:
    labels = _filled_cells(line)
    if len(labels) < 2 or labels[0].endswith(":"):  # a title, as in "Ticker: SPY"
        return False
    return file.has_named(labels) if "ticker" in file.columns else ticker_place(labels) is not None


def _is_header(line: str, first: DelimitedText) -> bool:
    cells = _filled_cells(line)
    if cells == [label for label in first.first_row if label]:
        return True
    if len(cells) < 2 or cells[0].endswith(":") or _has_number(cells):
        return False
    labels = set(map(plain, cells))
    known = len(labels.intersection(_HEADER_WORDS.split("|")))
    known += plain(cells[0]) in ("stock", "security") or len(labels & {"ticker", "symbol"})
    return known > 1 or (known > 0 and bool(places_of("ticker", cells)))


def _from_here_on(first: DelimitedText) -> Iterator[DelimitedText]:
    """A table and those after it, each with the text that is its own."""
    label = re.escape(max(first.first_row, key=len))
    lines = lines_matching(first.text, rf"(?i)\b({_HEADER_WORDS})\b|{label}")
    later = [start for start, line in lines if start > first.start and _is_header(line, first)]
    above = first.above
    for start, end in pairwise([first.start, *later, len(first.text)]):
        text = first.text[start:end]
        last_lines = text[-_TITLE_BYTES:].decode(errors="ignore").rstrip().splitlines()[1:]
        rows = list(map(_filled_cells, last_lines))
        while rows and not rows[-1]:
            rows.pop()
        if end < len(first.text) and [len(row) for row in rows[-2:]] == [0, 1]:
            text = text[: text.rindex(last_lines[len(rows) - 1].encode())]  # the next one's title
        if found := find_table(text, bool):
            yield replace(found, above=above)
        above = rows[-1:]


def _by_width(text: bytes) -> DelimitedText | None:
    """Where no label is known, the header is the first line as wide as most are."""
    lines = text[: 1_000 * _TITLE_BYTES].decode(errors="ignore").splitlines()[:50]
    rows = [(line, cells) for line in lines if (cells := _filled_cells(line))]
    widths = [len(cells) + (line[0] in SEPARATORS) for line, cells in rows]
    usual = max(widths, key=widths.count, default=0)
    header = next(
        (line for (line, _), n in zip(rows, widths, strict=True) if n >= max(usual, 2)), ""
    )
    return find_table(text, lambda line: line == header.removeprefix("\ufeff"))


def _from_parquet(
    table: pd.DataFrame, file: SideFile, first_will_do: bool
) -> SideTable | list[object]:
    if table.index.dtype.kind not in "iu":  # Parquet keeps tickers as its index
        table = table.reset_index(allow_duplicates=True)
    cells = _by_ticker(table, file, first_will_do)
    if cells is None:
        return [*table.columns]
    return SideTable(cells, np.full(len(cells), "", object), np.zeros(len(cells), np.int8))


def _from_text(
    found: DelimitedText, file: SideFile, sheet: str, first_will_do: bool
) -> SideTable | list[object]:
    labels = found.first_row
    is_known = first_will_do or "ticker" in file.columns or ticker_place(labels) is not None
    if not (is_known and file.has_named(labels)):
        return [*labels]
    text, ragged = found.as_text(len(labels))
    is_spaced = not found.text.isascii() or b" " in found.text or b"\t" in found.text
    text = _stripped(text.iloc[1:]) if is_spaced else text.iloc[1:]
    faults = _faults(text, ragged, labels)
    cells = _by_ticker(labelled(text, labels), file, first_will_do)
    if cells is None:
        return [*labels]

    filled = text.notna().to_numpy().sum(axis=1)
    titles = np.array([_title(found, text) or sheet], object).repeat(len(text))
    is_kept = filled > 0
    is_odd = (filled == 1) | (faults != 0) | (cells.index == "")
    if is_spaced or b":" in found.text:
        is_odd |= cells.index.str.contains(r"\s|:$")
    odd = np.flatnonzero(is_kept & is_odd)
    for line, row in zip(odd.tolist(), text.iloc[odd].to_numpy(object, na_value=""), strict=True):
        words = [cell for cell in row if cell]
        if _is_heading(words, cells.index[line]):
            titles[line:] = words[0]
            is_kept[line] = False
        elif _is_notice(words, cells.index[line], bool(faults[line])):
            is_kept[line] = False
    return SideTable(cells, titles, faults, found.separator == ";").where(is_kept)


def _stripped(text: pd.DataFrame) -> pd.DataFrame:
    bare: pd.DataFrame = text.apply(lambda column: column.str.strip())
    return bare.mask(bare == "")


def _title(found: DelimitedText, text: pd.DataFrame) -> str:
    """The name of the section that each line begins with, or else the line above the header."""
    if len(text) and text.iat[0, 0] == found.first_row[0]:
        return found.first_row[0]
    above = [cell for row in found.above[-1:] for cell in row if cell]
    return " ".join(above) if len(above) == 1 or not _has_number(above[-1:]) else ""


def _is_heading(words: Row, ticker: str) -> bool:
    if len(words) > 1 or _has_number(words):
        return False
    return not ticker or bool(_HEADING.fullmatch(ticker))


def _is_notice(words: Row, ticker: str, is_ragged: bool) -> bool:
    """Prose that its commas have split, or a line such as "Source:,Exchange"."""
    if ticker and ticker != words[0] and " " not in ticker:
        return False
    if len(words) == 2 and words[1].lower().startswith("as of"):
        return True
    if len(words) == 2 and not ticker and _SENTENCE.fullmatch(words[1]):  # a footnote
        return True
    is_prose = words[0].count(" ") > 1 and (is_ragged or bool(_SENTENCE.fullmatch(",".join(words))))
    return bool(_CAPTION.fullmatch(words[0])) or (is_prose and not _has_number(words))


def _faults(text: pd.DataFrame, ragged: dict[int, Row], labels: Row) -> np.ndarray:
    """How each line's cells may be shifted. Only a last column of remarks may be left off."""
    faults = np.zeros(len(text), np.int8)
    faults[has_number_beyond(text, labels)] = _MORE
    needed = filled_width(labels)
    if needed > 1 and needed - 1 in places_of("remark", labels):
        needed -= 1
        pair = text.iloc[:, needed - 1] + "," + text.iloc[:, needed]
        faults[pair.str.fullmatch(r"-?0,\d+%?|-?\d{1,3},\d{3}(\.\d+)?").to_numpy(bool)] = _MORE
    for place, row in ragged.items():
        if any(row[len(labels) :]):
            faults[place - 1] = _MORE
        elif any(row[1:]) and (len(row) < needed or _is_shifted(row, labels)):
            faults[place - 1] = _FEWER
    return faults


def _is_shifted(row: Row, labels: Row) -> bool:
    """Whether a short row has a number for its name."""
    names = [row[place] for place in places_of("name", labels) if place < len(row)]
    return len(row) < filled_width(labels) and _has_number(names)


def _by_ticker(table: pd.DataFrame, file: SideFile, first_will_do: bool) -> pd.DataFrame | None:
    table = file.renamed(table)
    place = ticker_place(table.columns.tolist())
    if place is None:
        if not first_will_do or has_decimals(table.iloc[:, 0]):
            return None
        if table.columns[0] and _has_number([str(label) for label in table.columns]):
            raise DataError("The first line holds numbers. It must name the columns.")
        place = 0
    tickers = table.iloc[:, place].astype("str")
    tickers = tickers.mask(tickers.isna() | tickers.isin(_NO_TICKER), "")
    cells: pd.DataFrame = table.iloc[:, np.arange(table.shape[1]) != place]
    return cells.set_axis(pd.Index(tickers))
