"""A quadratic risk on few assets: swap one for another, and solve each support exactly.

A position is an asset with a side: with n assets, i is asset i held long and n + i is it held
short. On a fixed set of positions, whose sizes are all positive, the problem is a small QP.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import daqp
import numpy as np

from mofin.core import Floats, Indices, evenly_spaced
from mofin.objectives import Quadratic
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.polytope import Polytope
from mofin.portfolio.optimizers.convex.problem import ConvexProblem, normalised
from mofin.portfolio.optimizers.convex.quadratic import DAQP_EQUALITY, DAQP_TOLERANCE
from mofin.portfolio.optimizers.convex.solver import NO_TARGET

# The work at an effort of 1.
_SEARCHED_TARGETS = 40
_ENTRANTS = 8

_LEAVERS = 12
_MIN_RISK_STARTS = 6
_LARGEST_SUPPORT = 40  # past this, a swap matters little and takes long
_RIDGE = 1e-9
_LEAST_IMPROVEMENT = 1e-10  # as a share of the risk

Support = frozenset[int]  # of positions


class _Fit(NamedTuple):
    """The least risk on one support, at one target of gain."""

    risk: float
    support: Support
    positions: Indices  # the support, in order
    sizes: Floats  # (positions,)
    multipliers: Floats  # (rows,)


def suits_swaps(convex: ConvexProblem, feasible_set: FeasibleSet, relaxed_front: Floats) -> bool:
    """Return whether `SwapSearch` takes a problem.

    Args:
        convex: The problem, less its limits on cardinality.
        feasible_set: The allowed weights, with those limits.
        relaxed_front: The frontier of `convex`. (portfolios, assets)
    """
    cardinality = feasible_set.cardinality
    if cardinality is None or not isinstance(convex.risk, Quadratic):
        return False
    if convex.gain.trades or feasible_set.max_traded < np.inf:
        return False
    most_held = min(cardinality.max_assets, np.count_nonzero(relaxed_front, axis=1).max())
    return bool(max(most_held, cardinality.min_assets) <= _LARGEST_SUPPORT)


class SwapSearch:
    """Finds good supports at some targets of gain, and lets each target in between try them.

    Args:
        convex: The problem, less its limits on cardinality. It must pass `suits_swaps`.
        feasible_set: The allowed weights, with those limits.
        effort: Scales the work.
    """

    def __init__(self, convex: ConvexProblem, feasible_set: FeasibleSet, effort: float) -> None:
        assert isinstance(convex.risk, Quadratic)
        assert feasible_set.cardinality is not None
        self._feasible_set = feasible_set
        self._cardinality = feasible_set.cardinality
        self._entrants = max(round(_ENTRANTS * effort**0.5), 1)
        self._searched_targets = max(round(_SEARCHED_TARGETS * effort**0.5), 2)
        self._fits: dict[tuple[float, Support], _Fit | None] = {}

        # The risk is ½wᵀQw + linear·w. A last column of the form, as for a benchmark, is linear.
        assets = feasible_set.dimension
        matrix = convex.risk.dense()
        matrix = matrix / (matrix.diagonal()[:assets].mean() or 1.0)
        self._quadratic = matrix[:assets, :assets]
        self._linear = matrix[:assets, assets:].sum(axis=1)
        self._gain = normalised(convex.gain).coefficients

        # Each of these is (2·assets,), by position.
        lower = feasible_set.lower
        upper = feasible_set.upper
        self._assets = np.tile(np.arange(assets), 2)
        self._sides = np.repeat([1.0, -1.0], assets)
        self._min_sizes = np.maximum(np.append(lower, -upper), self._cardinality.min_position)
        self._max_sizes = np.append(upper, -lower)
        self._is_possible = np.concatenate(self._cardinality.possible_sides(lower, upper))
        self._is_mandatory = np.append(lower > 0, upper < 0)

        # The rows are the budget, the groups, leverage and last the gain: (rows, 2·assets).
        signed = np.vstack([feasible_set.rows.matrix, self._gain])[:, self._assets] * self._sides
        self._rows = np.insert(signed, -1, 1, axis=0)
        self._low = np.append(feasible_set.rows.low, [-np.inf, NO_TARGET])
        self._high = np.append(feasible_set.rows.high, [feasible_set.max_leverage, np.inf])

    def front(self, relaxed_front: Floats, points: int) -> Floats:
        """Return portfolios along the frontier: (portfolios, assets).

        Args:
            relaxed_front: The frontier without limits on cardinality, to start from.
            points: How many evenly spaced targets of gain to solve for.
        """
        polytope = Polytope(self._feasible_set)
        max_return = polytope.best_weights(polytope.lift(self._gain))
        known = [self._feasible_set.feasible_point, max_return]
        allowed = [weights for weights in known if weights is not None]
        spacing = max(len(relaxed_front) // _SEARCHED_TARGETS, 1)
        guesses = self._feasible_set.project(relaxed_front[::spacing])
        starts = list(dict.fromkeys(_support_of(weights) for weights in [*guesses, *allowed]))

        min_risk = self._min_risk(starts)
        if min_risk is None:
            return np.array(allowed)
        lowest = float(self._gain @ self._weights(min_risk))
        highest = max(float(self._gain @ weights) for weights in allowed) - 1e-12
        targets = np.linspace(lowest, max(highest, lowest), points).tolist()

        supports = {0: min_risk.support}  # by place among the targets
        searched = evenly_spaced(points, min(points, self._searched_targets))
        for place in [*searched[::-1], *searched]:  # down, and up again with what was learnt
            if fit := self._local_optimum(targets[place], [*supports.values(), *starts]):
                supports[place] = fit.support
        self._fill_gaps(supports, targets)
        fits = [self._fit(targets[place], support) for place, support in supports.items()]
        return np.array([self._weights(fit) for fit in fits if fit])

    def _min_risk(self, starts: list[Support]) -> _Fit | None:
        """This end of the front has the most local optima, so it gets several searches."""
        fits = [self._local_optimum(NO_TARGET, [start]) for start in starts[:_MIN_RISK_STARTS]]
        return self._local_optimum(NO_TARGET, [*starts, *(fit.support for fit in fits if fit)])

    def _fill_gaps(self, supports: dict[int, Support], targets: list[float]) -> None:
        """Between two targets with the same support that one serves. Any other gap is halved."""
        gaps = list(pairwise(sorted(supports)))
        while gaps:
            left, right = gaps.pop()
            middle = (left + right) // 2
            if supports[left] == supports[right]:
                supports.update(dict.fromkeys(range(left, right), supports[left]))
            elif middle > left:
                fit = self._local_optimum(targets[middle], [supports[left], supports[right]])
                supports[middle] = fit.support if fit else supports[right]
                gaps += [(left, middle), (middle, right)]

    def _local_optimum(self, target: float, starts: Iterable[Support]) -> _Fit | None:
        """From the best start, move to the best neighbour until none is better."""
        best = self._best_of(target, starts)
        while best is not None:
            rival = self._best_of(target, self._neighbours(best))
            if rival is None or rival.risk >= best.risk - _LEAST_IMPROVEMENT * abs(best.risk):
                break
            best = rival
        return best

    def _best_of(self, target: float, supports: Iterable[Support]) -> _Fit | None:
        fits = filter(None, (self._fit(target, support) for support in supports))
        return min(fits, key=lambda fit: fit.risk, default=None)

    def _neighbours(self, fit: _Fit) -> Iterator[Support]:
        """Yield the supports that are one addition, swap, change of side or removal away."""
        support = fit.support
        positions = len(self._sides)
        smallest_first = fit.positions[np.argsort(fit.sizes)].tolist()
        leavers = [position for position in smallest_first if not self._is_mandatory[position]]
        leavers = leavers[:_LEAVERS]
        for entrant in self._best_entrants(fit):
            other_side = (entrant + positions // 2) % positions
            if other_side in support:
                yield support - {other_side} | {entrant}
                continue
            if len(support) < self._cardinality.max_assets:
                yield support | {entrant}
            for leaver in leavers:
                yield support - {leaver} | {entrant}
        if len(support) > max(self._cardinality.min_assets, 1):
            for leaver in leavers:
                yield support - {leaver}

    def _best_entrants(self, fit: _Fit) -> list[int]:
        """Return the positions outside a support that have the lowest reduced gradient."""
        gradient = self._quadratic @ self._weights(fit) + self._linear
        reduced_gradient = gradient[self._assets] * self._sides
        reduced_gradient += fit.multipliers @ self._rows
        reduced_gradient[~self._is_possible] = np.inf
        reduced_gradient[fit.positions] = np.inf
        count = self._entrants * max(_LEAVERS // len(fit.support), 1)  # small sets are quick to try
        best = np.argsort(reduced_gradient)[:count].tolist()
        return [position for position in best if reduced_gradient[position] < np.inf]

    def _fit(self, target: float, support: Support) -> _Fit | None:
        if (target, support) not in self._fits:
            self._fits[target, support] = self._solve(target, support) if support else None
        return self._fits[target, support]

    def _solve(self, target: float, support: Support) -> _Fit | None:
        positions = np.array(sorted(support))
        count = len(positions)
        assets = self._assets[positions]
        sides = self._sides[positions]
        hessian = self._quadratic[assets[:, None], assets] * (sides[:, None] * sides)
        hessian.flat[:: count + 1] += _RIDGE
        self._low[-1] = target
        senses = np.zeros(count + len(self._low), np.intc)
        senses[count] = DAQP_EQUALITY  # the first row is the budget
        sizes, risk, status, info = daqp.solve(
            hessian,
            self._linear[assets] * sides,
            self._rows.take(positions, axis=1),
            np.concatenate([self._max_sizes[positions], self._high]),
            np.concatenate([self._min_sizes[positions], self._low]),
            senses,
            primal_tol=DAQP_TOLERANCE,
            eps_prox=0,
        )
        if status <= 0:
            return None
        return _Fit(risk, support, positions, sizes, multipliers=info["lam"][count:])

    def _weights(self, fit: _Fit) -> Floats:
        positions = fit.positions
        sizes = fit.sizes.clip(self._min_sizes[positions], self._max_sizes[positions])
        weights = np.zeros(len(self._gain))
        weights[self._assets[positions]] = sizes * self._sides[positions]
        return weights


def _support_of(weights: Floats) -> Support:
    return frozenset(np.flatnonzero(np.append(weights > 0, weights < 0)).tolist())
