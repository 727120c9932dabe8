"""What to believe of returns before looking at past means, and the aversion that goes with it."""

import math
from dataclasses import replace

import numpy as np

from mofin.core import Floats
from mofin.objectives import NO_RISK, FactorCovariance, Sample

PRIOR_SHARPE = 0.4  # of the market, a year
_SHARPE_DOUBT = 0.05  # how far an asset's own annual Sharpe ratio is likely to lie from the prior's
_BILL_VOLATILITY = 0.005  # a year


def balanced_aversion(sample: Sample) -> float:
    """Return δ in the balanced utility, `w @ sample.mean - δ * w @ sample.covariance @ w`.

    It is the prior Sharpe ratio over the volatility of the benchmark's weights, or else of equal
    ones, both per bar. That is twice the aversion at which the prior would hold those weights, so
    the best portfolio lies about halfway from least variance to them.

    Args:
        sample: The data, with its estimates applied.
    """
    neutral = sample.neutral_weights
    volatility = math.sqrt(max(float(neutral @ (sample.risk_model @ neutral)), 0.0))
    return PRIOR_SHARPE / math.sqrt(sample.periods_per_year) / max(volatility, NO_RISK)


def prior_means(sample: Sample, market: Floats) -> Floats:
    """Return the risk-free rate plus k·Σe / √(eᵀΣe) per bar, for the prior Sharpe ratio k.

    Args:
        sample: The bars, with the estimated covariance Σ.
        market: The market's weights e, which sum to 1. (assets,)
    """
    year = sample.periods_per_year
    with_market = sample.risk_model @ market
    volatility = max(math.sqrt(max(float(market @ with_market), 0.0)), NO_RISK)
    return sample.base_rate / year + PRIOR_SHARPE / math.sqrt(year) * with_market / volatility


def posterior_means(sample: Sample, market: Floats) -> Floats:
    """Return the equilibrium's means, moved as far as the past's deserve: (assets,).

    Above the risk-free rate, the prior is π = k·Σe / √(eᵀΣe), for the market e and its Sharpe
    ratio k. With past means m over T bars and the prior's doubt Ω, a multiple of Σ's diagonal:

        μ = π + Ω·(Ω + Σ/T)⁻¹·(m − π)

    What the market as a whole did beyond the prior is first taken out of m, by each asset's beta.
    An asset as quiet as a Treasury bill keeps its own mean, which is known well.

    Args:
        sample: The bars, with the estimated covariance Σ.
        market: The market's weights, which sum to 1. (assets,)
    """
    year = sample.periods_per_year
    covariance = sample.risk_model
    past = sample.returns.mean(axis=0)
    with_market = covariance @ market
    volatility = max(math.sqrt(max(float(market @ with_market), 0.0)), NO_RISK)
    prior = prior_means(sample, market)

    surprise = past - prior
    if volatility > NO_RISK:
        surprise -= (market @ surprise) * with_market / volatility**2

    past_volatility = sample.returns.std(axis=0) * math.sqrt(year)
    is_risky = past_volatility > _BILL_VOLATILITY
    is_risky &= covariance.diagonal() > NO_RISK**2
    doubt = covariance.diagonal()[is_risky] * _SHARPE_DOUBT**2 / year
    if isinstance(covariance, FactorCovariance):
        model = covariance.among(np.flatnonzero(is_risky)).scaled(1 / len(sample.returns))
        moves = replace(model, specific=model.specific + doubt).solve(surprise[is_risky])
    else:
        noise = covariance[np.ix_(is_risky, is_risky)] / len(sample.returns)
        noise[np.diag_indices_from(noise)] += doubt
        moves = np.linalg.solve(noise, surprise[is_risky])
    mean = past.copy()
    mean[is_risky] = prior[is_risky] + doubt * moves
    return np.asarray(mean)
