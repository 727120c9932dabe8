"""Pick the few points of a large front that keep most of its hypervolume."""

import heapq

import numpy as np

from mofin.core import Floats, Indices, compiled
from mofin.pareto.indicators import REFERENCE, MinMaxScale

_MOST_RAYS = 30_000
_LEAST_COMPONENT = 1e-3  # of a ray, so that its inverse power stays within single precision
_UNKNOWN_GAIN = 1e30  # puts a point at the head of the queue until its gain is measured


def thin_front(
    losses: Floats, count: int, rng: np.random.Generator, rays_each: int = 60
) -> Indices:
    """Return the positions of `count` points, with the best of each objective among them.

    Hypervolume is the mean, over rays from the reference point, of the longest reach along the
    ray to the power of the dimension (Deng and Zhang 2019). That estimate is maximised greedily.

    Args:
        losses: Undominated points, (points, objectives), in which smaller is better.
        count: How many to keep. All are kept if there are no more.
        rng: Draws the rays, past two objectives.
        rays_each: How many rays to cast for each point that is kept.
    """
    if len(losses) <= count:
        return np.arange(len(losses))
    scaled = MinMaxScale.of(losses)(losses)
    dimension = losses.shape[1]
    rays = _rays(dimension, min(rays_each * count, _MOST_RAYS), rng)
    room = np.ascontiguousarray((REFERENCE - scaled) ** dimension, dtype=np.float32)
    inverse_rays = (np.maximum(rays, _LEAST_COMPONENT) ** -dimension).astype(np.float32)
    extremes = np.unique(scaled.argmin(axis=0))[:count]
    chosen = _greedy(room, inverse_rays, extremes, count)
    return _fill_with_farthest(scaled, chosen.tolist(), count)


def _rays(dimension: int, count: int, rng: np.random.Generator) -> Floats:
    """Unit vectors with no negative component: (objectives, rays)."""
    if dimension == 2:
        angles = (np.arange(count) + 0.5) * np.pi / 2 / count
        return np.array([np.cos(angles), np.sin(angles)])
    rays = np.abs(rng.standard_normal((dimension, count)))
    return np.asarray(rays / np.linalg.norm(rays, axis=0))


@compiled(fastmath=True)
def _greedy(room: Floats, inverse_rays: Floats, first: Indices, count: int) -> Indices:
    """After the `first`, add the point that lengthens the rays most, while any does.

    `room` is each point's distance from the reference, (points, objectives), and `inverse_rays` is
    one over each ray's components, (objectives, rays). Both are to the power of the dimension.
    """
    chosen = np.empty(count, np.intp)
    covered = np.zeros(inverse_rays.shape[1], np.float32)
    reach = np.empty_like(covered)
    # Gains only shrink as points are added, so an old gain is a bound and few need refreshing.
    queue = [(-_UNKNOWN_GAIN, point) for point in range(len(room)) if point not in first]
    place = 0
    while place < count and queue:
        is_forced = place < len(first)
        point = first[place] if is_forced else heapq.heappop(queue)[1]
        for ray in range(len(reach)):
            reach[ray] = room[point, 0] * inverse_rays[0, ray]
        for axis in range(1, len(inverse_rays)):
            for ray in range(len(reach)):
                reach[ray] = min(reach[ray], room[point, axis] * inverse_rays[axis, ray])
        gain = np.float32(0)
        for ray in range(len(reach)):
            gain += max(reach[ray] - covered[ray], np.float32(0))
        beats_the_rest = len(queue) == 0 or -gain <= queue[0][0]
        if is_forced or (gain > 0 and beats_the_rest):
            for ray in range(len(reach)):
                covered[ray] = max(covered[ray], reach[ray])
            chosen[place] = point
            place += 1
        elif gain > 0:
            heapq.heappush(queue, (-np.float64(gain), point))
    return chosen[:place]


def _fill_with_farthest(scaled: Floats, chosen: list[int], count: int) -> Indices:
    """Fill the places that the rays could not decide with the points farthest from the rest."""
    if len(chosen) < count:
        to_nearest = np.full(len(scaled), np.inf)  # squared distance to a chosen point
        for place in range(count - 1):
            to_this = np.square(scaled - scaled[chosen[place]]).sum(axis=1)
            np.minimum(to_nearest, to_this, out=to_nearest)
            to_nearest[chosen[place]] = -1  # never again, even among equal points
            if place + 1 == len(chosen):
                chosen.append(int(to_nearest.argmax()))
    return np.array(chosen)
