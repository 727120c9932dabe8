"""Each asset's volatility as it changes, and its returns with those changes taken out."""

from typing import NamedTuple

import numpy as np

from mofin.backtesting import DailyBars
from mofin.core import Floats, Indices
from mofin.objectives import NO_RISK, Sample

VOLATILITY_HALF_LIFE = DailyBars(30, fewest=12)
_RECENT_SHARE = 0.75  # of a variance forecast; the rest is the window's variance
_LARGEST_SQUARE = 25  # times the window's variance, so that one jump does not rule for months
_HALF_LIVES_AT_ONCE = 200  # 2 to this power is far from overflow
_CELLS_AT_ONCE = 30_000  # so that a block's working arrays stay in the processor's cache


class Filtered(NamedTuple):
    """Returns split into a size that can be forecast and a surprise that cannot.

    Attributes:
        surprises: Each centred return over the deviation forecast before it, (bars, assets).
        deviations: The forecast for the next bar, (assets,). It is 0 if the price never moved.
    """

    surprises: Floats
    deviations: Floats


def filtered(sample: Sample, half_life: float) -> Filtered:
    """Return a sample's surprises, and the deviations to expect next.

    A variance is forecast as 0.75 of an exponential mean of squared returns, plus 0.25 of the
    window's variance. That floor keeps a halted or stale asset from looking safe.

    Args:
        sample: The real bars, or a resample of them. The filter runs in order of date.
        half_life: The bars over which the weight of a squared return halves.
    """
    centred = sample.centred
    window = centred.var(axis=0, ddof=1)
    squares = np.minimum(centred**2, _LARGEST_SQUARE * window)
    decay = 0.5 ** (1 / half_life)

    # A resample repeats bars, and a return must not forecast its own copy.
    dates = np.arange(len(centred)) if sample.dates is None else sample.dates.to_numpy("M8[ns]")
    _, in_order, places = np.unique(dates, return_index=True, return_inverse=True)
    before = _exponential_means(squares[in_order], window, half_life)[places]

    weights = (1 - decay) * decay ** ages_of(sample)
    latest = weights @ squares + (1 - weights.sum()) * window

    def deviation(recent: Floats) -> Floats:
        return np.asarray(np.sqrt(_RECENT_SHARE * recent + (1 - _RECENT_SHARE) * window))

    moves = window > NO_RISK**2
    surprises = np.divide(centred, deviation(before), out=np.zeros_like(centred), where=moves)
    return Filtered(surprises, np.where(moves, deviation(latest), 0.0))


def ages_of(sample: Sample) -> Indices:
    """Return how many bars are later than each, (bars,).

    Ages follow the dates, so that a bootstrap's shuffled bars still favour the recent ones.

    Args:
        sample: The real bars, or a resample of them.
    """
    bars = len(sample.returns)
    order = np.arange(bars) if sample.dates is None else sample.dates.argsort(kind="stable")
    return np.asarray(bars - 1 - order.argsort())


def recency_weights(sample: Sample, half_life: float) -> Floats:
    """Return a weight for each bar that halves with its age. They sum to 1: (bars,).

    Args:
        sample: The real bars, or a resample of them.
        half_life: In bars.
    """
    weights = 0.5 ** (ages_of(sample) / half_life)
    return np.asarray(weights / weights.sum())


def _exponential_means(values: Floats, start: Floats, half_life: float) -> Floats:
    """Return the exponential mean of the rows before each row, (bars, assets)."""
    decay = 0.5 ** (1 / half_life)
    means = np.empty((len(values) + 1, values.shape[1]))
    means[0] = start
    block = min(int(_HALF_LIVES_AT_ONCE * half_life), _CELLS_AT_ONCE // values.shape[1] + 1)
    for first in range(0, len(values), block):
        rows = values[first : first + block]
        powers = decay ** np.arange(1, len(rows) + 1)[:, None]
        sums = np.cumsum(rows * ((1 - decay) / powers), axis=0)
        means[first + 1 : first + 1 + len(rows)] = powers * (means[first] + sums)
    return means[:-1]
