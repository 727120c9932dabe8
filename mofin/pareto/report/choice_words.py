"""A rule of choice in words, for a strategy's name and for the line that says what was chosen."""

from collections.abc import Sequence

from mofin.core import and_listing
from mofin.objectives import BaseObjective
from mofin.pareto.axis import Axis
from mofin.pareto.choosing import BALANCED, Choice
from mofin.reporting import term_of

# What each rule takes: in a name, before the objectives, and in a sentence.
_RULES = {
    BALANCED: (
        "balance of",
        "the best expected return for its risk, on estimates that distrust past winners",
    ),
    "knee": ("knee between", "the bend, past which a gain in one objective costs most in another"),
    "weighted": ("weighted mix of", "the best weighted sum of the objectives"),
    "tchebycheff": ("compromise between", "the one whose worst objective is least bad"),
    "gini": ("fair mix of", "the best sum that weighs the worst objective most"),
    "goals": ("nearest to goals for", "the one that comes nearest to the goals"),
}


def best_in_words(objective: Axis | BaseObjective) -> str:
    """Return the best end of an objective, as in "lowest CVaR 95%".

    Args:
        objective: The objective.
    """
    return f"{'lowest' if objective.direction == 'min' else 'highest'} {term_of(objective).noun}"


def choice_in_words(choice: Choice, axes: Sequence[Axis]) -> str:
    """Return the point that a rule takes, as in "knee between return and volatility".

    Args:
        choice: The rule.
        axes: The objectives of the front.
    """
    nouns = and_listing(term_of(axis).noun for axis in axes)
    if choice.objective is not None:
        return best_in_words(axes[choice.objective])
    if choice.other_objective is not None:
        return f"{best_in_words(choice.other_objective)} on the frontier of {nouns}"
    if choice.segment is not None:
        return f"knee {choice.segment.number} of {choice.segment.segments} between {nouns}"
    return f"{_RULES[choice.rule][0]} {nouns}"


def rule_meaning(rule: str, axes: Sequence[Axis]) -> str:
    """Return which point a rule takes, or "" if its name is none of the plain rules or objectives.

    Args:
        rule: As it was typed, such as "knee" or "cvar".
        axes: The objectives of the front.
    """
    for axis in axes:
        if rule in (axis.name, axis.name.partition(":")[0]):
            return f"the {best_in_words(axis)}"
    return _RULES[rule][1] if rule in _RULES else ""
