"""The parameters to search. A point has a number for each: its value, or its place in a list."""

import math
from collections.abc import Collection, Mapping
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from mofin.core import Floats, checks
from mofin.tuning import choices

Point = tuple[float, ...]

CANDIDATES = 1024
_MOST_PARAMETERS = 100
_LARGEST_WHOLE = 1e15  # floats hold these exactly


class Parameter(NamedTuple):
    """A range of numbers. With `options`, they are places in that list."""

    name: str
    low: float
    high: float
    whole: bool
    log: bool = False
    options: tuple[Any, ...] = ()

    def from_unit(self, units: Floats) -> Floats:
        """Map [0, 1] onto the range. Each whole number gets a stretch of it."""
        low, high = self._ends()
        values = low + units * (high - low)
        values = np.exp(values) if self.log else values
        return np.clip(np.rint(values) if self.whole else values, self.low, self.high)

    def to_unit(self, values: Floats) -> Floats:
        """The inverse of `from_unit`."""
        low, high = self._ends()
        return ((np.log(values) if self.log else values) - low) / (high - low)

    def value(self, number: float) -> Any:
        """What the function is given."""
        if self.options:
            return self.options[int(number)]
        return int(number) if self.whole else float(number)

    def written(self) -> dict[str, Any]:
        """The parameter as JSON."""
        return self._asdict() | {"options": [choices.written(x) for x in self.options]}

    def _ends(self) -> tuple[float, float]:
        low, high = self.low - self.whole / 2, self.high + self.whole / 2
        return (math.log(low), math.log(high)) if self.log else (low, high)


class Space:
    """Parameters by name. Arrays of points have a row per point."""

    def __init__(self, space: Mapping[str, Any]) -> None:
        if not isinstance(space, Mapping):
            raise TypeError("The space maps names to ranges or lists, as in {'entry': (1.0, 3.0)}.")
        if not 1 <= len(space) <= _MOST_PARAMETERS:
            raise ValueError(f"A space has 1 to {_MOST_PARAMETERS} parameters, not {len(space)}.")
        self.parameters = [_parameter(name, stated) for name, stated in space.items()]
        counts = [p.high - p.low + 1 if p.whole else math.inf for p in self.parameters]
        self.size = math.prod(counts)

    def keywords(self, point: Point) -> dict[str, Any]:
        """What the function is given."""
        return {p.name: p.value(x) for p, x in zip(self.parameters, point, strict=True)}

    def from_unit(self, units: Floats) -> Floats:
        """Points from the unit cube."""
        return np.column_stack([p.from_unit(units[:, i]) for i, p in enumerate(self.parameters)])

    def to_unit(self, points: Floats) -> Floats:
        """Points in the unit cube."""
        return np.column_stack([p.to_unit(points[:, i]) for i, p in enumerate(self.parameters)])

    def features(self, points: Floats) -> Floats:
        """What a model sees: the unit cube, with a column for each option of a list."""
        columns = [
            points[:, [i]] == np.arange(len(p.options))
            if len(p.options) > 2
            else p.to_unit(points[:, [i]])
            for i, p in enumerate(self.parameters)
        ]
        return np.hstack(columns, dtype=float)

    def untried(self, tried: Collection[Point], rng: np.random.Generator) -> Floats:
        """Random points that were not tried, and all of them if the space is small."""
        if self.size <= max(CANDIDATES, 2 * len(tried)):
            grid = product(*(range(int(p.low), int(p.high) + 1) for p in self.parameters))
            return without(rng.permutation(np.array(list(grid), float)), tried)
        points = self.from_unit(rng.random((CANDIDATES, len(self.parameters))))
        # Only a range as narrow as rounding has nothing new to give.
        return fresh if len(fresh := without(points, tried)) else points

    def written(self) -> list[dict[str, Any]]:
        """The space as JSON."""
        return [parameter.written() for parameter in self.parameters]


def without(points: Floats, tried: Collection[Point]) -> Floats:
    """The points that were not tried."""
    return points.compress([tuple(point) not in tried for point in points.tolist()], axis=0)


def _parameter(name: str, stated: Any) -> Parameter:
    if not isinstance(name, str):
        raise TypeError(f"Parameters are passed as keywords, so {name!r} cannot name one.")
    if isinstance(stated, list | range | np.ndarray):
        if not len(stated):
            raise ValueError(f"The list of values for {name} is empty.")
        entries = [choices.written(x) for x in stated]
        plain = [repr(x) for x in entries if not isinstance(x, dict) or x["literal"]]
        if len(set(plain)) < len(plain):
            raise ValueError(f"The list of values for {name} holds one of them twice.")
        return Parameter(name, 0, len(stated) - 1, whole=True, options=tuple(stated))
    if (
        not isinstance(stated, tuple)
        or len(stated) < 2
        or stated[2:] not in ((), ("log",))
        or any(isinstance(end, str | bool | None) for end in stated[:2])
    ):
        raise TypeError(
            f"{name} must be (low, high), (low, high, 'log') or a list of values, not {stated!r}."
        )
    whole, log = all(isinstance(end, Integral) for end in stated[:2]), len(stated) == 3
    most = _LARGEST_WHOLE if whole else math.inf
    low, high = (checks.number(f"Each end of {name}", end, -most, most) for end in stated[:2])
    if low >= high:
        raise ValueError(
            f"The range of {name} must run from low to high, not {stated!r}. A list of one value "
            "fixes a parameter."
        )
    if log and low <= 0:
        raise ValueError(f"{name} is on a log scale, so its range must be above zero.")
    return Parameter(name, low, high, whole, log)
