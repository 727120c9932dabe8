"""The Front that every search returns, and the means to find, measure and choose from one."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.pareto.axis import Axis, axes_of, axis_position, matching_axes
from mofin.pareto.choosing import Choice, Limits, check_not_percentage, limit_bounds
from mofin.pareto.front import Front
from mofin.pareto.goals import Goal, Goals
from mofin.pareto.indicators import MinMaxScale, has_all_scores, non_dominated
from mofin.pareto.page import (
    baseline_rows,
    evenly_spaced_rows,
    extra_tables,
    front_page,
    front_table,
    solution_parts,
    stability_text,
)
from mofin.pareto.scalarisers import (
    generalized_gini,
    gini_gradient,
    lorenz,
    smooth_maximum,
    tchebycheff,
)

# These load pymoo and numba, which only a search needs.
if TYPE_CHECKING:
    from mofin.pareto.evolution import Archive, Search, evolve, is_algorithm
    from mofin.pareto.thinning import thin_front
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {"evolution": ["evolve", "Archive", "Search", "is_algorithm"], "thinning": ["thin_front"]},
    )

__all__ = [
    "Archive",
    "Axis",
    "Choice",
    "Front",
    "Goal",
    "Goals",
    "Limits",
    "MinMaxScale",
    "Search",
    "axes_of",
    "axis_position",
    "baseline_rows",
    "check_not_percentage",
    "evenly_spaced_rows",
    "evolve",
    "extra_tables",
    "front_page",
    "front_table",
    "generalized_gini",
    "gini_gradient",
    "has_all_scores",
    "is_algorithm",
    "limit_bounds",
    "lorenz",
    "matching_axes",
    "non_dominated",
    "smooth_maximum",
    "solution_parts",
    "stability_text",
    "tchebycheff",
    "thin_front",
]
