"""`optimize`: one portfolio that is known by name, such as risk parity."""

import numpy as np
import pandas as pd

from mofin.backtesting import BacktestConfig
from mofin.core import Floats, Note, NoteKind, listing
from mofin.market import DateLike, MarketLike, Moments
from mofin.objectives import Sample, find_cash_funds, get_objective
from mofin.pareto import CHOSEN_UNTIL, Front
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.mandate import DEFAULT_OBJECTIVES, Holdings, Mandate
from mofin.portfolio.optimizers.named.base import Optimizer
from mofin.portfolio.optimizers.named.registry import OptimizerLike, get_optimizer
from mofin.portfolio.optimizers.named.risk_parity import Budgets
from mofin.portfolio.optimizers.named.riskless import volatilities_of
from mofin.portfolio.planned_account import config_attachment
from mofin.portfolio.posing import Posed, pose_on
from mofin.portfolio.problem import Solution
from mofin.portfolio.report import notes_of

_MUCH_CASH = 0.25
# The Series has no score of return, so its notes warn of means only if those chose it.
_RISKS_ALONE = ("volatility", "variance")


def optimize(
    market: MarketLike | Moments,
    name: OptimizerLike,
    *,
    constraints: Constraints | None = None,
    estimates: Estimates | str | None = None,
    budgets: Budgets | None = None,
    linkage: str | None = None,
    holdings: Holdings | None = None,
    missing: str | None = None,
) -> pd.Series:
    """Return the weights of one portfolio, by ticker.

    Its `attrs` hold `notes`, the annual `risk_free` rate and, for prices, `chosen_until`: the last
    bar that chose it, by which a backtest of these weights knows what is in sample.

    Args:
        market: A Market, a DataFrame of prices, or Moments.
        name: "max_sharpe", "min_volatility", "risk_parity", "hrp" or "max_diversification". Or an
            `Optimizer`, or your own function from `portfolio.OptimizerInputs` to weights.
        constraints: Limits on weights. Long-only and fully invested unless given. One that the
            optimizer cannot take is an error that says why.
        estimates: How to estimate means and covariance: "historical" unless given, "forward", or
            an Estimates.
        budgets: For "risk_parity": each ticker's share of the risk, in any unit, with "*" for each
            of the rest. Equal unless given.
        linkage: For "hrp": the distance between clusters, such as "single". "ward" unless given.
        holdings: Your current weights by ticker, which a limit on turnover counts from.
        missing: What to do about short histories: "error", "drop" those tickers or "trim" those
            dates. The market's own setting unless given.

    Raises:
        InfeasibleError: If the constraints cannot be met, or the portfolio does not exist, as when
            nothing beats the risk-free rate.
    """
    optimizer = get_optimizer(name, budgets=budgets, linkage=linkage)
    objectives = DEFAULT_OBJECTIVES if optimizer.reads_means else _RISKS_ALONE
    if isinstance(constraints, Constraints):
        optimizer.check(constraints)
    mandate = Mandate(objectives, constraints, estimates)
    posed, weights = _solved(market, optimizer, mandate, holdings, None, missing)
    sample = posed.problem.sample
    worst_returns = None
    if sample.history is not None:
        worst_returns = (sample.history @ weights).min(keepdims=True)
    exposures = np.abs(weights).sum(keepdims=True)
    notes = notes_of(posed.mandate, sample, exposures, worst_returns, has_holdout=False)

    portfolio = pd.Series(weights, sample.tickers, name=optimizer.name)
    portfolio.attrs["notes"] = [*notes, *_own_notes(optimizer, posed, weights)]
    portfolio.attrs["risk_free"] = sample.risk_free
    if sample.dates is not None:
        portfolio.attrs[CHOSEN_UNTIL] = sample.dates[-1].isoformat()
    return portfolio


def optimized_front(
    market: MarketLike | Moments,
    name: OptimizerLike,
    *,
    constraints: Constraints | None = None,
    estimates: Estimates | str | None = None,
    holdings: Holdings | None = None,
    holdout: "float | DateLike | None" = None,
    missing: str | None = None,
) -> Front:
    """Return the portfolio of `optimize` as a Front of one row, which has scores, a page and files.

    Args:
        market: A Market, a DataFrame of prices, or Moments.
        name: A name that `optimize` takes, your own function, or an `Optimizer` such as
            `RiskParity(budgets)` or `HierarchicalRiskParity(linkage)`.
        constraints: Limits on weights. Long-only and fully invested unless given.
        estimates: How to estimate means and covariance. "historical" unless given.
        holdings: Your current weights by ticker. They are scored beside it, and turnover counts
            from them.
        holdout: Keep this fraction of the last bars, or those from this date on, out of the fit,
            and score the portfolio on them as `front.holdout`.
        missing: What to do about short histories: "error", "drop" those tickers or "trim" those
            dates. The market's own setting unless given.
    """
    optimizer = get_optimizer(name)
    mandate = Mandate(DEFAULT_OBJECTIVES, constraints, estimates)
    optimizer.check(mandate.constraints)
    posed, weights = _solved(market, optimizer, mandate, holdings, holdout, missing)
    solution = Solution(weights[None], optimizer.is_exact, optimizer.describe())
    front = posed.front_of(solution)
    front.chosen = front.solutions.index[0]
    front.facts["Method"] = optimizer.describe()
    sharpe = get_objective("sharpe").of(posed.problem.sample, weights)
    if np.isfinite(sharpe):
        front.details["sharpe"] = sharpe
        front.facts["Sharpe ratio"] = f"{sharpe:.2f}"
    front.notes += _own_notes(optimizer, posed, weights)
    config = BacktestConfig(margin=posed.mandate.constraints.margin)
    front.attachments.update(config_attachment(config))
    return front


def _solved(
    market: MarketLike | Moments,
    optimizer: Optimizer,
    mandate: Mandate,
    holdings: Holdings | None,
    holdout: "float | DateLike | None",
    missing: str | None,
) -> tuple[Posed, Floats]:
    posed = pose_on(
        market, mandate, optimizer.needs, holdings=holdings, holdout=holdout, missing=missing
    )
    optimizer.check(mandate.constraints, posed.universe)
    return posed, optimizer.weights(posed.problem)


def _own_notes(optimizer: Optimizer, posed: Posed, weights: Floats) -> list[str]:
    return [*optimizer.notes(posed.problem, weights), *_on_cash(posed.problem.sample, weights)]


def _on_cash(sample: Sample, weights: Floats) -> list[str]:
    """Whatever avoids risk fills up with a cash-like fund, which is seldom what was wanted."""
    if sample.history is None:  # Moments do not say how long their period is
        return []
    year = sample.periods_per_year
    funds = find_cash_funds(sample.mean * year, volatilities_of(sample) * year**0.5)
    funds = funds[weights[funds] > 0]
    in_cash = weights[funds].sum()
    if in_cash <= _MUCH_CASH * np.abs(weights).sum():
        return []
    text = (
        f"{in_cash:.0%} is in {listing(sample.tickers[funds])}, which is nearly cash. Leave "
        "it out, or cap it with max_weight, for a portfolio of the risky assets."
    )
    return [Note(text, NoteKind.METHOD)]
