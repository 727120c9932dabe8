"""Preferences that cover a front evenly."""

import numpy as np

from mofin.core import Floats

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
