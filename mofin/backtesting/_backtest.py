"""`backtest`: what a strategy would have earned."""

import copy
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.engine.simulation import Rules, Simulation
from mofin.backtesting.engine.walk_forward import rules_for, unseen_start, walk
from mofin.backtesting.margin import Margin
from mofin.backtesting.report.diagnostics import cautions_of, events_of, facts_of
from mofin.backtesting.strategy.account import Fill
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.baselines import EqualWeight, as_strategy
from mofin.backtesting.strategy.decisions import ByTicker
from mofin.core import DataError
from mofin.market import DateLike, Market, MarketLike, as_market, date_label

StrategyLike = Strategy | pd.DataFrame | ByTicker


def backtest(
    market: MarketLike,
    strategy: StrategyLike,
    *,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    capital: float = 1e6,
    start: DateLike | None = None,
    margin: Margin | None = None,
    in_sample: bool = False,
    delist_after: int | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Backtest:
    """Trade a strategy through a market, with no sight of later prices.

    Args:
        market: A Market or a DataFrame of prices.
        strategy: A Strategy; a DataFrame of target weights by decision date; or one set of
            weights, restored every month.
        costs: What trading and carrying positions cost.
        delay: A decision at one bar's close trades at the close this many bars later.
        capital: The cash to start with.
        start: Decide nothing before this date. Earlier bars serve as history.
        margin: Sell everything at a close that breaches its maintenance ratio. The strategy's own
            unless given.
        in_sample: Allow bars that a trained agent learnt from.
        delist_after: Close an asset at its last price after this many bars without one. Two
            weeks' worth unless given.
        n_jobs: Processes for the fits; −1 means every core. The result is the same.
        progress: Show a bar on stderr.
    """
    from mofin.backtesting.engine.ledger import ACCOUNT

    market, strategy = as_market(market), as_strategy(strategy)
    if margin is not None:
        if not isinstance(margin, Margin):
            raise TypeError("margin must be a mofin.Margin(...).")
        strategy = copy.copy(strategy)
        strategy.margin = margin
    rules = rules_for(market, costs, delay, capital, delist_after)
    start = start if in_sample else unseen_start(market, strategy, start)
    run = walk(market, strategy, rules, start, n_jobs=n_jobs, progress=progress)
    if run.first + 1 == len(market):
        raise DataError(
            f"The first decision falls on the last bar, {date_label(run.dates[-1])}, which leaves "
            "nothing to trade on."
        )
    bars = slice(run.first, run.done)
    dates = run.dates[bars]
    accounts = pd.DataFrame(run.accounts[bars], dates, list(ACCOUNT))
    accounts = accounts.drop(columns="called").assign(risk_free=run.rates[bars])
    events = events_of(run)
    result = Backtest(
        accounts,
        pd.DataFrame(run.shares[bars], dates, run.tickers, copy=False),
        market.close.iloc[bars],
        pd.DataFrame(run.desk.fills, columns=list(Fill._fields)),
        events,
        _pending(run),
        name=strategy.describe(),
        settings={
            "costs": asdict(costs),
            "first_bar": market.dates[0].isoformat(),
            "delay": rules.delay,
            "capital": rules.capital,
            "periods_per_year": rules.periods_per_year,
            "delist_after": rules.terms.patience,
            "risk_free": market.risk_free if isinstance(market.risk_free, float) else None,
            "strategy": f"{type(strategy).__module__.partition('.')[0]}.{type(strategy).__name__}",
            "recipe": strategy.recipe(),
        },
        facts=facts_of(run, strategy, costs),
        notes=cautions_of(run, strategy, events),
        make_baselines=partial(_baselines, market, run.first, run.done, rules, strategy.rivals()),
    )
    return strategy.review(result, run.memory)


def _pending(run: Simulation) -> pd.DataFrame:
    legs = [
        (run.tickers[asset], shares[asset], order.tag, order.reason)
        for order, shares in run.desk.upcoming(run.shares[run.done - 1])
        for asset in np.flatnonzero(shares).tolist()
    ]
    return pd.DataFrame(legs, columns=["ticker", "shares", "tag", "reason"])


def _baselines(
    market: Market, first: int, stop: int, rules: Rules, rivals: dict[str, Strategy]
) -> pd.DataFrame:
    """The equity of plain strategies under the same rules, and of the benchmark if there is one."""
    plain = {"equal weight": EqualWeight(), **rivals}
    runs = {
        name: walk(market.bars(0, stop), x, rules, market.dates[first]) for name, x in plain.items()
    }
    table = pd.DataFrame({name: run.equity for name, run in runs.items()}, market.dates[first:stop])
    if market.benchmark is not None:
        prices = market.benchmark.ffill().iloc[first:stop]
        if (
            prices.notna().all()
            and market.benchmark.iloc[first:stop].iloc[-rules.terms.patience :].notna().any()
        ):
            table[f"{prices.name} (benchmark)"] = rules.capital * prices / prices.iloc[0]
    return table
