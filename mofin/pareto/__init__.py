"""The Front that every search returns, and the means to find, measure and choose from one."""

from mofin.pareto.axis import Axis, axes_of
from mofin.pareto.front import Front
from mofin.pareto.goals import Goal

__all__ = ["Axis", "Front", "Goal", "axes_of"]
