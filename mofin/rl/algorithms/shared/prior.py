"""What a policy should expect of holding the market, whatever a few years happened to pay.

Mean returns are measured so badly that a policy which trusts them sits in cash after a bear market,
and times volatility by the luck of two crashes. So it learns on returns whose means have been moved
most of the way to a prior: the market pays a usual premium, and any other tilt that rests on risk
alone earns about what its beta earns. A forecast was picked from many for its record, so that
record is marked down by what luck could have given it.
"""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats
from mofin.rl.algorithms.shared.stretch import Stretch
from mofin.rl.inputs.tilts import Tilt

USUAL_SHARPE = 0.4  # of equal weight, a year
_PRIOR_YEARS = 25  # the prior counts as this many years of returns
_LEAST_SHARPE = 0.1  # in size: with no premium, return would have no scale
# The share of the premium that rises with variance. At 1 timing volatility would gain nothing.
_PAID_FOR_VARIANCE = 1 / 3
_LUCKY_T = 2.5  # about the best t-statistic of sixty forecasts that are all noise


def shrunk_returns(stretch: Stretch, tilts: Sequence[Tilt]) -> Floats:
    """Return the assets' returns, changed as little as gives each tilt its posterior mean.

    Args:
        stretch: The bars.
        tilts: Equal weight, then those that rest on risk alone, and then any forecasts.

    Returns:
        (bars − 1, assets).
    """
    statistics = stretch.statistics
    held = np.stack([stretch.held(statistics.weights_of(tilt)) for tilt in tilts]).astype(float)
    beta = statistics.beta[stretch.bars[:-1]]
    earned = np.vecdot(held, stretch.excess_returns)  # (tilts, bars)
    market_volatility = earned[0].std()
    if not market_volatility > 0:
        return stretch.returns
    exposures = np.vecdot(held, beta)  # (tilts, bars)

    belief = stretch.years / (stretch.years + _PRIOR_YEARS)
    unit = market_volatility / statistics.market.periods_per_year**0.5  # a Sharpe ratio of 1
    sharpe = USUAL_SHARPE + belief * (earned[0].mean() / unit - USUAL_SHARPE)
    premium = unit * np.copysign(max(abs(sharpe), _LEAST_SHARPE), sharpe)
    mean_beta = exposures.mean(axis=1) / exposures[0].mean()
    regression_beta = earned @ (earned[0] - earned[0].mean()) / len(beta) / market_volatility**2
    relative_beta = mean_beta + _PAID_FOR_VARIANCE * (regression_beta - mean_beta)
    alphas = earned.mean(axis=1) - relative_beta * earned[0].mean()
    wanted = relative_beta * premium + belief * alphas
    plain = sum(not tilt.seeks_return for tilt in tilts)
    wanted = _with_forecasts(earned, wanted[:plain])

    # Each tilt moves the returns by its covariance with them, under one factor.
    residuals = stretch.excess_returns - beta * earned[0][:, None]
    residual_share = residuals.var(axis=0) / market_volatility**2
    moves = exposures[:, :, None] * beta + held * residual_share
    effects = np.tensordot(held, moves, axes=([1, 2], [1, 2])) / len(beta)
    sizes = np.sqrt(np.maximum(effects.diagonal(), 1e-300))
    changes = (wanted - earned.mean(axis=1)) / sizes
    amounts = np.linalg.lstsq(effects / np.outer(sizes, sizes), changes, rcond=1e-8)[0] / sizes
    return np.asarray(stretch.returns + np.tensordot(amounts, moves, axes=1))


def _with_forecasts(earned: Floats, plain_means: Floats) -> Floats:
    """Those means, and then each forecast's, with its alpha over the tilts before it shrunk."""
    centred = earned - earned.mean(axis=1, keepdims=True)
    means = list(plain_means)
    for position in range(len(means), len(earned)):
        loadings, *_ = np.linalg.lstsq(centred[:position].T, centred[position])
        residual = earned[position] - loadings @ earned[:position]
        luck = _LUCKY_T**2 * residual.var() / len(residual)
        alpha = residual.mean()
        kept = 1 - luck / alpha**2 if alpha**2 > luck else 0  # as James and Stein shrink
        means.append(loadings @ means + kept * alpha)
    return np.array(means)
