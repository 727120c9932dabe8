"""Pick the few points of a large front that keep most of its hypervolume."""

import heapq

import numpy as np
from numba import njit

from mofin.core import Floats, Indices
from mofin.pareto.indicators import REFERENCE, MinMaxScale


def thin_front(costs: Floats, count: int, rng: np.random.Generator, rays_each: int = 60) -> Indices:
    """The positions of `count` undominated points, with the best of each objective among them.

    Hypervolume is the mean, over rays from the reference point, of the longest reach along the
    ray to the power of the dimension (Deng and Zhang 2019). That estimate is maximised greedily.
    """
    if len(costs) <= count:
        return np.arange(len(costs))
    scaled, dimension = MinMaxScale.of(costs)(costs), costs.shape[1]
    rays = _rays(dimension, min(rays_each * count, 30_000), rng)
    chosen = _greedy(
        np.ascontiguousarray((REFERENCE - scaled) ** dimension, dtype=np.float32),
        (np.maximum(rays, 1e-3) ** -dimension).astype(np.float32),
        np.unique(scaled.argmin(axis=0))[:count],
        count,
    )
    return _spread_out(scaled, chosen.tolist(), count)


def _rays(dimension: int, count: int, rng: np.random.Generator) -> Floats:
    if dimension == 2:
        angles = (np.arange(count) + 0.5) * np.pi / 2 / count
        return np.array([np.cos(angles), np.sin(angles)])
    rays = np.abs(rng.standard_normal((dimension, count)))
    return np.asarray(rays / np.linalg.norm(rays, axis=0))


@njit(cache=True, nogil=True, fastmath=True)
def _greedy(room: Floats, slowness: Floats, first: Indices, count: int) -> Indices:
    """Add the point that lengthens the rays most, until there are `count` or none does."""
    chosen = np.empty(count, np.intp)
    covered = np.zeros(slowness.shape[1], np.float32)
    reach = np.empty_like(covered)
    # Gains only shrink as points are added, so an old gain is a bound and few need refreshing.
    queue = [(-1e30, point) for point in range(len(room)) if point not in first]
    place = 0
    while place < count and queue:
        point = first[place] if place < len(first) else heapq.heappop(queue)[1]
        for ray in range(len(reach)):
            reach[ray] = room[point, 0] * slowness[0, ray]
        for axis in range(1, len(slowness)):
            for ray in range(len(reach)):
                reach[ray] = min(reach[ray], room[point, axis] * slowness[axis, ray])
        gain = np.float32(0)
        for ray in range(len(reach)):
            gain += max(reach[ray] - covered[ray], np.float32(0))
        if place < len(first) or (gain > 0 and (not queue or -gain <= queue[0][0])):
            for ray in range(len(reach)):
                covered[ray] = max(covered[ray], reach[ray])
            chosen[place] = point
            place += 1
        elif gain > 0:
            heapq.heappush(queue, (-np.float64(gain), point))
    return chosen[:place]


def _spread_out(scaled: Floats, chosen: list[int], count: int) -> Indices:
    """Fill the places that the rays could not decide with the points farthest from the rest."""
    if len(chosen) < count:
        distance = np.full(len(scaled), np.inf)
        for place in range(count - 1):
            away = np.square(scaled - scaled[chosen[place]]).sum(axis=1)
            np.minimum(distance, away, out=distance)
            distance[chosen[place]] = -1
            if place + 1 == len(chosen):
                chosen.append(int(distance.argmax()))
    return np.array(chosen)
