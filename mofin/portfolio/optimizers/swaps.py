"""A quadratic risk on few assets: swap one for another, and solve each support exactly."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import daqp
import numpy as np

from mofin.core import Floats, evenly_spaced
from mofin.objectives import Quadratic
from mofin.portfolio.constraints.feasible_set import Region
from mofin.portfolio.constraints.polytope import Program
from mofin.portfolio.optimizers.convex.problem import ConvexProblem, normalised
from mofin.portfolio.optimizers.convex.quadratic import EQUALITY

_SEARCHED_TARGETS, _ENTRANTS, _LEAVERS = 40, 8, 12
_LARGEST_SUPPORT = 40  # past this, a swap matters little and costs much
_STARTS = 6
_RIDGE = 1e-9

# Asset i held long is i, and held short is n + i.
Support = frozenset[int]


class _Fit(NamedTuple):
    risk: float
    support: Support
    held: np.ndarray
    sizes: Floats
    multipliers: Floats


class SwapSearch:
    """Finds good supports at some targets of gain, and lets each target in between try them."""

    @staticmethod
    def suits(convex: ConvexProblem, region: Region, relaxed: Floats) -> bool:
        """Whether this search takes a problem whose front without sparsity is `relaxed`."""
        assert region.sparsity is not None
        trades = convex.gain.trading or region.trading < np.inf
        held = min(region.sparsity.most, np.count_nonzero(relaxed, axis=1).max())
        few = max(held, region.sparsity.fewest) <= _LARGEST_SUPPORT
        return isinstance(convex.risk, Quadratic) and not trades and bool(few)

    def __init__(self, convex: ConvexProblem, region: Region) -> None:
        assert isinstance(convex.risk, Quadratic)
        assert region.sparsity is not None
        self._region, self._sparsity, size = region, region.sparsity, len(region.lower)
        matrix = convex.risk.matrix / (convex.risk.matrix.diagonal()[:size].mean() or 1.0)
        self._matrix, self._pull = matrix[:size, :size], matrix[:size, size:].sum(axis=1)
        self._asset, self._sign = np.tile(np.arange(size), 2), np.repeat([1.0, -1.0], size)
        self._gain = normalised(convex.gain).coefficients
        rows, low, high = region.rows
        signed = np.vstack([rows, self._gain])[:, self._asset] * self._sign
        self._rows = np.insert(signed, -1, 1, axis=0)  # with leverage
        self._low, self._high = (
            np.append(low, [-np.inf, -np.inf]),
            np.append(high, [region.leverage, np.inf]),
        )
        self._least = np.maximum(np.append(region.lower, -region.upper), self._sparsity.floor)
        self._most = np.append(region.upper, -region.lower)
        self._possible = np.concatenate(self._sparsity.possible(region.lower, region.upper))
        self._owed = np.append(region.lower > 0, region.upper < 0)
        self._fits: dict[tuple[float, Support], _Fit | None] = {}

    def front(self, relaxed: Floats, points: int, effort: float) -> Floats:
        """Weights along the front, starting from those of the front without sparsity."""
        self._entrants = max(round(_ENTRANTS * effort**0.5), 1)
        program = Program(self._region)
        top = program.best_sparse(program.lift(self._gain))
        ends = [x for x in (self._region.inside, top) if x is not None]
        guesses = self._region.project(relaxed[:: max(len(relaxed) // _SEARCHED_TARGETS, 1)])
        pool = [*dict.fromkeys(map(self._support, [*guesses, *ends]))]
        # The safe end has the most local optima, so it gets several starts.
        starts = [self._improved(-np.inf, [support]) for support in pool[:_STARTS]]
        safest = self._improved(-np.inf, [*pool, *(fit.support for fit in starts if fit)])
        if safest is None:
            return np.array(ends)
        lowest = float(self._gain @ self._weights(safest))
        highest = max(float(self._gain @ x) for x in ends) - 1e-12
        targets = np.linspace(lowest, max(highest, lowest), points).tolist()
        count = min(points, max(round(_SEARCHED_TARGETS * effort**0.5), 2))
        searched = evenly_spaced(points, count)
        best = {0: safest.support}
        for places in (searched[::-1], searched):  # down, and up again with what was learnt
            for place in places:
                if fit := self._improved(targets[place], [*best.values(), *pool]):
                    best[place] = fit.support
        # Between two targets with the same support that one serves, and else the gap is halved.
        gaps = list(pairwise(sorted(best)))
        while gaps:
            left, right = gaps.pop()
            if best[left] == best[right]:
                best |= dict.fromkeys(range(left, right), best[left])
            elif (middle := (left + right) // 2) > left:
                fit = self._improved(targets[middle], [best[left], best[right]])
                best[middle] = fit.support if fit else best[right]
                gaps += [(left, middle), (middle, right)]
        fits = (self._fit(targets[place], support) for place, support in best.items())
        return np.array([self._weights(fit) for fit in fits if fit])

    def _improved(self, target: float, starts: Iterable[Support]) -> _Fit | None:
        best = self._best(target, starts)
        while best is not None:
            better = self._best(target, self._neighbours(best))
            if better is None or better.risk >= best.risk - 1e-10 * abs(best.risk):
                break
            best = better
        return best

    def _best(self, target: float, supports: Iterable[Support]) -> _Fit | None:
        fits = filter(None, (self._fit(target, support) for support in supports))
        return min(fits, key=lambda fit: fit.risk, default=None)

    def _neighbours(self, fit: _Fit) -> Iterator[Support]:
        """Supports one step away, with the entrants that the reduced gradient favours."""
        weights, support, size = self._weights(fit), fit.support, len(self._gain)
        slopes = (self._matrix @ weights + self._pull)[self._asset] * self._sign
        slopes += fit.multipliers @ self._rows
        slopes[~self._possible] = slopes[fit.held] = np.inf
        count = self._entrants * max(_LEAVERS // len(support), 1)  # small sets are cheap to try
        entrants = [x for x in np.argsort(slopes)[:count].tolist() if slopes[x] < np.inf]
        leavers = [x for x in fit.held[np.argsort(fit.sizes)].tolist() if not self._owed[x]]
        for entrant in entrants:
            if (opposite := (entrant + size) % (2 * size)) in support:
                yield support - {opposite} | {entrant}
                continue
            if len(support) < self._sparsity.most:
                yield support | {entrant}
            yield from (support - {leaver} | {entrant} for leaver in leavers[:_LEAVERS])
        if len(support) > max(self._sparsity.fewest, 1):
            yield from (support - {leaver} for leaver in leavers[:_LEAVERS])

    def _fit(self, target: float, support: Support) -> _Fit | None:
        if (target, support) not in self._fits:
            self._fits[target, support] = self._solved(target, support) if support else None
        return self._fits[target, support]

    def _solved(self, target: float, support: Support) -> _Fit | None:
        held, count = np.array(sorted(support)), len(support)
        assets, signs = self._asset[held], self._sign[held]
        hessian = self._matrix[assets[:, None], assets] * (signs[:, None] * signs)
        hessian.flat[:: count + 1] += _RIDGE
        self._low[-1] = target
        kinds = np.zeros(count + len(self._low), np.intc)
        kinds[count] = EQUALITY
        sizes, risk, status, info = daqp.solve(
            hessian,
            self._pull[assets] * signs,
            self._rows.take(held, axis=1),
            np.concatenate([self._most[held], self._high]),
            np.concatenate([self._least[held], self._low]),
            kinds,
            primal_tol=1e-11,
            eps_prox=0,
        )
        return _Fit(risk, support, held, sizes, info["lam"][count:]) if status > 0 else None

    def _support(self, weights: Floats) -> Support:
        return frozenset(np.flatnonzero(np.append(weights > 0, weights < 0)).tolist())

    def _weights(self, fit: _Fit) -> Floats:
        weights, sizes = (
            np.zeros(len(self._gain)),
            fit.sizes.clip(self._least[fit.held], self._most[fit.held]),
        )
        weights[self._asset[fit.held]] = sizes * self._sign[fit.held]
        return weights
