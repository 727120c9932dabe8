"""From the data that a user gives to the problem that a mandate poses on it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mofin.backtesting import BacktestConfig, CostQuote, Costs, notes_on_named_tickers
from mofin.core import DataError, Note, NoteKind, checks, listing
from mofin.market import (
    MISSING_POLICIES,
    DateLike,
    Market,
    MarketLike,
    Moments,
    as_market,
    is_priced,
    opening_bars,
    split_holdout,
)
from mofin.objectives import VOCABULARY, Need, Sample, sample_of
from mofin.pareto import Front
from mofin.portfolio.appraisal import Appraisal
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.holdout import holdout_sample
from mofin.portfolio.mandate import Holdings, Mandate
from mofin.portfolio.problem import Problem, Solution
from mofin.portfolio.results import baseline_weights, portfolio_front
from mofin.portfolio.trade_costs import with_trade_costs

# Holdings beyond these are surely shares or money.
_MAX_NET_HOLDINGS = 2  # times the budget
_MAX_GROSS_HOLDINGS = 20

_NAMES_LISTED = 12


@dataclass(frozen=True, eq=False)
class Posed:
    """A problem, with what it was made from.

    Attributes:
        mandate: What was asked for, with its default numbers of bars fitted to the market.
        problem: What is to be solved.
        sample: The bars that it is fitted to, before any estimates.
        later_sample: The bars that are held out, if any are.
        universe: All of the market's tickers, including any that the sample leaves out.
        fitted: The prices of `sample`, or None for Moments.
        holdings: The current weights by ticker, if they were given.
        missing: What was asked to be done about short histories.
    """

    mandate: Mandate
    problem: Problem
    sample: Sample
    later_sample: Sample | None
    universe: pd.Index
    fitted: Market | None
    holdings: Holdings | None
    missing: str | None

    def front_of(self, solution: Solution) -> Front:
        """Return solved portfolios as a Front, which can work out what to expect of them.

        Args:
            solution: What was found for this problem.
        """
        front = portfolio_front(self.mandate, self.problem, solution, self.later_sample)
        appraisal = Appraisal(
            self.mandate,
            self.problem,
            self.mandate.with_account(self.sample, self.universe, self.holdings),
            self.universe,
            weights=front.solutions.to_numpy(),
            baselines=baseline_weights(self.problem.sample, self.problem.feasible_set),
            market=self.fitted,
            missing=self.missing,
            holdout=self.later_sample,
        )
        appraisal.attach_to(front)
        return front


def pose_on(
    market: MarketLike | Moments,
    mandate: Mandate,
    needs: Collection[Need] = (),
    *,
    holdings: Holdings | None = None,
    holdout: "float | DateLike | None" = None,
    missing: str | None = None,
    seed: int = 0,
    capital: float = BacktestConfig.capital,
) -> Posed:
    """Return the problem that a mandate poses on a market.

    Args:
        market: A Market, a DataFrame of prices, or Moments.
        mandate: What is asked for.
        needs: What to take from the market beyond the mandate's own needs and the risk-free rate.
        holdings: The current weights by ticker.
        holdout: Keep this fraction of the last bars, or those from this date on, out of the fit.
        missing: What to do about short histories. The market's own setting unless given.
        seed: For a forecast's model.
        capital: The account's value, on which market impact depends.
    """
    if missing is not None:
        checks.one_of("missing", missing, MISSING_POLICIES)
    needs = mandate.needs.union(needs)
    trades = holdings is not None or mandate.reads_trade_costs
    fitted = None
    later_sample = None
    if isinstance(market, Moments):
        _check_moments_are_enough(mandate, holdout)
        universe = market.mean.index
        sample = Sample.of_moments(market)
        if trades:
            sample = _with_costs(sample, None, mandate.costs, capital)
    else:
        market = _from_first_open_bar(as_market(market))
        universe = market.close.columns
        fitted, later = (market, None) if holdout is None else split_holdout(market, holdout)
        sample = _fitted_sample(fitted, needs, missing)
        if trades:
            sample = _with_costs(sample, fitted, mandate.costs, capital)
        if later is not None:
            later_sample = holdout_sample(fitted, later, sample, needs)
            later_sample = mandate.with_account(later_sample, universe, holdings)

    if mandate.plans_with_costs and (notes := notes_on_named_tickers(universe, mandate.costs)):
        sample = replace(sample, notes=(*sample.notes, *notes))
    mandate = mandate.on_bars_of(sample.periods_per_year)
    problem = mandate.problem(sample, universe, holdings, seed)
    _check_holdings_are_weights(problem.feasible_set)
    return Posed(mandate, problem, sample, later_sample, universe, fitted, holdings, missing)


def _fitted_sample(market: Market, needs: frozenset[Need], missing: str | None) -> Sample:
    """Every result states the risk-free rate, and its forward estimates start from it."""
    try:
        return sample_of(market, needs | {Need.RISK_FREE}, missing)
    except DataError as error:
        # This fails again, unless only the rate was at fault and no objective reads it.
        sample = sample_of(market, needs, missing)
        note = Note(f"A risk-free rate of 0 is assumed. {error}", NoteKind.METHOD)
        return replace(sample, notes=(*sample.notes, note))


def _with_costs(sample: Sample, market: Market | None, costs: Costs, capital: float) -> Sample:
    tickers = sample.tickers
    quote = CostQuote(tickers, costs.rates(tickers), np.zeros(len(tickers)))
    if costs.has_impact:
        if market is None:
            raise DataError("Market impact needs prices and volumes, and Moments have none.")
        quote = costs.quote(market)
    return with_trade_costs(sample, quote, capital)


def _from_first_open_bar(market: Market) -> Market:
    """Drop any first bars on which an exchange was shut, so that its assets do not seem late."""
    close = market.close.to_numpy()
    if is_priced(close[0]).all():
        return market
    return market.bars(int(opening_bars(~is_priced(close), market.dates).max()), None)


def _check_moments_are_enough(mandate: Mandate, holdout: object) -> None:
    if mandate.horizon > 1 or mandate.forecast:
        raise DataError("A horizon or a forecast needs prices, and Moments have none.")
    if holdout is not None:
        raise DataError("A holdout needs prices, and Moments have none.")
    if unmet := [each.name for each in mandate.measured if Need.HISTORY in each.needs]:
        lacking = {Need.HISTORY, Need.SPREAD}
        usable = [name for name, kind in VOCABULARY.items() if lacking.isdisjoint(kind.needs)]
        raise DataError(
            f"Moments are not enough for {listing(unmet)}: give prices, or choose from "
            f"{listing(usable, most=_NAMES_LISTED)}."
        )


def _check_holdings_are_weights(feasible_set: FeasibleSet) -> None:
    net = feasible_set.holdings.sum()
    gross = np.abs(feasible_set.holdings).sum()
    if net > _MAX_NET_HOLDINGS * max(feasible_set.max_budget, 1) or gross > _MAX_GROSS_HOLDINGS:
        raise ValueError("holdings are weights, such as 0.2 for 20%, not shares or money.")
