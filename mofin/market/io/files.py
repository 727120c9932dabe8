"""From a file to the text of its tables, within the limits on size."""

import codecs
import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import pandas as pd

from mofin.core import DataError, checks, limits, suggestion
from mofin.market.io.cells import padded
from mofin.market.io.headers import fields_in

_PARQUET_SUFFIXES = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", *_PARQUET_SUFFIXES, ".xlsx")
UNREAD_SUFFIXES = (".xls", ".ods", ".zip")

_ASCII_BYTES_EXAMINED = 10_000
_HEADER_BYTES = 2_000
# Those of the languages whose headers are known.
_ENCODINGS = [
    "utf_8",
    "utf_16",
    "utf_16_le",
    "utf_32",
    "cp1252",
    "cp949",
    "cp932",
    "gb18030",
    "big5",
]
_READING_ERRORS = (
    DataError,
    OSError,
    EOFError,
    LookupError,
    ValueError,
    csv.Error,
    zlib.error,
    zipfile.BadZipFile,
)

# Delimited text in UTF-8, or the table of a Parquet file.
Content = bytes | pd.DataFrame


class FileName(NamedTuple):
    """The parts of a file's name, without any ".gz".

    Attributes:
        stem: "BRK.B" for BRK.B.CSV.gz.
        suffix: ".csv" for the same, in lower case.
    """

    stem: str
    suffix: str


def split_name(path: Path) -> FileName:
    """Return a file's name and its type.

    Args:
        path: The file.
    """
    unpacked = path.with_suffix("") if _is_gzipped(path) else path
    return FileName(unpacked.stem, unpacked.suffix.lower())


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Return a context in which whatever goes wrong becomes a DataError that names the file.

    Args:
        path: The file that is being read.
    """
    try:
        yield
    except FileNotFoundError as error:
        raise missing_file_error(path) from error
    except _READING_ERRORS as error:
        raise DataError(f"{path}: {str(error).strip()}") from error


def missing_file_error(path: Path) -> DataError:
    """Return the error for a path that does not exist, with any like name beside it.

    Args:
        path: As it was given.
    """
    tables = [other for other in path.parent.glob("[!.~]*") if split_name(other).suffix in SUFFIXES]
    hint = suggestion(path.name, sorted(other.name for other in tables)) if tables else ""
    return DataError(f"There is no file or folder {str(path)!r}. {hint}".strip())


def contents(
    path: Path, sheet: str | None = None, encoding: str | None = None
) -> dict[str, Content]:
    """Return what a file holds, by the name of each sheet, or else by the file's own.

    Args:
        path: A Parquet file, an xlsx workbook, or else delimited text, perhaps gzipped.
        sheet: The one sheet to read, or None for all that are visible.
        encoding: The encoding of text, or None to detect it.
    """
    stem, suffix = split_name(path)
    if suffix in _PARQUET_SUFFIXES:
        return {stem: _parquet(path)}
    if suffix == ".xlsx":
        return _sheets(path, sheet)
    if suffix in UNREAD_SUFFIXES:
        raise DataError(f"A {suffix} file is not read. Save its table as CSV or xlsx first.")
    return {stem: _text(path, encoding)}


def first_content(path: Path) -> Content:
    """Return what a file holds, or the first visible sheet of a workbook.

    Args:
        path: Any file that `contents` reads.
    """
    return next(iter(contents(path).values()))


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _text(path: Path, encoding: str | None) -> bytes:
    """A text file's bytes, in UTF-8."""
    _check_size(path.stat().st_size)
    with gzip.open(path) if _is_gzipped(path) else path.open("rb") as file:
        raw = file.read(limits.MAX_FILE_BYTES + 1)
    _check_size(len(raw))
    matches = charset_normalizer.from_bytes(
        raw[:_ASCII_BYTES_EXAMINED] if raw.isascii() else raw,
        cp_isolation=[codecs.lookup(encoding).name] if encoding else _ENCODINGS,
    )
    if not matches:
        raise DataError(
            'This is no text table. If it is one, name its encoding, as in encoding="cp1251".'
        )
    best = max(matches, key=lambda match: (match.encoding == "utf_8", _known_words(match)))
    return raw if best.encoding in ("ascii", "utf_8") else raw.decode(best.encoding).encode()


def _known_words(match: charset_normalizer.CharsetMatch) -> int:
    """Prices have too few letters to show a language, but headers and currencies are known."""
    top = match.raw[:_HEADER_BYTES].decode(match.encoding, "ignore")
    known = len(fields_in(re.split(r"[\t;|,\r\n]", top)))
    return known + 1 if re.search("[€£¥]", top) else known


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    limits.check_table(shape.num_rows, shape.num_columns)
    return pd.read_parquet(path)


def _sheets(path: Path, wanted: str | None) -> dict[str, Content]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError("This is no xlsx workbook.")
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        shown = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
        names = list(shown) if wanted is None else [checks.one_of("sheet", wanted, shown)]
        return {name: _as_csv(shown[name]) for name in names}


def _as_csv(sheet: Any) -> bytes:
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = [[_as_typed(cell) for cell in row] for row in sheet.iter_rows()]
    width = max(map(len, rows), default=0)
    limits.check_table(len(rows), width)
    text = io.StringIO()
    csv.writer(text).writerows(padded(row, width) for row in rows)
    return text.getvalue().encode()


def _as_typed(cell: Any) -> Any:
    """A cell as text that reads back as the same, on one line."""
    value = cell.value
    if isinstance(value, int | float) and "%" in cell.number_format:
        return f"{value * 100:.12f}%"
    if isinstance(value, float) and value == round(value, 3) != round(value, 2):
        return f"{value:.4f}"  # 1.234 could be over a thousand
    return " ".join(value.split()) if isinstance(value, str) else value


def _check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise DataError(
            f"It holds over {limits.MAX_FILE_BYTES / 1e6:,.0f} MB once unpacked, which is the "
            "limit for a file. Split it, or save it as Parquet."
        )
