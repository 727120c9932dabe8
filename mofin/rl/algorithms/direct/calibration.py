"""Calibration of objectives: the best and worst in cash, in equal weight, or seeking one alone."""

from typing import NamedTuple

import numpy as np
import torch

from mofin.core import Floats
from mofin.rl.algorithms.direct.policy import DirectPolicy, InitialExposure
from mofin.rl.algorithms.direct.problem import DirectProblem
from mofin.rl.algorithms.direct.rollout import as_tensor
from mofin.rl.calibration import CompromiseCalibration
from mofin.rl.history import TRAINING

CONSTANT_SIZES = np.array([1, 1 / 2, 1 / 4, 1 / 8, 0])  # of equal weight
_UPDATES = 12
_LEARNING_RATE = 0.05
_NEARLY_BEST = 1e-3  # relative to the best score


class CalibrationResult(NamedTuple):
    """What was measured on the training bars.

    Attributes:
        calibration: Each objective's best, and its range.
        exposure: What a new policy should start from.
    """

    calibration: CompromiseCalibration
    exposure: InitialExposure


def calibrate(problem: DirectProblem, seed: int) -> CalibrationResult:
    """Return the scales of the objectives and of the positions.

    Args:
        problem: The bars and the objectives.
        seed: The seed of the network that briefly seeks each objective alone.
    """
    rollout = problem.rollouts[TRAINING]
    shape = (len(CONSTANT_SIZES), problem.assets, len(rollout.bars))
    constant_mixes = np.broadcast_to(CONSTANT_SIZES[:, None, None], shape) / problem.assets
    constant_scores = rollout.scorer.scores(rollout.run(as_tensor(constant_mixes)).arrays)
    exposure = _best_exposure(constant_scores, problem.signs)

    policy = problem.make_policy(exposure, seed)
    each_alone = np.eye(len(problem.signs))
    _seek_each_alone(policy, problem, each_alone)
    conditioned = policy.export()
    networks = [conditioned.at(preference) for preference in each_alone]
    sought_scores = rollout.scorer.scores(problem.run_networks(networks, TRAINING))

    scores = np.vstack([constant_scores, sought_scores])
    return CalibrationResult(CompromiseCalibration.from_scores(scores, problem.signs), exposure)


def _best_exposure(constant_scores: Floats, signs: Floats) -> InitialExposure:
    """From the scores of equal weight at each size, (sizes, objectives)."""
    losses = np.nan_to_num(constant_scores * signs, nan=np.inf)
    least = losses.min(axis=0)
    # A ratio such as Sharpe's is the same at every size, so take the largest that is nearly best.
    is_nearly_best = losses <= least + _NEARLY_BEST * np.abs(least)
    sizes = CONSTANT_SIZES[is_nearly_best.argmax(axis=0)]
    invests = (sizes > 0) | (signs < 0)
    return InitialExposure(np.where(invests, sizes, sizes.max()), gate=invests.astype(float))


def _seek_each_alone(policy: DirectPolicy, problem: DirectProblem, each_alone: Floats) -> None:
    """A few large steps, with an account for each objective and gradients of one length."""
    optimiser = torch.optim.Adam(policy.parameters(), _LEARNING_RATE)
    for update in range(_UPDATES):
        batch = problem.batches[update % len(problem.batches)]
        result = batch.run(policy(problem.observations(batch), as_tensor(each_alone)))
        gradients = batch.scorer.gradients(result.arrays)
        norms = [
            np.sqrt(np.square(gradient[account]).sum()) or 1
            for account, gradient in enumerate(gradients)
        ]
        optimiser.zero_grad()
        losses = batch.surrogate_losses(result, gradients, each_alone * problem.signs / norms)
        torch.stack(losses).sum().backward()  # type: ignore[no-untyped-call]
        optimiser.step()
