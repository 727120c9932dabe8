"""Agents on many assets: the share that they find of a planted truth, and how long it takes."""

import numpy as np
import pandas as pd

import mofin
from benchmarks.agents import time_of_stock_ppo
from benchmarks.harness import duration, heading, peak_megabytes, ratio, row, timed
from tests.rl import many_assets as planted

METHODS = ("direct", "ppo")
SEEDS = (31, 32, 33)  # the method was designed on others
FIFTEEN_YEARS = 3780


def medians(measure):
    return [np.median([measure(method, seed) for seed in SEEDS]) for method in METHODS]


def shares_row(name, make):
    shares = medians(lambda method, seed: planted.share_of_best(make(seed), method, seed))
    row(name, *(f"{share:.0%}" for share in shares))


def planted_truths():
    heading("Share of the best Sharpe ratio", "market", *METHODS)
    for assets in (10, 50, 200):
        shares_row(f"Reversal, {assets} assets", lambda seed, n=assets: planted.reversal(n, seed))
    for assets in (10, 50, 200):
        name = f"One signal of eight, {assets} assets"
        shares_row(name, lambda seed, n=assets: planted.one_signal_of_eight(n, seed))
    shares_row("Lead and lag, 10 assets", lambda seed: planted.lead_lag(10, seed))
    shares_row("Four with their own autocorrelation", planted.own_autocorrelation)
    for assets in (1, 10):
        gains = medians(lambda method, seed, n=assets: planted.share_of_timing(n, method, seed))
        row(f"Gain from timing volatility, {assets}", *(f"{gain:.0%}" for gain in gains))
    turnovers = medians(planted.turnover_on_noise)
    row("Turnover a year on noise, 20 assets", *(f"{turnover:.1f}" for turnover in turnovers))


def speed(prices):
    heading("Training time of direct", "assets", "bars", "time", "against stock PPO")
    theirs, _ = time_of_stock_ppo()
    mofin.rl.train(planted.noise(3, 0), method="direct")  # compiles
    recent = prices.iloc[-FIFTEEN_YEARS:]
    for assets in sorted({min(size, recent.shape[1]) for size in (125, 250, 500)}):
        market = mofin.load(recent.iloc[:, :assets].dropna(axis=1, how="all"))
        ours, _ = timed(lambda market=market: mofin.rl.train(market, method="direct"), most=1)
        row(len(market.tickers), f"{len(market):,}", duration(ours), ratio(theirs, ours))
    row("Stock PPO, 50,000 steps on 1", "", duration(theirs), "")
    # A market with a signal takes the most, since its forecasts are fitted too.
    code = (
        "import mofin; from tests.rl.many_assets import reversal; "
        f"mofin.rl.train(reversal(500, 0, 6, bars={FIFTEEN_YEARS}).market, method='direct')"
    )
    row(
        "Peak memory, 500 with a signal",
        f"{FIFTEEN_YEARS:,}",
        f"{peak_megabytes(code):,.0f} MB",
        "",
    )


def run(prices: pd.DataFrame, sizes):
    planted_truths()
    speed(prices)
