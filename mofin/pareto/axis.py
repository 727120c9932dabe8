"""An objective as a Front knows it."""

from collections.abc import Sequence
from typing import NamedTuple

from mofin.core import suggestion
from mofin.objectives import BaseObjective


class Axis(NamedTuple):
    """The name, direction ("min" or "max"), unit and definition of one column of scores."""

    name: str
    direction: str
    unit: str = ""
    definition: str = ""

    @property
    def sign(self) -> int:
        """The factor that makes smaller better."""
        return 1 if self.direction == "min" else -1


def axes_of(objectives: Sequence[BaseObjective]) -> list[Axis]:
    """Objectives as a Front knows them."""
    return [Axis(o.name, o.direction, o.unit, o.definition) for o in objectives]


def matching_axes(name: str, axes: Sequence[Axis]) -> list[int]:
    """Where a name is among the axes. "cvar" finds "cvar:0.99" if there is no plain one."""
    exact = [i for i, axis in enumerate(axes) if axis.name == name]
    plain = str(name).lower()
    return exact or [i for i, a in enumerate(axes) if plain in (a.name, a.name.partition(":")[0])]


def axis_position(name: str, axes: Sequence[Axis]) -> int:
    """The one axis that a name stands for."""
    found = matching_axes(name, axes)
    if len(found) != 1:
        hint = suggestion(str(name), (axis.name for axis in axes))
        raise ValueError(f"{name!r} is not one of this front's objectives. {hint}")
    return found[0]
