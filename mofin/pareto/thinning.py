"""Pick the few points of a large front that keep most of its hypervolume."""

import numpy as np

from mofin.core import Floats, Indices, compiled, compiled_part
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
    chosen = [*extremes, *_greedy(room, inverse_rays, extremes, count - len(extremes))]
    return _fill_with_farthest(scaled, chosen, count)


def _rays(dimension: int, count: int, rng: np.random.Generator) -> Floats:
    """Unit vectors with no negative component: (objectives, rays)."""
    if dimension == 2:
        angles = (np.arange(count) + 0.5) * np.pi / 2 / count
        return np.array([np.cos(angles), np.sin(angles)])
    rays = np.abs(rng.standard_normal((dimension, count)))
    return np.asarray(rays / np.linalg.norm(rays, axis=0))


def _greedy(room: Floats, inverse_rays: Floats, first: Indices, count: int) -> Indices:
    """Return up to `count` points after the `first`: each lengthens the rays most, while any does.

    `room` is each point's distance from the reference, (points, objectives), and `inverse_rays` is
    one over each ray's components, (objectives, rays). Both are to the power of the dimension.
    """
    covered = (room[first, :, None] * inverse_rays).min(axis=1).max(axis=0)
    queue = np.delete(np.arange(len(room)), first)
    gains = np.full(len(room), _UNKNOWN_GAIN)
    chosen = np.empty(count, np.intp)
    found = _choose(room, inverse_rays, covered, np.empty_like(covered), queue, gains, chosen)
    return chosen[:found]


@compiled(fastmath=True)
def _choose(
    room: Floats,
    inverse_rays: Floats,
    covered: Floats,
    reach: Floats,
    queue: Indices,
    gains: Floats,
    chosen: Indices,
) -> int:
    """Write the points into `chosen`, and return how many there are.

    Gains only shrink as points are added, so an old gain is a bound and few need refreshing.
    `queue` is a heap of the points by their `gains`, and `reach` is scratch space.
    """
    found = 0
    while found < len(chosen) and gains[queue[0]] > 0:
        point = queue[0]
        for ray in range(len(reach)):
            reach[ray] = room[point, 0] * inverse_rays[0, ray]
        for axis in range(1, len(inverse_rays)):
            for ray in range(len(reach)):
                reach[ray] = min(reach[ray], room[point, axis] * inverse_rays[axis, ray])
        gain = np.float32(0)
        for ray in range(len(reach)):
            gain += max(reach[ray] - covered[ray], np.float32(0))
        beats_the_rest = True
        for child in range(1, min(3, len(queue))):
            beats_the_rest &= gain >= gains[queue[child]]
        if gain > 0 and beats_the_rest:
            for ray in range(len(reach)):
                covered[ray] = max(covered[ray], reach[ray])
            chosen[found] = point
            found += 1
        gains[point] = 0 if beats_the_rest else gain
        _sink_head(queue, gains)
    return found


@compiled_part()
def _sink_head(queue: Indices, gains: Floats) -> None:
    """Put a heap's head in its place. numba takes longer to compile `heapq` than all the rest."""
    place = 0
    while True:
        best = place
        for child in range(2 * place + 1, 2 * place + 3):
            if child < len(queue):
                lead = gains[queue[child]] - gains[queue[best]]
                if lead > 0 or (lead == 0 and queue[child] < queue[best]):
                    best = child
        if best == place:
            return
        queue[place], queue[best] = queue[best], queue[place]
        place = best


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
