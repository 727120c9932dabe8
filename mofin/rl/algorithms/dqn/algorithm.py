"""The method "dqn": a ConditionedDQN that is set up for one asset, held flat, long or short."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from stable_baselines3.common.logger import Logger

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.pareto import preference_grid
from mofin.rl.agent.networks import Actor, ConditionedNetwork, Perceptron
from mofin.rl.algorithms.dqn.conditioned_dqn import ConditionedDQN
from mofin.rl.algorithms.ppo.calibration import calibrate
from mofin.rl.algorithms.ppo.market_model import NUM_ENVS, learning_rate, small_policy_options
from mofin.rl.envs.rewards import Reward
from mofin.rl.envs.trading import TradingVectorEnv
from mofin.rl.preferences import DISCOUNTS
from mofin.rl.training.algorithm import Algorithm, EvalResult, Learner
from mofin.rl.training.data_split import DataSplit
from mofin.rl.training.evaluation import evaluate_policy

_ROUND_STEPS = 8192
_BUFFER_STEPS = 200_000
_EXPLORATION_RATE = 0.2
# Prices do not react to the agent, so a long horizon adds noise unless trading is dear.
_FRICTIONLESS_DISCOUNT = DISCOUNTS[0]
_DISCOUNT_WITH_FRICTION = 0.9


class DQNAlgorithm(Algorithm):
    """Utility is as for PPO. The network learns every preference, whichever it is picked on.

    Args:
        split: The bars, and the settings of the training.
        objectives: The rewards.
    """

    def __init__(self, split: DataSplit, objectives: Sequence[Reward]) -> None:
        super().__init__(split, objectives)
        calibrated = calibrate(split)
        self.calibration = calibrated.calibration
        self.notes = calibrated.notes
        frictionless = self.config.frictionless
        self.discount = _FRICTIONLESS_DISCOUNT if frictionless else _DISCOUNT_WITH_FRICTION

    @classmethod
    def observations_held(cls, split: DataSplit) -> int:
        return 2 * _buffer_steps(split.config.steps)  # each step has the observation after it too

    def make_learner(self, balancer: Balancer, seed: int) -> Learner:
        return _DQNLearner(self, seed)

    def baselines(self, actor: Actor) -> list[ConditionedNetwork]:
        assert isinstance(actor, ConditionedNetwork)
        always_flat = replace(actor, base=actor.base.scaled(0), shifts={})
        always_long = replace(actor, base=actor.base.scaled(0, 1), shifts={})
        return [always_flat, always_long]

    def evaluate(self, actor: Actor, period: str) -> EvalResult:
        result = self._evaluate_at(actor, period, self.preference)
        if not self.config.conditioned:
            return result
        count = len(self.preference)
        utilities = [
            self._evaluate_at(actor, period, preference).utility
            for preference in preference_grid(count, count + 2)
        ]
        return result._replace(utility=float(np.mean(utilities)))

    def _evaluate_at(self, actor: Actor, period: str, preference: Floats) -> EvalResult:
        assert isinstance(actor, Perceptron)
        means = evaluate_policy(self.split.accounts[period], actor.at(preference, self.discount))
        utility = self.calibration.utility(means.rewards, preference)
        return EvalResult(means.rewards, utility, means.exposure)


def _buffer_steps(total_steps: int) -> int:
    return min(total_steps + _ROUND_STEPS, _BUFFER_STEPS)


class _DQNLearner:
    def __init__(self, algorithm: DQNAlgorithm, seed: int) -> None:
        total_steps = algorithm.config.steps
        self.steps = 0
        self.objective_weights = algorithm.preference
        self._round_steps = min(_ROUND_STEPS, max(total_steps, NUM_ENVS))
        env = TradingVectorEnv(
            num_envs=NUM_ENVS, objectives=algorithm.objectives, **algorithm.split.env_options()
        )
        self._model = ConditionedDQN(
            "MlpPolicy",
            env,
            ranges=algorithm.calibration.ranges,
            widening=0,
            # The model's own progress restarts at each round, so count the steps of all rounds.
            learning_rate=lambda _: learning_rate(1 - self.steps / total_steps),
            exploration_initial_eps=_EXPLORATION_RATE,
            exploration_final_eps=_EXPLORATION_RATE,
            learning_starts=self._round_steps - 1,
            buffer_size=_buffer_steps(total_steps),
            batch_size=1024,
            train_freq=2,
            target_update_interval=_ROUND_STEPS,
            policy_kwargs=small_policy_options(),
            seed=seed,
            device="cpu",
        )
        self._model.set_logger(Logger(None, []))

    def train_round(self) -> dict[str, float]:
        self._model.learn(self._round_steps, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.steps = self._model.num_timesteps
        return self._model.train_statistics

    def actor(self) -> ConditionedNetwork:
        return self._model.q_net.export()

    def copy_from(self, other: Self) -> None:
        self._model.policy.load_state_dict(other._model.policy.state_dict())
