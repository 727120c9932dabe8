"""Simulated markets whose best strategy is known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind, checks
from mofin.market.market import Market

_FIRST_DAY = np.datetime64("1950-01-02")
_FIRST_PRICE = 100


def autoregressive(
    bars: int = 20_000,
    coefficients: Sequence[float] = (0.25, -0.25, 0.0),
    volatility: float = 0.01,
    seed: int = 0,
    lag: int = 1,
) -> Market:
    """Return a market in which each return is a multiple of an earlier one, plus normal noise.

    Args:
        bars: How many daily prices each asset has.
        coefficients: Each asset's multiple, between −1 and 1: momentum if positive, reversal if
            negative.
        volatility: The standard deviation of the noise in one bar.
        seed: Fixes the noise.
        lag: How many bars earlier that return is.
    """
    shocks = _shocks(bars, len(coefficients), volatility, seed)
    lag = checks.whole_number("lag", lag, 1)
    return _market_of(_autoregression(shocks, np.array(coefficients), lag))


def best_weights(
    market: Market,
    coefficients: Sequence[float] = (0.25, -0.25, 0.0),
    volatility: float = 0.01,
    short: bool = True,
) -> pd.DataFrame:
    """Return the weights with the best Sharpe ratio at no cost or delay, dates by tickers.

    With expected returns μ they are μ/(σ² + μ·μ), up to a scale, which here keeps Σ|w| ≤ 1.

    Args:
        market: An `autoregressive` market with a lag of one bar.
        coefficients: Those that it was made with.
        volatility: That which it was made with, σ.
        short: Whether weights may be negative.
    """
    expected = market.returns * np.array(coefficients)
    if not short:
        expected = expected.clip(lower=0)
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
    """Return a market in which each asset has a hidden mean return that wanders slowly.

    Args:
        bars: How many daily prices each asset has.
        assets: How many assets there are.
        persistence: The autocorrelation of the hidden mean from one bar to the next.
        drift: The standard deviation of the hidden mean.
        volatility: The standard deviation of a bar's return around that mean.
        seed: Fixes the means and the noise.
    """
    noise, innovations = np.split(_shocks(bars, 2 * assets, 1.0, seed), 2, axis=1)
    innovations = innovations * drift * np.sqrt(1 - persistence**2)
    means = _autoregression(innovations, np.full(assets, persistence), lag=1)
    return _market_of(means + volatility * noise)


def _shocks(bars: int, assets: int, volatility: float, seed: int) -> Floats:
    """Normal noise for each return: (bars − 1, assets)."""
    shape = (checks.whole_number("bars", bars, 2) - 1, assets)
    return np.random.default_rng(seed).normal(0, checks.positive("volatility", volatility), shape)


def _autoregression(shocks: Floats, coefficients: Floats, lag: int) -> Floats:
    """r[t] = coefficient · r[t − lag] + shock[t], for each asset: (bars, assets)."""
    from scipy.signal import lfilter

    if np.abs(coefficients).max() >= 1:
        raise ValueError("Coefficients and persistence must lie between -1 and 1.")
    columns = []
    for coefficient, column in zip(coefficients, shocks.T, strict=True):
        denominator = np.zeros(lag + 1)
        denominator[0] = 1.0
        denominator[lag] = -coefficient
        columns.append(lfilter([1.0], denominator, column))
    return np.column_stack(columns)


def _market_of(returns: Floats) -> Market:
    assets = returns.shape[1]
    prices = _FIRST_PRICE * np.cumprod(np.vstack([np.ones(assets), 1 + returns]), axis=0)
    dates = np.busday_offset(_FIRST_DAY, np.arange(len(prices))).astype("datetime64[us]")
    tickers = [f"S{number}" for number in range(1, assets + 1)]
    note = Note("These prices are simulated.", NoteKind.DATA)
    return Market(pd.DataFrame(prices, dates, tickers), units=None, notes=[note])
