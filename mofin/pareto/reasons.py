"""Why a row of a front was chosen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from mofin.pareto.axis import Axis
from mofin.pareto.choosing import Choice


@dataclass(frozen=True)
class Reason:
    """The choice that gave a row, as plain data for a page to tell.

    Attributes:
        rule: The rule, or the name of the objective whose best was taken.
        limits: The least and the most that were allowed, by objective. None is an open side.
        preference: Each objective's share, if a preference was given.
    """

    rule: str
    limits: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    preference: Mapping[str, float] | None = None

    @classmethod
    def of(cls, choice: Choice, axes: Sequence[Axis]) -> Self:
        """Return what a choice asks for.

        Args:
            choice: The checked rule.
            axes: The objectives that it chooses by.
        """
        names = [axis.name for axis in axes]
        limits = {
            names[column]: (_if_finite(low), _if_finite(high))
            for column, low, high in choice.limits
        }
        preference = None
        if choice.preference is not None:
            preference = dict(zip(names, choice.preference.tolist(), strict=True))
        rule = choice.rule if choice.objective is None else names[choice.objective]
        return cls(rule, limits, preference)

    def to_saved(self) -> dict[str, Any]:
        """Return it as JSON."""
        limits = {name: list(sides) for name, sides in self.limits.items()}
        return {"rule": self.rule, "limits": limits, "preference": self.preference}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return the reason of a saved front.

        Args:
            saved: What `to_saved` gave.
        """
        limits = {name: (low, high) for name, (low, high) in saved["limits"].items()}
        return cls(saved["rule"], limits, saved["preference"])


def _if_finite(bound: float) -> float | None:
    return float(bound) if math.isfinite(bound) else None
