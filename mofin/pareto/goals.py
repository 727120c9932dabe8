"""Imprecise goals: how well a score satisfies, by how far it misses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Mask, checks

_DISTANCES = ("indifference", "nil", "veto")
_TINY = 1e-300  # stands for a width of zero, to divide by


class Goal(NamedTuple):
    """A target, and three distances short of it in the objective's own unit.

    Attributes:
        target: The score that is wanted.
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
        """Return a goal from a user's numbers.

        Args:
            name: The objective's name, for messages.
            goal: A target alone, or the target and up to three distances. None leaves one out.
        """
        numbers = list(goal) if isinstance(goal, tuple | list) else [goal]
        if not 1 <= len(numbers) <= 1 + len(_DISTANCES):
            raise ValueError(f"The goal for {name} is (target, indifference, nil, veto).")
        target = checks.number(f"The goal for {name}", numbers[0])
        distances = {
            role: checks.number(f"The {role} of {name}", distance, 0)
            for role, distance in zip(_DISTANCES, numbers[1:], strict=False)
            if distance is not None
        }
        if sorted(distances.values()) != list(distances.values()):
            raise ValueError(f"The goal for {name} needs indifference ≤ nil ≤ veto.")
        return cls(target, **distances)

    def satisfaction(self, misses: Floats) -> Floats:
        """Return how well each point satisfies, from 1 down to 0.

        Args:
            misses: How far each point falls short of the target, (points,).
        """
        nil = max(float(misses.max()), self.indifference) if self.nil is None else self.nil
        falling = (nil - misses) / max(nil - self.indifference, _TINY)
        return np.where(misses <= self.indifference, 1.0, np.clip(falling, 0, 1))

    def vetoes(self, misses: Floats) -> Mask:
        """Return which points it rules out, (points,).

        Args:
            misses: How far each point falls short of the target, (points,).
        """
        return misses > (np.inf if self.veto is None else self.veto)


Goals = Mapping[str, "float | Sequence[float | None]"]
