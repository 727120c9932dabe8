"""Find the tables by ticker in a side file, in its text as tables of prices are found."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.market.io import files
from mofin.market.io.cells import (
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
from mofin.market.io.numbers import has_decimals
from mofin.market.io.side_labels import SideFile, places_of, ticker_place
from mofin.market.io.side_tables import GAINED_A_CELL, LOST_A_CELL, SideTable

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
_SPLIT_NUMBER = r"-?0,\d+%?|-?\d{1,3},\d{3}(\.\d+)?"  # by a comma that was not quoted
_TITLE_BYTES = 1_000
_HEAD_BYTES = 1_000_000
_HEAD_LINES = 50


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
        last_line, stands_alone = _last_line(text)
        if stands_alone and end < len(first.text):  # it is the next one's title
            text = text[: text.rindex(last_line.encode())]
        if found := find_table(text, bool):
            yield replace(found, above=above)
        above = [_filled_cells(last_line)]


def _last_line(text: bytes) -> tuple[str, bool]:
    """The last line below the header that has cells, and whether it is one cell after a gap."""
    lines = text[-_TITLE_BYTES:].decode(errors="ignore").rstrip().splitlines()[1:]
    while lines and not _filled_cells(lines[-1]):
        lines.pop()
    widths = [len(_filled_cells(line)) for line in lines[-2:]]
    return "".join(lines[-1:]), widths == [0, 1]


def _by_width(text: bytes) -> DelimitedText | None:
    """Where no label is known, the header is the first line as wide as most are."""
    head = text[:_HEAD_BYTES].decode(errors="ignore").splitlines()[:_HEAD_LINES]
    lines = list(filter(_filled_cells, head))
    widths = [len(_filled_cells(line)) + (line[0] in SEPARATORS) for line in lines]
    least = max(2, max(widths, key=widths.count, default=0))
    header = next((line for line, width in zip(lines, widths, strict=True) if width >= least), "")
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
    faults[has_number_beyond(text, labels)] = GAINED_A_CELL
    needed = filled_width(labels)
    if needed > 1 and needed - 1 in places_of("remark", labels):
        needed -= 1
        last_two = text.iloc[:, needed - 1] + "," + text.iloc[:, needed]
        faults[last_two.str.fullmatch(_SPLIT_NUMBER).to_numpy(bool)] = GAINED_A_CELL
    for place, row in ragged.items():
        if any(row[len(labels) :]):
            faults[place - 1] = GAINED_A_CELL
        elif any(row[1:]) and (len(row) < needed or _is_shifted(row, labels)):
            faults[place - 1] = LOST_A_CELL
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
