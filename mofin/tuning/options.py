"""The values of a categorical parameter, as tables show them and as files keep them."""

import ast
import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Self

import numpy as np

Scalar = bool | int | float | str | None

_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_NOT_KEPT = object()  # in place of an object of which a file kept only the text


class Encoding(Enum):
    """How a file keeps a value.

    Attributes:
        SCALAR: As itself, since JSON has it.
        LITERAL: As the text of a Python literal, such as "(8, 8)", which gives it back.
        TEXT: As its repr, which names it but cannot give it back.
    """

    SCALAR = auto()
    LITERAL = auto()
    TEXT = auto()


@dataclass(frozen=True, eq=False)
class Option:
    """One value in a categorical parameter's list.

    Attributes:
        label: What a table shows: a scalar itself, or else the value's text. It is the same in
            every process.
        encoding: How a file keeps it.
    """

    label: Scalar
    encoding: Encoding
    _value: Any

    @classmethod
    def of(cls, value: Any) -> Self:
        """Return the option that stands for a value.

        Args:
            value: Anything that the user listed.
        """
        is_numpy_scalar = isinstance(value, np.number | np.bool_ | np.str_)
        scalar = value.item() if is_numpy_scalar else value
        if scalar is None or type(scalar) in (bool, int, float, str):
            return cls(scalar, Encoding.SCALAR, value)
        text = _MEMORY_ADDRESS.sub("", repr(value))
        encoding = Encoding.LITERAL if _is_literal_of(text, value) else Encoding.TEXT
        return cls(text, encoding, value)

    @property
    def value(self) -> Any:
        """What the tuned function is given."""
        if self._value is _NOT_KEPT:
            raise ValueError(
                f"{self.label} is an object, and a saved front keeps only its text. Pass the space "
                "too: parameters_of(front, row, space)."
            )
        return self._value

    def to_saved(self) -> Any:
        """Return it as JSON. That also identifies a stored study, so it must not change."""
        if self.encoding is Encoding.SCALAR:
            return self.label
        text = _TextWithValue(self.label)
        text.value = self._value
        return {"text": text, "literal": self.encoding is Encoding.LITERAL}

    @classmethod
    def from_saved(cls, saved: Any) -> Self:
        """Return the option that `to_saved` wrote.

        Args:
            saved: The JSON, straight from `to_saved` or read from a file.
        """
        if not isinstance(saved, dict):
            return cls(saved, Encoding.SCALAR, saved)
        text = saved["text"]
        encoding = Encoding.LITERAL if saved["literal"] else Encoding.TEXT
        if isinstance(text, _TextWithValue):
            value = text.value
        elif encoding is Encoding.LITERAL:
            value = ast.literal_eval(text)
        else:
            value = _NOT_KEPT
        return cls(str(text), encoding, value)


class _TextWithValue(str):
    """A value's text. It lets a front hold the user's objects until it is written to a file."""

    value: Any


def _is_literal_of(text: str, value: Any) -> bool:
    try:
        rebuilt = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return False
    return type(rebuilt) is type(value) and bool(rebuilt == value)
