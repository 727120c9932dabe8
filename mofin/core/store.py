"""Saved results: a versioned JSON document, its arrays beside it, and CSV copies for export."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from mofin.core.errors import DataError
from mofin.core.files import PathLike, digest

_Result = TypeVar("_Result")
Content = dict[str, Any]
_Arrays = dict[str, np.ndarray]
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
    migrations: Mapping[int, Callable[[Content], Content]] = {}

    def encode(self, content: Mapping[str, Any]) -> dict[str, bytes]:
        """The files, in the order to write them.

        The arrays' file is named by its hash and the document comes last, so replacing the
        document switches from the whole old result to the whole new one.
        """
        arrays: _Arrays = {}
        tables = {
            name: _encode_table(value, arrays)
            for name, value in content.items()
            if isinstance(value, pd.DataFrame)
        }
        values = _nested(
            {name: value for name, value in content.items() if name not in tables},
            lambda x: {_TABLE: _encode_table(x, arrays)} if isinstance(x, pd.DataFrame) else None,
        )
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
        """Read a folder, and pass its content, in the current version, to `build`."""
        path = Path(folder).expanduser() / f"{self.name}.json"
        if not path.is_file():
            raise DataError(f"{path.parent} holds no saved {self.name}: {path.name} is missing.")
        try:
            document = json.loads(path.read_bytes())
            check_version(path, document["format_version"], self.version)
            packed = path.with_name(self._arrays_name(document["arrays"])).read_bytes()
            if digest(packed) != document["arrays"]:
                raise ValueError("its arrays have changed since they were saved")
            arrays = np.load(io.BytesIO(packed), allow_pickle=False)
            tables = {name: _decode_table(x, arrays) for name, x in document["tables"].items()}
            values = _nested(
                document["values"],
                lambda x: (
                    _decode_table(x[_TABLE], arrays)
                    if isinstance(x, dict) and _TABLE in x
                    else None
                ),
            )
            content = values | tables
            for version in range(document["format_version"], self.version):
                content = self.migrations[version](content)
            return build(content)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise DataError(f"The {self.name} in {path.parent} is damaged: {error}") from error

    def _arrays_name(self, fingerprint: str) -> str:
        return f"{self.name}-{fingerprint[:12]}.npz"


def check_version(path: Path, found: int, known: int) -> None:
    """Refuse a file from a later release."""
    if found > known:
        raise DataError(
            f"{path} has format version {found}, and this mofin reads up to {known}. Upgrade mofin."
        )


def csv_files(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    """Tables as CSV, in which no text is taken for a spreadsheet formula."""

    def inert(cell: Any) -> Any:
        return (
            f"'{cell}"
            if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
            else cell
        )

    def encoded(table: pd.DataFrame) -> bytes:
        text = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]).columns
        safe = table.copy()
        for column in text:
            safe[column] = table[column].replace(
                {x: inert(x) for x in table[column].unique() if inert(x) is not x}
            )
        safe = safe.rename(index=inert, columns=inert)
        return safe.to_csv(index_label=inert(str(table.index.name or "row"))).encode()

    return {f"{name}.csv": encoded(table) for name, table in tables.items()}


def _nested(value: Any, replacement: Callable[[Any], Any]) -> Any:
    """A copy of dicts and lists, in which whatever has a replacement is replaced."""
    if (replaced := replacement(value)) is not None:
        return replaced
    if isinstance(value, dict):
        return {name: _nested(part, replacement) for name, part in value.items()}
    return [_nested(part, replacement) for part in value] if isinstance(value, list) else value


def _plain(value: Any) -> Any:
    """JSON's form of the numbers and mappings that users pass in place of Python's own."""
    return value.item() if isinstance(value, np.generic) else {str(k): x for k, x in value.items()}


def _zone(zone: Any) -> str:
    """A time zone's name. One without a name becomes UTC, and its instants stay the same."""
    return str(zone) if hasattr(zone, "key") or hasattr(zone, "zone") else "UTC"


def _pack(arrays: _Arrays) -> bytes:
    """An .npz without time stamps, so that equal results are equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return buffer.getvalue()


def _encode_table(table: pd.DataFrame, arrays: _Arrays) -> dict[str, Any]:
    def stored(values: np.ndarray) -> str:
        arrays[str(len(arrays))] = values
        return str(len(arrays) - 1)

    def vector(values: "pd.Index | pd.Series") -> dict[str, Any]:
        if isinstance(values, pd.RangeIndex):
            return {"name": values.name, "range": [values.start, values.stop, values.step]}
        if isinstance(values.dtype, pd.DatetimeTZDtype):
            instants = pd.DatetimeIndex(values).tz_convert(None).to_numpy()
            return {"name": values.name, "array": stored(instants), "zone": _zone(values.dtype.tz)}
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biufmM":
            return {"name": values.name, "array": stored(values.to_numpy())}
        cells = [None if x is pd.NA or x != x else x for x in values.tolist()]
        return {"name": values.name, "list": cells, "dtype": str(values.dtype)}

    labels = {"index": vector(table.index), "columns": vector(table.columns)}
    if set(table.dtypes.tolist()) == {np.dtype(float)}:
        return labels | {"matrix": stored(table.to_numpy())}
    return labels | {"cells": [vector(cells.rename(None)) for _, cells in table.items()]}


def _decode_table(layout: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> pd.DataFrame:
    def vector(part: Mapping[str, Any]) -> pd.Index:
        if "range" in part:
            return pd.RangeIndex.from_range(range(*part["range"]), name=part["name"])
        if "zone" in part:
            instants = pd.DatetimeIndex(arrays[part["array"]], tz="UTC", name=part["name"])
            return instants.tz_convert(part["zone"])
        cells = arrays[part["array"]] if "array" in part else part["list"]
        labels: pd.Index = pd.Index(cells, dtype=part.get("dtype"), name=part["name"])
        return labels

    index, columns = vector(layout["index"]), vector(layout["columns"])
    if "matrix" in layout:
        return pd.DataFrame(arrays[layout["matrix"]], index=index, columns=columns)
    cells = {i: pd.Series(vector(part), index=index) for i, part in enumerate(layout["cells"])}
    return pd.DataFrame(cells, index=index).set_axis(columns, axis=1)
