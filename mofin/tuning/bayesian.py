"""The sampler that EHVI and ParEGO share. Its proposals depend only on the seed and the history."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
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
from mofin.tuning.surrogate import Surrogate
from mofin.tuning.trial import Trial

_INITIAL_TRIALS = 8
_FEWEST_MODELLED = 2
_MOST_MODELLED = 300

# The local search for the best candidate. Steps are standard deviations in the unit cube: the
# first goes around the front, and each later one around the best candidates so far.
_STEP_SIZES = (0.1, 0.1, 0.04, 0.015, 0.005)
_BEST_CANDIDATES = 6
_NEIGHBOURS = 192
_REDRAWN_PER_NEIGHBOUR = 0.25  # coordinates, on average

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

        # A fit takes cubic time, so a long history is cut to the front and the latest trials.
        modelled = np.sort(np.argsort(on_front, kind="stable")[-_MOST_MODELLED:])
        losses = scale(all_losses[modelled])
        features = self._space.features(points[modelled])
        loss_models = [Surrogate(features, column) for column in losses.T]
        success_model = self._success_model(history[-_MOST_MODELLED:])
        reference = _reference_point(losses, scale(self._objectives.worst_losses))

        while True:
            acquisition = self._make_acquisition(losses, reference, rng)
            log_value = partial(self._log_value, acquisition, loss_models, success_model)
            point = self._maximise(log_value, points[on_front], tried, rng)
            tried.add(point)
            yield point
            # It joins the front at its predicted losses, so the next one looks elsewhere.
            features = self._space.features(np.array([point]))
            predicted = np.hstack([model.believe(features) for model in loss_models])
            losses = np.vstack([losses, predicted])

    def _success_model(self, history: Sequence[Trial]) -> Surrogate | None:
        """Return a model that is above zero where trials succeed, or None if none has failed."""
        if all(trial.succeeded for trial in history):
            return None
        features = self._space.features(np.array([trial.point for trial in history]))
        outcomes = np.array([1.0 if trial.succeeded else -1.0 for trial in history])
        return Surrogate(features, outcomes)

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
        tried: set[Point],
        rng: np.random.Generator,
    ) -> Point:
        """Return the best of random candidates and of ever closer neighbours of the best."""
        candidates = self._space.sample_untried(tried, rng)
        values = log_value(candidates)
        if self._space.size > RANDOM_CANDIDATES:  # otherwise every point is a candidate already
            centres = front
            for step_size in _STEP_SIZES:
                neighbours = drop_tried(self._neighbours(centres, step_size, rng), tried)
                if len(neighbours):
                    candidates = np.vstack([candidates, neighbours])
                    values = np.append(values, log_value(neighbours))
                centres = candidates[np.argsort(-values, kind="stable")[:_BEST_CANDIDATES]]
        return tuple(candidates[values.argmax()].tolist())

    def _neighbours(self, centres: Floats, step_size: float, rng: np.random.Generator) -> Floats:
        """Return random points near the centres: (neighbours, parameters)."""
        starts = self._space.to_unit(centres)[rng.integers(len(centres), size=_NEIGHBOURS)]
        stepped = starts + step_size * rng.standard_normal(starts.shape)
        # A small step never changes a categorical value, so some coordinates are drawn afresh.
        is_redrawn = rng.random(starts.shape) < _REDRAWN_PER_NEIGHBOUR / starts.shape[1]
        unit_points = np.where(is_redrawn, rng.random(starts.shape), stepped)
        return self._space.from_unit(unit_points.clip(0, 1))


def _reference_point(losses: Floats, worst_losses: Floats) -> Floats:
    """Return the user's worst losses, or else a little beyond the front of trials within them."""
    is_acceptable = (losses <= worst_losses).all(axis=1)
    acceptable = losses[is_acceptable] if is_acceptable.any() else losses
    front = acceptable[non_dominated(acceptable)]
    beyond = front.max(axis=0) + _MARGIN_OF_FRONT * np.ptp(front, axis=0) + _MARGIN_OF_TRIALS
    return np.where(np.isfinite(worst_losses), worst_losses, beyond)
