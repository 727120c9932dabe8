"""The point of a frontier to trade when limits, vetoes or a segment rule out every one."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Mask
from mofin.objectives import BaseObjective, Batch
from mofin.pareto import Choice, Goal, Goals, axes_of, axis_position
from mofin.portfolio.constraints.limits import ObjectiveLimit, limits_between, meets_all
from mofin.portfolio.optimizers.nearest import kept_and_missed


def limits_of(choice: Choice, objectives: Sequence[BaseObjective]) -> list[ObjectiveLimit]:
    """Return the limits of a choice, one for each side that is not open.

    Args:
        choice: The rule.
        objectives: Those of the frontier.
    """
    return [
        limit
        for column, least, most in choice.limits
        for limit in limits_between(objectives[column], least, most)
    ]


def vetoes_of(goals: Goals | None, objectives: Sequence[BaseObjective]) -> list[ObjectiveLimit]:
    """Return the vetoes of some goals, as limits.

    Args:
        goals: A user's, by objective.
        objectives: Those of the frontier.
    """
    vetoes = []
    for name, stated in dict(goals or {}).items():
        goal = Goal.checked(name, stated)
        objective = objectives[axis_position(name, axes_of(objectives))]
        if goal.veto is not None:
            worst = goal.target + objective.sign * goal.veto
            vetoes.append(ObjectiveLimit(objective, objective.sign, worst))
    return vetoes


def segment_of(
    choice: Choice, objectives: Sequence[BaseObjective], front: Batch
) -> list[ObjectiveLimit]:
    """Return the ends of the segment that a rule such as "knee:2/3" names, or else no limits.

    Args:
        choice: The rule.
        objectives: Those of the frontier.
        front: Its portfolios.
    """
    if choice.segment is None:
        return []
    column, number, segments = choice.segment
    risk = objectives[column]
    risks = risk.value(front)
    edges = np.linspace(risks.min(), risks.max(), segments + 1)
    return limits_between(risk, float(edges[number - 1]), float(edges[number]))


def nearest_row(front: Batch, *demands: list[ObjectiveLimit]) -> int:
    """Return the position of the portfolio that comes nearest to what is asked.

    Args:
        front: The portfolios.
        *demands: Lists of limits. One list is met, or missed by the least, before the next counts.
    """
    allowed: Mask = np.ones(len(front.weights), bool)
    for limits in demands:
        allowed = _nearest_among(allowed, front, limits)
    return int(allowed.argmax())


def _nearest_among(allowed: Mask, front: Batch, limits: list[ObjectiveLimit]) -> Mask:
    def can_meet(some: list[ObjectiveLimit]) -> bool:
        return bool((allowed & meets_all(some, front)).any())

    kept, missed = kept_and_missed(limits, can_meet)
    if missed is None:
        return allowed & meets_all(kept, front)
    # A pair (least, most) that falls between two points is missed on whichever side is nearer.
    sides = [limit for limit in limits if limit.objective is missed.objective]
    others = [limit for limit in kept if limit not in sides]
    distances = np.max([limit.excess(front) for limit in sides], axis=0)
    distances[~(allowed & meets_all(others, front))] = np.inf
    return np.asarray(distances == distances.min())
