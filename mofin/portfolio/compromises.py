"""One date's problem and its frontier, whether or not the limits can be met on that date."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, InfeasibleError, listing
from mofin.objectives import Batch, Sample
from mofin.portfolio.constraints.feasibility import TurnoverTooLowError
from mofin.portfolio.constraints.feasible_set import FEASIBILITY_TOLERANCE
from mofin.portfolio.constraints.limits import ObjectiveLimit
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.optimizers.dispatch import Method, SolverSettings
from mofin.portfolio.optimizers.nearest import nearest_portfolios
from mofin.portfolio.problem import Problem


class Loosened(NamedTuple):
    """What a mandate asks on one date.

    Attributes:
        problem: What to solve, or the only weights that are left if nothing is allowed: (assets,).
        reasons: A sentence on each constraint that had to give way.
    """

    problem: Problem | Floats
    reasons: list[str]


def loosened(
    mandate: Mandate,
    sample: Sample,
    universe: pd.Index | None,
    holdings: "pd.Series | None",
    seed: int,
) -> Loosened:
    """Return a date's problem, with its constraints on weights loosened only if they must be.

    Args:
        mandate: What is asked for.
        sample: The bars to fit on, of the assets that are ready.
        universe: All of the market's tickers.
        holdings: The current weights, if the mandate reads them.
        seed: For a forecast's model.

    Raises:
        InfeasibleError: If the constraints on weights contradict each other, whatever the date.
    """
    reasons: list[str] = []
    for loosen in (False, True):
        try:
            problem = mandate.problem(sample, universe, holdings, seed, loosen)
        except TurnoverTooLowError as error:
            # Holding would let the drift grow, and lock the portfolio out for good.
            went = "It traded as far towards one as max_turnover allows."
            return Loosened(error.partial_step, [*reasons, str(error), went])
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
        return Loosened(problem, [*reasons, *mandate.constraints.missed_outside(sample)])
    # No asset that lists later can mend constraints that all of them together cannot meet.
    whatever_is_held = replace(mandate.constraints, max_turnover=None)
    whatever_is_held.compile(sample.tickers if universe is None else universe)
    return Loosened(np.zeros(len(sample.tickers)), [*reasons, "It went to cash."])


def frontier_or_nearest(
    problem: Problem, limits: list[ObjectiveLimit], method: Method, settings: SolverSettings
) -> Floats:
    """Return the frontier, or else the portfolios nearest to its limits: (portfolios, assets).

    Args:
        problem: What to solve.
        limits: Every limit on objectives, those that matter most first.
        method: What finds the frontier.
        settings: How much to solve for.
    """
    try:
        return method.solve(problem, settings).weights
    except InfeasibleError:
        return nearest_portfolios(replace(problem, limits=list(dict.fromkeys(limits))), settings)


def misses(limits: list[ObjectiveLimit], problem: Problem, weights: Floats, what: str) -> list[str]:
    """Return a sentence on each limit that a portfolio breaks.

    Args:
        limits: Those to check.
        problem: Has the data to measure them on.
        weights: (assets,).
        what: What to call a limit.
    """
    batch = Batch(problem.sample, weights[None])
    return [
        f"The {what}, {limit}, could not be met: the nearest portfolio has "
        f"{limit.objective.value(batch).item():.4g}."
        for limit in dict.fromkeys(limits)
        if not limit.is_met(batch).item()
    ]


def _on_loosening(mandate: Mandate, problem: Problem) -> str:
    feasible_set = problem.feasible_set
    uninvested = mandate.constraints.budget - feasible_set.budget
    leaves_cash = feasible_set.has_fixed_budget and uninvested > FEASIBILITY_TOLERANCE
    if keywords := mandate.constraints.moving_keywords:
        cash = f", and left {uninvested:.1%} in cash" if leaves_cash else ""
        return f"It came as near to {listing(keywords)} as the other constraints allow{cash}."
    if leaves_cash:
        return f"It kept to every cap, and left {uninvested:.1%} in cash."
    return "It kept to every cap, and held what it could."
