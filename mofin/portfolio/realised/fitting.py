"""One date's frontier, and the target and the promise of each of its points."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mofin.backtesting import Compromise, Decision, Hold
from mofin.core import Floats, Indices
from mofin.market import TooFewDatesError
from mofin.objectives import Linear, Need, Sample, TradeCosts
from mofin.pareto import MinMaxScale, non_dominated
from mofin.portfolio.compromises import frontier_or_nearest, loosened, misses
from mofin.portfolio.constraints.convexity import convex_form
from mofin.portfolio.constraints.limits import ObjectiveLimit
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.optimizers.dispatch import Evolutionary, Method, SolverSettings
from mofin.portfolio.problem import Problem
from mofin.portfolio.realised.places import Places
from mofin.portfolio.realised.scoring import Promises

# A search does not land on the places, so each takes the nearest of this many portfolios.
_SEARCHED_POINTS = 100
EQUAL_WEIGHT_ROW = -1  # among a fit's promises


@dataclass(frozen=True, eq=False)
class Targets:
    """What one fit says of every point.

    Attributes:
        decisions: One for each point.
        promises: Of each point and then of equal weight, or None if no frontier was found.
        expected: The same on forward estimates, which the rule "balanced" reads.
        losses: Each point's objectives, signed so that less is better. (points, objectives)
    """

    decisions: list[Decision]
    promises: Promises | None = None
    expected: Promises | None = None
    losses: Floats | None = None


class PointFinder:
    """Finds the portfolios at some places on one date's frontier, giving way only where it must.

    Args:
        mandate: What is asked for.
        sample: The bars to fit on, of the assets that are ready.
        universe: All of the market's tickers.
        places: Where the points are.
        method: What finds the frontier.
        settings: Its `points` is the number of places.
        forward: The estimates that the rule "balanced" reads, if they are not the mandate's own.

    Attributes:
        regardless: The targets of an account that is free to trade as far as it likes. None if
            the objectives themselves read the holdings.
    """

    def __init__(
        self,
        mandate: Mandate,
        sample: Sample,
        universe: pd.Index | None,
        places: Places,
        method: Method,
        settings: SolverSettings,
        forward: Estimates | None,
    ) -> None:
        self._mandate = mandate
        self._sample = sample
        self._universe = universe
        self._places = places
        self._method = method
        self._settings = settings
        self._forward = forward
        unlimited = mandate.from_cash() if Need.HOLDINGS in mandate.needs else mandate
        self.regardless = None
        if Need.HOLDINGS not in unlimited.needs:
            self.regardless = self._targets(unlimited, holdings=None)

    def from_holdings(self, holdings: pd.Series, costs: TradeCosts | None = None) -> Targets:
        """Return the targets of an account, under a mandate that reads what it holds.

        A limit on turnover must not change what a point means. So each goes to the portfolio
        within reach whose scores are nearest to those that it would have without that limit.

        Args:
            holdings: The current weights.
            costs: What trading each of the sample's assets costs it, if the objectives read that.
        """
        if costs is not None:
            priced = copy.copy(self)
            priced._sample = replace(self._sample, trade_costs=costs)
            return priced.from_holdings(holdings)
        if holdings.any():
            aims = None if self.regardless is None else self.regardless.losses
            return self._targets(self._mandate, holdings, aims)
        return self.regardless or self._targets(self._mandate.from_cash(), holdings)

    def _targets(
        self, mandate: Mandate, holdings: "pd.Series | None", aims: Floats | None = None
    ) -> Targets:
        count = self._settings.points
        try:
            posed, reasons = loosened(
                mandate, self._sample, self._universe, holdings, self._settings.seed
            )
            if not isinstance(posed, Problem):
                return Targets([self._decision(posed, reasons)] * count)
            limits = [*mandate.margin_limits, *posed.limits]
            weights = self._frontier(posed, limits)
            losses = posed.merits(weights, posed.scores(weights)) * posed.signs
        except TooFewDatesError as error:
            return Targets([Hold(str(error))] * count)
        (efficient,) = non_dominated(losses).nonzero()
        if not len(efficient):
            return Targets([Hold("No allowed portfolio has all of its scores.")] * count)

        if aims is None:
            rows = efficient[self._places.rows_of(losses[efficient])]
        else:
            rows = efficient[_nearest_rows(losses[efficient], aims)]
        decisions = [
            self._decision(chosen, [*reasons, *misses(limits, posed, chosen, "limit")])
            for chosen in weights[rows]
        ]
        assets = weights.shape[1]
        with_equal_weight = np.vstack([weights[rows], np.full(assets, 1 / assets)])
        promises = Promises.of(posed, with_equal_weight)
        expected = promises
        if self._forward is not None:
            forward_sample = self._forward.apply(posed.sample.observed, self._universe)
            expected = Promises.of(replace(posed, sample=forward_sample), with_equal_weight)
        return Targets(decisions, promises, expected, losses[rows])

    def _frontier(self, problem: Problem, limits: list[ObjectiveLimit]) -> Floats:
        """Return its portfolios, or those that come nearest to its limits: (portfolios, assets)."""
        settings = self._settings
        if self._is_swept_by_reward(problem):
            # A sweep is even in the first of its objectives that is linear.
            reward = self._places.reward
            in_order = [problem.objectives[reward], problem.objectives[1 - reward]]
            problem = replace(problem, objectives=in_order)
        else:
            settings = replace(settings, points=max(settings.points, _SEARCHED_POINTS))
        return frontier_or_nearest(problem, limits, self._method, settings)

    def _is_swept_by_reward(self, problem: Problem) -> bool:
        """Whether convex optimisation will land on the places themselves."""
        if isinstance(self._method, Evolutionary) or len(problem.objectives) != 2:
            return False
        forms = [
            convex_form(objective, problem.sample, problem.feasible_set, objective.sign)
            for objective in problem.objectives
        ]
        reward = self._places.reward
        is_convex = isinstance(forms[reward], Linear) and forms[1 - reward] is not None
        return is_convex and problem.feasible_set.cardinality is None

    def _decision(self, weights: Floats, reasons: list[str]) -> Decision:
        target = pd.Series(weights, self._sample.tickers)
        return Compromise(target, " ".join(reasons)) if reasons else target


def _nearest_rows(losses: Floats, aims: Floats) -> Indices:
    """The portfolio nearest to each aim, on the scale of the aims. Both are (rows, objectives)."""
    scale = MinMaxScale.of(aims)
    gaps = scale(losses) - scale(aims)[:, None]
    return np.asarray(np.square(gaps).sum(axis=2).argmin(axis=1))
