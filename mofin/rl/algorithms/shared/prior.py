"""What a policy should expect of holding the market, whatever a few years happened to pay.

Mean returns are measured so badly that a policy which trusts them sits in cash after a bear market,
and times volatility by the luck of two crashes. So it learns on returns whose means have been moved
most of the way to a prior: the market pays a usual premium, and any other tilt that rests on risk
alone earns what its beta earns.
"""

from collections.abc import Sequence

import numpy as np

from mofin.core import Floats
from mofin.rl.algorithms.shared.stretch import Stretch
from mofin.rl.inputs.tilts import EqualWeightTilt, Tilt

USUAL_SHARPE = 0.4  # of equal weight, a year
_PRIOR_YEARS = 25  # the prior counts as this many years of returns
_LEAST_SHARPE = 0.1  # in size: with no premium, return would have no scale


def shrunk_returns(stretch: Stretch, risk_tilts: Sequence[Tilt]) -> Floats:
    """Return the assets' returns, changed as little as gives each tilt its posterior mean.

    Args:
        stretch: The bars.
        risk_tilts: Those that forecast no return. Equal weight is always among them.

    Returns:
        (bars − 1, assets).
    """
    statistics = stretch.statistics
    tilts = list(dict.fromkeys([EqualWeightTilt(), *risk_tilts]))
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
    relative_beta = exposures.mean(axis=1) / exposures[0].mean()
    alphas = earned.mean(axis=1) - relative_beta * earned[0].mean()
    wanted = relative_beta * premium + belief * alphas

    # Each tilt moves the returns by its covariance with them, under one factor.
    residuals = stretch.excess_returns - beta * earned[0][:, None]
    residual_share = residuals.var(axis=0) / market_volatility**2
    moves = exposures[:, :, None] * beta + held * residual_share
    effects = np.tensordot(held, moves, axes=([1, 2], [1, 2])) / len(beta)
    amounts, *_ = np.linalg.lstsq(effects, wanted - earned.mean(axis=1), rcond=1e-8)
    return np.asarray(stretch.returns + np.tensordot(amounts, moves, axes=1))
