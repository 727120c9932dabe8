"""DataFrames as JSON and arrays, which load without running code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

Arrays = dict[str, np.ndarray]

_PLAIN_KINDS = "biufmM"  # NumPy's booleans, numbers, durations and dates


def encode_table(table: pd.DataFrame, arrays: Arrays) -> dict[str, Any]:
    """Return a table's layout as JSON, which names the arrays that hold its numbers.

    Args:
        table: Any table with one level of labels.
        arrays: Those arrays are added to it.
    """
    layout: dict[str, Any] = {
        "index": _encode_vector(table.index, arrays),
        "columns": _encode_vector(table.columns, arrays),
    }
    if set(table.dtypes.tolist()) == {np.dtype(float)}:
        layout["matrix"] = _add(table.to_numpy(), arrays)
    else:
        layout["cells"] = [_encode_vector(cells.rename(None), arrays) for _, cells in table.items()]
    return layout


def decode_table(layout: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return the table that `encode_table` was given.

    Args:
        layout: What that returned.
        arrays: The arrays that it names.
    """
    index = _decode_vector(layout["index"], arrays)
    columns = _decode_vector(layout["columns"], arrays)
    if "matrix" in layout:
        return pd.DataFrame(arrays[layout["matrix"]], index=index, columns=columns)
    cells = {
        position: pd.Series(_decode_vector(column, arrays), index=index)
        for position, column in enumerate(layout["cells"])
    }
    return pd.DataFrame(cells, index=index).set_axis(columns, axis=1)


def _add(values: np.ndarray, arrays: Arrays) -> str:
    name = str(len(arrays))
    arrays[name] = values
    return name


def _encode_vector(values: "pd.Index | pd.Series", arrays: Arrays) -> dict[str, Any]:
    if isinstance(values, pd.RangeIndex):
        return {"name": values.name, "range": [values.start, values.stop, values.step]}
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        instants = pd.DatetimeIndex(values).tz_convert(None).to_numpy()
        return {
            "name": values.name,
            "array": _add(instants, arrays),
            "zone": _zone(values.dtype.tz),
        }
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in _PLAIN_KINDS:
        return {"name": values.name, "array": _add(values.to_numpy(), arrays)}
    cells = [None if cell is pd.NA or cell != cell else cell for cell in values.tolist()]
    return {"name": values.name, "list": cells, "dtype": str(values.dtype)}


def _decode_vector(layout: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> pd.Index:
    name = layout["name"]
    if "range" in layout:
        return pd.RangeIndex.from_range(range(*layout["range"]), name=name)
    if "zone" in layout:
        instants = pd.DatetimeIndex(arrays[layout["array"]], tz="UTC", name=name)
        return instants.tz_convert(layout["zone"])
    cells = arrays[layout["array"]] if "array" in layout else layout["list"]
    vector: pd.Index = pd.Index(cells, dtype=layout.get("dtype"), name=name)
    return vector


def _zone(zone: Any) -> str:
    """A time zone's name. One without a name becomes UTC, and its instants stay the same."""
    return str(zone) if hasattr(zone, "key") or hasattr(zone, "zone") else "UTC"
