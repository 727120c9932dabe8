"""The sampler that EHVI and ParEGO share. Its proposals depend only on the seed and the history."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from scipy.special import log_ndtr
from scipy.stats import qmc
from threadpoolctl import ThreadpoolController

from mofin.core import Floats
from mofin.pareto import MinMaxScale, non_dominated, tchebycheff
from mofin.tuning.ehvi import HypervolumeGain, log_improvement
from mofin.tuning.goals import TuningObjectives
from mofin.tuning.space import CANDIDATES, Point, Space, without
from mofin.tuning.surrogate import Surrogate
from mofin.tuning.trial import Trial

# The logarithm of what each row of features promises.
Promise = Callable[[Floats], Floats]
# The same, from the means and deviations of its costs.
Gain = Callable[[Floats, Floats], Floats]

_FIRST_TRIALS = 8
_MOST_MODELLED = 300
_LATTICE_STEPS, _RAYS_COMPARED = 10, 8
_DRAWS = 16
_STEP_SIZES = (0.1, 0.04, 0.015, 0.005)
_LEADERS, _NEIGHBOURS = 6, 192


class BayesianSampler:
    """Starts with a Sobol design, and then proposes what Gaussian processes find most promising."""

    has_memory = False

    def __init__(self, method: str, space: Space, goals: TuningObjectives, seed: int) -> None:
        parego = partial(_parego, bounded=bool(np.isfinite(goals.worst).any()))
        self.gain = _ehvi if method == "ehvi" else parego
        self.space, self.goals, self.seed = space, goals, seed
        self.threads = ThreadpoolController()

    def propose(self, history: Sequence[Trial], count: int) -> list[Point]:
        """Distinct points that were not tried."""
        rng = np.random.default_rng([self.seed, len(history)])
        tried = {trial.point for trial in history}
        scored = [trial for trial in history if trial.scores]
        starting = len(history) < max(_FIRST_TRIALS, len(self.space.parameters) + 2)
        with self.threads.limit(limits=1):
            if starting or len(scored) < 2:
                return list(islice(self._design(len(history), count, tried, rng), count))
            return list(islice(self._guided(history, scored, tried, rng), count))

    def _design(
        self, done: int, count: int, tried: set[Point], rng: np.random.Generator
    ) -> Iterator[Point]:
        sobol = qmc.Sobol(len(self.space.parameters), rng=self.seed)
        units = sobol.random_base2((done + count).bit_length())[done:]
        for planned in self.space.from_unit(units).tolist():
            point = tuple(planned)
            if point in tried:
                point = tuple(self.space.untried(tried, rng)[0].tolist())
            tried.add(point)
            yield point

    def _guided(
        self,
        history: Sequence[Trial],
        scored: Sequence[Trial],
        tried: set[Point],
        rng: np.random.Generator,
    ) -> Iterator[Point]:
        points = np.array([trial.point for trial in scored])
        costs = np.array([trial.scores for trial in scored]) * self.goals.signs
        best = non_dominated(costs)
        # A fit takes cubic time, so a long history is cut to the front and the latest trials.
        kept = np.sort(np.argsort(best, kind="stable")[-_MOST_MODELLED:])
        scale = MinMaxScale.of(costs)
        costs, features = scale(costs[kept]), self.space.features(points[kept])
        reference = _reference(costs, scale(self.goals.worst))
        models = [Surrogate(features, column) for column in costs.T]
        chance = self._chance_of_success(history[-_MOST_MODELLED:])

        def promise(features: Floats) -> Floats:
            return gain(*np.stack([model.predict(features) for model in models], axis=-1))

        while True:
            gain = self.gain(costs, reference, rng)
            point = self._maximise([promise, *chance], points[best], tried, rng)
            tried.add(point)
            yield point
            # It joins the front at its predicted costs, so the next one looks elsewhere.
            features = self.space.features(np.array([point]))
            costs = np.vstack([costs, np.hstack([model.believe(features) for model in models])])

    def _chance_of_success(self, history: Sequence[Trial]) -> list[Promise]:
        """A factor that steers away from where trials fail, if any did."""
        if all(trial.scores for trial in history):
            return []
        features = self.space.features(np.array([trial.point for trial in history]))
        model = Surrogate(features, np.array([1.0 if trial.scores else -1.0 for trial in history]))
        return [lambda features: log_ndtr(np.divide(*model.predict(features)))]

    def _maximise(
        self, factors: Sequence[Promise], front: Floats, tried: set[Point], rng: np.random.Generator
    ) -> Point:
        """Score random points, and then ever closer neighbours of the best."""

        def promise(points: Floats) -> Floats:
            features = self.space.features(points)
            return np.asarray(sum(factor(features) for factor in factors))

        points = self.space.untried(tried, rng)
        values, leaders = promise(points), front
        for step in (_STEP_SIZES[0], *_STEP_SIZES) if self.space.size > CANDIDATES else ():
            near = without(self._neighbours(leaders, step, rng), tried)
            if len(near):
                points, values = np.vstack([points, near]), np.append(values, promise(near))
            leaders = points[np.argsort(-values, kind="stable")[:_LEADERS]]
        return tuple(points[values.argmax()].tolist())

    def _neighbours(self, points: Floats, step: float, rng: np.random.Generator) -> Floats:
        units = self.space.to_unit(points)[rng.integers(len(points), size=_NEIGHBOURS)]
        units = units + step * rng.standard_normal(units.shape)
        # A small step never changes a choice, so some coordinates are drawn afresh.
        redrawn = rng.random(units.shape) < 0.25 / units.shape[1]
        return self.space.from_unit(np.where(redrawn, rng.random(units.shape), units).clip(0, 1))


def _reference(costs: Floats, worst: Floats) -> Floats:
    """The user's worst costs, or else a little beyond the front of the trials that meet them."""
    meets = (costs <= worst).all(axis=1)
    front = costs[meets] if meets.any() else costs
    front = front[non_dominated(front)]
    beyond = front.max(axis=0) + 0.1 * np.ptp(front, axis=0) + 0.05
    return np.where(np.isfinite(worst), worst, beyond)


def _ehvi(costs: Floats, reference: Floats, rng: np.random.Generator) -> Gain:
    return HypervolumeGain(costs, reference)


def _parego(costs: Floats, reference: Floats, rng: np.random.Generator, bounded: bool) -> Gain:
    """The expected improvement of the Tchebycheff function along one ray from the ideal point.

    If the user `bounded` the search, the ray starts from the reference, so as to stay within it.
    The expectation is over the models of the costs, since a model of the function misses its kinks.
    """
    ideal = np.minimum(costs.min(axis=0), reference - 0.01)
    scale = MinMaxScale(reference if bounded else ideal, reference - ideal)
    scaled = scale(costs)
    ray = _open_ray(np.abs(scaled[non_dominated(costs) & (costs < reference).all(axis=1)]), rng)
    weights = _shares(1 / ray)
    best = tchebycheff(scaled, weights).min()
    draws = rng.standard_normal((_DRAWS, 1, len(ray)))
    draws = np.vstack([draws, -draws])

    def gain(means: Floats, deviations: Floats) -> Floats:
        # A normal fitted to the draws still ranks candidates when no draw improves.
        values = tchebycheff(scale(means + deviations * draws), weights)
        return log_improvement(best, values.mean(axis=0), values.std(axis=0) + 1e-12)

    return gain


def _open_ray(front: Floats, rng: np.random.Generator) -> Floats:
    """Of a few directions from a simplex lattice, the farthest from the front's own."""
    shares = rng.dirichlet(np.ones(front.shape[1]), _RAYS_COMPARED)
    # Kept off the edges, where a ray would ignore every cost but one.
    rays = _shares(rng.multinomial(_LATTICE_STEPS, shares) + 1.5)
    gaps = np.linalg.norm(rays[:, None] - _shares(front + 1e-9), axis=2)
    return np.asarray(rays[gaps.min(axis=1, initial=np.inf).argmax()])


def _shares(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=-1, keepdims=True))
