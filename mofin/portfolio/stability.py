"""How far a frontier's weights move when the same history is dealt again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import block_resamples
from mofin.core import Floats, MofinError
from mofin.objectives import Sample
from mofin.pareto import MinMaxScale, has_all_scores, non_dominated

# From a raw sample to a frontier: weights, and costs in which smaller is better, a row per point.
Refit = Callable[[Sample], tuple[Floats, Floats]]

_RESAMPLES, _SLOW_RESAMPLES, _LEAST_RESAMPLES = 30, 12, 5
_SLOW_CELLS = 250_000


def weight_ranges(
    sample: Sample,
    refit: Refit,
    solutions: pd.DataFrame,
    costs: Floats,
    seed: int,
    slow: bool = False,
) -> dict[str, Any]:
    """What `Front.make_ranges` gives: each row's weights on frontiers of block-bootstrapped bars.

    Args:
        sample: The bars, before any estimates are applied.
        refit: Finds the frontier of one resample. Those on which it finds none are counted.
        solutions, costs: The front's weights, and its scores as costs.
        seed: The same seed gives the same resamples.
        slow: Whether a refit is slow, as a search is. Fewer are then made, as for a large sample.
    """
    count = _SLOW_RESAMPLES if slow or sample.returns.size > _SLOW_CELLS else _RESAMPLES
    places, matchers = _places(costs), []
    for picks in block_resamples(len(sample.returns), count, np.random.default_rng(seed)):
        try:
            weights, found = refit(_resampled(sample, picks))
        except MofinError:
            continue
        (rows,) = has_all_scores(found).nonzero()
        if len(rows):
            rows = rows[non_dominated(found[rows])]
            matchers.append(_matcher(weights[rows], _places(found[rows])))
    counts = {"resamples": len(matchers), "failed": count - len(matchers)}
    if len(matchers) < _LEAST_RESAMPLES:
        return counts
    bounds, moved = [], []
    for place, held in zip(places, solutions.to_numpy(), strict=True):
        rivals = np.array([match(place) for match in matchers])
        bounds.append(np.quantile(rivals, [0.1, 0.9], axis=0))
        both = (np.abs(rivals) + np.abs(held)).sum(axis=1)
        # The mean, since a median calls a corner stable if it wins just over half the time.
        moved.append(np.mean(np.abs(rivals - held).sum(axis=1) / np.where(both, both, 1)))
    low, high = (
        pd.DataFrame(side, solutions.index, solutions.columns) for side in np.stack(bounds, axis=1)
    )
    return counts | {"low": low, "high": high, "moved": pd.DataFrame({"moved": moved}, low.index)}


def _resampled(sample: Sample, picks: np.ndarray) -> Sample:
    return replace(
        sample,
        history=sample.returns[picks],
        dates=None if sample.dates is None else sample.dates[picks],
        benchmark=None if sample.benchmark is None else sample.benchmark[picks],
    )


def _places(costs: Floats) -> Floats:
    """Where points lie along their own front, whatever its level and its curvature."""
    scaled = MinMaxScale.of(costs)(costs)
    return np.asarray(scaled - scaled.mean(axis=1, keepdims=True))


def _matcher(weights: Floats, places: Floats) -> Callable[[Floats], Floats]:
    """Gives a front's weights at a place."""
    if places.shape[1] > 2:
        return lambda place: weights[np.square(places - place).sum(axis=1).argmin()]
    # A curve is interpolated, so that the gaps in a coarse one are not taken for instability.
    order = places[:, 0].argsort()
    along, weights, steps = places[order, 0], weights[order], np.arange(len(order))

    def between(place: Floats) -> Floats:
        step, share = divmod(float(np.interp(place[0], along, steps)), 1)
        before, after = weights[int(step)], weights[min(int(step) + 1, len(order) - 1)]
        return np.asarray(before + share * (after - before))

    return between
