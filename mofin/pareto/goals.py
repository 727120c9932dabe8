"""Imprecise goals: how well a score satisfies, by how far it misses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, checks


class Goal(NamedTuple):
    """A target, and three distances short of it in the objective's own unit.

    Attributes:
        indifference: A miss up to this satisfies fully.
        nil: One of this or more satisfies not at all. Unless given, it is the front's worst miss.
        veto: A point that misses by more is ruled out.
    """

    target: float
    indifference: float = 0.0
    nil: float | None = None
    veto: float | None = None

    @classmethod
    def checked(cls, name: str, goal: "float | Sequence[float | None]") -> "Goal":
        """From a target alone, or from up to four numbers."""
        parts = list(goal) if isinstance(goal, tuple | list) else [goal]
        if not 1 <= len(parts) <= len(cls._fields):
            raise ValueError(f"The goal for {name} is (target, indifference, nil, veto).")
        target = checks.number(f"The goal for {name}", parts[0])
        given = {
            field: checks.number(f"The {field} of {name}", x, 0)
            for field, x in zip(cls._fields[1:], parts[1:], strict=False)
            if x is not None
        }
        if sorted(given.values()) != [*given.values()]:
            raise ValueError(f"The goal for {name} needs indifference ≤ nil ≤ veto.")
        return cls(target, **given)

    def satisfaction(self, misses: Floats) -> Floats:
        """From 1 down to 0, and NaN past the veto."""
        nil = max(float(misses.max()), self.indifference) if self.nil is None else self.nil
        falling = (nil - misses) / max(nil - self.indifference, 1e-300)
        degrees = np.where(misses <= self.indifference, 1.0, np.clip(falling, 0, 1))
        return degrees if self.veto is None else np.where(misses > self.veto, np.nan, degrees)


Goals = Mapping[str, "float | Sequence[float | None]"]
