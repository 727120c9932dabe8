"""The sampler that EHVI and ParEGO share. Its proposals depend only on the seed and the history."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
from scipy.spatial import KDTree
from scipy.special import log_ndtr
from scipy.stats import qmc
from threadpoolctl import ThreadpoolController

from mofin.core import Floats
from mofin.pareto import MinMaxScale, in_units_of, non_dominated
from mofin.tuning.acquisition import Acquisition
from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.ranking import merits_of, scores_of
from mofin.tuning.sampler import Sampler
from mofin.tuning.space import RANDOM_CANDIDATES, Point, Space, drop_tried
from mofin.tuning.surrogate import Kernel, Surrogate
from mofin.tuning.trial import Trial

_INITIAL_TRIALS = 8
_FEWEST_MODELLED = 2
_MOST_MODELLED = 300

# A kernel settles as trials accumulate. Past this many, it is fitted again only when they have
# grown by a factor, and on so many of them at most.
_ALWAYS_REFITTED = 40
_GROWTH_TO_REFIT = 1.1
_MOST_FITTED = 120
_LATE_GROWTH_TO_REFIT = 1.5  # once there are more trials than that

# The local search for the best candidate. Steps are standard deviations in the unit cube: the
# first goes around the front, and each later one around the best candidates so far.
_STEP_SIZES = (0.1, 0.1, 0.04, 0.015, 0.005)
_BEST_CANDIDATES = 6
_NEIGHBOURS = 192
_REDRAWN_PER_NEIGHBOUR = 0.25  # coordinates, on average
# Each candidate costs more as the model grows. So past this many trials the random ones become
# fewer in proportion, down to a share of the whole.
_SEARCHED_IN_FULL = 40
_LEAST_EFFORT = 0.2
# In their place come the middles of this many of the front's widest gaps.
_GAPS = 64

# How far beyond the front the reference lies, where the user gave none.
_MARGIN_OF_FRONT = 0.1  # as a fraction of the front's range
_MARGIN_OF_TRIALS = 0.05  # as a fraction of all trials' range


class BayesianSampler(Sampler):
    """Starts with a Sobol design, and then proposes what Gaussian processes find most promising.

    Args:
        name: What a front's facts call the method.
        make_acquisition: Makes the acquisition function for one proposal, from the losses so far
            (trials, objectives), the reference point (objectives,) and a random generator.
        space: The parameters to search.
        objectives: What the search aims for.
        seed: Seeds the design and the candidates.
    """

    is_stateful = False

    def __init__(
        self,
        name: str,
        make_acquisition: Callable[[Floats, Floats, np.random.Generator], Acquisition],
        space: Space,
        objectives: TuningObjectives,
        seed: int,
    ) -> None:
        self.name = name
        self._make_acquisition = make_acquisition
        self._space = space
        self._objectives = objectives
        self._seed = seed
        self._threads = ThreadpoolController()
        self._kernels: dict[bytes, Kernel] = {}  # by what each was fitted on

    def propose(self, history: Sequence[Trial], count: int) -> list[Point]:
        rng = np.random.default_rng([self._seed, len(history)])
        tried = {trial.point for trial in history}
        with self._threads.limit(limits=1):
            if self._can_model(history):
                points = self._modelled_points(history, tried, rng)
            else:
                points = self._sobol_points(len(history), count, tried, rng)
            return list(islice(points, count))

    def _can_model(self, history: Sequence[Trial]) -> bool:
        design_size = max(_INITIAL_TRIALS, len(self._space.parameters) + 2)
        successes = sum(trial.succeeded for trial in history)
        return len(history) >= design_size and successes >= _FEWEST_MODELLED

    def _sobol_points(
        self, finished: int, count: int, tried: set[Point], rng: np.random.Generator
    ) -> Iterator[Point]:
        """Yield the design's next points, and add each to `tried`."""
        sobol = qmc.Sobol(len(self._space.parameters), rng=self._seed)
        unit_points = sobol.random_base2((finished + count).bit_length())[finished:]
        for coordinates in self._space.from_unit(unit_points).tolist():
            point = tuple(coordinates)
            if point in tried:
                point = self._space.random_untried(tried, rng)
            tried.add(point)
            yield point

    def _modelled_points(
        self, history: Sequence[Trial], tried: set[Point], rng: np.random.Generator
    ) -> Iterator[Point]:
        """Yield the most promising points without end, and add each to `tried`."""
        successes = [trial for trial in history if trial.succeeded]
        points = np.array([trial.point for trial in successes])
        scores = scores_of(successes, self._objectives)
        merits = in_units_of(scores, merits_of(successes, self._objectives))
        all_losses = merits * self._objectives.signs
        on_front = non_dominated(all_losses)
        scale = MinMaxScale.of(all_losses)

        # A model takes cubic time, so a long history is cut to the front and the latest trials.
        modelled = np.sort(np.argsort(on_front, kind="stable")[-_MOST_MODELLED:])
        losses = scale(all_losses[modelled])
        features = self._space.features(points)
        loss_models = [
            Surrogate(features[modelled], column, self._kernel(features, unscaled))
            for column, unscaled in zip(losses.T, all_losses.T, strict=True)
        ]
        success_model = self._success_model(history)
        reference = _reference_point(losses, scale(self._objectives.worst_losses))
        middles = self._middles_of_gaps(points[on_front], scale(all_losses[on_front]))

        while True:
            acquisition = self._make_acquisition(losses, reference, rng)
            log_value = partial(self._log_value, acquisition, loss_models, success_model)
            point = self._maximise(log_value, points[on_front], middles, tried, rng)
            tried.add(point)
            yield point
            # It joins the front at its predicted losses, so the next one looks elsewhere.
            (believed,) = self._space.features(np.array([point]))
            losses = np.vstack([losses, [model.believe(believed) for model in loss_models]])

    def _kernel(self, features: Floats, values: Floats) -> Kernel:
        """Return the kernel for all the trials so far, which a resumed run finds again."""
        settled = _trials_at_last_fit(len(values))
        if not np.ptp(values[:settled]):  # those say nothing, as before a first failure
            settled = len(values)
        rows = np.linspace(0, settled - 1, min(settled, _MOST_FITTED)).round().astype(int)
        key = features[rows].tobytes() + values[rows].tobytes()
        if key not in self._kernels:
            seen = values[rows, None]
            self._kernels[key] = Kernel.fitted(features[rows], MinMaxScale.of(seen)(seen)[:, 0])
        return self._kernels[key]

    def _success_model(self, history: Sequence[Trial]) -> Surrogate | None:
        """Return a model that is above zero where trials succeed, or None if none has failed."""
        recent = slice(-_MOST_MODELLED, None)
        if all(trial.succeeded for trial in history[recent]):
            return None
        features = self._space.features(np.array([trial.point for trial in history]))
        outcomes = np.array([1.0 if trial.succeeded else -1.0 for trial in history])
        return Surrogate(features[recent], outcomes[recent], self._kernel(features, outcomes))

    def _log_value(
        self,
        acquisition: Acquisition,
        loss_models: Sequence[Surrogate],
        success_model: Surrogate | None,
        candidates: Floats,
    ) -> Floats:
        """Return ln(expected improvement × chance of success) for each row of candidates."""
        features = self._space.features(candidates)
        means, deviations = np.stack([model.predict(features) for model in loss_models], axis=-1)
        log_improvement = acquisition.log_value(means, deviations)
        if success_model is None:
            return log_improvement
        mean, deviation = success_model.predict(features)
        return np.asarray(log_improvement + log_ndtr(mean / deviation))

    def _maximise(
        self,
        log_value: Callable[[Floats], Floats],
        front: Floats,
        middles: Floats,
        tried: set[Point],
        rng: np.random.Generator,
    ) -> Point:
        """Return the best of random candidates and of ever closer neighbours of the best."""
        is_small = self._space.size <= RANDOM_CANDIDATES  # then every point is a candidate
        effort = 1 if is_small else min(max(_SEARCHED_IN_FULL / len(tried), _LEAST_EFFORT), 1)
        candidates = self._space.sample_untried(tried, rng, round(effort * RANDOM_CANDIDATES))
        if effort < 1:
            candidates = np.vstack([candidates, drop_tried(middles, tried)])
        values = log_value(candidates)
        if not is_small:
            centres = front
            count = round(effort * _NEIGHBOURS)
            for step_size in _STEP_SIZES:
                neighbours = drop_tried(self._neighbours(centres, step_size, count, rng), tried)
                if len(neighbours):
                    candidates = np.vstack([candidates, neighbours])
                    values = np.append(values, log_value(neighbours))
                centres = candidates[np.argsort(-values, kind="stable")[:_BEST_CANDIDATES]]
        return tuple(candidates[values.argmax()].tolist())

    def _middles_of_gaps(self, front: Floats, losses: Floats) -> Floats:
        """Return points halfway between the neighbours on a front whose losses are far apart."""
        neighbours = min(2 * losses.shape[1], len(front) - 1)
        if not neighbours:
            return front[:0]
        distances, nearest = KDTree(losses).query(losses, range(2, neighbours + 2))
        widest = np.argsort(-distances, axis=None, kind="stable")[:_GAPS]
        unit_points = self._space.to_unit(front)
        sums = unit_points[widest // neighbours] + unit_points[nearest.flat[widest]]
        return self._space.from_unit(sums / 2)

    def _neighbours(
        self, centres: Floats, step_size: float, count: int, rng: np.random.Generator
    ) -> Floats:
        """Return random points near the centres: (count, parameters)."""
        starts = self._space.to_unit(centres)[rng.integers(len(centres), size=count)]
        stepped = starts + step_size * rng.standard_normal(starts.shape)
        # A small step never changes a categorical value, so some coordinates are drawn afresh.
        is_redrawn = rng.random(starts.shape) < _REDRAWN_PER_NEIGHBOUR / starts.shape[1]
        unit_points = np.where(is_redrawn, rng.random(starts.shape), stepped)
        return self._space.from_unit(unit_points.clip(0, 1))


def _trials_at_last_fit(trials: int) -> int:
    settled = min(trials, _ALWAYS_REFITTED)
    while True:
        growth = _GROWTH_TO_REFIT if settled < _MOST_FITTED else _LATE_GROWTH_TO_REFIT
        grown = int(settled * growth) + 1
        if grown > trials:
            return settled
        settled = grown


def _reference_point(losses: Floats, worst_losses: Floats) -> Floats:
    """Return the user's worst losses, or else a little beyond the front of trials within them."""
    is_acceptable = (losses <= worst_losses).all(axis=1)
    acceptable = losses[is_acceptable] if is_acceptable.any() else losses
    front = acceptable[non_dominated(acceptable)]
    beyond = front.max(axis=0) + _MARGIN_OF_FRONT * np.ptp(front, axis=0) + _MARGIN_OF_TRIALS
    return np.where(np.isfinite(worst_losses), worst_losses, beyond)
