"""`backtest`: what a strategy would have earned."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.benchmark import BacktestBenchmark
from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.cost_notes import notes_on_named_tickers, notes_on_trade_sizes
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.backtesting.data_settings import DataSettings
from mofin.backtesting.engine.simulation import Simulation, periods_per_year_of
from mofin.backtesting.engine.walk_forward import in_sample_error, out_of_sample_start, walk_forward
from mofin.backtesting.margin import MarginRule
from mofin.backtesting.report.diagnostics import cautions_of, events_of, facts_of
from mofin.backtesting.report.verdict import EQUAL_WEIGHT
from mofin.backtesting.strategy.account import Fill
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.baselines import EqualWeight, StrategyLike, as_strategy
from mofin.core import DataError, NotSavableError
from mofin.market import (
    DateLike,
    Market,
    MarketLike,
    as_market,
    bars_before,
    date_label,
)

# pandas copies an empty table far more quickly than it builds one.
_NO_FILLS = pd.DataFrame([], columns=list(Fill._fields)).assign(cost=np.empty(0))
_NONE_PENDING = pd.DataFrame([], columns=["ticker", "shares", "tag", "reason"])


def backtest(
    market: MarketLike,
    strategy: StrategyLike,
    *,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    capital: float = 1e6,
    start: DateLike | None = None,
    margin: MarginRule | None = None,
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
        capital: The cash to start with. With `Costs(impact=...)`, a larger account earns less.
        start: Decide nothing before this date. Earlier bars serve as history.
        margin: The broker's limits on borrowing. Targets are scaled down to its initial margin,
            and a breach of its maintenance sells everything. The strategy's own unless given.
        in_sample: Allow bars that a trained agent learnt from, or that chose a Trader's baskets.
        delist_after: Close an asset at its last price after this many bars without one. Two
            weeks' worth unless given. If its price resumes, it counts as held throughout.
        n_jobs: Processes for the fits; −1 means every core. The result is the same.
        progress: Show a bar on stderr.

    Returns:
        The account, holdings and trades at each bar, from the first decision on.
    """
    market = as_market(market)
    config = BacktestConfig(costs, delay, capital, margin, delist_after)
    bound, start = prepared_run(market, strategy, config, start, in_sample)
    run = walk_forward(market, bound, config, start, n_jobs=n_jobs, progress=progress)
    return reviewed_result(run, bound)


def prepared_run(
    market: Market,
    strategy: StrategyLike,
    config: BacktestConfig,
    start: DateLike | None,
    in_sample: bool,
) -> tuple[Strategy, DateLike | None]:
    """Return a strategy as it is bound to a run, and where that run may start.

    Args:
        market: The prices.
        strategy: As the user gave it.
        config: The rules of the run.
        start: The start that was asked for, if any.
        in_sample: Allow the bars that the strategy learnt from.
    """
    strategy = as_strategy(strategy).for_run(periods_per_year_of(market), config.delist_after)
    strategy = strategy.planning_for(config)
    if not in_sample:
        start = out_of_sample_start(market, strategy, start)
        has_learnt = strategy.learnt_until is not None
        if has_learnt and start is not None and bars_before(market.dates, start) + 1 >= len(market):
            raise in_sample_error(market, strategy)
    return strategy, start


def reviewed_result(run: Simulation, strategy: Strategy) -> Backtest:
    """Return the backtest of a finished simulation, with whatever its strategy adds.

    Args:
        run: The simulation.
        strategy: What it ran.
    """
    if run.first + 1 == len(run.market):
        raise DataError(
            f"The first decision falls on the last date, {date_label(run.dates[-1])}, which leaves "
            "nothing to trade on."
        )
    return strategy.review(_result_of(run, strategy), run.memory)


def _result_of(run: Simulation, strategy: Strategy) -> Backtest:
    from mofin.backtesting.engine.ledger import ACCOUNT, CALLED

    market = run.market
    bars = slice(run.first, run.done)
    dates = run.dates[bars]
    accounts = np.column_stack([run.records.accounts[bars, :CALLED], run.rates[bars]])
    events = events_of(run)
    benchmark = BacktestBenchmark.of(market, bars, run.delist_after, run.config.delay)
    try:
        saved_strategy = strategy.to_saved()
        why_not_saved = ""
    except NotSavableError as error:
        saved_strategy = None
        why_not_saved = str(error)
    return Backtest(
        accounts=pd.DataFrame(accounts, dates, [*ACCOUNT[:CALLED], "risk_free"], copy=False),
        shares=pd.DataFrame(run.records.shares[bars], dates, run.tickers, copy=False),
        prices=market.close.iloc[bars],
        paid=pd.DataFrame(run.records.paid[bars], dates, run.tickers, copy=False),
        fills=_fills(run),
        events=events,
        pending=_pending(run),
        name=strategy.describe(),
        config=run.config,
        periods_per_year=run.periods_per_year,
        history_start=market.dates[0],
        data_settings=DataSettings.of(market),
        saved_strategy=saved_strategy,
        why_not_saved=why_not_saved,
        facts=facts_of(run, strategy),
        notes=[*cautions_of(run, strategy, events), *_cost_notes(run)],
        make_baselines=partial(_baselines, market, bars, run.config, strategy.rivals(), benchmark),
        benchmark=benchmark,
    )


def _cost_notes(run: Simulation) -> list[str]:
    from mofin.backtesting.engine.ledger import TRADED

    costs = run.config.costs
    traded = run.records.accounts[: run.done, TRADED]
    return [
        *notes_on_named_tickers(run.tickers, costs),
        *notes_on_trade_sizes(run.market, costs, run.shares, traded),
    ]


def _fills(run: Simulation) -> pd.DataFrame:
    from mofin.backtesting.engine.ledger import trade_cost

    if not run.orders.fills:
        return _NO_FILLS.copy()
    table = run.orders.fills.table()
    values = table["shares"].to_numpy(float) * table["price"].to_numpy(float)
    table["cost"] = trade_cost(
        values, run.orders.fills.assets(), run.orders.fills.bars(), run.params
    )
    return table


def _pending(run: Simulation) -> pd.DataFrame:
    rows = [
        (ticker, shares, order.tag, order.reason)
        for order, legs in run.orders.upcoming(run.last_shares)
        for ticker, shares in legs.items()
    ]
    return pd.DataFrame(rows, columns=_NONE_PENDING.columns) if rows else _NONE_PENDING.copy()


def _baselines(
    market: Market,
    bars: slice,
    config: BacktestConfig,
    rivals: Mapping[str, Strategy],
    benchmark: BacktestBenchmark | None,
) -> pd.DataFrame:
    """The equity of plain strategies under the same rules, and of the benchmark if there is one."""
    history = market.bars(0, bars.stop)
    start = market.dates[bars.start]
    curves = {
        name: walk_forward(history, strategy, replace(config, margin=None), start).equity
        for name, strategy in {EQUAL_WEIGHT: EqualWeight(), **rivals}.items()
    }
    table = pd.DataFrame(curves, market.dates[bars])
    if benchmark is not None:
        table[benchmark.label] = benchmark.equity(config.capital)
    return table
