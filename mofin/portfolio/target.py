"""The weights that `Rebalance` trades to on one date, whether or not its limits can be met."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mofin.backtesting import Compromise, Decision, Hold
from mofin.core import Floats, InfeasibleError
from mofin.market import TooFewDatesError
from mofin.objectives import Batch, Sample, TradeCosts, over_horizon
from mofin.pareto import Choice, Goals, non_dominated
from mofin.portfolio.balanced import Balanced
from mofin.portfolio.choosing import limits_of, nearest_row, segment_of, vetoes_of
from mofin.portfolio.compromises import frontier_or_nearest, loosened, misses
from mofin.portfolio.constraints.limits import ObjectiveLimit, meets_all
from mofin.portfolio.default_choice import balanced_utilities
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.optimizers.dispatch import Evolutionary, Method, SolverSettings
from mofin.portfolio.optimizers.named.base import NoSuchPortfolioError, Optimizer
from mofin.portfolio.optimizers.nearest import nearest_portfolios
from mofin.portfolio.problem import Problem

_FEW_POINTS = SolverSettings(points=2, effort=1.0, seed=0)


@dataclass(frozen=True, eq=False)
class Target:
    """What one date's fit would hold if trading were free.

    Attributes:
        tickers: The assets that were ready.
        weights: (assets,), or a whole path, whose first step is traded.
        reasons: A sentence on each thing that they miss.
        balanced: The choice that gave them, if it weighs the cost of trading.
    """

    tickers: pd.Index
    weights: Floats
    reasons: list[str]
    balanced: Balanced | None = None

    def decision(
        self, holdings: "pd.Series | None" = None, costs: TradeCosts | None = None
    ) -> Decision:
        """Return the weights to trade to, as a `Compromise` if they miss anything.

        Args:
            holdings: The current weights, if they are known.
            costs: What trading each asset costs, if that is known.
        """
        weights = self.weights[: len(self.tickers)]
        if self.balanced is not None and holdings is not None and costs is not None:
            weights = self.balanced.after_costs(weights, holdings, costs)
        target = pd.Series(weights, self.tickers)
        return Compromise(target, " ".join(self.reasons)) if self.reasons else target


class TargetFinder(ABC):
    """Finds a date's target. Constraints on weights come first, and give way only if they must."""

    def target(
        self,
        mandate: Mandate,
        sample: Sample,
        universe: pd.Index | None,
        holdings: "pd.Series | None",
        seed: int,
    ) -> Target | Hold:
        """Return the target, or a `Hold` if the data gives none.

        Args:
            mandate: What is asked for.
            sample: The bars to fit on, of the assets that are ready.
            universe: All of the market's tickers.
            holdings: The current weights, if the mandate reads them.
            seed: For a forecast's model.

        Raises:
            InfeasibleError: If the constraints on weights contradict each other, whatever the date.
        """
        if holdings is not None and not holdings.any():
            mandate = mandate.from_cash()
        try:
            problem, reasons = loosened(mandate, sample, universe, holdings, seed)
            if not isinstance(problem, Problem):
                return Target(sample.tickers, problem, reasons)
            found = self.solve(mandate, problem, universe)
        except (TooFewDatesError, NoTargetError) as error:
            return Hold(str(error))
        return replace(found, tickers=sample.tickers, reasons=[*reasons, *found.reasons])

    @abstractmethod
    def solve(self, mandate: Mandate, problem: Problem, universe: pd.Index | None) -> Target:
        """Return the target of a problem whose constraints on weights can be met.

        Args:
            mandate: What posed it.
            problem: What to solve.
            universe: All of the market's tickers.
        """


@dataclass(frozen=True, eq=False)
class FrontierChoice(TargetFinder):
    """Finds a frontier and chooses from it. Limits on objectives come before vetoes and a segment.

    Attributes:
        choice: The rule that picks a point.
        goals: That rule's goals, as the user gave them.
        method: What finds the frontier.
        settings: How much to solve for.
        expected: The estimates that the rule "balanced" reads, if they are not the mandate's own.
    """

    choice: Choice
    goals: Goals | None
    method: Method
    settings: SolverSettings
    expected: Estimates | None

    def solve(self, mandate: Mandate, problem: Problem, universe: pd.Index | None) -> Target:
        limits = limits_of(self.choice, problem.objectives)
        every_limit = [*mandate.margin_limits, *problem.limits, *limits]
        balanced = None
        if self.choice.is_balanced:
            sample = problem.sample
            if self.expected is not None:
                sample = self.expected.apply(sample.observed, universe)
            balanced = Balanced(problem, sample, limits)
        weights = self._shortcut(problem, limits, balanced)
        if weights is None:
            weights = frontier_or_nearest(problem, every_limit, self.method, self.settings)
        chosen, reasons = self._chosen(problem, weights, limits, balanced, mandate.horizon)
        reasons = [*misses(every_limit, problem, chosen, "limit"), *reasons]
        return Target(problem.sample.tickers, chosen, reasons, balanced)

    def _chosen(
        self,
        problem: Problem,
        weights: Floats,
        limits: list[ObjectiveLimit],
        balanced: Balanced | None,
        horizon: int,
    ) -> tuple[Floats, list[str]]:
        scores = problem.scores(weights)
        is_plain_best = self.choice.objective is not None and not (limits or self.choice.segment)
        if len(weights) == 1 and is_plain_best and not self.goals and np.isfinite(scores).all():
            return weights[0], []
        merits = problem.merits(weights, scores)
        is_efficient = non_dominated(merits * problem.signs)
        if not is_efficient.any():
            raise NoTargetError("No allowed portfolio has all of its scores.")
        weights = weights[is_efficient]
        front = Batch(problem.sample, weights)
        other_scores = None
        if (other := self.choice.other_objective) is not None:
            other_scores = over_horizon(other, horizon).for_ranking().value(front)
        with suppress(InfeasibleError):
            row = self.choice.pick(
                scores[is_efficient],
                merits[is_efficient],
                utilities=None
                if balanced is None
                else balanced_utilities(balanced.expected, weights),
                other_scores=other_scores,
            )
            return weights[row], []
        vetoes = vetoes_of(self.goals, problem.objectives)
        segment = segment_of(self.choice, problem.objectives, front)
        chosen = weights[nearest_row(front, limits, vetoes, segment)]
        return chosen, [
            *misses(vetoes, problem, chosen, "goal's veto"),
            *misses(segment, problem, chosen, f"segment of {self.choice.rule}"),
        ]

    def _shortcut(
        self, problem: Problem, limits: list[ObjectiveLimit], balanced: Balanced | None
    ) -> Floats | None:
        """Return a few portfolios among which the choice is sure to be, if such can be found."""
        if balanced is not None and not isinstance(self.method, Evolutionary):
            return None if balanced.exact_best is None else balanced.exact_best[None]
        if self.choice.objective is None:
            return None
        objective = problem.objectives[self.choice.objective]
        # A constraint on one of two objectives cuts the frontier short, as a choice's limit does.
        cuts = []
        if len(problem.objectives) == 2:
            cuts = [
                each for each in problem.nonlinear_limits() if each.objective in problem.objectives
            ]
        with suppress(InfeasibleError):  # solving the frontier then finds the nearest
            levels = [(limit.objective, limit.level) for limit in (*limits, *cuts)]
            weights = self.method.shortcut(problem, objective, levels)
            if weights is None:
                return None
            weights = weights[meets_all(cuts, Batch(problem.sample, weights))]
            if len(weights) and problem.allows(weights).all():
                return weights
        return None


@dataclass(frozen=True, eq=False)
class OptimizerTarget(TargetFinder):
    """Holds an optimizer's portfolio, or its fallback on a date when that is undefined.

    Attributes:
        optimizer: A built-in one, or a user's.
    """

    optimizer: Optimizer

    def solve(self, mandate: Mandate, problem: Problem, universe: pd.Index | None) -> Target:
        tickers = problem.sample.tickers
        try:
            return Target(tickers, self.optimizer.weights(problem), [])
        except NoSuchPortfolioError as error:
            if error.fallback is None:
                raise NoTargetError(str(error)) from error
            return Target(tickers, error.fallback, [str(error), f"It held {error.fallback_name}."])
        except InfeasibleError as error:
            if not problem.limits:
                raise NoTargetError(str(error)) from error
        in_order = [*mandate.margin_limits, *problem.limits]
        nearest = nearest_portfolios(replace(problem, limits=in_order), _FEW_POINTS)[0]
        return Target(tickers, nearest, misses(in_order, problem, nearest, "limit"))


class NoTargetError(InfeasibleError):
    """The data of this date makes no portfolio better than another."""
