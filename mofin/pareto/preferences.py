"""What a preference means, to fronts, strategies and agents alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from mofin.core import Floats, checks
from mofin.pareto.axis import matching_names

Preference = Mapping[str, float] | Sequence[float] | Floats | None


def preference_weights(preference: Preference, names: Sequence[str]) -> Floats:
    """Return each objective's share, (objectives,). They sum to 1.

    Objectives that are not named split equally whatever is left of 1, which is nothing if the
    named ones reach 1. All are then scaled to sum to 1.

    Args:
        preference: Shares by name or in order, or None for equal ones. "cvar" names "cvar:0.99"
            if there is no other.
        names: The objectives, in order.
    """
    if preference is None:
        shares = [1.0] * len(names)
    elif hasattr(preference, "items"):  # a Series too
        shares = _in_order(dict(preference.items()), names)
    elif np.ndim(preference) != 1:
        raise TypeError(
            f"preference gives a share for each objective, as in {{{names[0]!r}: 0.7}}."
        )
    else:
        shares = [checks.number("preference", share, 0) for share in preference]
    weights = np.array(shares)
    if len(weights) != len(names) or not weights.any():
        raise ValueError(f"preference needs {len(names)} shares, at least one above zero.")
    return np.asarray(weights / weights.sum())


def _in_order(named: Mapping[str, float], names: Sequence[str]) -> list[float]:
    given: dict[int, float] = {}
    for name, share in named.items():
        found = matching_names(name, names)
        if len(found) != 1:
            checks.one_of("objective", name, names)
        if found[0] in given:
            raise ValueError(f"preference names {names[found[0]]} twice.")
        given[found[0]] = checks.number(f"preference {name}", share, 0)
    each_other = max(1 - sum(given.values()), 0.0) / max(len(names) - len(given), 1)
    return [given.get(place, each_other) for place in range(len(names))]
