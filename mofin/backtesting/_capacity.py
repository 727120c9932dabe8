"""`capacity`: at what capital market impact takes a strategy's excess return."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.backtesting._backtest import prepared_run, reviewed_result
from mofin.backtesting.analysis.benchmark import BacktestBenchmark
from mofin.backtesting.analysis.result import Backtest
from mofin.backtesting.capacity_curve import CapacityCurve
from mofin.backtesting.config import BacktestConfig
from mofin.backtesting.costs import Costs
from mofin.backtesting.engine.simulation import Simulation
from mofin.backtesting.engine.walk_forward import (
    fit_on_schedule,
    resolved_config,
    trade_fits,
    walk_forward,
)
from mofin.backtesting.liquidity import typical_traded_values
from mofin.backtesting.margin import MarginRule
from mofin.backtesting.strategy.base import Strategy
from mofin.backtesting.strategy.baselines import GivenTargets, StrategyLike
from mofin.core import DataError, Floats, checks
from mofin.market import DateLike, Market, MarketLike, as_market

_WITH_IMPACT = Costs(impact=1.0)
_CAPITALS = tuple(10.0**power for power in range(4, 14))
_BENCHMARK = "benchmark"
_CASH = "cash"
_MOST_REFINEMENTS = 6
_CLOSE_ENOUGH = 0.01  # of the capital


def capacity(
    market: MarketLike,
    strategy: StrategyLike,
    *,
    against: str | None = None,
    capitals: Iterable[float] | None = None,
    costs: Costs = _WITH_IMPACT,
    delay: int = 1,
    capital: float = 1e6,
    start: DateLike | None = None,
    margin: MarginRule | None = None,
    in_sample: bool = False,
    delist_after: int | None = None,
    n_jobs: int = 1,
    progress: bool = False,
) -> Backtest:
    """Backtest a strategy, and then again with other capitals until its excess return is gone.

    It is fitted once. Each account then makes its own decisions, so a strategy that weighs impact
    trades less in a large one.

    Args:
        market: A Market with volumes.
        strategy: Whatever `backtest` takes.
        against: The excess is over "cash" or the market's "benchmark", which pays no costs. The
            benchmark if there is one, unless given.
        capitals: The starting capitals to try. Unless given, 10,000 and then ten times as much
            each time, until the excess is gone or 10 trillion is reached.
        costs: What trading costs, with some impact. The usual ones and `impact=1` unless given.
        delay: A decision at one bar's close trades at the close this many bars later.
        capital: The cash that the backtest which is returned starts with.
        start: Decide nothing before this date. Earlier bars serve as history.
        margin: The broker's limits on borrowing. The strategy's own unless given.
        in_sample: Allow bars that a trained agent learnt from, or that chose a Trader's baskets.
        delist_after: Close an asset at its last price after this many bars without one.
        n_jobs: Processes for the fits; −1 means every core. The result is the same.
        progress: Show a bar on stderr.

    Returns:
        The backtest at `capital`. Its `capacity` has the `table` by capital and the `limit`, and
        its page shows them.
    """
    market = as_market(market)
    config = BacktestConfig(costs, delay, capital, margin, delist_after)
    if not costs.has_impact:
        raise ValueError("Without impact every capital earns the same. Give costs with an impact.")
    costs.quote(market)  # a lack of volumes is reported before the fits
    if against is None:
        against = _CASH if market.benchmark is None else _BENCHMARK
    if (
        checks.one_of("against", against, (_BENCHMARK, _CASH)) == _BENCHMARK
        and market.benchmark is None
    ):
        raise DataError('The market has no benchmark. Give it one, or use against="cash".')
    tried = _CAPITALS if capitals is None else _checked_capitals(capitals)

    bound, start = prepared_run(market, strategy, config, start, in_sample)
    run_with = _runs_of(
        market, bound, resolved_config(config, market, bound), start, n_jobs, progress
    )
    own_run = run_with(capital)
    result = reviewed_result(own_run, bound)
    years = (len(market) - 1 - own_run.first) / own_run.periods_per_year
    name, growth = _hurdle(own_run, against)
    hurdle = growth ** (1 / years) - 1

    usual_traded = typical_traded_values(market, own_run.first)

    def measured(money: float) -> dict[str, float]:
        other = result if money == capital else reviewed_result(run_with(money), bound)
        return _measures(other, years, hurdle, usual_traded)

    rows = {}
    for money in tried:
        rows[money] = measured(money)
        if capitals is None and rows[money]["excess_return"] <= 0:
            break
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("capital")
    limit = _limit(table["excess_return"], lambda money: measured(money)["excess_return"])
    CapacityCurve(table, limit, name).keep_in(result.records, result.metadata)
    return result


def _checked_capitals(capitals: Iterable[float]) -> tuple[float, ...]:
    if not isinstance(capitals, Iterable):
        raise TypeError("capitals must be a list of amounts, such as [1e6, 1e9].")
    checked = sorted({checks.positive("Each of capitals", money) for money in capitals})
    if not checked:
        raise ValueError("capitals is empty.")
    return tuple(checked)


def _runs_of(
    market: Market,
    strategy: Strategy,
    config: BacktestConfig,
    start: DateLike | None,
    n_jobs: int,
    progress: bool,
) -> Callable[[float], Simulation]:
    """The simulation for any capital. A fit sees no account, so all of them share the fits."""
    if isinstance(strategy, GivenTargets):
        return lambda money: walk_forward(market, strategy, replace(config, capital=money), start)
    fits = fit_on_schedule(market, strategy, start, len(market), n_jobs, progress)
    # A policy changes as it trades, and may even be the strategy itself.
    shared = [copy.deepcopy(fitted) for fitted in fits.fitted]

    def run_with(money: float) -> Simulation:
        own = replace(fits, fitted=(copy.deepcopy(fitted) for fitted in shared))
        return trade_fits(market, strategy, replace(config, capital=money), own)

    return run_with


def _hurdle(run: Simulation, against: str) -> tuple[str, float]:
    """The name of what the excess is over, and what 1 in it grew to."""
    if against == _CASH:
        return _CASH, float(np.prod(1 + run.rates[run.first + 1 :]))
    bars = slice(run.first, None)
    benchmark = BacktestBenchmark.of(run.market, bars, run.delist_after, run.config.delay)
    if benchmark is None:
        raise DataError('The benchmark does not cover the backtest. Use against="cash".')
    return benchmark.name, float(benchmark.equity(1.0).iloc[-1])


def _measures(
    result: Backtest, years: float, hurdle: float, usual_traded: Floats
) -> dict[str, float]:
    equity = result.equity
    cagr = (max(equity.iloc[-1], 0) / result.config.capital) ** (1 / years) - 1
    impact = result.costs["impact"]
    share = (impact / (equity + impact).clip(lower=impact)).sum()
    bought = np.diff(result.shares.to_numpy(), axis=0, prepend=0) * result.prices.to_numpy()
    participation = np.abs(bought) / usual_traded[: len(bought)]
    return {
        "excess_return": cagr - hurdle,
        "cagr": cagr,
        "impact": share / result.metrics.years(len(result.returns)),
        "turnover": result.turnover,
        "largest_trade": np.nan_to_num(participation).max(),
    }


def _limit(excess: pd.Series, excess_at: Callable[[float], float]) -> float:
    """The first capital with no excess. That falls almost in line with the capital's root."""
    is_gone = excess.to_numpy() <= 0
    if not is_gone.any():
        return math.inf
    place = int(is_gone.argmax())
    if place == 0:
        return 0.0
    low, high = np.sqrt(excess.index[place - 1 : place + 1].to_numpy(float))
    at_low, at_high = excess.to_numpy()[place - 1 : place + 1]
    limit = math.inf
    for _ in range(_MOST_REFINEMENTS):
        root = low + (high - low) * at_low / (at_low - at_high)
        last_limit = limit
        limit = float(root**2)
        if abs(limit - last_limit) <= _CLOSE_ENOUGH * limit:
            break
        at_root = excess_at(limit)
        if at_root > 0:
            low = root
            at_low = at_root
        else:
            high = root
            at_high = at_root
    return limit
