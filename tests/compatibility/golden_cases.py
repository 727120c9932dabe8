"""Small jobs whose results must not change by accident.

After a change that is meant to move numbers, record the cases that it moves, and review the diff:

    python -m tests.compatibility.golden_cases [the start of a case's name ...]

Every setting is stated, so that a new default moves nothing here. Searches and trainings are short,
because over a long one the last bits, which differ between processors, grow into another result.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import mofin
from mofin.market.synthetic import trending
from tests.compatibility.records import (
    agent_results,
    backtest_results,
    front_results,
    write_record,
)

GOLDEN = Path(__file__).parent / "golden"

# Relative tolerances. Networks learn in single precision.
ARITHMETIC = 1e-9
SOLVED = 1e-6
SEARCHED = 2e-3
TRAINED = 2e-3

SIX = ["AAPL", "JPM", "KO", "MSFT", "PEP", "XOM"]
DOZEN = ["BAC", "CVX", "HD", "JNJ", "JPM", "KO", "MRK", "MSFT", "PEP", "PFE", "UNH", "XOM"]
SECTORS = {"AAPL": "Tech", "MSFT": "Tech", "KO": "Drinks", "PEP": "Drinks"}
SPREAD_OBJECTIVES = ["spread_volatility", "zero_crossings", "adf_margin:1", "spread_magnitude"]
COSTS = mofin.Costs(commission_bps=2, slippage_bps=5, short_fee=0.01, financing_spread=0.02)


class Case(NamedTuple):
    run: Callable[[], dict]
    tolerance: float


CASES = {}


def case(tolerance):
    """Add a function to the cases. Its name begins with the package that it guards."""

    def add(function):
        CASES[function.__name__.replace("_", "-")] = Case(function, tolerance)
        return function

    return add


def stocks(tickers=SIX, start="2019", end="2020"):
    market = mofin.load("sample:stocks", risk_free=0.02, periods_per_year=252, missing="error")
    return market.between(start, end).select(tickers)


def constraints(**changes):
    return mofin.Constraints(**{"min_weight": 0, "max_weight": 1, "budget": 1} | changes)


def frontier_settings(**changes):
    return {
        "points": 7,
        "constraints": constraints(),
        "estimates": mofin.Estimates(covariance="sample", mean="sample"),
        "horizon": 1,
        "costs": COSTS,
        "method": "exact",
        "effort": 1,
        "seed": 0,
    } | changes


def frontier(objectives, **changes):
    return mofin.frontier(stocks(), objectives, missing="error", **frontier_settings(**changes))


def backtest(market, strategy, **changes):
    settings = {"costs": COSTS, "delay": 1, "capital": 1e6, "delist_after": 10, "n_jobs": 1}
    return mofin.backtest(market, strategy, **settings | changes)


def orders(market, strategy, holdings, **settings):
    trades = mofin.orders(market, strategy, holdings=holdings, cash=50_000, costs=COSTS, **settings)
    return {"trades": trades, "cash": trades.attrs["cash"], "notes": trades.attrs["notes"]}


@case(SOLVED)
def portfolio_variance():
    front = frontier(["return", "variance"], holdout=0.25)
    choices = {rule: front.choose(rule).name for rule in ("knee", "tchebycheff", "gini")}
    return front_results(front) | {"choices": choices, "hypervolume": front.hypervolume()}


@case(SOLVED)
def portfolio_cvar():
    return front_results(frontier(["return", "cvar:0.95"], horizon=5))


@case(SOLVED)
def portfolio_constrained():
    limits = constraints(
        min_weight=-0.1,
        max_weight=0.4,
        groups=SECTORS,
        group_limits={"Tech": (0.1, 0.45)},
        max_leverage=1.3,
        max_turnover=0.4,
    )
    holdings = {"KO": 0.4, "JPM": 0.3, "AAPL": 0.3}
    front = frontier(["net_return:5", "semideviation"], constraints=limits, holdings=holdings)
    return front_results(front)


@case(SOLVED)
def portfolio_views():
    opinions = mofin.Estimates(
        covariance="ledoit_wolf",
        mean="equilibrium",
        views=["XOM = 8%", "AAPL - MSFT = 2% @ 75%"],
        confidence=0.5,
        market_weights=dict(zip(SIX, [21, 4, 3, 18, 2, 4], strict=True)),
        risk_aversion=2.5,
        tau=0.05,
    )
    return front_results(frontier(["return", "volatility"], estimates=opinions))


@case(SEARCHED)
def portfolio_searched():
    objectives = ["return", "volatility", "skewness"]
    return front_results(frontier(objectives, method="nsga2", effort=0.05))


@case(SEARCHED)
def portfolio_forecast():
    forecast = mofin.Forecast("ridge", periods=2, step=10, lags=2, pooled=False)
    front = frontier(
        ["wealth", "variance"], forecast=forecast, estimates=None, method="auto", effort=0.05
    )
    return front_results(front) | {"path": mofin.portfolio.path_of(front, front.choose("knee"))}


@case(SOLVED)
def backtesting_rebalance():
    strategy = mofin.portfolio.Rebalance(
        ["return", "cvar:0.95"],
        choose="knee",
        lookback=252,
        min_history=252,
        every="month",
        **frontier_settings(constraints=constraints(max_weight=0.5, max_turnover=0.2)),
    )
    result = backtest(stocks(), strategy)
    return backtest_results(result) | {
        "intervals": result.intervals(level=0.95, resamples=100, seed=0),
        "orders": orders(stocks(end="2020-12-01"), strategy, {"KO": 100, "XOM": 50}),
    }


@case(ARITHMETIC)
def backtesting_baselines():
    strategies = {
        "calm": mofin.portfolio.InverseVolatility(lookback=63, every="quarter"),
        "held": mofin.portfolio.BuyAndHold({"KO": 0.5, "AAPL": 0.3}),
        "even": mofin.portfolio.EqualWeight(every="month"),
    }
    results = {name: backtest(stocks(), x, start="2019-07-01") for name, x in strategies.items()}
    comparison = mofin.compare(results, trials=5, level=0.95, resamples=100, seed=0)
    return {
        "summaries": {name: result.summary().to_dict() for name, result in results.items()},
        "comparison": comparison.summary,
        "differences": comparison.differences,
        "overfitting": comparison.overfitting,
    }


@case(ARITHMETIC)
def backtesting_long_short_on_margin():
    """The target is beyond the initial margin, and the crash of 2020 brings a margin call."""
    weights = {"JPM": 1.6, "XOM": 1.6, "MSFT": -0.4}
    strategy = mofin.portfolio.ConstantMix(weights, every="quarter")
    margin = mofin.DebtMargin(long=0.5, short=0.5, maintenance=1.3)
    return backtest_results(backtest(stocks(), strategy, margin=margin, delay=2))


def broken_prices():
    """Made-up prices, in which HOLE misses three bars, GONE delists and LATE lists late."""
    bars = np.arange(80)
    prices = pd.DataFrame(
        {
            "FULL": 100 + bars % 7 + bars / 4,
            "HOLE": 50 + bars % 5 - bars / 10,
            "GONE": 30 - bars % 3 - bars / 8,
            "LATE": 20 + bars % 4 + bars / 16,
        },
        index=pd.bdate_range("2021-01-04", periods=len(bars)),
    )
    prices.loc[prices.index[20:23], "HOLE"] = np.nan
    prices.loc[prices.index[45:], "GONE"] = np.nan
    prices.loc[prices.index[:30], "LATE"] = np.nan
    return mofin.load(prices, risk_free=0.03, periods_per_year=252, missing="error")


class Scripted(mofin.Strategy):
    """Share orders that net, wait for a price, lose a leg, are cancelled and are left pending."""

    def decide(self, past, book):
        script = {
            "2021-01-06": mofin.Order({"FULL": 3000, "GONE": -5000}, tag="a", reason="first"),
            "2021-01-13": mofin.Hold("nothing to do"),
            "2021-01-29": mofin.Order({"HOLE": 4000, "FULL": -1000}, tag="b", reason="waits"),
            "2021-02-22": [
                mofin.Close("b", reason="done"),
                mofin.Order({"HOLE": 1500, "LATE": 60_000}, tag="c", reason="netted"),
            ],
            "2021-03-09": mofin.Order({"GONE": 100}, tag="d", reason="too late"),
            "2021-04-23": mofin.Close("c", reason="last"),
        }
        return script.get(f"{book.date:%Y-%m-%d}")


@case(ARITHMETIC)
def backtesting_share_orders_with_gaps():
    return backtest_results(backtest(broken_prices(), Scripted(), delist_after=5))


@case(ARITHMETIC)
def backtesting_weights_with_gaps():
    strategy = mofin.portfolio.EqualWeight(every="week")
    return backtest_results(backtest(broken_prices(), strategy, delist_after=5))


def pairs_market():
    return stocks(DOZEN, "2016", "2018")


def basket_settings(**changes):
    settings = {"max_legs": 3, "dollar_neutral": False, "costs": COSTS, "effort": 0.1, "seed": 0}
    return settings | changes


def traded(method, **changes):
    settings = basket_settings(
        count=3,
        formation=378,
        trading=126,
        entry=1.5,
        exit=0,
        stop=4,
        max_hold=None,
        hedge=None,
        significant_only=False,
        leverage=1,
    )
    trader = mofin.pairs.Trader(method, **settings | changes)
    return backtest_results(backtest(pairs_market(), trader))


@case(SOLVED)
def pairs_scan():
    table = mofin.pairs.scan(pairs_market(), lags=None, resamples=19, costs=COSTS, seed=0, n_jobs=1)
    return {"table": table, "notes": table.attrs["notes"]}


@case(SOLVED)
def pairs_search():
    settings = basket_settings(points=8, min_weight=0.05, max_net=0.5, cointegrated=True)
    return front_results(mofin.pairs.search(pairs_market(), SPREAD_OBJECTIVES, **settings))


@case(SOLVED)
def pairs_select():
    settings = basket_settings(
        count=3, holdout=1 / 3, fdr=0.05, resamples=0, min_weight=0.05, max_net=0.5
    )
    return front_results(mofin.pairs.select(pairs_market(), SPREAD_OBJECTIVES, **settings))


@case(SOLVED)
def pairs_trader_nsga2():
    return traded("disjoint")


@case(SOLVED)
def pairs_trader_cointegration():
    return traded("cointegration", hedge="tls", max_hold=30)


@case(SOLVED)
def pairs_trader_distance():
    return traded("distance", leverage=2)


@case(SOLVED)
def pairs_trader_given_baskets():
    return traded(None, baskets=[["KO", "PEP"], ["BAC", "JPM"]], count=2, hedge="kalman")


def signal_market(assets=2, seed=0):
    return trending(1000, assets=assets, persistence=0.98, drift=0.004, volatility=0.01, seed=seed)


def training_settings(**changes):
    return {
        "network": "mlp",
        "balance": "cagrad",
        "conditioned": False,
        "anchored": True,
        "short": True,
        "discrete": False,
        "costs": COSTS,
        "delay": 1,
        "window": 5,
        "flat_at_close": False,
        "validation": 0.2,
        "test": 0.2,
        "seed": 0,
    } | changes


def trained(market, objectives, **changes):
    settings = training_settings(**{"preference": [0.7, 0.3]} | changes)
    return mofin.rl.train(market, objectives, **settings)


@case(SOLVED)
def rl_environment():
    rewards = ["log_return", "profit", "average_log_return", "realised_profit", "sharpe"]
    rewards += ["variance", "downside_risk", "max_drawdown", "turnover"]
    env = mofin.rl.TradingEnv(
        stocks(["KO", "XOM"]), rewards, window=3, short=True, discrete=False, costs=COSTS, delay=1
    )
    env.reset(seed=0)
    steps = [env.step([(bar % 5 - 2) / 3, (bar % 3) / 4]) for bar in range(40)]
    return {
        "observations": pd.DataFrame([step[0] for step in steps]),
        "rewards": pd.DataFrame([step[1] for step in steps], columns=rewards),
    }


@case(TRAINED)
def rl_ppo():
    agent = trained(signal_market(), ["log_return", "variance"], method="ppo", steps=16_000)
    return agent_results(agent, signal_market())


@case(TRAINED)
def rl_direct_mlp():
    agent = trained(signal_market(), ["return", "volatility"], method="direct", steps=40_000)
    return agent_results(agent, signal_market())


@case(TRAINED)
def rl_direct_lstm():
    agent = trained(
        signal_market(), ["return", "volatility"], method="direct", network="lstm", steps=40_000
    )
    return agent_results(agent, signal_market())


@case(TRAINED)
def rl_dqn():
    market = signal_market(assets=1, seed=1)
    agent = trained(market, ["log_return", "variance"], method="dqn", discrete=True, steps=40_000)
    return agent_results(agent, market)


@case(TRAINED)
def rl_conditioned():
    objectives = ["return", "downside_risk:0"]
    agent = trained(signal_market(), objectives, method="direct", conditioned=True, steps=40_000)
    return agent_results(agent.with_preference([0.6, 0.4]), signal_market())


@case(TRAINED)
def rl_frontier():
    settings = training_settings(method="direct", conditioned=True, steps=40_000)
    front = mofin.rl.frontier(
        signal_market(), ["return", "volatility"], points=5, seeds=1, n_jobs=1, **settings
    )
    agent = mofin.rl.Agent.from_front(front, front.choose("tchebycheff"))
    return front_results(front) | {"agent": agent_results(agent, signal_market())}


def allocator(method, **changes):
    settings = {
        "weights": (1, 0.5, 0.25),
        "feedback": "full",
        "step": 1,
        "every": "month",
        "min_history": 20,
        "seed": 0,
    }
    return mofin.bandits.Allocator(method, **settings | changes)


@case(SOLVED)
def bandits_ogde():
    return backtest_results(backtest(stocks(), allocator("ogde", feedback="bandit")))


@case(SOLVED)
def bandits_over_strategies():
    market = stocks()
    funds, own_costs = mofin.bandits.market_of(
        {
            "calm": backtest(market, mofin.portfolio.InverseVolatility(63, every="month")),
            "busy": backtest(market, mofin.portfolio.InverseVolatility(10, every="day")),
            "apple": market.returns["AAPL"],
        }
    )
    return backtest_results(backtest(funds, allocator("lp", own_costs=own_costs)))


def tuned(method, trials):
    market = stocks()

    def momentum(lookback, count, invested):
        ranks = market.close.pct_change(lookback).rank(axis=1, ascending=False)
        weights = (ranks <= count) * invested / count
        return backtest(market, weights.iloc[126::21])

    space = {"lookback": (21, 126), "count": [2, 3], "invested": (0.3, 1.0)}
    settings = {"worst": {"cagr": 0, "max_drawdown": 0.3}, "batch": 2, "seed": 0, "n_jobs": 1}
    objectives = ["cagr", "max_drawdown"]
    return mofin.tune(momentum, space, objectives, method=method, trials=trials, **settings)


@case(SEARCHED)
def tuning_ehvi():
    return front_results(tuned("ehvi", trials=10))


if __name__ == "__main__":
    for name, recorded in CASES.items():
        if name.startswith(tuple(sys.argv[1:]) or ""):
            write_record(GOLDEN / f"{name}.json", recorded.run())
            print("Recorded", name)
