"""Simulated markets whose best strategy is known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.core import Floats, checks
from mofin.market.market import Market


def autoregressive(
    bars: int = 20_000,
    coefficients: Sequence[float] = (0.25, -0.25, 0.0),
    volatility: float = 0.01,
    seed: int = 0,
    lag: int = 1,
) -> Market:
    """Assets whose return is a coefficient times that of `lag` bars ago, plus normal noise."""
    shocks = _shocks(bars, len(coefficients), volatility, seed)
    return _market(_filtered(shocks, np.array(coefficients), checks.whole_number("lag", lag, 1)))


def best_weights(
    market: Market,
    coefficients: Sequence[float] = (0.25, -0.25, 0.0),
    volatility: float = 0.01,
    short: bool = True,
) -> pd.DataFrame:
    """The weights with the best Sharpe ratio in an `autoregressive` market, at no cost or delay.

    With expected returns μ they are μ/(σ² + μ·μ), up to a scale, which here keeps Σ|w| ≤ 1.
    """
    expected = market.returns * np.array(coefficients)
    expected = expected if short else expected.clip(lower=0)
    weights = expected.div(volatility**2 + (expected**2).sum(axis=1), axis=0)
    return weights / float(weights.abs().sum(axis=1).max())


def trending(
    bars: int = 20_000,
    assets: int = 3,
    persistence: float = 0.98,
    drift: float = 0.002,
    volatility: float = 0.01,
    seed: int = 0,
) -> Market:
    """Assets with a hidden mean return that wanders slowly, with standard deviation `drift`."""
    noise, steps = np.split(_shocks(bars, 2 * assets, 1.0, seed), 2, axis=1)
    means = _filtered(steps * drift * np.sqrt(1 - persistence**2), np.full(assets, persistence))
    return _market(means + volatility * noise)


def _shocks(bars: int, assets: int, volatility: float, seed: int) -> Floats:
    shape = checks.whole_number("bars", bars, 2) - 1, assets
    return np.random.default_rng(seed).normal(0, checks.positive("volatility", volatility), shape)


def _filtered(shocks: Floats, coefficients: Floats, lag: int = 1) -> Floats:
    from scipy.signal import lfilter

    if np.abs(coefficients).max() >= 1:
        raise ValueError("Coefficients and persistence must lie between -1 and 1.")
    pairs = zip(coefficients, shocks.T, strict=True)
    gap = [0.0] * (lag - 1)
    return np.column_stack([lfilter([1.0], [1.0, *gap, -float(x)], column) for x, column in pairs])


def _market(returns: Floats) -> Market:
    prices = 100 * np.cumprod(np.vstack([np.ones(returns.shape[1]), 1 + returns]), axis=0)
    days = np.busday_offset(np.datetime64("1950-01-02"), np.arange(len(prices))).astype(
        "datetime64[us]"
    )
    tickers = [f"S{number}" for number in range(1, returns.shape[1] + 1)]
    return Market(pd.DataFrame(prices, days, tickers), notes=["These prices are simulated."])
