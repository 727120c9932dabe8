"""An objective as a Front knows it."""

from collections.abc import Sequence
from typing import NamedTuple

from mofin.core import suggestion
from mofin.objectives import NO_UNIT, BaseObjective, Unit
from mofin.reporting import Term, term_of


class Axis(NamedTuple):
    """One column of a front's scores.

    Attributes:
        name: The objective's name, with any parameter, as in "cvar:0.99".
        direction: "min" or "max".
        unit: The unit of its scores.
        definition: A sentence for tables and pages.
    """

    name: str
    direction: str
    unit: Unit = NO_UNIT
    definition: str = ""

    @property
    def sign(self) -> int:
        """The factor that makes smaller better."""
        return 1 if self.direction == "min" else -1

    def term(self, periods_per_year: float | None) -> Term:
        """Return its label and explanation for people.

        Args:
            periods_per_year: The market's bars in a year, or None if that is not known.
        """
        return term_of(self, periods_per_year)

    def to_json(self) -> dict[str, str]:
        """Return it as plain text by key, for other programs."""
        return {
            "name": self.name,
            "direction": self.direction,
            "unit": str(self.unit),
            "definition": self.definition,
        }


def axes_of(objectives: Sequence[BaseObjective]) -> list[Axis]:
    """Return objectives as a Front knows them.

    Args:
        objectives: The objectives, in the order of the columns of scores.
    """
    return [
        Axis(objective.name, objective.direction, objective.unit, objective.definition)
        for objective in objectives
    ]


def matching_axes(name: str, axes: Sequence[Axis]) -> list[int]:
    """Return the positions of the axes that a name could stand for.

    Args:
        name: An objective's name. "cvar" finds "cvar:0.99" if there is no plain one.
        axes: The axes to look among.
    """
    return matching_names(name, [axis.name for axis in axes])


def matching_names(name: str, names: Sequence[str]) -> list[int]:
    """Return the positions of the objectives' names that a user's name could stand for.

    Args:
        name: An objective's name, with or without its parameter.
        names: The full names to look among.
    """
    if exact := [place for place, full in enumerate(names) if full == name]:
        return exact
    lowered = str(name).lower()
    return [place for place, full in enumerate(names) if lowered in (full, full.partition(":")[0])]


def axis_position(name: str, axes: Sequence[Axis]) -> int:
    """Return the position of the one axis that a name stands for.

    Args:
        name: An objective's name, with or without its parameter.
        axes: The axes to look among.

    Raises:
        ValueError: If it stands for none, or for several.
    """
    found = matching_axes(name, axes)
    if len(found) != 1:
        hint = suggestion(str(name), (axis.name for axis in axes))
        raise ValueError(f"{name!r} is not one of this front's objectives. {hint}")
    return found[0]
