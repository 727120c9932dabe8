"""One parameter to search: a range of numbers, or a list of values."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from mofin.core import Floats, checks
from mofin.tuning.options import Encoding, Option, Scalar

_LARGEST_INTEGER = 1e15  # floats hold integers up to this exactly


@dataclass(frozen=True)
class Parameter:
    """A range of coordinates. A coordinate is the value itself, or its position among `options`.

    Attributes:
        name: The keyword by which the tuned function takes it.
        low: The least coordinate.
        high: The greatest coordinate, which is included.
        is_integer: Whether coordinates are whole numbers.
        is_log: Whether it is searched on a log scale.
        options: The values of a categorical parameter. A range of numbers has none.
    """

    name: str
    low: float
    high: float
    is_integer: bool
    is_log: bool = False
    options: tuple[Option, ...] = ()

    @property
    def size(self) -> float:
        """How many values it can take. That is infinite for a range of floats."""
        return self.high - self.low + 1 if self.is_integer else math.inf

    def from_unit(self, unit_values: Floats) -> Floats:
        """Return coordinates for numbers in [0, 1]. Each integer gets a stretch of that interval.

        Args:
            unit_values: Numbers in [0, 1], of any shape.
        """
        low, high = self._scale_ends()
        coordinates = low + unit_values * (high - low)
        if self.is_log:
            coordinates = np.exp(coordinates)
        if self.is_integer:
            coordinates = np.rint(coordinates)
        return np.clip(coordinates, self.low, self.high)

    def to_unit(self, coordinates: Floats) -> Floats:
        """Return numbers in [0, 1] for coordinates: the inverse of `from_unit`.

        Args:
            coordinates: Coordinates within the range, of any shape.
        """
        low, high = self._scale_ends()
        on_scale = np.log(coordinates) if self.is_log else coordinates
        return (on_scale - low) / (high - low)

    def value(self, coordinate: float) -> Any:
        """Return what the tuned function is given.

        Args:
            coordinate: This parameter's coordinate in a point.
        """
        if self.options:
            return self.options[int(coordinate)].value
        return self._number(coordinate)

    def label(self, coordinate: float) -> Scalar:
        """Return what a table shows.

        Args:
            coordinate: This parameter's coordinate in a point.
        """
        if self.options:
            return self.options[int(coordinate)].label
        return self._number(coordinate)

    def to_saved(self) -> dict[str, Any]:
        """Return it as JSON. That also identifies a stored study, so it must not change."""
        return {
            "name": self.name,
            "low": self.low,
            "high": self.high,
            "whole": self.is_integer,
            "log": self.is_log,
            "options": [option.to_saved() for option in self.options],
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return the parameter that `to_saved` wrote.

        Args:
            saved: The JSON.
        """
        return cls(
            name=saved["name"],
            low=saved["low"],
            high=saved["high"],
            is_integer=saved["whole"],
            is_log=saved["log"],
            options=tuple(Option.from_saved(option) for option in saved["options"]),
        )

    def _number(self, coordinate: float) -> float:
        return int(coordinate) if self.is_integer else float(coordinate)

    def _scale_ends(self) -> tuple[float, float]:
        # Rounding would otherwise give the first and the last integer only half a stretch.
        padding = 0.5 if self.is_integer else 0.0
        low = self.low - padding
        high = self.high + padding
        if self.is_log:
            return math.log(low), math.log(high)
        return low, high


def parse_parameter(name: str, stated: Any) -> Parameter:
    """Return a parameter as the user stated it, checked.

    Args:
        name: The keyword by which the tuned function takes it.
        stated: (low, high), (low, high, "log") or a list of values.
    """
    if not isinstance(name, str):
        raise TypeError(f"Parameters are passed as keywords, so {name!r} cannot name one.")
    if isinstance(stated, list | range | np.ndarray):
        return _categorical(name, stated)
    if _is_range(stated):
        return _numeric(name, stated)
    raise TypeError(
        f"{name} must be (low, high), (low, high, 'log') or a list of values, not {stated!r}."
    )


def _categorical(name: str, values: Collection[Any]) -> Parameter:
    if not len(values):
        raise ValueError(f"The list of values for {name} is empty.")
    options = tuple(Option.of(value) for value in values)
    # A repr tells True from 1. Two objects may share their text and still differ.
    texts = [repr(option.to_saved()) for option in options if option.encoding is not Encoding.TEXT]
    if len(set(texts)) < len(texts):
        raise ValueError(f"The list of values for {name} holds one of them twice.")
    return Parameter(name, low=0, high=len(options) - 1, is_integer=True, options=options)


def _is_range(stated: Any) -> bool:
    if not isinstance(stated, tuple) or len(stated) < 2:
        return False
    if stated[2:] not in ((), ("log",)):
        return False
    return not any(isinstance(end, str | bool | None) for end in stated[:2])


def _numeric(name: str, stated: tuple[Any, ...]) -> Parameter:
    ends = stated[:2]
    is_integer = all(isinstance(end, Integral) for end in ends)
    is_log = len(stated) > len(ends)
    largest = _LARGEST_INTEGER if is_integer else math.inf
    low, high = (checks.number(f"Each end of {name}", end, -largest, largest) for end in ends)
    if low >= high:
        raise ValueError(
            f"The range of {name} must run from low to high, not {stated!r}. A list of one value "
            "fixes a parameter."
        )
    if is_log and low <= 0:
        raise ValueError(f"{name} is on a log scale, so its range must be above zero.")
    return Parameter(name, low, high, is_integer, is_log)
