"""The weights that `Rebalance` trades to on one date, whether or not its limits can be met."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mofin.backtesting import Compromise, Decision, Hold
from mofin.core import Floats, InfeasibleError
from mofin.market import TooFewDatesError
from mofin.objectives import Batch, Sample
from mofin.pareto import Choice, Goals, non_dominated
from mofin.portfolio.choosing import limits_of, nearest_row, segment_of, vetoes_of
from mofin.portfolio.constraints.feasibility import TurnoverTooLowError
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE
from mofin.portfolio.constraints.limits import ObjectiveLimit
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.optimizers.dispatch import Method, SolverSettings
from mofin.portfolio.optimizers.nearest import nearest_portfolios
from mofin.portfolio.problem import Problem


@dataclass(frozen=True, eq=False)
class TargetFinder:
    """Finds a frontier and chooses from it, giving way only where it must.

    Constraints on weights come first, then limits on objectives, and last vetoes and a segment.

    Attributes:
        choice: The rule that picks a point.
        goals: That rule's goals, as the user gave them.
        optimizer: What finds the frontier.
        settings: How much to solve for.
    """

    choice: Choice
    goals: Goals | None
    optimizer: Method
    settings: SolverSettings

    def target(
        self,
        mandate: Mandate,
        sample: Sample,
        universe: pd.Index | None,
        holdings: "pd.Series | None" = None,
    ) -> Decision:
        """Return the weights, as a `Compromise` if they miss anything, or a `Hold` without data.

        Args:
            mandate: What is asked for.
            sample: The bars to fit on, of the assets that are ready.
            universe: All of the market's tickers.
            holdings: The current weights, if the mandate reads them.

        Raises:
            InfeasibleError: If the constraints on weights contradict each other, whatever the date.
        """
        if holdings is not None and not holdings.any():
            mandate = mandate.from_cash()
        try:
            weights, reasons = self._within_constraints(mandate, sample, universe, holdings)
        except (TooFewDatesError, _NoScoresError) as error:
            return Hold(str(error))
        first_step = weights[: len(sample.tickers)]  # all of it, unless it is a path
        target = pd.Series(first_step, sample.tickers)
        return Compromise(target, " ".join(reasons)) if reasons else target

    def _within_constraints(
        self,
        mandate: Mandate,
        sample: Sample,
        universe: pd.Index | None,
        holdings: "pd.Series | None",
    ) -> tuple[Floats, list[str]]:
        """Return the weights, and a sentence on each thing that they miss."""
        reasons: list[str] = []
        for loosen in (False, True):
            try:
                problem = mandate.problem(sample, universe, holdings, self.settings.seed, loosen)
            except TurnoverTooLowError as error:
                # Holding would let the drift grow, and lock the portfolio out for good.
                went = "It traded as far towards one as max_turnover allows."
                return error.partial_step, [*reasons, str(error), went]
            except InfeasibleError as error:
                reasons = reasons or [str(error)]
                continue
            if loosen:
                if (
                    mandate.constraints.budget
                    > FEASIBILITY_TOLERANCE
                    >= problem.feasible_set.max_budget
                ):
                    break
                reasons.append(_on_loosening(mandate, problem))
            weights, misses = self._within_limits(mandate, problem)
            return weights, [*reasons, *misses]
        # No asset that lists later can mend constraints that all of them together cannot meet.
        whatever_is_held = replace(mandate.constraints, max_turnover=None)
        whatever_is_held.compile(sample.tickers if universe is None else universe)
        return np.zeros(len(sample.tickers)), [*reasons, "It went to cash."]

    def _within_limits(self, mandate: Mandate, problem: Problem) -> tuple[Floats, list[str]]:
        limits = limits_of(self.choice, problem.objectives)
        every_limit = [*mandate.margin_limits, *problem.limits, *limits]
        try:
            weights = self._shortcut(problem)
            if weights is None or not problem.allows(weights).all():
                weights = self.optimizer.solve(problem, self.settings).weights
        except InfeasibleError:
            in_order = list(dict.fromkeys(every_limit))
            weights = nearest_portfolios(replace(problem, limits=in_order), self.settings)
        chosen, reasons = self._chosen(problem, weights, limits)
        return chosen, [*_misses(every_limit, problem, chosen, "limit"), *reasons]

    def _chosen(
        self, problem: Problem, weights: Floats, limits: list[ObjectiveLimit]
    ) -> tuple[Floats, list[str]]:
        scores = problem.scores(weights)
        merits = problem.merits(weights, scores)
        is_efficient = non_dominated(merits * problem.signs)
        if not is_efficient.any():
            raise _NoScoresError("No allowed portfolio has all of its scores.")
        weights = weights[is_efficient]
        try:
            return weights[self.choice.pick(scores[is_efficient], merits[is_efficient])], []
        except InfeasibleError:
            front = Batch(problem.sample, weights)
        vetoes = vetoes_of(self.goals, problem.objectives)
        segment = segment_of(self.choice, problem.objectives, front)
        chosen = weights[nearest_row(front, limits, vetoes, segment)]
        return chosen, [
            *_misses(vetoes, problem, chosen, "goal's veto"),
            *_misses(segment, problem, chosen, f"segment of {self.choice.rule}"),
        ]

    def _shortcut(self, problem: Problem) -> Floats | None:
        """Return a few portfolios among which the choice is sure to be, if such can be found."""
        if self.choice.objective is None:
            return None
        limits = limits_of(self.choice, problem.objectives)
        levels = [(limit.objective, limit.level) for limit in limits]
        return self.optimizer.shortcut(problem, problem.objectives[self.choice.objective], levels)


class _NoScoresError(InfeasibleError):
    """Some objective is undefined for every portfolio, so none is better than another."""


def _on_loosening(mandate: Mandate, problem: Problem) -> str:
    feasible_set = problem.feasible_set
    uninvested = mandate.constraints.budget - feasible_set.budget
    if feasible_set.has_fixed_budget and uninvested > FEASIBILITY_TOLERANCE:
        return f"It kept to every cap, and left {uninvested:.1%} in cash."
    return "It kept to every cap, and held what it could."


def _misses(
    limits: list[ObjectiveLimit], problem: Problem, weights: Floats, what: str
) -> list[str]:
    """Return a sentence on each limit that a portfolio breaks."""
    batch = Batch(problem.sample, weights[None])
    return [
        f"The {what}, {limit}, could not be met: the nearest portfolio has "
        f"{limit.objective.value(batch).item():.4g}."
        for limit in dict.fromkeys(limits)
        if not limit.is_met(batch).item()
    ]
