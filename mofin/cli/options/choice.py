"""The options that pick one row of a front."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from mofin.cli.options.common import option
from mofin.cli.options.parsing import (
    parse_assignments,
    parse_limits,
    parse_named_fractions,
    parse_numbers,
)

if TYPE_CHECKING:
    from mofin.workflows import RowChoice

_PANEL = "Choosing"

Row = Annotated[int | None, option(_PANEL, "N", "Take this row of the front, in place of a rule.")]


@dataclass(frozen=True)
class ChoiceOptions:
    """A rule that picks one point of a front."""

    choose: Annotated[
        str | None,
        option(
            _PANEL,
            "RULE",
            "balanced (the default among portfolios), knee, weighted, tchebycheff, gini, "
            "knee:2/3, an objective, or a signal such as max:value.",
        ),
    ] = None
    limit: Annotated[
        list[str] | None,
        option(_PANEL, "OBJECTIVE=WORST", "Choose within a limit, such as cvar=2%. Repeatable."),
    ] = None
    prefer: Annotated[
        list[str] | None,
        option(_PANEL, "OBJECTIVE=SHARE", "Shares, such as cvar=70%. Others split the rest."),
    ] = None
    goal: Annotated[
        list[str] | None,
        option(_PANEL, "OBJECTIVE=TARGET[:INDIFFERENCE:NIL:VETO]", "Choose by goals. Repeatable."),
    ] = None

    def row_choice(self, row: int | None = None) -> "RowChoice":
        """Return the same rule, for the library.

        Args:
            row: What --row gave, in a command that has it.
        """
        from mofin.workflows import RowChoice

        goals = {
            objective: parse_numbers(text, "--goal", most=4, allow_blanks=True)
            for objective, text in parse_assignments(self.goal, "--goal").items()
        }
        return RowChoice(
            rule=self.choose,
            limits=parse_limits(self.limit, "--limit") or None,
            preference=parse_named_fractions(self.prefer, "--prefer") or None,
            goals=goals or None,
            row=row,
        )
