"""Hold the least risky portfolio under old and forward estimates, and see what risk it ran."""

import numpy as np
import pandas as pd

import mofin
from mofin.backtesting import block_resamples
from mofin.objectives import get_objective, sample_of
from mofin.portfolio import Rebalance, as_estimates
from mofin.reporting import Table
from studies.harness import Setup, main, span

FITTED = 756
LEVEL = 0.95
RESAMPLES = 1000


def volatility(returns: np.ndarray) -> float:
    return returns.std(ddof=1)


def cvar(returns: np.ndarray) -> float:
    return -np.sort(returns)[: round((1 - LEVEL) * len(returns))].mean()


# The objective, how it is measured afterwards, and the estimates that forward ones must beat.
CONTESTS = {
    "least volatility": (
        "volatility",
        volatility,
        "Ledoit-Wolf",
        mofin.Estimates(covariance="ledoit_wolf"),
    ),
    "least CVaR": (f"cvar:{LEVEL}", cvar, "raw history", "historical"),
}


def walk(market: mofin.Market, risk: str, estimates, every: str):
    """The returns after costs, and whether each lost more than the VaR stated at the last fit."""
    estimates = as_estimates(estimates)
    strategy = Rebalance(
        ["return", risk], choose=risk, estimates=estimates, lookback=FITTED, every=every
    )
    result = mofin.backtest(market, strategy)
    stated = pd.Series(np.nan, result.equity.index)
    for date in result.paid.index[result.paid.any(axis=1)]:  # the bars on which it traded
        decided = market.dates.get_loc(date) - result.config.delay
        past = market.bars(max(decided - FITTED, 0), decided + 1)
        past = past.select(past.close.dropna(axis=1).columns)
        sample = estimates.apply(sample_of(past, estimates.needs))
        weights = result.weights.loc[date].reindex(sample.tickers, fill_value=0).to_numpy()
        stated[date] = get_objective(f"value_at_risk:{LEVEL}").of(sample, weights)
    stated = stated.ffill().shift().dropna()
    returns = result.returns[stated.index]
    return returns.to_numpy(), (-returns > stated).to_numpy()


def with_interval(statistic, bars: int, form: str) -> str:
    """A statistic of some rows, with its 95% interval over resampled blocks of them."""
    draws = [statistic(x) for x in block_resamples(bars, RESAMPLES, np.random.default_rng(0))]
    return span(statistic(np.arange(bars)), *np.quantile(draws, [0.025, 0.975]), form)


def contest(setup: Setup, name: str) -> list[list[str]]:
    """A row for the older estimates, and one for the forward ones."""
    risk, measure, older_name, older = CONTESTS[name]
    every = "year" if setup.quick else "month"
    walks = setup.map(walk, [(setup.market, risk, x, every) for x in (older, "forward")])
    (baseline, _), _ = walks
    scale = setup.market.periods_per_year**0.5 if measure is volatility else 1

    def row(label: str, returns: np.ndarray, broken: np.ndarray) -> list[str]:
        ratio = with_interval(
            lambda bars: measure(returns[bars]) / measure(baseline[bars]), len(returns), ".3f"
        )
        breaks = with_interval(lambda bars: broken[bars].mean(), len(broken), ".1%")
        realised = f"{scale * measure(returns):.2%}"
        return [name, label, realised, "" if returns is baseline else ratio, breaks]

    return [row(older_name, *walks[0]), row("forward", *walks[1])]


def study(setup: Setup) -> list:
    """Do forward estimates lower the risk that is realised?"""
    rows = [row for name in CONTESTS for row in contest(setup, name)]
    header = ["portfolio", "estimates", "realised", "over the older", f"{LEVEL:.0%} VaR broken"]
    caption = (
        f"Fitted on {FITTED} bars, out of sample and after costs, with 95% intervals from a paired "
        "block bootstrap. Volatility is annual, and CVaR of one bar."
    )
    return [Table("The least risky portfolio", header, rows, caption, (0, 1))]


if __name__ == "__main__":
    main(study)
