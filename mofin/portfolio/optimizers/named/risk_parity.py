"""Risk parity: each asset bears an equal, or a stated, share of the portfolio's variance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import Floats, InfeasibleError, Mask, Note, NoteKind, checks, listing, suggestion
from mofin.portfolio.constraints.constraints import OTHER_TICKERS, Constraints
from mofin.portfolio.optimizers import exact
from mofin.portfolio.optimizers.named.base import ConstraintKind, NoSuchPortfolioError
from mofin.portfolio.optimizers.named.long_only import LongOnlyOptimizer, among
from mofin.portfolio.optimizers.named.risk_budgeting import budgeted_weights
from mofin.portfolio.optimizers.named.riskless import fully_hedged_reason, is_riskless
from mofin.portfolio.optimizers.named.tangency import NoRiskError
from mofin.portfolio.problem import Problem

Budgets = Mapping[str, float] | pd.Series

_SMALLEST_MISS_NOTED = 1e-4


class RiskParity(LongOnlyOptimizer):
    """Equal risk contributions, or those of a risk budget.

    It has the least volatility over Π w_i^b_i, for budgets b. Without limits that gives each asset
    exactly its share of the variance. Limits are always kept, and a note says if shares then miss.

    Args:
        budgets: Each ticker's share of the risk, in any unit: they are scaled to sum to 1 over the
            assets that can be held. "*" gives each of the rest theirs. Equal unless given.
    """

    name = saved_as = "risk_parity"

    def __init__(self, budgets: Budgets | None = None) -> None:
        self.budgets = None if budgets is None else _checked(budgets)

    def describe(self) -> str:
        return "risk parity" if self.budgets is None else "risk parity with budgets"

    def check(self, constraints: Constraints, universe: pd.Index | None = None) -> None:
        super().check(constraints)
        if self.budgets is None or universe is None:
            return
        known = {OTHER_TICKERS, *universe.tolist()}
        if unknown := [ticker for ticker in self.budgets if ticker not in known]:
            hint = suggestion(unknown[0], universe)
            raise ValueError(f"budgets names {listing(unknown)}, not in the data. {hint}")

    def notes(self, problem: Problem, weights: Floats) -> list[str]:
        notes = super().notes(problem, weights)
        is_sized = (weights > 0) & ~is_riskless(problem.sample)
        if not is_sized.any():
            return notes
        tickers = problem.sample.tickers[is_sized]
        contributions = (weights * (problem.sample.covariance @ weights))[is_sized]
        shares = contributions / contributions.sum()
        budgets = self._shares_of(tickers)
        worst = int(np.abs(shares - budgets).argmax())
        if abs(shares[worst] - budgets[worst]) > _SMALLEST_MISS_NOTED:
            text = (
                "The constraints keep the shares of risk from their budgets. The furthest is "
                f"{tickers[worst]}, with {shares[worst]:.2%} for {budgets[worst]:.2%}."
            )
            notes.append(Note(text, NoteKind.METHOD))
        return notes

    def _divide(self, problem: Problem, is_sized: Mask, others: Floats) -> Floats:
        sample = problem.sample
        total = problem.feasible_set.budget - others.sum()
        rows, most = self._limits(problem)
        # For weights that sum to the total, row·w ≤ most is (row − most / total)·w ≤ 0.
        cone = rows[:, is_sized] - ((most - rows @ others) / total)[:, None]
        covariance = among(sample.covariance, np.flatnonzero(is_sized))
        try:
            shares = budgeted_weights(covariance, self._shares_of(sample.tickers[is_sized]), cone)
        except NoRiskError:
            raise NoSuchPortfolioError(fully_hedged_reason(self.name)) from None
        except InfeasibleError:
            exact.check_each_limit(problem)  # which names the limit, if one alone is at fault
            raise
        return np.asarray(total * shares / shares.sum())

    def _limits(self, problem: Problem) -> tuple[Floats, Floats]:
        """Return every limit that could bind as rows·w ≤ most: (limits, assets) and (limits,)."""
        feasible_set = problem.feasible_set
        limits = self._linear_limits(problem)
        if any(limit.form.trades for limit in limits):
            reason = self.refuses[ConstraintKind.TURNOVER]
            raise ValueError(f"{self.name} cannot take a limit that counts trading: {reason}")
        identity = np.eye(feasible_set.dimension)
        is_capped = feasible_set.upper < feasible_set.budget
        has_floor = feasible_set.lower > 0
        sums, low, high = (part[1:] for part in feasible_set.rows)  # the first is the budget
        blocks: list[tuple[Floats, Floats | float]] = [
            (identity[is_capped], feasible_set.upper[is_capped]),
            (-identity[has_floor], -feasible_set.lower[has_floor]),
            (sums, high),
            (-sums, -low),
            *((limit.form.coefficients, limit.most - limit.form.constant) for limit in limits),
        ]
        rows = np.vstack([block for block, _ in blocks])
        most = np.hstack([level for _, level in blocks])
        return rows[np.isfinite(most)], most[np.isfinite(most)]

    def _shares_of(self, tickers: pd.Index) -> Floats:
        """Return the budgets of some assets, scaled to sum to 1."""
        budgets = self.budgets or {OTHER_TICKERS: 1.0}
        if OTHER_TICKERS not in budgets and (unnamed := tickers.difference(list(budgets)).tolist()):
            raise ValueError(
                f"budgets has no share for {listing(unnamed)}. Name each ticker, or give the share "
                f"of each of the rest under {OTHER_TICKERS!r}."
            )
        for_others = budgets.get(OTHER_TICKERS)
        shares = np.array([budgets.get(ticker, for_others) for ticker in tickers.tolist()])
        return np.asarray(shares / shares.sum())


def _checked(budgets: Budgets) -> dict[str, float]:
    if not hasattr(budgets, "items") or not len(budgets):
        raise TypeError("budgets gives a share of risk by ticker, as in {'SPY': 2, '*': 1}.")
    checked: dict[str, float] = {}
    for ticker, share in budgets.items():
        if str(ticker) in checked:
            raise ValueError(f"budgets names {ticker} twice.")
        if checks.number(f"The risk budget of {ticker}", share) <= 0:
            raise ValueError(
                f"The risk budget of {ticker} must be above zero. To hold none of an asset, leave "
                "it out of the data or give it a max_weight of 0."
            )
        checked[str(ticker)] = float(share)
    return checked
