"""Saved results: a versioned JSON document, its arrays beside it, and CSV copies for export."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from mofin.core.errors import DataError
from mofin.core.files import PathLike, digest, json_object
from mofin.core.folders import whole_folder
from mofin.core.table_codec import Arrays, decode_table, encode_table

_Result = TypeVar("_Result")
Content = dict[str, Any]
Migrations = Mapping[int, Callable[[Content], Content]]
_TABLE = "mofin table"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Format(NamedTuple):
    """A kind of saved result: a mapping whose values are JSON, with DataFrames at any depth.

    Attributes:
        name: The result is saved as NAME.json, with its arrays beside it.
        version: The version that is written.
        migrations: For each earlier version, a function from its content to the next version's.
    """

    name: str
    version: int
    migrations: Migrations = MappingProxyType({})

    def encode(self, content: Mapping[str, Any]) -> dict[str, bytes]:
        """Return a result's files by name, in the order to write them.

        The arrays' file is named by its hash and the document comes last, so replacing the
        document switches from the whole old result to the whole new one.

        Args:
            content: The result, under the format's own keys.
        """
        arrays: Arrays = {}

        def encoded(value: Any) -> Any:
            return (
                {_TABLE: encode_table(value, arrays)} if isinstance(value, pd.DataFrame) else None
            )

        tables = {
            name: encode_table(value, arrays)
            for name, value in content.items()
            if isinstance(value, pd.DataFrame)
        }
        others = {name: value for name, value in content.items() if name not in tables}
        values = _nested(others, encoded)
        packed = _pack(arrays)
        document = {
            "format": f"mofin {self.name}",
            "format_version": self.version,
            "arrays": digest(packed),
            "values": values,
            "tables": tables,
        }
        return {
            self._arrays_name(digest(packed)): packed,
            f"{self.name}.json": json.dumps(document, indent=1, default=_plain).encode(),
        }

    def load(self, folder: PathLike, build: Callable[[Content], _Result]) -> _Result:
        """Return the result that is saved in a folder.

        Args:
            folder: Where it was saved, by this release or an earlier one.
            build: Makes the result from its content, which is in the current version.
        """
        with whole_folder(folder):
            return self._read(Path(folder).expanduser() / f"{self.name}.json", build)

    def _read(self, path: Path, build: Callable[[Content], _Result]) -> _Result:
        if not path.is_file():
            raise DataError(f"{path.parent} holds no saved {self.name}: {path.name} is missing.")
        with reading(path, self.name):
            document = json_object(path)
            check_version(path, document["format_version"], self.version)
            arrays_path = path.with_name(self._arrays_name(document["arrays"]))
            if not arrays_path.is_file():
                raise ValueError(f"its arrays, {arrays_path.name}, are missing")
            packed = arrays_path.read_bytes()
            if digest(packed) != document["arrays"]:
                raise ValueError(
                    f"its arrays have changed since they were saved, in {arrays_path.name}"
                )
            content = _decode(document, np.load(io.BytesIO(packed), allow_pickle=False))
            found = document["format_version"]
            return build(upgraded(content, path, found, self.version, self.migrations))

    def _arrays_name(self, fingerprint: str) -> str:
        return f"{self.name}-{fingerprint[:12]}.npz"


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Return a context in which a fault in a saved file becomes a DataError that names the file.

    Args:
        path: The file whose content is being used.
        what: What it holds, such as "front".
    """
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DataError(f"The {what} in {path} is damaged: {reason}") from error


def _decode(document: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Content:
    def decoded(value: Any) -> Any:
        is_table = isinstance(value, dict) and _TABLE in value
        return decode_table(value[_TABLE], arrays) if is_table else None

    tables = {name: decode_table(layout, arrays) for name, layout in document["tables"].items()}
    return {**_nested(document["values"], decoded), **tables}


def check_version(source: Path | str, found: int, known: int) -> None:
    """Refuse what a later release saved.

    Args:
        source: The file, or the part of one, for the message.
        found: Its format version.
        known: The latest that this release reads.
    """
    if found > known:
        raise DataError(
            f"{source} has format version {found}, and this mofin reads up to {known}. Upgrade "
            "mofin."
        )


def upgraded(
    content: Content, source: Path | str, found: int, known: int, migrations: Migrations
) -> Content:
    """Return saved content in the latest version of its format.

    Args:
        content: As it was saved.
        source: The file, or the part of one, for a message.
        found: Its format version.
        known: The latest version.
        migrations: For each earlier version, a function from its content to the next version's.
    """
    check_version(source, found, known)
    for version in range(found, known):
        content = migrations[version](content)
    return content


def csv_files(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    """Return CSV files by name, in which no text is taken for a spreadsheet formula.

    Args:
        tables: By name, without ".csv".
    """
    return {f"{name}.csv": _as_csv(table) for name, table in tables.items()}


def _as_csv(table: pd.DataFrame) -> bytes:
    text_columns = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]).columns
    safe = table.copy()
    for column in text_columns:
        quoted = {cell: _inert(cell) for cell in table[column].unique() if _inert(cell) is not cell}
        safe[column] = table[column].replace(quoted)
    safe = safe.rename(index=_inert, columns=_inert)
    return safe.to_csv(index_label=_inert(str(table.index.name or "row"))).encode()


def _inert(cell: Any) -> Any:
    looks_like_a_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if looks_like_a_formula else cell


def _nested(value: Any, replacement: Callable[[Any], Any]) -> Any:
    """A copy of dicts and lists, in which whatever has a replacement is replaced."""
    if (replaced := replacement(value)) is not None:
        return replaced
    if isinstance(value, dict):
        return {name: _nested(part, replacement) for name, part in value.items()}
    return [_nested(part, replacement) for part in value] if isinstance(value, list) else value


def _plain(value: Any) -> Any:
    """JSON's form of the numbers and mappings that users pass in place of Python's own."""
    if isinstance(value, np.generic):
        return value.item()
    return {str(key): part for key, part in value.items()}


def _pack(arrays: Arrays) -> bytes:
    """An .npz without time stamps, so that equal results are equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()
