"""How an agent's rewards or objectives become the columns of a front."""

from collections.abc import Sequence

from mofin.objectives import BaseObjective, Need, Unit
from mofin.pareto import Axis, axes_of
from mofin.rl.envs.rewards import Reward
from mofin.rl.methods import AgentObjective
from mofin.rl.scoring import account_objectives

_REWARD_UNIT = Unit("a bar")


def scoring_objectives(objectives: Sequence[AgentObjective]) -> list[BaseObjective | None]:
    """Return the objective that scores each, or None for a reward that only its own mean can.

    Args:
        objectives: From `objectives_for`.
    """
    rewards = [objective for objective in objectives if isinstance(objective, Reward)]
    return [
        _objective_of(objective, rewards) if isinstance(objective, Reward) else objective
        for objective in objectives
    ]


def axes_for(objectives: Sequence[AgentObjective]) -> list[Axis]:
    """Return the columns of the scores of a front of agents.

    Args:
        objectives: From `objectives_for`.
    """
    axes = []
    for objective, scored_by in zip(objectives, scoring_objectives(objectives), strict=True):
        if scored_by is None:
            axes.append(Axis(objective.name, "max", _REWARD_UNIT, "The mean of this reward"))
        else:
            axes.extend(axes_of([scored_by]))
    return axes


def portfolio_objectives(objectives: Sequence[AgentObjective]) -> list[BaseObjective]:
    """Return the objectives of a front of agents that constant weights can trade off too.

    Args:
        objectives: From `objectives_for`.
    """
    return [
        objective
        for objective in scoring_objectives(objectives)
        if objective is not None and Need.TRADES not in objective.needs
    ]


def _objective_of(reward: Reward, rewards: Sequence[Reward]) -> BaseObjective | None:
    if not reward.scored_by:
        return None
    # A second column of the same objective would add nothing to the front.
    others = [other for other in rewards if other is not reward]
    is_taken = any(reward.scored_by in (other.scored_by, other.name) for other in others)
    if is_taken and reward.scored_by != reward.name:
        return None
    return account_objectives([reward.scored_by])[0]
