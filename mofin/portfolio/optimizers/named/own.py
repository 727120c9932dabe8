"""A user's own optimizer: one function, whose answer is checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mofin.core import Floats, listing
from mofin.objectives import Batch, Need
from mofin.portfolio.optimizers.named.base import ConstraintKind, Optimizer
from mofin.portfolio.problem import Problem

# Other solvers stop short of exact. Weights that miss a constraint by no more are moved onto it.
_SOLVER_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class OptimizerInputs:
    """What your own optimizer is given. All of it is by ticker, in one order, and yours to change.

    Attributes:
        mean: Expected returns, by the estimates. They are annual, or as given in Moments.
        covariance: Their covariance, in the same way.
        returns: Returns by date: the history, or the estimates' scenarios. None for Moments.
        risk_free: The risk-free rate, in the same unit as `mean`.
        min_weight: The least allowed weights.
        max_weight: The greatest allowed weights.
        budget: What the weights must sum to. On margin, the most that they may.
    """

    mean: pd.Series
    covariance: pd.DataFrame
    returns: pd.DataFrame | None
    risk_free: float
    min_weight: pd.Series
    max_weight: pd.Series
    budget: float


OptimizerFunction = Callable[[OptimizerInputs], Any]


class OwnOptimizer(Optimizer):
    """A function as an optimizer. Its weights must meet every constraint, or they are refused.

    Args:
        function: From `OptimizerInputs` to weights: a Series or a dict by ticker, in which those
            left out are zero, or an array in the inputs' order.
    """

    needs = frozenset({Need.RISK_FREE})
    refuses: ClassVar[Mapping[ConstraintKind, str]] = {}
    reads_means = True
    is_exact = False

    def __init__(self, function: OptimizerFunction) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def describe(self) -> str:
        return f"your own optimizer, {self.name}"

    def weights(self, problem: Problem) -> Floats:
        feasible_set = problem.feasible_set
        weights = self._aligned(self.function(_inputs_of(problem)), feasible_set.tickers)
        if feasible_set.violation(weights[None]).item() > _SOLVER_ROUNDING:
            raise ValueError(f"{self.name} gave {_what_is_broken(weights, problem)}.")
        if feasible_set.has_fixed_budget and feasible_set.budget:  # most often this is enough
            weights = weights.clip(feasible_set.lower, feasible_set.upper)
            weights *= feasible_set.budget / weights.sum()
        cleaned = feasible_set.clean(weights[None])
        batch = Batch(problem.sample, cleaned)
        for limit in problem.limits:
            if limit.excess(batch).item() > _SOLVER_ROUNDING:
                score = limit.objective.value(batch).item()
                raise ValueError(f"{self.name} broke the limit {limit}, with {score:.6g}.")
        return np.asarray(cleaned[0])

    def _aligned(self, answer: Any, tickers: pd.Index) -> Floats:
        """Return an answer as finite weights in the order of the tickers."""
        if isinstance(answer, Mapping | pd.Series):
            by_ticker = pd.Series(answer).rename(str)
            if unknown := by_ticker.index.difference(tickers).tolist():
                raise ValueError(
                    f"{self.name} gave weights to {listing(unknown)}, not among its inputs."
                )
            if by_ticker.index.has_duplicates:
                twice = by_ticker.index[by_ticker.index.duplicated()]
                raise ValueError(f"{self.name} gave more than one weight to {listing(twice)}.")
            answer = by_ticker.reindex(tickers, fill_value=0.0)
        try:
            weights = np.array(answer, dtype=float)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape != (len(tickers),):
            raise TypeError(
                f"{self.name} must return weights: a Series or a dict by ticker, or {len(tickers)} "
                "numbers in the order of its inputs."
            )
        if not np.isfinite(weights).all():
            undefined = listing(tickers[~np.isfinite(weights)])
            raise ValueError(f"{self.name} gave no finite weight to {undefined}.")
        return weights


def _inputs_of(problem: Problem) -> OptimizerInputs:
    sample = problem.sample
    tickers = sample.tickers
    feasible_set = problem.feasible_set
    returns = None
    if sample.history is not None:
        returns = pd.DataFrame(sample.returns, sample.dates, tickers, copy=True)
    return OptimizerInputs(
        mean=pd.Series(sample.mean * sample.periods_per_year, tickers),
        covariance=pd.DataFrame(sample.covariance * sample.periods_per_year, tickers, tickers),
        returns=returns,
        risk_free=sample.risk_free,
        min_weight=pd.Series(feasible_set.lower, tickers, copy=True),
        max_weight=pd.Series(feasible_set.upper, tickers, copy=True),
        budget=feasible_set.max_budget,
    )


def _what_is_broken(weights: Floats, problem: Problem) -> str:
    """Return the first constraint that some weights break, in words that follow "gave"."""
    allowed = problem.feasible_set
    ranges = [("weights that sum to", weights.sum(), allowed.budget, allowed.max_budget)]
    names = [f"{ticker} a weight of" for ticker in allowed.tickers]
    ranges += zip(names, weights, allowed.lower, allowed.upper, strict=True)
    for row in allowed.named_rows:
        subject = f"{row.name} a weight of" if row.is_group else f"an exposure to {row.name} of"
        ranges.append((subject, row.coefficients @ weights, row.low, row.high))
    ranges.append(("a leverage of", np.abs(weights).sum(), 0, allowed.max_leverage))
    turnover = np.abs(weights - allowed.holdings).sum() / 2
    ranges.append(("a turnover of", turnover, 0, allowed.max_traded / 2))
    for subject, value, least, most in ranges:
        if value < least - _SOLVER_ROUNDING:
            return f"{subject} {value:.6g}, and the constraints ask for at least {least:g}"
        if value > most + _SOLVER_ROUNDING:
            return f"{subject} {value:.6g}, and the constraints allow at most {most:g}"
    return "weights that break the limits on the number or least size of positions"
