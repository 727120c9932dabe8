"""What a shared policy needs of a way of learning: scores, and their gradients."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from mofin.core import Floats, Mask
from mofin.market import Market
from mofin.rl.calibration import Calibration
from mofin.rl.config import TrainingConfig
from mofin.rl.inputs.limits import WeightLimits


@dataclass(frozen=True, eq=False)
class PolicySpace:
    """The policies that a learner chooses among, on some bars.

    Its parameters are not the tilts' coefficients, but sizes of mixes of tilts that earn
    independently and equally much risk, so that one learning rate suits them all.

    Attributes:
        tilts: The weights of each, in single precision: (tilts, bars, assets).
        basis: From parameters to coefficients: (tilts, parameters).
        tradable: Which assets may be held: (bars, assets).
        tickers: The assets.
        limits: What the weights must keep within.
    """

    tilts: Floats
    basis: Floats
    tradable: Mask
    tickers: Sequence[str]
    limits: WeightLimits

    @cached_property
    def exposures(self) -> Floats:
        """The mean gross exposure of each tilt: (tilts,)."""
        return np.array([np.abs(tilt).sum(axis=1).mean() for tilt in self.tilts], float)

    def weights(self, coefficients: Floats) -> Floats:
        """Return a policy's target weights: (bars, assets).

        Args:
            coefficients: Of the tilts: (tilts,).
        """
        raw = np.tensordot(coefficients.astype(np.float32), self.tilts, axes=1)
        return self.limits.project(raw, self.tradable, self.tickers).weights


class Losses(NamedTuple):
    """What one update descends.

    Attributes:
        surrogates: For each objective, a scalar with the gradient of its loss.
        values: The losses themselves, above zero, for balancers that read them: (objectives,).
    """

    surrogates: list[torch.Tensor]
    values: Floats


class Simulator(ABC):
    """Plays target weights through one market that has no gaps.

    Args:
        market: The bars, the first of which only decides.
        config: The costs, the delay and the other settings.
        objectives: The rewards or objectives to score.

    Attributes:
        steps_per_batch: How many of a training's `steps` one call of `losses` counts as.
        batches_per_round: How many of those make a row of the history.
        averaged_share: The last part of a training whose policies are averaged, to cancel noise.
        learning_rate: Adam's at the start, in units of the reference policy's risk.
    """

    steps_per_batch: ClassVar[int]
    batches_per_round: ClassVar[int] = 10
    averaged_share: ClassVar[float] = 0.0
    learning_rate: ClassVar[float]

    def __init__(self, market: Market, config: TrainingConfig, objectives: Sequence[Any]) -> None:
        self.market = market
        self.config = config
        self.objectives = list(objectives)

    @abstractmethod
    def scores(self, weights: Floats) -> Floats:
        """Return each objective's score: (objectives,).

        Args:
            weights: The targets: (bars, assets).
        """

    @abstractmethod
    def scores_by_block(self, weights: Floats) -> Floats:
        """Return the scores on each of several consecutive runs of bars: (blocks, objectives).

        Args:
            weights: The targets: (bars, assets).
        """

    @abstractmethod
    def calibration(self, min_risk: Floats, reference: Floats) -> Calibration:
        """Return the scales of the objectives, from the policy of least risk to a bold one.

        Args:
            min_risk: Its targets: (bars, assets).
            reference: The bold one's.
        """

    @abstractmethod
    def losses(
        self,
        parameters: torch.Tensor,
        space: PolicySpace,
        calibration: Calibration,
        batch: int,
        rng: np.random.Generator,
    ) -> Iterator[Losses]:
        """Yield the losses of each update that one batch gives, at the parameters as they then are.

        Args:
            parameters: The policy, which the caller changes between updates: (parameters,).
            space: What they mean, on this market's bars.
            calibration: The scales of the objectives.
            batch: How many came before this one.
            rng: The source of any exploration.
        """
