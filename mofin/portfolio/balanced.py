"""The rule "balanced" as `Rebalance` applies it: the best utility, net of the cost of trading."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mofin.backtesting import DailyBars
from mofin.core import Floats, largest_fraction
from mofin.objectives import Batch, Linear, Quadratic, Sample, TradeCosts
from mofin.portfolio.constraints.limits import ObjectiveLimit, meets_all
from mofin.portfolio.estimation.prior import balanced_aversion
from mofin.portfolio.optimizers.conic.levels import risk_limits
from mofin.portfolio.optimizers.convex.utility import greatest_utility
from mofin.portfolio.problem import Problem

# A trade must pay for itself within this time, which is about as long as a forecast of risk lasts.
_PAYBACK_BARS = DailyBars(21, fewest=1)


@dataclass(frozen=True, eq=False)
class Balanced:
    """One date's balanced choice.

    Attributes:
        problem: The objectives and what is allowed.
        expected: The same assets, with the estimates that the utility reads.
        limits: Those of the choice, beside the problem's own.
    """

    problem: Problem
    expected: Sample
    limits: list[ObjectiveLimit]

    @cached_property
    def exact_best(self) -> Floats | None:
        """The best portfolio, if it is sure to be on the frontier and can be solved for."""
        if not self._is_mean_against_variance():
            return None
        best = self._greatest(Linear(self.expected.mean))
        return best if best is not None and self._allows(best) else None

    def after_costs(self, target: Floats, holdings: pd.Series, costs: TradeCosts) -> Floats:
        """Return the weights on the way to a target at which a further trade would not pay.

        Args:
            target: The choice if trading were free: (assets,).
            holdings: The current weights by ticker.
            costs: What trading each asset costs.
        """
        sample = self.expected
        held = holdings.reindex(sample.tickers, fill_value=0.0).to_numpy()
        # A first purchase must be paid for in any case, but its impact can be spread.
        is_costly = np.any(costs.impact) or (np.any(costs.rates) and held.any())
        if not (is_costly and self._aversion):
            return target
        payback = _PAYBACK_BARS.on_bars_of(sample.periods_per_year)
        # A point of another frontier is treated as the best: these means would make it so.
        is_exact = self.exact_best is not None
        means = sample.mean if is_exact else 2 * self._aversion * (sample.risk_model @ target)
        gain = Linear(means, trading=-costs.rates / payback, impact=-costs.impact / payback)
        nearer = self._greatest(gain, held)
        if nearer is None:
            return target
        if self._allows(nearer):
            return nearer
        if self.problem.feasible_set.cardinality is not None or not self._allows(target):
            return target
        part = largest_fraction(lambda part: self._allows(target + part * (nearer - target)))
        return target + part * (nearer - target)

    @cached_property
    def _aversion(self) -> float:
        return balanced_aversion(self.expected)

    def _greatest(self, gain: Linear, held: Floats | None = None) -> Floats | None:
        feasible_set = self.problem.feasible_set
        if not (feasible_set.has_fixed_budget and self._aversion):
            return None
        if held is not None:
            feasible_set = replace(feasible_set, holdings=held)
        problem = replace(self.problem, limits=[*self.problem.limits, *self.limits])
        limits = problem.linear_limits()
        return greatest_utility(
            gain,
            self.expected.risk_model,
            self._aversion,
            feasible_set,
            limits,
            risk_limits(problem),
        )

    def _allows(self, weights: Floats) -> bool:
        rows = weights[None]
        within_limits = meets_all(self.limits, Batch(self.problem.sample, rows))
        return bool((self.problem.allows(rows) & within_limits).item())

    def _is_mean_against_variance(self) -> bool:
        sample = self.problem.sample
        objectives = self.problem.objectives
        if sample is not self.expected or len(objectives) != 2:
            return False
        has_mean = has_variance = False
        for objective in objectives:
            if objective.reads_means and isinstance(form := objective.form(sample), Linear):
                has_mean = not form.trades
            elif objective.reads_covariance and isinstance(
                form := objective.form(sample), Quadratic
            ):
                has_variance = form.matrix is sample.risk_model and form.centre is None
        return has_mean and has_variance
