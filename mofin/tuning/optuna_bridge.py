"""Optuna's samplers as ours, and our spaces and trials in Optuna's terms."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, NSGAIISampler, TPESampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from mofin.tuning import choices
from mofin.tuning.goals import TuningObjectives
from mofin.tuning.space import Parameter, Point, Space
from mofin.tuning.trial import Trial

_POPULATION = 12  # Optuna's 50 would leave a short run purely random
_MOST_REPEATS = 8


@contextmanager
def quiet() -> Iterator[None]:
    """Silence Optuna for a while."""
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
    """Carries points and trials to and from Optuna."""

    def __init__(self, space: Space, goals: TuningObjectives) -> None:
        self.distributions = {p.name: _distribution(p) for p in space.parameters}
        self.directions = [
            StudyDirection.MINIMIZE if sign > 0 else StudyDirection.MAXIMIZE for sign in goals.signs
        ]

    def point(self, params: Mapping[str, Any]) -> Point:
        """The point with these parameters."""
        return tuple(float(d.to_internal_repr(params[n])) for n, d in self.distributions.items())

    def frozen(self, trial: Trial, attributes: dict[str, Any] | None = None) -> FrozenTrial:
        """A finished trial, to add to a study."""
        pairs = zip(self.distributions.items(), trial.point, strict=True)
        return optuna.create_trial(
            state=_state(trial),
            values=trial.scores or None,
            params={name: kind.to_external_repr(x) for (name, kind), x in pairs},
            distributions=self.distributions,
            user_attrs=attributes,
        )


class OptunaSampler:
    """An Optuna sampler on a study in memory. A resumed run replays its batches to restore it."""

    has_memory = True

    def __init__(self, method: object, space: Space, goals: TuningObjectives, seed: int) -> None:
        self.space, self.seed, self.translator = space, seed, Translator(space, goals)
        self.asked: dict[Point, optuna.Trial] = {}
        self.told = 0
        with quiet():
            if method == "motpe":
                method = TPESampler(seed=seed)
            elif method == "nsga2":
                method = NSGAIISampler(population_size=_POPULATION, seed=seed)
            if not isinstance(method, BaseSampler):
                raise TypeError(f"method must be a name or an Optuna sampler, not {method!r}.")
            self.study = optuna.create_study(sampler=method, directions=self.translator.directions)

    def propose(self, history: Sequence[Trial], count: int) -> list[Point]:
        """Distinct points that were not tried."""
        rng = np.random.default_rng([self.seed, len(history)])
        tried, points = {trial.point for trial in history}, list[Point]()
        with quiet():
            self._learn(history)
            for _ in range(count):
                points.append(self._ask(tried, rng))
                tried.add(points[-1])
        return points

    def _learn(self, history: Sequence[Trial]) -> None:
        for trial in history[self.told :]:
            if trial.point in self.asked:
                self._tell(self.asked.pop(trial.point), trial)
            else:
                self.study.add_trial(self.translator.frozen(trial))
        self.told = len(history)
        while self.asked:  # the stored run went another way
            point, asked = self.asked.popitem()
            self._tell(asked, Trial(point))

    def _ask(self, tried: set[Point], rng: np.random.Generator) -> Point:
        for _ in range(_MOST_REPEATS):
            asked = self.study.ask(self.translator.distributions)
            if (point := self.translator.point(asked.params)) not in tried:
                self.asked[point] = asked
                return point
            self._tell(asked, Trial(point))
        return tuple(self.space.untried(tried, rng)[0].tolist())

    def _tell(self, asked: optuna.Trial, trial: Trial) -> None:
        try:
            self.study.tell(asked, trial.scores or None, _state(trial))
        except RuntimeError as error:
            # At its end a grid asks to stop, which Optuna allows only inside its own loop.
            if "Study.stop" not in str(error):
                raise


def _state(trial: Trial) -> TrialState:
    return TrialState.COMPLETE if trial.scores else TrialState.FAIL


def _distribution(parameter: Parameter) -> BaseDistribution:
    _, low, high, whole, log, options = parameter
    if options:
        labels = [choices.shown(choices.written(option)) for option in options]
        # Optuna finds a choice by equality, which cannot tell True from 1.
        distinct = len(set(labels)) == len(labels)
        return CategoricalDistribution(labels if distinct else range(len(labels)))
    return IntDistribution(int(low), int(high), log) if whole else FloatDistribution(low, high, log)
