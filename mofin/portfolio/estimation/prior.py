"""What to believe of returns before looking at past means, and the aversion that goes with it."""

import math

from mofin.objectives import NO_RISK, Sample

PRIOR_SHARPE = 0.4  # of the market, a year


def balanced_aversion(sample: Sample) -> float:
    """Return δ in the balanced utility, `w @ sample.mean - δ * w @ sample.covariance @ w`.

    It is the prior Sharpe ratio over the volatility of equal weight, both per bar. That is twice
    the aversion at which the prior would hold equal weight, so the best portfolio lies about
    halfway from least variance to it.

    Args:
        sample: The data, with its estimates applied.
    """
    volatility = math.sqrt(max(float(sample.covariance.mean()), 0.0))
    return PRIOR_SHARPE / math.sqrt(sample.periods_per_year) / max(volatility, NO_RISK)
