"""The method "ppo": a BalancedPPO that is set up for markets."""

import copy
from collections.abc import Sequence
from typing import Self

from mofin.balancing import Balancer
from mofin.rl.agent.networks import Actor, Network, Perceptron
from mofin.rl.algorithms.ppo.calibration import calibrate
from mofin.rl.algorithms.ppo.market_model import ROLLOUT_STEPS, actor_of, learning_rate, make_ppo
from mofin.rl.envs.rewards import Reward
from mofin.rl.history import CONFLICT_COLUMN, weight_column
from mofin.rl.memory import LEARNING_NETWORK_ROWS
from mofin.rl.training.algorithm import Algorithm, EvalResult, Learner
from mofin.rl.training.data_split import DataSplit
from mofin.rl.training.evaluation import evaluate_policy


class PPOAlgorithm(Algorithm):
    """Utility is the preference's mix of the mean rewards, each over its range.

    Args:
        split: The bars, and the settings of the training.
        objectives: The rewards.
    """

    def __init__(self, split: DataSplit, objectives: Sequence[Reward]) -> None:
        super().__init__(split, objectives)
        self.calibrated = calibrate(split)
        self.calibration = self.calibrated.calibration
        self.notes = self.calibrated.notes

    @classmethod
    def observations_held(cls, split: DataSplit) -> int:
        return split.config.learners * (ROLLOUT_STEPS + LEARNING_NETWORK_ROWS)

    def make_learner(self, balancer: Balancer, seed: int) -> Learner:
        return _PPOLearner(self, balancer, seed)

    def baselines(self, actor: Actor) -> list[Network]:
        assert isinstance(actor, Network)
        constant_weight = 1.0 if self.config.discrete else self.calibrated.base_weight
        return [actor.scaled(0), actor.scaled(0, constant_weight)]

    def evaluate(self, actor: Actor, period: str) -> EvalResult:
        assert isinstance(actor, Perceptron)
        means = evaluate_policy(self.split.accounts[period], actor.at(self.preference))
        utility = self.calibration.utility(means.rewards, self.preference)
        return EvalResult(means.rewards, utility, means.exposure)


class _PPOLearner:
    """A round is one rollout and its update."""

    def __init__(self, algorithm: PPOAlgorithm, balancer: Balancer, seed: int) -> None:
        config = algorithm.config
        calibrated = algorithm.calibrated
        model = make_ppo(
            algorithm.split,
            algorithm.objectives,
            seed,
            action_scale=calibrated.action_scale,
            base_weight=calibrated.base_weight,
            balance=balancer,
            preference=algorithm.preference,
            ranges=calibrated.calibration.ranges,
            ideal=calibrated.ideal,
            anchored=config.anchored,
        )
        # The model's own progress restarts at each round, so count the steps of all rounds.
        model.lr_schedule = lambda _: learning_rate(1 - model.num_timesteps / config.steps)
        self._config = config
        self._calibrated = calibrated
        self._model = model
        self.steps = 0
        self.objective_weights = algorithm.preference

    def train_round(self) -> dict[str, float]:
        model = self._model
        model.preference = self.objective_weights
        model.learn(1, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.steps = model.num_timesteps
        logged = model.train_statistics
        row = {weight_column(name): logged[f"weight_{name}"] for name in self._config.objectives}
        row[CONFLICT_COLUMN] = logged["conflict"]
        return row

    def actor(self) -> Network:
        residual = actor_of(self._model, self._config.discrete)
        return residual.scaled(self._calibrated.action_scale, self._calibrated.base_weight)

    def copy_from(self, other: Self) -> None:
        self._model.set_parameters(copy.deepcopy(other._model.get_parameters()))  # type: ignore[arg-type]
        self._model.critic_units = other._model.critic_units
