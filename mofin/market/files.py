"""Read a CSV or Parquet file into a table with its header as typed."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from mofin.core.errors import DataError

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq")
_DATE = re.compile(r"\s*(\d{8}|\d+[-/.]\w+[-/.]\d+|\d{4}-\d\d)")
_NO_VALUE = ["", "-", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None"]


def split_name(path: Path) -> tuple[str, str]:
    """A file's name and its kind: ("BRK.B", ".csv") for BRK.B.CSV.gz."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem, plain.suffix.lower()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except (DataError, OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        raise DataError(f"{path}: {str(error).strip()}") from error


def _refuse_short_rows(text: str, separator: str, columns: int) -> None:
    """A cell lost from the middle of a row would hand its neighbours' prices to other tickers."""
    for line in text.splitlines():
        if 0 < line.count(separator) < columns - 1 and line.strip(f"{separator} "):
            raise DataError(f"The row that starts {line[:30]!r} has fewer cells than the header.")


def read_table(path: Path, as_text: bool = False) -> pd.DataFrame:
    """The file's cells under its header, without empty rows or unnamed empty columns."""
    kind = split_name(path)[1]
    if kind in (".parquet", ".pq"):
        return pd.read_parquet(path)
    if kind in (".xls", ".xlsx", ".ods"):
        raise DataError("This is a spreadsheet. Save it as CSV first.")
    raw = path.read_bytes()
    decoded = charset_normalizer.from_bytes(
        gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw
    ).best()
    if decoded is None:
        raise DataError("This is neither a text table nor a Parquet file.")
    text = str(decoded).lstrip("\ufeff\r\n")
    first_line = io.StringIO(text[:1_000_000], newline=None).readline()
    if not any(separator in first_line for separator in ",;\t|"):
        raise DataError("The first line must be a header of two or more columns.")
    separator = csv.Sniffer().sniff(first_line, delimiters=",;\t|").delimiter
    # Read apart from the body, or pandas would rename a repeated ticker.
    header = next(csv.reader([first_line], delimiter=separator, skipinitialspace=True))
    if _DATE.match(header[0]):
        raise DataError("The first line holds a date. It must be a header that names the columns.")
    if not text[len(first_line) :].strip():
        raise DataError("There is nothing below the header.")
    table = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        header=None,
        skiprows=1,
        dtype=str if as_text else {0: str},
        na_values=[""] if as_text else _NO_VALUE,
        keep_default_na=False,
        skipinitialspace=True,
        low_memory=False,
    )
    names = [name.strip() for name in header] + [""] * (table.shape[1] - len(header))
    if len(names) > table.shape[1]:
        table = table.reindex(columns=range(len(names)))
    named = max((i + 1 for i, name in enumerate(names) if name), default=1)
    if not as_text and table[named - 1].isna().any():
        _refuse_short_rows(text, separator, named)
    filled = table.notna().to_numpy()
    wanted = np.flatnonzero(filled.any(axis=0) | (pd.Index(names) != ""))
    return table.set_axis(names, axis=1).iloc[np.flatnonzero(filled.any(axis=1)), wanted]
