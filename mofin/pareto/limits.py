"""Limits on an objective's score."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mofin.core import checks
from mofin.pareto.axis import Axis

# The worst acceptable score, or a pair (least, most) in which None is an open side.
Limit = float | tuple[float | None, float | None]
Limits = Mapping[str, Limit]


class ColumnLimit(NamedTuple):
    """The range in which one objective's score must lie.

    Attributes:
        column: The objective's position among the axes.
        low: The least acceptable score, or −inf.
        high: The greatest, or inf.
    """

    column: int
    low: float
    high: float


def limit_bounds(axis: Axis, limit: Limit) -> tuple[float, float]:
    """Return the least and the most that a limit allows. An open side is infinite.

    Args:
        axis: The objective that is limited.
        limit: The worst acceptable score, or a pair (least, most).
    """
    if not isinstance(limit, tuple | list):
        limit = (None, limit) if axis.direction == "min" else (limit, None)
    what = f"The limit on {axis.name}"
    if len(limit) != 2:
        raise ValueError(f"{what} must be a number or a pair (least, most).")
    least, most = limit
    low = -np.inf if least is None else checks.number(what, least)
    high = np.inf if most is None else checks.number(what, most)
    check_not_percentage(axis, high)
    return low, high


def check_not_percentage(axis: Axis, level: float) -> None:
    """Refuse a level of risk that can only be a percentage without its sign.

    Args:
        axis: The objective. Only one that is minimised is a risk, and its unit has the ceiling.
        level: A limit or a target for it. An infinite one is no limit, and passes.
    """
    if axis.direction == "min" and axis.unit.risk_ceiling <= level < np.inf:
        raise ValueError(f"The limit on {axis.name} is {level:g}. Write 0.05 for 5%.")
