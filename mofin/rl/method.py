"""What `train` asks of a way of learning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.rl.course import Course
from mofin.rl.network import Family, Network

Actor = Network | Family


@dataclass(frozen=True, eq=False)
class Brief:
    """The checked arguments of one training. A method adds what it measures to `settings`."""

    objectives: list[Any]
    shares: Floats
    conditioned: bool
    anchored: bool
    network: str
    steps: int
    seed: int
    settings: dict[str, Any]
    notes: list[str]


class Verdict(NamedTuple):
    """How an actor did on a stretch: each objective, the preference's mix of them, and its size."""

    scores: Floats
    utility: float
    exposure: float


class Learner(Protocol):
    """One network in training."""

    steps: int  # learnt from so far
    emphasis: Floats  # the shares that its updates follow

    def advance(self) -> dict[str, float]:
        """Learn for a round, and give figures for the history."""

    def actor(self) -> Actor:
        """A copy of the network as it is now."""

    def imitate(self, other: Self) -> None:
        """Take over another's network and optimiser."""


class Method(ABC):
    """Making one measures the objectives' ranges on the training bars."""

    default_steps: ClassVar[int]
    patience = 30  # rounds with no gain on validation

    def __init__(self, course: Course, brief: Brief) -> None:
        self.course, self.brief = course, brief

    @abstractmethod
    def learner(self, balancer: Balancer, seed: int) -> Learner:
        """A new network."""

    @abstractmethod
    def plain(self, actor: Actor) -> Iterable[Actor]:
        """What learning must beat, such as cash, in the shape of this actor."""

    @abstractmethod
    def judge(self, actor: Actor, stretch: str) -> Verdict:
        """Play the "training" or the "validation" bars."""
