"""How much each objective matters."""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats, checks

DISCOUNTS = (0.81, 0.99)  # the lowest and the highest that a DQN learns
_CANDIDATES_PER_POINT = 20


def preference_grid(objectives: int, count: int) -> Floats:
    """Return preferences that are far apart, (count, objectives).

    Each objective alone is among them if there is room. One objective has only one preference.

    Args:
        objectives: How many objectives there are.
        count: How many preferences to give.
    """
    if objectives == 1:
        return np.ones((1, 1))
    if objectives == 2:
        first = np.linspace(0, 1, count)
        return np.column_stack([first, 1 - first])
    # From the corners and the centre, keep adding the candidate farthest from those chosen.
    drawn = np.random.default_rng(0).dirichlet(np.ones(objectives), _CANDIDATES_PER_POINT * count)
    candidates = np.vstack([np.eye(objectives), np.full(objectives, 1 / objectives), drawn])
    chosen = list(range(min(objectives + 1, count)))
    distances = np.square(candidates[:, None] - candidates[chosen]).sum(axis=2).min(axis=1)
    while len(chosen) < count:
        farthest = int(distances.argmax())
        chosen.append(farthest)
        distances = np.minimum(distances, np.square(candidates - candidates[farthest]).sum(axis=1))
    return np.asarray(candidates[chosen])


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
