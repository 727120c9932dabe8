"""Optuna's samplers as ours, and our spaces and trials in Optuna's terms."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler
from optuna.storages import InMemoryStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.parameter import Parameter
from mofin.tuning.ranking import merits_of
from mofin.tuning.sampler import Sampler
from mofin.tuning.space import Point, Space
from mofin.tuning.trial import Trial

_DIRECTIONS = {"min": StudyDirection.MINIMIZE, "max": StudyDirection.MAXIMIZE}
_MOST_REPEATS = 8  # of points that were tried, before a random one is taken


@contextmanager
def quiet() -> Iterator[None]:
    """Yield with Optuna's log and its warnings of experimental features silenced."""
    logger = logging.getLogger("optuna")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        logger.setLevel(level)


class Translator:
    """Carries points and trials to and from Optuna.

    Args:
        space: The parameters to search.
        objectives: What the search aims for.

    Attributes:
        distributions: The space in Optuna's terms.
        directions: The objectives' directions in Optuna's terms.
    """

    def __init__(self, space: Space, objectives: TuningObjectives) -> None:
        self.distributions = {
            parameter.name: _distribution(parameter) for parameter in space.parameters
        }
        self.directions = [_DIRECTIONS[axis.direction] for axis in objectives.axes]

    def point_of(self, params: Mapping[str, Any]) -> Point:
        """Return the point that an Optuna trial stands for.

        Args:
            params: The trial's `params`.
        """
        return tuple(
            float(distribution.to_internal_repr(params[name]))
            for name, distribution in self.distributions.items()
        )

    def frozen_trial(self, trial: Trial, user_attrs: dict[str, Any] | None = None) -> FrozenTrial:
        """Return a finished trial in the form that can be added to an Optuna study.

        Args:
            trial: The trial.
            user_attrs: Any JSON to keep with it.
        """
        params = {}
        for name, coordinate in zip(self.distributions, trial.point, strict=True):
            params[name] = self.distributions[name].to_external_repr(coordinate)
        return optuna.create_trial(
            state=_state(trial),
            values=trial.scores or None,
            params=params,
            distributions=self.distributions,
            user_attrs=user_attrs,
        )


class OptunaSampler(Sampler):
    """An Optuna sampler on a study in memory.

    Args:
        name: What a front's facts call the method.
        sampler: Optuna's sampler, already seeded.
        space: The parameters to search.
        objectives: What the search aims for.
        seed: Seeds the random points that are taken when the sampler keeps repeating itself.
    """

    is_stateful = True

    def __init__(
        self, name: str, sampler: BaseSampler, space: Space, objectives: TuningObjectives, seed: int
    ) -> None:
        self.name = name
        self._space = space
        self._objectives = objectives
        self._seed = seed
        self._translator = Translator(space, objectives)
        self._pending: dict[Point, optuna.Trial] = {}
        self._trials_told = 0
        storage = InMemoryStorage()
        with quiet():
            empty = optuna.create_study(storage=storage, directions=self._translator.directions)
            self._study = _AskAndTellStudy(empty.study_name, storage, sampler)

    def propose(self, history: Sequence[Trial], count: int) -> list[Point]:
        rng = np.random.default_rng([self._seed, len(history)])
        tried = {trial.point for trial in history}
        points = []
        with quiet():
            self._catch_up(history)
            for _ in range(count):
                point = self._ask(tried, rng)
                points.append(point)
                tried.add(point)
        return points

    def _catch_up(self, history: Sequence[Trial]) -> None:
        """Tell the study of every trial that has finished since the last batch."""
        for trial in map(self._scored_by_merit, history[self._trials_told :]):
            if trial.point in self._pending:
                self._tell(self._pending.pop(trial.point), trial)
            else:
                self._study.add_trial(self._translator.frozen_trial(trial))
        self._trials_told = len(history)
        # What is still pending never ran, because the stored run went another way.
        while self._pending:
            point, asked = self._pending.popitem()
            self._tell(asked, Trial(point))

    def _scored_by_merit(self, trial: Trial) -> Trial:
        if not trial.succeeded:
            return trial
        (merits,) = merits_of([trial], self._objectives).tolist()
        return replace(trial, scores=tuple(merits))

    def _ask(self, tried: set[Point], rng: np.random.Generator) -> Point:
        for _ in range(_MOST_REPEATS):
            asked = self._study.ask(self._translator.distributions)
            point = self._translator.point_of(asked.params)
            if point not in tried:
                self._pending[point] = asked
                return point
            self._tell(asked, Trial(point))
        return self._space.random_untried(tried, rng)

    def _tell(self, asked: optuna.Trial, trial: Trial) -> None:
        self._study.tell(asked, trial.scores or None, _state(trial))


class _AskAndTellStudy(optuna.Study):
    def stop(self) -> None:
        """Do nothing. At its end a grid asks to stop, which Optuna allows only in its own loop."""


def _state(trial: Trial) -> TrialState:
    return TrialState.COMPLETE if trial.succeeded else TrialState.FAIL


def _distribution(parameter: Parameter) -> BaseDistribution:
    if parameter.options:
        labels = [option.label for option in parameter.options]
        # Optuna finds a choice by equality, which cannot tell True from 1.
        are_distinct = len(set(labels)) == len(labels)
        return CategoricalDistribution(labels if are_distinct else range(len(labels)))
    if parameter.is_integer:
        return IntDistribution(int(parameter.low), int(parameter.high), parameter.is_log)
    return FloatDistribution(parameter.low, parameter.high, parameter.is_log)
