"""A limit on a convex objective, restated as a limit on its form."""

import numpy as np

from mofin.objectives import Batch, Linear, Sample
from mofin.portfolio.constraints.convexity import convex_form
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.limits import ObjectiveLimit
from mofin.portfolio.optimizers.conic.program import RiskLimit
from mofin.portfolio.optimizers.conic.terms import value_of
from mofin.portfolio.problem import Problem

_PROBE_SIZES = (0.25, 2.0, 1.0)  # how far each probe lies from equal weights
_MOST_MISFIT = 1e-9


def risk_limits(problem: Problem) -> list[RiskLimit]:
    """Return the limits that are convex but not linear, as limits on their forms.

    Args:
        problem: The whole problem.
    """
    found = [
        _restated(limit, problem.sample, problem.feasible_set)
        for limit in problem.nonlinear_limits()
    ]
    return [limit for limit in found if limit is not None]


def _restated(limit: ObjectiveLimit, sample: Sample, feasible_set: FeasibleSet) -> RiskLimit | None:
    """A risk, or its square, is a line in its form. Two portfolios find it, and one checks it."""
    form = convex_form(limit.objective, sample, feasible_set, limit.sign)
    if form is None:
        return None
    if isinstance(form, Linear):
        return RiskLimit(form, limit.sign * limit.level)
    assets = feasible_set.dimension
    tilts = np.random.default_rng(0).standard_normal((len(_PROBE_SIZES), assets))
    tilts -= tilts.mean(axis=1, keepdims=True)
    tilts /= np.sqrt(assets)
    probes = feasible_set.budget / assets + tilts * np.array(_PROBE_SIZES)[:, None]
    forms = np.array([value_of(form, probe, feasible_set.holdings) for probe in probes])
    risks = limit.objective.value(Batch(sample, probes))
    if forms[0] == forms[1]:
        return None
    for power in (1, 2):
        values = risks**power
        slope = (values[1] - values[0]) / (forms[1] - forms[0])
        misfit = values[0] + slope * (forms[2] - forms[0]) - values[2]
        if slope > 0 and abs(misfit) <= _MOST_MISFIT * np.abs(values).max():
            level = np.sign(limit.level) * abs(limit.level) ** power
            return RiskLimit(form, float(forms[0] + (level - values[0]) / slope))
    return None
