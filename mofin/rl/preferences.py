"""How much each objective matters."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, checks

DISCOUNTS = (0.81, 0.99)  # the lowest and the highest that a DQN learns


def preference_terms(names: Sequence[str], weights: Sequence[float]) -> list[str]:
    """Return a preference in words, such as ["return 70%", "cvar 30%"].

    Args:
        names: The objectives.
        weights: The weight of each.
    """
    return [f"{name} {weight:.0%}" for name, weight in zip(names, weights, strict=True)]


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
