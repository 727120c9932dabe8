"""The portfolios that come nearest to limits on objectives, when none meets them all.

Limits on risk, and on what is held, come before those on expected gain, which are only hopes.
Within each kind they count in the order given. Every limit that can be met beside those before it
is kept, and the first that cannot is missed by as little as possible.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mofin.core import Floats, InfeasibleError
from mofin.objectives import Batch
from mofin.portfolio.constraints.limits import ObjectiveLimit, meets_all
from mofin.portfolio.optimizers.dispatch import Auto, SolverSettings
from mofin.portfolio.optimizers.exact import exactly_furthest
from mofin.portfolio.problem import Problem


def kept_and_missed(
    limits: Sequence[ObjectiveLimit], can_meet: Callable[[list[ObjectiveLimit]], bool]
) -> tuple[list[ObjectiveLimit], ObjectiveLimit | None]:
    """Return the limits to keep, and the one to go as near to as they allow, if there is one.

    Args:
        limits: In the order given.
        can_meet: Whether some limits can be met at once. All but the last are known to be.
    """
    firm = [limit for limit in limits if not limit.is_on_gain]
    hopes = [limit for limit in limits if limit.is_on_gain]
    kept: list[ObjectiveLimit] = []
    for of_one_kind in (firm, hopes):
        missed = []
        for limit in of_one_kind:
            if can_meet([*kept, limit]):
                kept.append(limit)
            else:
                missed.append(limit)
        if missed:
            return kept, missed[0]
    return kept, None


def nearest_portfolios(problem: Problem, settings: SolverSettings) -> Floats:
    """Return the portfolio nearest to a problem's limits, or several that tie: (any, assets).

    Args:
        problem: One for which no frontier was found.
        settings: How much to solve for.
    """
    found = _Candidates(problem, settings)
    kept, missed = kept_and_missed(problem.limits, found.can_meet)
    if missed is None:  # they can be met after all, though the search did not find out how
        return found.within(kept)
    found.approach(missed, kept)
    candidates = found.within(kept)
    excesses = missed.excess(Batch(problem.sample, candidates))
    nearest = candidates[[excesses.argmin()]]
    if not missed.is_on_gain and missed.as_linear(problem.sample, problem.feasible_set):
        # Many portfolios can share the best of a score, and the objectives decide among them.
        reached = replace(missed, level=missed.level + missed.sign * float(excesses.min()))
        with suppress(InfeasibleError):
            return Auto().solve(replace(problem, limits=[*kept, reached]), settings).weights
    return nearest


class _Candidates:
    """The portfolios of a feasible set that have been found so far, each near some limit."""

    def __init__(self, problem: Problem, settings: SolverSettings) -> None:
        self._problem = problem
        self._settings = settings
        self._weights = np.empty((0, problem.feasible_set.dimension))
        self._approached: list[tuple[ObjectiveLimit, list[ObjectiveLimit]]] = []

    def within(self, limits: list[ObjectiveLimit]) -> Floats:
        if not len(self._weights):
            return self._weights
        return self._weights[meets_all(limits, Batch(self._problem.sample, self._weights))]

    def can_meet(self, limits: list[ObjectiveLimit]) -> bool:
        if not len(self.within(limits)):
            self.approach(limits[-1], limits[:-1])
        return bool(len(self.within(limits)))

    def approach(self, limit: ObjectiveLimit, kept: list[ObjectiveLimit]) -> None:
        """Add the portfolios that go furthest towards one limit while they keep to others."""
        if (limit, kept) in self._approached:
            return
        self._approached.append((limit, list(kept)))
        problem = replace(self._problem, limits=kept)
        weights = exactly_furthest(problem, limit)
        if weights is None:
            weights = self._searched(problem, limit)
        is_feasible = replace(problem, limits=[]).allows(weights)
        self._weights = np.vstack([self._weights, weights[is_feasible]])

    def _searched(self, problem: Problem, limit: ObjectiveLimit) -> Floats:
        # Imported here, since it loads pymoo.
        from mofin.portfolio.optimizers.reachability import furthest_inside

        # The answer is an end of this frontier, which is exact if one convex limit binds.
        others = [*(kept.objective for kept in problem.nonlinear_limits()), *problem.objectives]
        other = next(each for each in others if each.name != limit.objective.name)
        trade_off = replace(problem, objectives=[limit.objective, other])
        known = self._weights
        with suppress(InfeasibleError):
            known = np.vstack([known, Auto().solve(trade_off, self._settings).weights])
        rng = np.random.default_rng(self._settings.seed)
        return np.vstack([known, furthest_inside(problem, limit, known, rng)])
