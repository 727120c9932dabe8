"""Exact gradients of a shared policy, by backpropagation through the ledger's twin."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from mofin.core import Floats
from mofin.market import Market
from mofin.objectives import BaseObjective
from mofin.rl.algorithms.direct.rollout import Rollout, RolloutResult, as_tensor
from mofin.rl.algorithms.gradients import LEAST_LOSS
from mofin.rl.algorithms.shared.simulator import Losses, PolicySpace, Simulator
from mofin.rl.calibration import Calibration, CompromiseCalibration
from mofin.rl.config import TrainingConfig
from mofin.rl.scoring import Scorer, Trajectories

_BLOCKS = 12
_LEAST_BLOCK_BARS = 10
_LEAST_RATIO_RANGE = 0.5  # a Sharpe ratio or a skewness near zero is no measure of how it can move


class DirectSimulator(Simulator):
    """Each update takes the gradient of the objectives on all of the bars.

    Args:
        market: The bars, the first of which only decides.
        config: The costs, the delay and the other settings.
        objectives: Those to score.
    """

    steps_per_batch = 2048
    learning_rate = 0.08

    def __init__(
        self, market: Market, config: TrainingConfig, objectives: Sequence[BaseObjective]
    ) -> None:
        super().__init__(market, config, objectives)
        self._rollout = Rollout(market, config, self.objectives, np.arange(len(market)))

    def scores(self, weights: Floats) -> Floats:
        return np.asarray(self._rollout.scorer.scores(self._run(as_tensor(weights)).arrays)[0])

    def scores_by_block(self, weights: Floats) -> Floats:
        whole = self._run(as_tensor(weights)).arrays
        returns = len(self.market) - 1
        rows = []
        for block in np.array_split(np.arange(returns), min(_BLOCKS, returns // _LEAST_BLOCK_BARS)):
            scorer = Scorer.for_bars(self.objectives, self.market, np.append(block, block[-1] + 1))
            part = Trajectories(
                whole.returns[:, block], whole.weights[..., block], whole.turnover[:, block]
            )
            rows.append(scorer.scores(part)[0])
        return np.array(rows)

    def calibration(self, min_risk: Floats, reference: Floats) -> Calibration:
        scores = np.array([self.scores(min_risk), self.scores(reference)])
        signs = np.array([objective.sign for objective in self.objectives])
        measured = CompromiseCalibration.from_scores(scores, signs)
        floors = [_LEAST_RATIO_RANGE if each.is_scale_free else 0 for each in self.objectives]
        return replace(measured, ranges=-signs * np.maximum(np.abs(measured.ranges), floors))

    def losses(
        self,
        parameters: torch.Tensor,
        space: PolicySpace,
        calibration: Calibration,
        batch: int,
        rng: np.random.Generator,
    ) -> Iterator[Losses]:
        assert isinstance(calibration, CompromiseCalibration)
        coefficients = torch.from_numpy(space.basis) @ parameters
        result = self._run(_Weights.apply(coefficients, space))  # type: ignore[no-untyped-call]
        scorer = self._rollout.scorer
        losses, derivatives = calibration.losses(scorer.scores(result.arrays))
        gradients = scorer.gradients(result.arrays)
        surrogates = self._rollout.surrogate_losses(result, gradients, derivatives)
        yield Losses(surrogates, np.maximum(losses[0], LEAST_LOSS))

    def _run(self, weights: torch.Tensor) -> RolloutResult:
        return self._rollout.run_weights(weights.T[None])


class _Weights(torch.autograd.Function):
    """From coefficients to weights within the limits, by the same code that trades them."""

    @staticmethod
    def forward(context: Any, coefficients: torch.Tensor, space: PolicySpace) -> torch.Tensor:
        raw = np.tensordot(coefficients.detach().float().numpy(), space.tilts, axes=1)
        context.space = space
        context.projection = space.limits.project(raw, space.tradable, space.tickers)
        return torch.from_numpy(context.projection.weights)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        space = context.space
        by_raw = space.limits.backward(gradients[0].numpy(), context.projection)
        return torch.from_numpy(np.tensordot(space.tilts, by_raw, axes=2)).double(), None
