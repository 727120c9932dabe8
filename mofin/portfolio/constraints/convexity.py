"""Whether an objective, or a limit on one, is convex within a feasible set."""

import numpy as np

from mofin.objectives import BaseObjective, Form, Linear, Sample
from mofin.portfolio.constraints.feasible_set import FeasibleSet


def convex_form(
    objective: BaseObjective, sample: Sample, feasible_set: FeasibleSet, sign: int
) -> Form | None:
    """Return the form of sign·objective, or None if that is not convex here.

    Args:
        objective: The quantity.
        sample: The data that it is measured on.
        feasible_set: The weights over which it must be convex.
        sign: 1 if it is to be kept low, and −1 if high.
    """
    if not feasible_set.has_fixed_budget:  # the forms, and the solvers, count on one
        return None
    form = objective.form(sample)
    if not isinstance(form, Linear):
        return form if sign > 0 else None
    rewards_trading = np.any(sign * form.trading < 0) or np.any(sign * form.impact < 0)
    if rewards_trading or (form.long_only and feasible_set.allows_shorts):
        return None
    return form.times(sign)
