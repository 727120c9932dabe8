"""Markets of many assets with a planted truth, and the policy that knows it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import mofin

BARS = 5000
BARS_A_YEAR = 252


class Planted(NamedTuple):
    """A market, and the best weights to decide at each bar, for a delay of one bar."""

    market: mofin.Market
    best: np.ndarray


def market_of(returns, **options):
    dates = pd.bdate_range("2001-01-01", periods=len(returns))
    tickers = [f"A{number}" for number in range(returns.shape[1])]
    prices = pd.DataFrame(100 * np.cumprod(1 + returns, axis=0), dates, tickers)
    signals = options.pop("signals", {})
    if signals:
        options["signals"] = {
            name: pd.DataFrame(values, dates, tickers) for name, values in signals.items()
        }
    return mofin.load(prices, periods_per_year=BARS_A_YEAR, **options)


def _with_market(shocks, scores, rng):
    """Assets with their own volatilities, and a common factor that pays nothing."""
    volatility = rng.uniform(0.01, 0.025, shocks.shape[1])
    returns = volatility * shocks + 0.01 * rng.standard_normal((len(shocks), 1))
    precision = np.linalg.inv(np.diag(volatility**2) + 0.01**2)
    return returns, (scores * volatility) @ precision


def _strength(sharpe, assets):
    return sharpe / np.sqrt(BARS_A_YEAR * assets)


def reversal(assets, seed, sharpe=3.0, window=5, bars=BARS):
    """Each asset gives back some of what it gained on the others over the last few bars."""
    rng = np.random.default_rng(seed)
    shocks = rng.standard_normal((bars, assets))
    scores = np.zeros((bars, assets))
    for bar in range(window, bars - 2):
        recent = shocks[bar + 1 - window : bar + 1].sum(axis=0) / window**0.5
        scores[bar] = recent.mean() - recent
        shocks[bar + 2] += _strength(sharpe, assets) * scores[bar]
    returns, best = _with_market(shocks, scores, rng)
    return Planted(market_of(returns), best)


def one_signal_of_eight(assets, seed, sharpe=3.0, persistence=0.9, bars=BARS):
    """Eight slow signals, of which only the one called "s5" forecasts."""
    rng = np.random.default_rng(seed)
    signals = rng.standard_normal((bars, 8, assets))
    for bar in range(1, bars):
        signals[bar] = persistence * signals[bar - 1] + (1 - persistence**2) ** 0.5 * signals[bar]
    shocks = rng.standard_normal((bars, assets))
    shocks[2:] += _strength(sharpe, assets) * signals[:-2, 5]
    returns, best = _with_market(shocks, signals[:, 5], rng)
    named = {f"s{number}": signals[:, number] for number in range(8)}
    return Planted(market_of(returns, signals=named), best)


def lead_lag(assets, seed, sharpe=3.0, bars=BARS):
    """Each asset of the second half follows one of the first half, two bars later."""
    rng = np.random.default_rng(seed)
    half = assets // 2
    shocks = rng.standard_normal((bars, assets))
    scores = np.zeros((bars, assets))
    scores[:, half : 2 * half] = shocks[:, :half]
    shocks[2:] += _strength(sharpe, half) * scores[:-2]
    volatility = rng.uniform(0.01, 0.025, assets)
    return Planted(market_of(volatility * shocks), scores / volatility)


def own_autocorrelation(seed, correlations=(0.12, -0.1, 0.0, -0.14), bars=BARS):
    """Each asset has its own volatility, and its own tie to its return of two bars before."""
    rng = np.random.default_rng(seed)
    shocks = rng.standard_normal((bars, len(correlations)))
    for bar in range(2, bars):
        shocks[bar] += shocks[bar - 2] * correlations
    volatility = np.geomspace(0.005, 0.03, len(correlations))
    return Planted(market_of(volatility * shocks), shocks * correlations / volatility)


def clustered_volatility(assets, seed, bars=BARS, mean=0.0006):
    """A constant mean, and a GARCH variance that all the assets share."""
    rng = np.random.default_rng(seed)
    common = rng.standard_normal(bars)
    variance = np.ones(bars + 1)
    for bar in range(bars):
        variance[bar + 1] = 0.01 + variance[bar] * (0.89 + 0.1 * common[bar] ** 2)
    shocks = common[:, None] + 0.5 * rng.standard_normal((bars, assets)) * (assets > 1)
    returns = mean + 0.01 * np.sqrt(variance[:-1, None]) * shocks
    expected = 0.01 + 0.99 * variance[1:, None]
    return Planted(market_of(returns), np.ones(assets) / expected)


def noise(assets, seed, bars=BARS, mean=0.0003):
    rng = np.random.default_rng(seed)
    returns, _ = _with_market(rng.standard_normal((bars, assets)), np.zeros((bars, assets)), rng)
    return market_of(returns + mean)


def sharpe_of(returns):
    return returns.mean() / max(returns.std(), 1e-12) * BARS_A_YEAR**0.5


def best_returns(planted, dates):
    """What the best weights earn on some dates, at no cost."""
    market = planted.market
    held = pd.DataFrame(planted.best, market.dates, market.tickers).shift(2)
    return (held * market.close.pct_change()).sum(axis=1).loc[dates]


def share_of_best(planted, method, seed):
    """A default agent's Sharpe ratio on its test bars over the best, with shorts and no costs."""
    free = mofin.Costs.none()
    agent = mofin.rl.train(planted.market, method=method, short=True, costs=free, seed=seed)
    returns = agent.test(planted.market).returns
    return sharpe_of(returns) / sharpe_of(best_returns(planted, returns.index))


def share_of_timing(assets, method, seed, mean=0.0006):
    """An agent's gain in Sharpe ratio over equal weight, over that of the best timing.

    It is judged on 30,000 fresh bars by the known mean, which a sample would measure badly. The
    best timing knows the true variance, and may borrow without limit.
    """
    free = mofin.Costs.none()
    training = clustered_volatility(assets, seed, mean=mean).market
    agent = mofin.rl.train(training, method=method, costs=free, seed=seed)
    fresh = clustered_volatility(assets, seed + 100, bars=30_000, mean=mean)
    plan = agent.policy().plan(fresh.market, fresh.market.dates[0]).to_numpy()
    returns = fresh.market.close.pct_change().to_numpy()

    def sharpe(decided):
        held = decided[300:-2]
        return mean * held.sum(axis=1).mean() / (held * returns[302:]).sum(axis=1).std()

    untimed = sharpe(np.ones_like(plan))
    return (sharpe(plan) - untimed) / (sharpe(fresh.best) - untimed)


def turnover_on_noise(method, seed):
    market = noise(20, seed)
    agent = mofin.rl.train(market, method=method, short=True, seed=seed)
    return agent.test(market).summary()["turnover"]
