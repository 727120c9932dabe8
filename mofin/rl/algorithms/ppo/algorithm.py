"""The method "ppo": a BalancedPPO that is set up for markets."""

import copy
from collections.abc import Sequence
from typing import Self

from mofin.balancing import Balancer
from mofin.rl.agent.networks import Actor, Network
from mofin.rl.algorithms.ppo.market_model import actor_of, learning_rate, make_ppo
from mofin.rl.algorithms.ppo.pilot import run_pilot
from mofin.rl.envs.rewards import Reward
from mofin.rl.history import CONFLICT_COLUMN, weight_column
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
        self.pilot = run_pilot(split)
        self.calibration = self.pilot.calibration
        self.notes = self.pilot.notes

    def make_learner(self, balancer: Balancer, seed: int) -> Learner:
        return _PPOLearner(self, balancer, seed)

    def baselines(self, actor: Actor) -> list[Network]:
        assert isinstance(actor, Network)
        constant_weight = 1.0 if self.config.discrete else self.pilot.base_weight
        return [actor.scaled(0), actor.scaled(0, constant_weight)]

    def evaluate(self, actor: Actor, period: str) -> EvalResult:
        means = evaluate_policy(self.split.accounts[period], actor.at(self.preference))
        utility = self.calibration.utility(means.rewards, self.preference)
        return EvalResult(means.rewards, utility, means.exposure)


class _PPOLearner:
    """A round is one rollout and its update."""

    def __init__(self, algorithm: PPOAlgorithm, balancer: Balancer, seed: int) -> None:
        config = algorithm.config
        pilot = algorithm.pilot
        model = make_ppo(
            algorithm.split,
            algorithm.objectives,
            seed,
            action_scale=pilot.action_scale,
            base_weight=pilot.base_weight,
            balance=balancer,
            preference=algorithm.preference,
            ranges=pilot.calibration.ranges,
            ideal=pilot.ideal,
            anchored=config.anchored,
        )
        # Each round is a call of its own, so the model's own progress means nothing.
        model.lr_schedule = lambda _: learning_rate(1 - model.num_timesteps / config.steps)
        self._config = config
        self._pilot = pilot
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
        return residual.scaled(self._pilot.action_scale, self._pilot.base_weight)

    def copy_from(self, other: Self) -> None:
        self._model.set_parameters(copy.deepcopy(other._model.get_parameters()))  # type: ignore[arg-type]
        self._model.critic_units = other._model.critic_units
