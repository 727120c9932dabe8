"""How much each objective matters."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, checks
from mofin.objectives import VOCABULARY
from mofin.reporting import term_for
from mofin.rl.envs.rewards import REWARDS

DISCOUNTS = (0.81, 0.99)  # the lowest and the highest that a DQN learns


def objective_noun(name: str) -> str:
    """Return an objective or a reward as a sentence names it. A user's own stays as it was typed.

    Args:
        name: Such as "log_return" or "cvar:0.99".
    """
    if name.partition(":")[0] in VOCABULARY:
        return term_for(name).noun
    return name.replace("_", " ") if name in REWARDS else name


def preference_terms(names: Sequence[str], weights: Sequence[float]) -> list[str]:
    """Return a preference in words, such as ["return (70%)", "CVaR 95% (30%)"].

    Args:
        names: The objectives.
        weights: The weight of each.
    """
    shares = zip(map(objective_noun, names), weights, strict=True)
    return [f"{noun} ({weight:.0%})" for noun, weight in shares]


def checked_ranges(ranges: Sequence[float] | Floats | None, count: int) -> Floats:
    """Return what each objective is divided by, (objectives,).

    Args:
        ranges: Positive numbers, or None for ones.
        count: How many objectives there are.
    """
    if ranges is None:
        return np.ones(count)
    if len(ranges) != count:
        raise ValueError(f"ranges needs {count} numbers, one for each objective.")
    return np.array([checks.positive("ranges", value) for value in ranges])
