"""Which row of a front to take."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mofin.pareto import ROW_OR_RULE, SOLUTION, Axis, Choice, Front, Goals, Limits, SolutionKind


class NotAFrontError(ValueError):
    """A row was asked of a saved run that has no rows."""


@dataclass(frozen=True)
class RowChoice:
    """A rule that picks one row of a front, or the row itself.

    Attributes:
        rule: An objective's name, or a rule of `Front.choose` such as "knee".
        limits: The worst acceptable score by objective, or a pair (least, most).
        preference: Each objective's share. Those that are not named split what is left of 1.
        goals: A target or a `Goal` by objective.
        row: A row's label, in place of all the others.
    """

    rule: str | None = None
    limits: Limits | None = None
    preference: Mapping[str, float] | None = None
    goals: Goals | None = None
    row: Hashable | None = None

    def __post_init__(self) -> None:
        if self.row is not None and (self.rule or self.limits or self.preference or self.goals):
            raise ValueError(ROW_OR_RULE)

    @property
    def is_given(self) -> bool:
        """Whether it asks for anything. If not, a saved run keeps the row that it chose."""
        return self.needs_a_front or bool(self.preference)

    @property
    def needs_a_front(self) -> bool:
        """Whether it asks for more than a preference, which one conditioned agent can take too."""
        return self.row is not None or bool(self.rule or self.limits or self.goals)

    def keywords(self) -> dict[str, Any]:
        """Return the rule, limits, preference and goals, as `Front.choose` takes them."""
        return {
            "rule": self.rule,
            "limits": self.limits,
            "preference": self.preference,
            "goals": self.goals,
        }

    def pick(self, front: Front) -> pd.Series:
        """Return one row of a front's `solutions`, named by its label.

        Args:
            front: The front to choose from.
        """
        return front.choose(**self.keywords(), row=self.row)

    def rule_for(self, front: Front) -> str:
        """Return the name of the rule that picks from a front, or "row" if the row is given.

        Args:
            front: The front to choose from.
        """
        return "row" if self.row is not None else front.choice(**self.keywords()).rule

    def rule_on(self, axes: Sequence[Axis], kind: SolutionKind = SOLUTION) -> str:
        """Return the name of the rule that would apply, or raise if the choice does not fit.

        Args:
            axes: The objectives of a front, which need not have been found yet.
            kind: What its rows are, which may have a default rule of its own.
        """
        rule = self.rule or (None if self.goals else kind.default_rule)
        choice = Choice(
            axes, rule, self.limits, self.preference, self.goals, of_portfolios=kind.holds_weights
        )
        return choice.rule
