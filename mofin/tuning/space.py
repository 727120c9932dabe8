"""The search space. A point in it has one coordinate for each parameter."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from mofin.core import Floats
from mofin.tuning.parameter import Parameter, parse_parameter

Point = tuple[float, ...]

RANDOM_CANDIDATES = 1024
_MOST_PARAMETERS = 100


@dataclass(frozen=True)
class Space:
    """The parameters that a search may set.

    Attributes:
        parameters: In the order of a point's coordinates.
    """

    parameters: tuple[Parameter, ...]

    @classmethod
    def parse(cls, stated: Mapping[str, Any]) -> Self:
        """Return a space as the user stated it, checked.

        Args:
            stated: For each name, (low, high), (low, high, "log") or a list of values.
        """
        if not isinstance(stated, Mapping):
            raise TypeError("The space maps names to ranges or lists, as in {'entry': (1.0, 3.0)}.")
        if not 1 <= len(stated) <= _MOST_PARAMETERS:
            raise ValueError(f"A space has 1 to {_MOST_PARAMETERS} parameters, not {len(stated)}.")
        return cls(tuple(parse_parameter(name, values) for name, values in stated.items()))

    @property
    def names(self) -> list[str]:
        """The parameters' names."""
        return [parameter.name for parameter in self.parameters]

    @property
    def size(self) -> float:
        """How many points there are. That is infinite if any parameter is a range of floats."""
        return math.prod(parameter.size for parameter in self.parameters)

    def keywords(self, point: Point) -> dict[str, Any]:
        """Return what the tuned function is given.

        Args:
            point: A coordinate for each parameter.
        """
        pairs = zip(self.parameters, point, strict=True)
        return {parameter.name: parameter.value(coordinate) for parameter, coordinate in pairs}

    def from_unit(self, unit_points: Floats) -> Floats:
        """Return the points that lie at these places in the unit cube: (points, parameters).

        Args:
            unit_points: Numbers in [0, 1]: (points, parameters).
        """
        pairs = zip(self.parameters, unit_points.T, strict=True)
        return np.column_stack([parameter.from_unit(column) for parameter, column in pairs])

    def to_unit(self, points: Floats) -> Floats:
        """Return where points lie in the unit cube: (points, parameters).

        Args:
            points: Their coordinates: (points, parameters).
        """
        pairs = zip(self.parameters, points.T, strict=True)
        return np.column_stack([parameter.to_unit(column) for parameter, column in pairs])

    def features(self, points: Floats) -> Floats:
        """Return what a model sees: the unit cube, with lists one-hot encoded: (points, features).

        Args:
            points: Their coordinates: (points, parameters).
        """
        columns = []
        for position, parameter in enumerate(self.parameters):
            coordinates = points[:, [position]]
            if len(parameter.options) > 2:  # two options fit in one column without an order
                columns.append(coordinates == np.arange(len(parameter.options)))
            else:
                columns.append(parameter.to_unit(coordinates))
        return np.hstack(columns, dtype=float)

    def sample_untried(
        self, tried: Collection[Point], rng: np.random.Generator, count: int = RANDOM_CANDIDATES
    ) -> Floats:
        """Return random new points, and all of them if the space is small: (points, parameters).

        Args:
            tried: The points to leave out.
            rng: The source of randomness.
            count: How many to draw, before those that were tried are left out.
        """
        if self.size <= max(RANDOM_CANDIDATES, 2 * len(tried)):
            return drop_tried(rng.permutation(self._grid()), tried)
        points = self.from_unit(rng.random((count, len(self.parameters))))
        untried = drop_tried(points, tried)
        # Only a range as narrow as rounding has nothing new to give.
        return untried if len(untried) else points

    def random_untried(self, tried: Collection[Point], rng: np.random.Generator) -> Point:
        """Return one random new point.

        Args:
            tried: The points to leave out.
            rng: The source of randomness.
        """
        return tuple(self.sample_untried(tried, rng)[0].tolist())

    def to_saved(self) -> list[dict[str, Any]]:
        """Return it as JSON."""
        return [parameter.to_saved() for parameter in self.parameters]

    @classmethod
    def from_saved(cls, saved: Iterable[Mapping[str, Any]]) -> Self:
        """Return the space that `to_saved` wrote.

        Args:
            saved: The JSON.
        """
        return cls(tuple(Parameter.from_saved(parameter) for parameter in saved))

    def _grid(self) -> Floats:
        """Return every point of a space without floats: (points, parameters)."""
        ranges = [range(int(each.low), int(each.high) + 1) for each in self.parameters]
        return np.array(list(product(*ranges)), float)


def drop_tried(points: Floats, tried: Collection[Point]) -> Floats:
    """Return the rows that were not tried: (untried points, parameters).

    Args:
        points: Their coordinates: (points, parameters).
        tried: The points to leave out.
    """
    is_new = [tuple(point) not in tried for point in points.tolist()]
    return points.compress(is_new, axis=0)
