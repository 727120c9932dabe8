"""Plan for a tracking error each quarter, and measure the one that follows."""

from itertools import product

import numpy as np
import pandas as pd

import mofin
from mofin.portfolio import Rebalance
from mofin.reporting import Table
from studies.harness import Setup, main

PLANNED = 0.03
MONTH, YEAR = 21, 252


def signals_of(market: mofin.Market) -> dict[str, pd.DataFrame]:
    """One that says nothing of any risk, and one that is a risk itself."""
    close = market.close
    noise = np.random.default_rng(0).normal(size=close.shape)
    return {
        "noise": pd.DataFrame(noise, close.index, close.columns),
        "momentum": close.shift(MONTH) / close.shift(YEAR) - 1,
    }


def realised(market: mofin.Market, signal: str, estimates: mofin.Estimates | str) -> float:
    """The tracking error of the portfolios with the most of a signal within the limit."""
    strategy = Rebalance(
        [f"max:{signal}", "tracking_error"],
        choose=signal,
        limits={"tracking_error": PLANNED},
        estimates=estimates,
        every="quarter",
    )
    return mofin.backtest(market, strategy).summary()["tracking_error"]


def study(setup: Setup) -> list:
    """Does a limit on tracking error hold?"""
    signals = signals_of(setup.market)
    is_held = setup.market.close.notna()
    if setup.market.members is not None:
        is_held &= setup.market.members
    equal_weights = is_held.div(is_held.sum(axis=1), axis=0)
    market = mofin.load(setup.market, signals=signals, benchmark_weights=equal_weights)
    factors = 2 if setup.quick else 10
    estimates = {
        f"{factors} principal components": mofin.Estimates(covariance="factor", factors=factors),
        "forward estimates": "forward",
        "plain history": "historical",
    }
    cases = [(market, *case) for case in product(signals, estimates.values())]
    errors = np.reshape(setup.map(realised, cases), (len(signals), -1))
    rows = [
        [signal, *(f"{error:.1%}" for error in own)]
        for signal, own in zip(signals, errors, strict=True)
    ]
    caption = f"Against equal weight, where each quarter's portfolio planned for {PLANNED:.0%}."
    return [Table("Realised tracking error", ["signal", *estimates], rows, caption)]


if __name__ == "__main__":
    main(study)
