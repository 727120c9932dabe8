"""How much each objective matters."""

from collections.abc import Mapping, Sequence

import numpy as np

from mofin.core import checks
from mofin.core.arrays import Floats

Preference = Mapping[str, float] | Sequence[float] | Floats | None


def shares_of(preference: Preference, names: Sequence[str]) -> Floats:
    """Shares that sum to 1, in the order of `names`. Those not named split what is left of 1."""
    if preference is None:
        values = [1.0] * len(names)
    elif hasattr(preference, "items"):
        given = {checks.one_of("objective", name, names): x for name, x in preference.items()}
        left = max(1 - sum(checks.number("preference", x, 0) for x in given.values()), 0.0)
        values = [given.get(name, left / max(len(names) - len(given), 1)) for name in names]
    else:
        values = list(preference)
    shares = np.array([checks.number("preference", value, 0) for value in values])
    if len(shares) != len(names) or not shares.any():
        raise ValueError(f"preference needs {len(names)} shares, at least one above zero.")
    return np.asarray(shares / shares.sum())


def checked_ranges(ranges: Sequence[float] | Floats | None, count: int) -> Floats:
    """What each objective is divided by: 1 unless given."""
    if ranges is not None and len(ranges) != count:
        raise ValueError(f"ranges needs {count} numbers, one for each objective.")
    return (
        np.ones(count)
        if ranges is None
        else np.array([checks.positive("ranges", x) for x in ranges])
    )
