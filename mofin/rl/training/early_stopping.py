"""Keeps the policy with the best validation score, and says when to stop."""

from typing import NamedTuple

import pandas as pd

from mofin.rl.agent.networks import Actor
from mofin.rl.history import TRAINING, VALIDATION, score_column, utility_column
from mofin.rl.training.algorithm import Algorithm, EvalResult


class Checkpoint(NamedTuple):
    """An actor, and how it did.

    Attributes:
        steps: How many bars it had learnt from. A baseline has 0.
        actor: A copy of the network.
        training: Its result on the training bars.
        validation: Its result on the validation bars.
    """

    steps: int
    actor: Actor
    training: EvalResult
    validation: EvalResult


class EarlyStopping:
    """Evaluates each round's actor. Cash and constant mixes compete too, as the round of 0 steps.

    Args:
        algorithm: It evaluates the actors, gives the baselines and says how patient to be.

    Attributes:
        best: The best on the validation bars so far, once it `has_started`.
    """

    best: Checkpoint

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self._rows: dict[int, dict[str, float]] = {}
        self._utilities: list[float] = []  # of the rounds, without the baselines

    @property
    def has_started(self) -> bool:
        """Whether there is a best actor yet."""
        return bool(self._rows)

    @property
    def should_stop(self) -> bool:
        """Whether it is long since a round beat the earlier rounds."""
        if not self._utilities:
            return False
        best_round = self._utilities.index(max(self._utilities))
        return len(self._utilities) - 1 - best_round >= self._algorithm.patience

    def update(self, actor: Actor, steps: int, statistics: dict[str, float]) -> bool:
        """Record a round.

        Args:
            actor: The network after it.
            steps: How many bars that has learnt from.
            statistics: The learner's own columns of the history.

        Returns:
            Whether `best` has changed.
        """
        is_first = not self.has_started
        if is_first:
            baselines = [self._evaluate(plain, 0) for plain in self._algorithm.baselines(actor)]
            self.best = max(baselines, key=lambda baseline: baseline.validation.utility)
            self._rows[0] = self._row(self.best)
        latest = self._evaluate(actor, steps)
        self._rows[steps] = statistics | self._row(latest)
        self._utilities.append(latest.validation.utility)
        if latest.validation.utility > self.best.validation.utility:
            self.best = latest
        return is_first or self.best is latest

    def history(self) -> pd.DataFrame:
        """Return a row for each round, by its steps."""
        return pd.DataFrame.from_dict(self._rows, orient="index").sort_index().rename_axis("steps")

    def _evaluate(self, actor: Actor, steps: int) -> Checkpoint:
        training = self._algorithm.evaluate(actor, TRAINING)
        validation = self._algorithm.evaluate(actor, VALIDATION)
        return Checkpoint(steps, actor, training, validation)

    def _row(self, checkpoint: Checkpoint) -> dict[str, float]:
        names = self._algorithm.config.objectives
        results = {TRAINING: checkpoint.training, VALIDATION: checkpoint.validation}
        row = {}
        for period, result in results.items():
            for name, score in zip(names, result.scores.tolist(), strict=True):
                row[score_column(period, name)] = score
            row[utility_column(period)] = result.utility
        return row
