"""How much each objective matters."""

from collections.abc import Mapping, Sequence

import numpy as np

from mofin.core import Floats, checks

Preference = Mapping[str, float] | Sequence[float] | Floats | None

DISCOUNTS = (0.81, 0.99)  # the lowest and the highest that a DQN learns
_CANDIDATES_PER_POINT = 20


def preference_weights(preference: Preference, names: Sequence[str]) -> Floats:
    """Return weights that sum to 1, (objectives,).

    Args:
        preference: Weights in order or by name, or None for equal ones. Objectives that are not
            named split what is left of 1.
        names: The objectives, in order.
    """
    if preference is None:
        values = [1.0] * len(names)
    elif hasattr(preference, "items"):  # a Series too
        values = _in_order(dict(preference.items()), names)
    elif np.ndim(preference) != 1:
        raise TypeError(
            f"preference gives a share for each objective, as in {{{names[0]!r}: 0.7}}."
        )
    else:
        values = list(preference)
    weights = np.array([checks.number("preference", value, 0) for value in values])
    if len(weights) != len(names) or not weights.any():
        raise ValueError(f"preference needs {len(names)} shares, at least one above zero.")
    return np.asarray(weights / weights.sum())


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


def _in_order(named: Mapping[str, float], names: Sequence[str]) -> list[float]:
    given = {checks.one_of("objective", name, names): weight for name, weight in named.items()}
    total = sum(checks.number("preference", weight, 0) for weight in given.values())
    each_other = max(1 - total, 0.0) / max(len(names) - len(given), 1)
    return [given.get(name, each_other) for name in names]
