"""The allocator's methods: which bandit each name stands for, and how it is set up."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from mofin.bandits.bandit import Bandit
from mofin.bandits.contextual import ContextualGini
from mofin.bandits.losses import OBJECTIVES, ROUNDING
from mofin.bandits.molp import MOLP
from mofin.bandits.ogde import MOOGDE
from mofin.bandits.ucb import ParetoUCB1
from mofin.core import Floats

_FEATURE_HALF_LIFE_YEARS = 0.5


@dataclass(frozen=True)
class BanditConfig:
    """What an allocator asks of its bandit.

    Attributes:
        arms: How many arms there are.
        weights: The Gini index's weights of the losses, from the worst to the best: (objectives,).
        step: A factor on the step size, for a method that takes steps.
        warm_up: How many bars such a method watches before its first step.
        explore: Whether it must try arms in order to see them.
        seed: Seeds its draws.
    """

    arms: int
    weights: Floats
    step: float
    warm_up: int
    explore: bool
    seed: int


class Method(ABC):
    """A bandit, set up for one pass over a history of losses.

    Args:
        config: What the allocator asks of it.
        losses: The whole history, less equal weight's: (bars, arms, objectives).
        periods_per_year: Bars in a year.

    Attributes:
        title: What a page calls the method.
        takes_steps: Whether `step` means anything to it.
        bandit: The bandit, which the caller teaches bar by bar.
    """

    title: ClassVar[str]
    takes_steps: ClassVar[bool] = False
    bandit: Bandit

    @abstractmethod
    def __init__(self, config: BanditConfig, losses: Floats, periods_per_year: float) -> None: ...

    def reveal_context(self, bar: int) -> None:  # noqa: B027
        """Give the bandit the features that are known once a bar has closed, if it reads any.

        Args:
            bar: The bar's position in the history.
        """


class _GradientDescent(Method):
    title = "MO-OGDE"
    takes_steps = True

    def __init__(self, config: BanditConfig, losses: Floats, periods_per_year: float) -> None:
        # The paper's step would put everything in one arm on the noise of the first few bars. This
        # one is the paper's for two arms, and shrinks in proportion to an equal weight.
        self.bandit = MOOGDE(
            config.arms,
            config.weights,
            step=2 * config.step / config.arms,
            warm_up=config.warm_up,
            explore=config.explore,
            seed=config.seed,
        )


class _LinearProgram(Method):
    title = "MO-LP"

    def __init__(self, config: BanditConfig, losses: Floats, periods_per_year: float) -> None:
        self.bandit = MOLP(config.arms, config.weights, explore=config.explore, seed=config.seed)


class _Contextual(Method):
    title = "contextual MO-LP"
    bandit: ContextualGini

    def __init__(self, config: BanditConfig, losses: Floats, periods_per_year: float) -> None:
        self.bandit = ContextualGini(
            config.arms,
            config.weights,
            features=len(OBJECTIVES),
            explore=config.explore,
            seed=config.seed,
        )
        self._contexts = _recent_losses(losses, periods_per_year)

    def reveal_context(self, bar: int) -> None:
        self.bandit.observe(self._contexts[bar])


class _ParetoUCB(Method):
    title = "Pareto UCB1"

    def __init__(self, config: BanditConfig, losses: Floats, periods_per_year: float) -> None:
        self.bandit = ParetoUCB1(
            config.arms, len(OBJECTIVES), explore=config.explore, seed=config.seed
        )


METHODS: dict[str, type[Method]] = {
    "ogde": _GradientDescent,
    "lp": _LinearProgram,
    "contextual": _Contextual,
    "ucb": _ParetoUCB,
}


def _recent_losses(losses: Floats, periods_per_year: float) -> Floats:
    """Return each arm's recent mean losses after each bar: (bars, arms, objectives).

    They are in units of their standard deviation across the arms.
    """
    table = pd.DataFrame(losses.reshape(len(losses), -1))
    smoothed = table.ewm(halflife=_FEATURE_HALF_LIFE_YEARS * periods_per_year).mean().fillna(0)
    recent = smoothed.to_numpy().reshape(losses.shape)
    return np.asarray(recent / np.maximum(recent.std(axis=1, keepdims=True), ROUNDING))
