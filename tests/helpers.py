"""Small markets with known returns, and plain formulas to check mofin against."""

import math

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.objectives import VOCABULARY

PORTFOLIO_OBJECTIVES = [name for name, kind in VOCABULARY.items() if "spread" not in kind.needs]


def seeds(quick, in_all):
    slow = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, in_all)]
    return [*range(quick), *slow]


def prices_from(returns, tickers=None, start="2020-01-01", freq="B"):
    returns = np.asarray(returns, dtype=float).reshape(len(returns), -1)
    levels = 100 * np.vstack([np.ones(returns.shape[1]), np.cumprod(1 + returns, axis=0)])
    tickers = tickers or [f"S{i}" for i in range(returns.shape[1])]
    return pd.DataFrame(levels, pd.date_range(start, periods=len(levels), freq=freq), list(tickers))


def random_returns(seed, bars=250, assets=6):
    rng = np.random.default_rng(seed)
    factor = rng.standard_t(5, (bars, 1)) * rng.uniform(0.2, 1, assets)
    noise = rng.standard_t(5, (bars, assets)) * rng.uniform(0.3, 1.5, assets)
    return 0.0004 + 0.008 * (factor + noise)


def random_prices(seed=0, bars=250, assets=6, **keywords):
    return prices_from(random_returns(seed, bars, assets), **keywords)


def cvar(x, level=0.95):
    """Rockafellar and Uryasev's minimum, which lies at one of the losses."""
    return min(z + np.maximum(-x - z, 0).mean() / (1 - level) for z in -x)


RISKS = {
    "variance": lambda x: 252 * x.var(ddof=1),
    "volatility": lambda x: math.sqrt(252) * x.std(ddof=1),
    "semideviation": lambda x: math.sqrt(252 * np.mean(np.minimum(x - x.mean(), 0) ** 2)),
    "downside_risk": lambda x: math.sqrt(252 * np.mean(np.minimum(x, 0) ** 2)),
    "cvar": cvar,
}


def assert_valid_front(front, lower=0.0, upper=1.0):
    weights = front.solutions.to_numpy()
    assert len(front) >= 1
    assert np.isfinite(front.scores.to_numpy()).all()
    np.testing.assert_allclose(weights.sum(axis=1), 1, rtol=0, atol=1e-9)
    assert (weights >= lower).all()
    assert (weights <= upper).all()
    costs = front.scores.to_numpy() * [1 if d == "min" else -1 for d in front.directions.values()]
    no_worse = (costs[:, None] <= costs[None]).all(axis=2)
    assert no_worse.sum() == len(costs), "a point is dominated or repeated"


def or_library(test_data, instance):
    numbers = np.array((test_data / f"orlib/port{instance}.txt").read_text().split(), dtype=float)
    size = int(numbers[0])
    mean, deviation = numbers[1 : 1 + 2 * size].reshape(-1, 2).T
    correlation = np.zeros((size, size))
    for i, j, value in numbers[1 + 2 * size :].reshape(-1, 3):
        correlation[int(i) - 1, int(j) - 1] = correlation[int(j) - 1, int(i) - 1] = value
    covariance = correlation * np.outer(deviation, deviation)
    return mofin.Moments(pd.Series(mean), pd.DataFrame(covariance))


def with_volumes(close, seed=0, traded=1e8):
    """A market of these closes, in which about `traded` of each asset changes hands a bar."""
    values = traded * np.random.default_rng(seed).lognormal(0, 0.5, close.shape)
    return mofin.Market(close, volume=values / close, risk_free=0.03, missing="trim")
