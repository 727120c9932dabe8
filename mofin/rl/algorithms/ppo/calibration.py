"""Calibration of rewards, by a short run of PPO that seeks return alone. The DQN uses it too."""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Note, NoteKind
from mofin.rl.algorithms.ppo.market_model import actor_of, make_ppo
from mofin.rl.calibration import LinearCalibration
from mofin.rl.envs.rewards import LogReturn
from mofin.rl.history import TRAINING
from mofin.rl.training.data_split import DataSplit
from mofin.rl.training.evaluation import ActionFunction, EpisodeMeans, evaluate_policy

_CALIBRATION_FRACTION = 0.15  # of the training's steps
_BOOSTED_EXPOSURE = 1.5  # before clipping
_SIZES = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)


class CalibrationResult(NamedTuple):
    """What was measured on the training bars.

    Attributes:
        calibration: Each reward's range from cash to seeking return.
        ideal: Each reward's best mean, (objectives,).
        action_scale: The size of a likely action under the preference.
        base_weight: The best constant weight in every asset.
        notes: On the rewards that had no range to measure.
    """

    calibration: LinearCalibration
    ideal: Floats
    action_scale: float
    base_weight: float
    notes: list[str]


def calibrate(split: DataSplit) -> CalibrationResult:
    """Return the scales of the rewards and of the actions.

    Args:
        split: The bars, and the settings of the training.
    """
    spec = split.env_spec
    # Equal weight is a second way to seek return, in case the short run learns nothing.
    equal_weight = _constant_policy(split, 1 / spec.assets)
    policies = [equal_weight, *_return_seeking_policies(split)]
    in_cash = _evaluate(split, _constant_policy(split, 0)).rewards
    results = [_evaluate(split, policy) for policy in policies]

    # A policy that loses money, as by churning, does not show what seeking return gives.
    gaining = [result for result in results if result.net_return > 0] or results[:1]
    means = np.array([in_cash, *(result.rewards for result in gaining)])
    spans = np.abs(means - in_cash).max(axis=0)
    # For a reward that never moved, such as a profit never realised, use the return's range.
    fallback_range = max(abs(result.net_return) for result in gaining) or 1.0
    ranges = np.where(spans > 0, spans, fallback_range)
    notes: list[str] = [
        Note(
            f"Seeking return did not move {reward.name}, so its range is a guess.", NoteKind.METHOD
        )
        for reward, span in zip(spec.rewards, spans, strict=True)
        if not span
    ]

    action_scale = 1.0
    base_weight = 0.0
    if not spec.discrete:
        reward_weights = np.array(split.config.preference) / ranges
        most_profitable = policies[int(np.argmax([result.net_return for result in results]))]
        action_scale = min(2 * _best_size(split, most_profitable, _SIZES, reward_weights), 1.0)
        base_weight = _best_size(split, equal_weight, (0, *_SIZES), reward_weights) / spec.assets
    return CalibrationResult(
        LinearCalibration(ranges), means.max(axis=0), action_scale, base_weight, notes
    )


def _return_seeking_policies(split: DataSplit) -> list[ActionFunction]:
    """A briefly trained policy, and a larger copy, since so short a run is not fully invested."""
    config = split.config
    model = make_ppo(split, [LogReturn()], config.seed, balance="fixed")
    model.learn(round(_CALIBRATION_FRACTION * config.steps), log_interval=None)  # type: ignore[arg-type]
    actor = actor_of(model, config.discrete)
    inputs = len(actor.layers[0]) - 1  # it has none of the rewards' states, which come last

    def trained(observations: Floats) -> np.ndarray:
        return actor(observations[:, :inputs])

    exposure = _evaluate(split, trained).exposure or 1
    boosted_actor = actor.scaled(max(_BOOSTED_EXPOSURE / exposure, 1))

    def boosted(observations: Floats) -> np.ndarray:
        return boosted_actor(observations[:, :inputs])

    return [trained, boosted]


def _constant_policy(split: DataSplit, weight: float) -> ActionFunction:
    spec = split.env_spec
    action = int(weight) if spec.discrete else weight
    return lambda observations: np.full((len(observations), spec.assets), action)


def _best_size(
    split: DataSplit, policy: ActionFunction, sizes: tuple[float, ...], reward_weights: Floats
) -> float:
    """The fraction of a policy's weights that has the most utility."""
    return max(sizes, key=lambda size: _evaluate(split, policy, size).rewards @ reward_weights)


def _evaluate(split: DataSplit, policy: ActionFunction, size: float = 1) -> EpisodeMeans:
    """On the training bars, with continuous weights multiplied by `size`."""
    spec = split.env_spec

    def resized(observations: Floats) -> Floats:
        return size * spec.target_weights(policy(observations))

    return evaluate_policy(split.accounts[TRAINING], policy if spec.discrete else resized)
