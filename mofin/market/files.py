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
from typing import Any

import charset_normalizer
import pandas as pd

from mofin.core import DataError, checks, limits
from mofin.market.headers import fields_in

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx")
UNREAD_SUFFIXES = (".xls", ".ods", ".zip")
_ENOUGH_ASCII = 10_000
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


def split_name(path: Path) -> tuple[str, str]:
    """A file's name and its kind: ("BRK.B", ".csv") for BRK.B.CSV.gz."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem, plain.suffix.lower()


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except (
        DataError,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        csv.Error,
        zlib.error,
        zipfile.BadZipFile,
    ) as error:
        raise DataError(f"{source}: {str(error).strip()}") from error


def contents(
    path: Path, sheet: str | None = None, encoding: str | None = None
) -> dict[str, bytes | pd.DataFrame]:
    """Delimited text in UTF-8, or a Parquet table, by the name of its sheet or else its file."""
    name, kind = split_name(path)
    if kind in (".parquet", ".pq"):
        return {name: _parquet(path)}
    if kind == ".xlsx":
        return dict(_sheets(path, sheet))
    if kind in UNREAD_SUFFIXES:
        raise DataError(f"A {kind} file is not read. Save its table as CSV or xlsx first.")
    _check_size(path.stat().st_size)
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        raw = file.read(limits.MAX_FILE_BYTES + 1)
    _check_size(len(raw))
    matches = charset_normalizer.from_bytes(
        raw[:_ENOUGH_ASCII] if raw.isascii() else raw,
        cp_isolation=[codecs.lookup(encoding).name] if encoding else _ENCODINGS,
    )
    if not matches:
        raise DataError(
            'This is no text table. If it is one, name its encoding, as in encoding="cp1251".'
        )
    best = max(matches, key=_sense)
    return {
        name: raw if best.encoding in ("ascii", "utf_8") else raw.decode(best.encoding).encode()
    }


def _sense(match: charset_normalizer.CharsetMatch) -> tuple[bool, int]:
    """Prices have too few letters to show a language, but headers and currencies are known."""
    top = match.raw[:2000].decode(match.encoding, "ignore")
    known = len(fields_in(re.split(r"[\t;|,\r\n]", top))) + bool(re.search("[€£¥]", top))
    return match.encoding == "utf_8", known


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    limits.check_table(shape.num_rows, shape.num_columns)
    return pd.read_parquet(path)


def _sheets(path: Path, wanted: str | None) -> Iterator[tuple[str, bytes]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise DataError("This is no xlsx workbook.")
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        shown = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
        for name in shown if wanted is None else [checks.one_of("sheet", wanted, shown)]:
            shown[name].reset_dimensions()  # some programs state them wrongly
            rows = [[*map(_as_typed, row)] for row in shown[name].iter_rows()]
            width = max(map(len, rows), default=0)
            limits.check_table(len(rows), width)
            text = io.StringIO()
            csv.writer(text).writerows([*row, *[None] * (width - len(row))] for row in rows)
            yield name, text.getvalue().encode()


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
