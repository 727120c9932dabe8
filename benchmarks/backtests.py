"""Backtests against vectorbt and skfolio, and their growth with the number of bars."""

import tracemalloc

import numpy as np
import pandas as pd
import vectorbt
from skfolio import RiskMeasure
from skfolio.model_selection import WalkForward, cross_val_predict
from skfolio.optimization import MeanRisk
from threadpoolctl import threadpool_limits

import mofin
from benchmarks.harness import duration, heading, ratio, row, timed, universe

LOOKBACK, MONTH = 756, 21


def random_targets(prices):
    weights = np.random.default_rng(0).dirichlet(np.ones(prices.shape[1]), len(prices))
    return pd.DataFrame(weights, prices.index, prices.columns)


def vectorbt_equity(prices, targets):
    return vectorbt.Portfolio.from_orders(
        prices,
        targets,
        size_type="targetpercent",
        fees=1e-4,
        slippage=4e-4,
        group_by=True,
        cash_sharing=True,
        call_seq="auto",
        init_cash=1e6,
    ).value()


def daily_rebalancing(prices):
    targets = random_targets(prices)
    vectorbt_equity(prices.iloc[:50], targets.iloc[:50])  # compiles it
    mofin.backtest(prices.iloc[:50], targets.iloc[:50], delay=0)  # likewise
    theirs, their_equity = timed(lambda: vectorbt_equity(prices, targets), budget=6)
    case = f"daily rebalancing, {prices.shape[1]} stocks, {len(prices):,} bars"
    for label, given in {case: prices, "the same, on a loaded Market": mofin.load(prices)}.items():
        ours, equity = timed(lambda given=given: mofin.backtest(given, targets, delay=0).equity)
        agreement = f"{equity.iloc[-1] / their_equity.iloc[-1]:.4f}"
        row(label, duration(ours), "vectorbt", duration(theirs), ratio(theirs, ours), agreement)


def walk_forward(prices):
    strategy = mofin.portfolio.Rebalance(
        "return,cvar", choose="cvar", estimates="historical", lookback=LOOKBACK, every=MONTH
    )
    free = {"costs": mofin.Costs.none(), "delay": 0}
    ours, result = timed(lambda: mofin.backtest(prices, strategy, **free), budget=5)
    returns, folds = prices.pct_change().iloc[1:], WalkForward(test_size=MONTH, train_size=LOOKBACK)
    case = f"monthly least CVaR, {prices.shape[1]} stocks, {folds.get_n_splits(returns)} fits"
    for solver in ("CLARABEL", "HIGHS"):
        model = MeanRisk(risk_measure=RiskMeasure.CVAR, solver=solver)
        with threadpool_limits(1):
            theirs, held = timed(lambda model=model: cross_val_predict(model, returns, cv=folds))
        # skfolio restores its weights every bar, so trade its targets in our ledger to compare.
        dates = prices.index[LOOKBACK::MONTH][: len(held)]
        targets = pd.DataFrame([part.weights for part in held], dates, prices.columns)
        same = mofin.backtest(prices, targets, **free).equity[dates[-1]]
        agreement = f"{result.equity[dates[-1]] / same:.4f}"
        row(
            case,
            duration(ours),
            f"skfolio, {solver}",
            duration(theirs),
            ratio(theirs, ours),
            agreement,
        )


class EveryBar(mofin.Strategy):
    lookback = 20

    def decide(self, past, book):
        return None if book.pending else {"0": 1 - book.weights["0"] / 2}


def growth(bars):
    steps = np.random.default_rng(0).normal(0, 0.005, (bars, 100))
    prices = pd.DataFrame(np.exp(steps.cumsum(axis=0)), pd.bdate_range("1900", periods=bars))
    strategies = {
        "daily target weights": random_targets(prices),
        "monthly inverse volatility": mofin.portfolio.InverseVolatility(),
        "a user's `decide` on every bar": EveryBar(),
    }
    measured = {}
    for name, strategy in strategies.items():
        seconds, _ = timed(lambda strategy=strategy: mofin.backtest(prices, strategy).summary())
        tracemalloc.start()
        mofin.backtest(prices, strategy).summary()
        measured[name] = f"{duration(seconds)}, {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB"
        tracemalloc.stop()
    return measured


def run(prices, sizes):
    columns = ("case", "mofin", "peer", "its time", "speed-up", "final equity over peer's")
    heading("Backtests", *columns)
    for size in (min(sizes), prices.shape[1]):
        daily_rebalancing(universe(prices, size, bars=len(prices) - 1))
    walk_forward(universe(prices, 100, bars=min(len(prices) - 1, 3816)))

    heading("Growth, on 100 simulated assets", "strategy", "4,000 bars", "40,000 bars")
    short, long = growth(4_000), growth(40_000)
    for name in short:
        row(name, short[name], long[name])
