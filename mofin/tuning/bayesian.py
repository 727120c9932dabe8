"""The sampler that EHVI and ParEGO share. Its proposals depend only on the seed and the history."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.special import log_ndtr
from scipy.stats import qmc
from threadpoolctl import ThreadpoolController

from mofin.core.arrays import Floats
from mofin.pareto.indicators import Scale, undominated
from mofin.pareto.scalarisers import tchebycheff
from mofin.tuning.ehvi import HypervolumeGain, log_improvement
from mofin.tuning.goals import Goals
from mofin.tuning.space import CANDIDATES, Point, Space, without
from mofin.tuning.surrogate import Surrogate
from mofin.tuning.trial import Trial

# The logarithm of what each row of features promises.
Promise = Callable[[Floats], Floats]

_FIRST_TRIALS = 8
_MOST_MODELLED = 300
_LATTICE_STEPS = 10
_STEP_SIZES = (0.1, 0.04, 0.015, 0.005)
_LEADERS, _NEIGHBOURS = 6, 192


class BayesianSampler:
    """Starts with a Sobol design, and then proposes what Gaussian processes find most promising."""

    has_memory = False

    def __init__(self, method: str, space: Space, goals: Goals, seed: int) -> None:
        self.promises = {"ehvi": _ehvi, "parego": _parego}[method]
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
        best = undominated(costs)
        # A fit takes cubic time, so a long history is cut to the front and the latest trials.
        kept = np.sort(np.argsort(best, kind="stable")[-_MOST_MODELLED:])
        pending: list[Floats] = []
        scale = Scale.of(costs)
        worst = scale(self.goals.worst)
        features = self.space.features(points[kept])
        chance = self._chance_of_success(history[-_MOST_MODELLED:])
        for promise in self.promises(features, scale(costs[kept]), worst, pending, rng):
            point = self._maximise([promise, *chance], points[best], tried, rng)
            tried.add(point)
            pending.append(self.space.features(np.array([point])))
            yield point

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
    front = front[undominated(front)]
    beyond = front.max(axis=0) + 0.1 * np.ptp(front, axis=0) + 0.05
    return np.where(np.isfinite(worst), worst, beyond)


def _ehvi(
    features: Floats, costs: Floats, worst: Floats, pending: list[Floats], rng: np.random.Generator
) -> Iterator[Promise]:
    """A model of each cost. Each proposal joins the front at its predicted costs."""
    models = [Surrogate(features, column) for column in costs.T]
    reference = _reference(costs, worst)

    def promise(features: Floats) -> Floats:
        means, deviations = np.stack([model.predict(features) for model in models], axis=-1)
        return gain(means, deviations)

    while True:
        gain = HypervolumeGain(costs, reference)
        yield promise
        costs = np.vstack([costs, np.hstack([model.believe(pending[-1]) for model in models])])


def _parego(
    features: Floats, costs: Floats, worst: Floats, pending: list[Floats], rng: np.random.Generator
) -> Iterator[Promise]:
    """For each proposal, one model of the Tchebycheff values under weights from a lattice."""
    reference = _reference(costs, worst)
    ideal = np.minimum(costs.min(axis=0), reference - 0.01)
    scaled = Scale(ideal, reference - ideal)(costs)

    def promise(features: Floats) -> Floats:
        return log_improvement(best, *model.predict(features))

    while True:
        shares = rng.dirichlet(np.ones(len(worst)))
        weights = rng.multinomial(_LATTICE_STEPS, shares) / _LATTICE_STEPS
        # The logarithm keeps trials far beyond the reference from ruling the fit.
        values = np.log1p(tchebycheff(scaled, weights))
        model = Surrogate(features, values)
        best = np.append(values, model.believe(np.vstack(pending)) if pending else []).min()
        yield promise
