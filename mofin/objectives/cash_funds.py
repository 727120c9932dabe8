"""The risk-free rate that cash-like funds imply, where the user gave none.

Against a rate of zero, a Treasury bill fund has by far the best Sharpe ratio. Its own return is not
quite enough of a rate either. A ratio does not mind being diluted with cash, so the least hedge
that the fund gives would still fill most of the best portfolio with it. So the rate is the fund's
return plus its worth as a hedge: the lowest at which the best long-only ratio gains nothing by it.
"""

import math

import numpy as np

from mofin.core import Floats, Indices

# Annual volatilities. Treasuries of one to three years pass the first when rates move fast.
_CASH_VOLATILITY = 0.02
_MOST_VOLATILITY_OF_THE_SAFEST = 0.025
_MOST_OF_THE_RISKIEST = 1 / 3  # or it is just one of many quiet assets
_NO_VOLATILITY = 1e-9

_BASIS_POINT = 1e-4
_MOST_STEPS = 8
_MOST_ASSETS = 200  # those with the best ratios stand for a larger market
_RIDGE = 1e-8


def find_cash_funds(mean: Floats, volatilities: Floats) -> Indices:
    """Return the positions of the cash-like funds, the safest first.

    Args:
        mean: Annual returns, (assets,). A price that never moves is no fund.
        volatilities: Annual, (assets,).
    """
    is_live = (volatilities > _NO_VOLATILITY) | (mean > _BASIS_POINT)
    (quiet,) = (is_live & (volatilities < _MOST_OF_THE_RISKIEST * volatilities.max())).nonzero()
    quiet = quiet[volatilities[quiet].argsort(kind="stable")]
    limits = np.full(len(quiet), _CASH_VOLATILITY)
    limits[:1] = _MOST_VOLATILITY_OF_THE_SAFEST
    return np.asarray(quiet[volatilities[quiet] < limits])


def implied_rate(
    mean: Floats, covariance: Floats, funds: Indices, periods_per_year: float
) -> float:
    """Return the annual rate at which no fund betters the best Sharpe ratio of the other assets.

    It is at least zero and the safest fund's return, and is rounded up to a basis point.

    Args:
        mean: Expected returns of one bar, (assets,).
        covariance: That of one bar, (assets, assets).
        funds: From `find_cash_funds`.
        periods_per_year: Bars in a year.
    """
    mean = mean * periods_per_year
    least = max(float(mean[funds[0]]), 0.0)
    volatilities = np.sqrt(covariance.diagonal().clip(min=0) * periods_per_year)
    others = np.setdiff1d(np.flatnonzero(volatilities > _NO_VOLATILITY), funds)
    ratios = (mean[others] - least) / volatilities[others]
    others = others[np.argsort(-ratios, kind="stable")[:_MOST_ASSETS]]
    scale = volatilities[others]
    correlation = covariance[np.ix_(others, others)] * periods_per_year / np.outer(scale, scale)
    with_funds = covariance[np.ix_(funds, others)] * periods_per_year / scale

    rate = least
    for _ in range(_MOST_STEPS):
        # At the best ratio, an asset is left out if its excess is at most its covariance with it.
        best = _best_ratio(correlation, (mean[others] - rate) / scale)
        earlier = rate
        rate = max(float((mean[funds] - with_funds @ best).max()), least)
        if abs(rate - earlier) < _BASIS_POINT / 10:
            break
    return math.ceil(rate / _BASIS_POINT) * _BASIS_POINT


def _best_ratio(correlation: Floats, ratios: Floats) -> Floats:
    """Return the y ≥ 0 that maximises ratios·y − ½·yᵀCy, which has the best Sharpe ratio."""
    import daqp

    count = len(ratios)
    if not (ratios > 0).any():
        return np.zeros(count)
    curvature = correlation + _RIDGE * np.eye(count)
    best, _, status, _ = daqp.solve(
        curvature, -ratios, np.empty((0, count)), np.full(count, np.inf), np.zeros(count)
    )
    return np.asarray(best) if status > 0 else np.zeros(count)
