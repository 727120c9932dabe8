"""How far a frontier's weights move when it is found again on resamples of the same history."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.backtesting import block_resamples
from mofin.core import Floats, Indices, MofinError
from mofin.objectives import Sample
from mofin.pareto import MinMaxScale, WeightBands, WeightRanges, has_all_scores, non_dominated

# From a raw sample to its frontier: weights, (points, assets), and losses, (points, objectives).
Refit = Callable[[Sample], tuple[Floats, Floats]]

_RESAMPLES = 30
_SLOW_RESAMPLES = 12
_MIN_RESAMPLES = 5
_SLOW_CELLS = 250_000  # bars times assets
_QUANTILES = (0.1, 0.9)


def weight_ranges(
    sample: Sample,
    refit: Refit,
    solutions: pd.DataFrame,
    losses: Floats,
    seed: int,
    slow: bool = False,
) -> WeightRanges:
    """Return the range of each row's weights over frontiers of block-bootstrapped bars.

    Args:
        sample: The bars, before any estimates are applied.
        refit: Finds the frontier of one resample. Those on which it finds none are counted.
        solutions: The front's weights: rows by tickers.
        losses: Its scores, signed so that less is better. (rows, objectives)
        seed: The same seed gives the same resamples.
        slow: Whether a refit is slow, as a search is. Fewer are then made, as for a large sample.
    """
    attempts = _SLOW_RESAMPLES if slow or sample.returns.size > _SLOW_CELLS else _RESAMPLES
    fronts = []
    for bars in block_resamples(len(sample.returns), attempts, np.random.default_rng(seed)):
        try:
            weights, refit_losses = refit(_resampled(sample, bars))
        except MofinError:
            continue
        (rows,) = has_all_scores(refit_losses).nonzero()
        if len(rows):
            rows = rows[non_dominated(refit_losses[rows])]
            fronts.append(_ResampledFront(weights[rows], refit_losses[rows]))
    bands = _bands(fronts, solutions, losses) if len(fronts) >= _MIN_RESAMPLES else None
    return WeightRanges(resamples=len(fronts), failed=attempts - len(fronts), bands=bands)


class _ResampledFront:
    """The frontier of one resample, which gives its weights at any relative place."""

    def __init__(self, weights: Floats, losses: Floats) -> None:
        places = _relative_places(losses)
        self._is_curve = places.shape[1] == 2
        order = places[:, 0].argsort() if self._is_curve else slice(None)
        self._places = places[order]
        self._weights = weights[order]
        self._rows = np.arange(len(weights))

    def weights_at(self, place: Floats) -> Floats:
        if not self._is_curve:
            nearest = np.square(self._places - place).sum(axis=1).argmin()
            return np.asarray(self._weights[nearest])
        # A curve is interpolated, so that the gaps in a coarse one are not taken for instability.
        row, fraction = divmod(float(np.interp(place[0], self._places[:, 0], self._rows)), 1)
        before = self._weights[int(row)]
        after = self._weights[min(int(row) + 1, len(self._rows) - 1)]
        return np.asarray(before + fraction * (after - before))


def _bands(fronts: list[_ResampledFront], solutions: pd.DataFrame, losses: Floats) -> WeightBands:
    quantiles = []
    moved = []
    for place, weights in zip(_relative_places(losses), solutions.to_numpy(), strict=True):
        resampled = np.array([front.weights_at(place) for front in fronts])  # (resamples, assets)
        quantiles.append(np.quantile(resampled, _QUANTILES, axis=0))
        difference = np.abs(resampled - weights).sum(axis=1)
        joint_size = (np.abs(resampled) + np.abs(weights)).sum(axis=1)
        # The mean, since a median calls a corner stable if it wins just over half the time.
        moved.append(np.mean(difference / np.where(joint_size, joint_size, 1)))
    low, high = np.stack(quantiles, axis=1)
    return WeightBands(
        low=pd.DataFrame(low, solutions.index, solutions.columns),
        high=pd.DataFrame(high, solutions.index, solutions.columns),
        moved=pd.Series(moved, solutions.index),
    )


def _resampled(sample: Sample, bars: Indices) -> Sample:
    return replace(
        sample,
        history=sample.returns[bars],
        dates=None if sample.dates is None else sample.dates[bars],
        benchmark=None if sample.benchmark is None else sample.benchmark[bars],
    ).with_implied_rate()


def _relative_places(losses: Floats) -> Floats:
    """Return where points lie along their own front, whatever its level and its curvature."""
    scaled = MinMaxScale.of(losses)(losses)
    return np.asarray(scaled - scaled.mean(axis=1, keepdims=True))
