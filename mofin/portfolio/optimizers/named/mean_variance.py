"""The three portfolios that are quadratic programs, and so take any convex limit on weights."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from mofin.core import Floats, InfeasibleError, Note, NoteKind
from mofin.objectives import NO_RISK, Linear, Need, Quadratic, Sample
from mofin.portfolio.constraints.polytope import LinearLimit
from mofin.portfolio.optimizers import exact
from mofin.portfolio.optimizers.conic.levels import risk_limits
from mofin.portfolio.optimizers.conic.program import RiskLimit
from mofin.portfolio.optimizers.convex.problem import ConvexProblem
from mofin.portfolio.optimizers.named.base import SEARCH_INSTEAD, NoSuchPortfolioError, Optimizer
from mofin.portfolio.optimizers.named.riskless import (
    fully_hedged_reason,
    is_fully_hedged,
    riskless_notes,
    volatilities_of,
    without_riskless,
)
from mofin.portfolio.optimizers.named.tangency import NoRewardError, NoRiskError, tangency_weights
from mofin.portfolio.problem import Problem

_SCALING_STEPS = 60


class MinVolatility(Optimizer):
    """The least wᵀΣw."""

    name = saved_as = "min_volatility"

    def weights(self, problem: Problem) -> Floats:
        limits, of_risks = _convex_limits(self.name, problem)
        feasible_set = problem.feasible_set
        no_gain = Linear(np.zeros(feasible_set.dimension))
        variance = Quadratic(problem.sample.risk_model)
        try:
            convex = ConvexProblem(no_gain, variance, feasible_set, limits, of_risks)
        except InfeasibleError:
            exact.check_each_limit(problem)  # which names the limit, if one alone is at fault
            raise
        return np.asarray(convex.weights([convex.min_risk])[0])

    def describe(self) -> str:
        return "least volatility"

    def notes(self, problem: Problem, weights: Floats) -> list[str]:
        if not weights.any():
            return [Note("The least risk is to hold nothing.", NoteKind.METHOD)]
        if is_fully_hedged(weights, problem.sample.covariance):
            text = "These positions cancel exactly on these dates, which says little of later ones."
            return [Note(text, NoteKind.METHOD)]
        return []


class _BestRatio(Optimizer):
    """The greatest linear reward over volatility."""

    def weights(self, problem: Problem) -> Floats:
        sample = problem.sample
        limits, of_risks = _convex_limits(self.name, problem)
        problem = replace(problem, feasible_set=without_riskless(problem))
        try:
            weights = tangency_weights(
                self._rewards(sample), sample.covariance, problem.feasible_set, limits
            )
            if of_risks and not problem.allows(weights[None]).item():
                weights = _best_ratio_within(self._rewards(sample), problem, limits, of_risks)
        except NoRewardError:
            raise _undefined(self._no_reward_reason(sample), problem) from None
        except NoRiskError:
            raise _undefined(fully_hedged_reason(self.name), problem) from None
        except InfeasibleError:
            exact.check_each_limit(problem)  # which names the limit, if one alone is at fault
            raise
        return weights if problem.feasible_set.budget else _scaled_up(weights, problem)

    def notes(self, problem: Problem, weights: Floats) -> list[str]:
        return riskless_notes(problem.sample)

    @abstractmethod
    def _rewards(self, sample: Sample) -> Floats:
        """Return each asset's reward: (assets,)."""

    @abstractmethod
    def _no_reward_reason(self, sample: Sample) -> str:
        """Return the error's text for when no allowed portfolio has a reward."""


class MaxSharpe(_BestRatio):
    """The greatest return above the risk-free rate, over volatility: the tangency portfolio."""

    name = saved_as = "max_sharpe"
    needs = frozenset({Need.RISK_FREE})
    reads_means = True

    def describe(self) -> str:
        return "best Sharpe ratio"

    def _rewards(self, sample: Sample) -> Floats:
        return sample.mean - sample.risk_free / sample.periods_per_year

    def _no_reward_reason(self, sample: Sample) -> str:
        return (
            "No allowed portfolio is expected to beat the risk-free rate of "
            f"{sample.risk_free:.2%}, so the best Sharpe ratio would only reward more risk."
        )


class MaxDiversification(_BestRatio):
    """The greatest weighted sum of the assets' volatilities, over the portfolio's volatility."""

    name = saved_as = "max_diversification"

    def describe(self) -> str:
        return "maximum diversification"

    def _rewards(self, sample: Sample) -> Floats:
        return volatilities_of(sample)

    def _no_reward_reason(self, sample: Sample) -> str:
        return "No allowed portfolio is long on balance, so none has a diversification ratio."


def _convex_limits(name: str, problem: Problem) -> tuple[list[LinearLimit], list[RiskLimit]]:
    """Return the limits on objectives, all of which must be convex."""
    for limit in problem.nonlinear_limits():
        if not risk_limits(replace(problem, limits=[limit])):
            raise ValueError(
                f"{name} cannot take the limit {limit}, which is not convex. {SEARCH_INSTEAD}"
            )
    return problem.linear_limits(), risk_limits(problem)


def _best_ratio_within(
    rewards: Floats, problem: Problem, limits: list[LinearLimit], of_risks: list[RiskLimit]
) -> Floats:
    """Return the best ratio under limits on risks, which is the peak along their frontier."""
    covariance = problem.sample.risk_model

    def ratio(weights: Floats) -> float:
        variance = max(float(weights @ covariance @ weights), NO_RISK**2)
        return float(rewards @ weights / np.sqrt(variance))

    variance = Quadratic(covariance)
    convex = ConvexProblem(Linear(rewards), variance, problem.feasible_set, limits, of_risks)
    best = max(convex.weights([convex.peak(ratio), convex.min_risk, convex.max_return]), key=ratio)
    if ratio(best) <= 0:
        raise NoRewardError
    return np.asarray(best)


def _undefined(reason: str, problem: Problem) -> NoSuchPortfolioError:
    fallback = MinVolatility().weights(problem)
    return NoSuchPortfolioError(reason, fallback, "the portfolio of least volatility")


def _scaled_up(weights: Floats, problem: Problem) -> Floats:
    """Return the largest allowed multiple of weights that sum to zero. All have the same ratio."""
    feasible_set = problem.feasible_set
    low = 1.0
    high = np.abs([feasible_set.lower, feasible_set.upper]).max() / np.abs(weights).max()
    for _ in range(_SCALING_STEPS):
        middle = (low + high) / 2
        if problem.allows(middle * weights[None]).item():
            low = middle
        else:
            high = middle
    return np.asarray(np.clip(low * weights, feasible_set.lower, feasible_set.upper))
