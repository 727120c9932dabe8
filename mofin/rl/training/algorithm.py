"""What `train` asks of a way of learning."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.rl.agent.networks import Actor
from mofin.rl.agent.outcome import IDLE_EXPOSURE, Outcome
from mofin.rl.calibration import Calibration
from mofin.rl.training.data_split import DataSplit


class EvalResult(NamedTuple):
    """How an actor did on the training or the validation bars.

    Attributes:
        scores: Of each objective, (objectives,).
        utility: The preference's mix of them. Higher is better.
        exposure: Its mean gross exposure, as a fraction of equity.
    """

    scores: Floats
    utility: float
    exposure: float


class Trainer(Protocol):
    """Whatever gives a new actor each round: one network in training, or a population.

    Attributes:
        steps: How many bars it has learnt from so far.
    """

    steps: int

    def train_round(self) -> dict[str, float]:
        """Return some columns of the history, after learning for one more round."""

    def actor(self) -> Actor:
        """Return a copy of the network as it is now."""


class Learner(Trainer, Protocol):
    """One network in training.

    Attributes:
        objective_weights: What its updates follow, (objectives,). They are the preference, unless a
            population varies them.
    """

    objective_weights: Floats

    def copy_from(self, other: Self) -> None:
        """Take over another's network and optimiser.

        Args:
            other: A learner of the same algorithm.
        """


class Algorithm(ABC):
    """Makes learners and evaluates their actors. Making one calibrates it on the training bars.

    Args:
        split: The bars, and the settings of the training.
        objectives: What its `Method` resolved.

    Attributes:
        calibration: The objectives' ranges, and the utility that they give.
        notes: What a user should know of that calibration.
        discount: The discount that its actors are conditioned on, if they take one.
    """

    calibration: Calibration
    notes: Sequence[str] = ()
    discount: float | None = None

    def __init__(self, split: DataSplit, objectives: Sequence[Any]) -> None:
        self.split = split
        self.objectives = list(objectives)
        self.config = split.config
        self.preference: Floats = np.array(split.config.preference)

    @classmethod
    @abstractmethod
    def observations_held(cls, split: DataSplit) -> int:
        """Return how many observations a training would hold in memory at once.

        Args:
            split: The bars, and the settings of the training.
        """

    @abstractmethod
    def make_learner(self, balancer: Balancer, seed: int) -> Learner:
        """Return a new network, ready to train.

        Args:
            balancer: It mixes the objectives' gradients.
            seed: The seed of its first weights and of its exploration.
        """

    @abstractmethod
    def baselines(self, actor: Actor) -> Sequence[Actor]:
        """Return what learning must beat: cash, and constant mixes.

        Args:
            actor: One of its learners', whose shape they take.
        """

    def final_actor(self, trainer: Trainer, best: Actor) -> Actor:
        """Return the actor to trade with, once learning has run its course.

        Args:
            trainer: What has been learning.
            best: The best of its rounds and the baselines, on the validation bars.
        """
        return best

    def outcome_of(self, actor: Actor, exposure: float, steps: int) -> Outcome:
        """Return what came of the training.

        Args:
            actor: The one that is kept.
            exposure: The best round's mean gross exposure on the validation bars.
            steps: How many bars that round had learnt from.
        """
        # A conditioned network that holds little on average may still invest at some preference.
        if not exposure or (exposure < IDLE_EXPOSURE and not self.config.conditioned):
            return Outcome.IDLE
        return Outcome.LEARNT if steps else Outcome.CONSTANT

    @property
    def patience(self) -> int:
        """The rounds with no gain on the validation bars after which to stop."""
        return self.config.method.patience * self.config.network.patience_factor

    @abstractmethod
    def evaluate(self, actor: Actor, period: str) -> EvalResult:
        """Return how an actor does without exploration.

        Args:
            actor: One of its learners', or a baseline.
            period: TRAINING or VALIDATION.
        """
