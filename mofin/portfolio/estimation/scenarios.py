"""The rows that tails, downside risk, drawdowns and moments are measured on."""

from dataclasses import replace
from functools import partial

import numpy as np

from mofin.core import Floats
from mofin.objectives import Sample, ScenarioRows, Scenarios
from mofin.portfolio.estimation.volatility import filtered

MATCHED = "matched"
FILTERED = "filtered"
HISTORICAL = "historical"
SCENARIOS = (MATCHED, FILTERED, HISTORICAL)

# In deviations. A takeover or a bad price beyond this would take up most of an asset's variance,
# and leave its other bars looking safe.
_LARGEST_SURPRISE = 8


def filtered_covariance(sample: Sample, half_life: float) -> Floats:
    """Return the covariance of the past's surprises at today's volatilities, (assets, assets).

    Args:
        sample: The real bars.
        half_life: That of the volatilities, in bars.
    """
    rows = _surprises(sample, half_life)
    rows -= rows.mean(axis=0)
    sizes = np.linalg.norm(rows, axis=0)
    rows *= filtered(sample, half_life).deviations / np.where(sizes > 0, sizes, 1)
    return np.asarray(rows.T @ rows)


def with_scenarios(estimated: Sample, half_life: float | None) -> Sample:
    """Return a sample whose rows have its estimated means and covariance.

    Args:
        estimated: The real bars, with the estimates as their stated moments.
        half_life: That of the volatility to take out of the bars first, or None to leave it in.
    """
    estimated = replace(estimated, stated_mean=estimated.mean)
    return replace(estimated, scenarios=Scenarios(partial(_rows, estimated, half_life)))


def _rows(estimated: Sample, half_life: float | None) -> ScenarioRows:
    if half_life is None:
        return estimated.matching(estimated.returns)
    return estimated.matching(_surprises(estimated, half_life))


def _surprises(sample: Sample, half_life: float) -> Floats:
    return filtered(sample, half_life).surprises.clip(-_LARGEST_SURPRISE, _LARGEST_SURPRISE)
