"""JSON for other programs."""

import json
import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def print_json(document: Any) -> None:
    """Print JSON, and nothing else.

    Args:
        document: Dicts, lists, text and finite numbers.
    """
    print(json.dumps(document, indent=1, allow_nan=False))


def json_rows(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """Return a table's rows, with every digit, and None where there is no finite number.

    Args:
        table: Any table. Its index is left out.
    """
    return [
        {str(column): _json_cell(cell) for column, cell in row.items()}
        for row in table.to_dict("records")
    ]


def json_row(values: "pd.Series") -> dict[str, Any]:
    """Return a Series as one of `json_rows`.

    Args:
        values: Cells by name.
    """
    return json_rows(values.to_frame().T)[0]


def _json_cell(cell: Any) -> Any:
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    if cell is None or isinstance(cell, str | int):
        return cell
    return str(cell)
