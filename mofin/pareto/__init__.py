"""The Front that every search returns, and the means to find, measure and choose from one."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.pareto.appraisal import Expectations, Landmarks
from mofin.pareto.axis import Axis, axes_of, axis_position, matching_axes
from mofin.pareto.choosing import BALANCED, ROW_OR_RULE, Choice
from mofin.pareto.data import CHOSEN_UNTIL, ExtraTable
from mofin.pareto.front import Front
from mofin.pareto.goals import Goal, Goals
from mofin.pareto.grid import preference_grid
from mofin.pareto.indicators import MinMaxScale, has_all_scores, non_dominated
from mofin.pareto.kinds import AGENT, BASKET, PORTFOLIO, SETTING, SOLUTION, STRATEGY, SolutionKind
from mofin.pareto.limits import Limits, check_not_percentage, limit_bounds
from mofin.pareto.merits import in_units_of, merits_from_returns
from mofin.pareto.preferences import Preference, preference_weights
from mofin.pareto.ranges import WeightBands, WeightRanges
from mofin.pareto.report.choice_words import best_in_words, choice_in_words, rule_meaning
from mofin.pareto.report.parts import parts_text, stability_text
from mofin.pareto.report.points import command_for_row
from mofin.pareto.report.risk import risk_finding, risk_table
from mofin.pareto.report.tables import (
    evenly_spaced_rows,
    expected_text,
    explanations,
    front_table,
    terminal_extra_tables,
    terminal_table,
)
from mofin.pareto.rescoring import Rescoring
from mofin.pareto.review import Review
from mofin.pareto.risk.lines import (
    REST_OF_BENCHMARK,
    Groupings,
    GroupsLike,
    check_groups_fit,
    group_members,
    grouping_for,
    totalled_table,
)
from mofin.pareto.risk.stress import Periods, Shocks, Stress, stress_test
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
    "AGENT",
    "BALANCED",
    "BASKET",
    "CHOSEN_UNTIL",
    "PORTFOLIO",
    "REST_OF_BENCHMARK",
    "ROW_OR_RULE",
    "SETTING",
    "SOLUTION",
    "STRATEGY",
    "Archive",
    "Axis",
    "Choice",
    "Expectations",
    "ExtraTable",
    "Front",
    "Goal",
    "Goals",
    "Groupings",
    "GroupsLike",
    "Landmarks",
    "Limits",
    "MinMaxScale",
    "Periods",
    "Preference",
    "Rescoring",
    "Review",
    "Search",
    "Shocks",
    "SolutionKind",
    "Stress",
    "WeightBands",
    "WeightRanges",
    "axes_of",
    "axis_position",
    "best_in_words",
    "check_groups_fit",
    "check_not_percentage",
    "choice_in_words",
    "command_for_row",
    "evenly_spaced_rows",
    "evolve",
    "expected_text",
    "explanations",
    "front_table",
    "generalized_gini",
    "gini_gradient",
    "group_members",
    "grouping_for",
    "has_all_scores",
    "in_units_of",
    "is_algorithm",
    "limit_bounds",
    "lorenz",
    "matching_axes",
    "merits_from_returns",
    "non_dominated",
    "parts_text",
    "preference_grid",
    "preference_weights",
    "risk_finding",
    "risk_table",
    "rule_meaning",
    "smooth_maximum",
    "stability_text",
    "stress_test",
    "tchebycheff",
    "terminal_extra_tables",
    "terminal_table",
    "thin_front",
    "totalled_table",
]
