"""The values of a categorical parameter, as tables show them and as files keep them."""

import ast
import re
from typing import Any

import numpy as np


class _Label(str):
    """An object's text. It carries the object until it is saved, and is plain text after."""

    value: Any


def written(value: Any) -> Any:
    """JSON that stands for a value, and is the same in every process."""
    plain = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if plain is None or type(plain) in (bool, int, float, str):
        return plain
    label = _Label(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)))
    label.value = value
    try:
        copy = ast.literal_eval(label)
    except (ValueError, SyntaxError, TypeError):
        return {"text": label, "literal": False}
    return {"text": label, "literal": type(copy) is type(value) and copy == value}


def shown(entry: Any) -> Any:
    """What was written, as the cell of a table."""
    return str(entry["text"]) if isinstance(entry, dict) else entry


def read(entry: Any) -> Any:
    """The value that was written."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(entry["text"], _Label):
        return entry["text"].value
    if entry["literal"]:
        return ast.literal_eval(entry["text"])
    raise ValueError(
        f"{entry['text']} is an object, and a saved front keeps only its text. Pass the space too: "
        "parameters_of(front, row, space)."
    )
