"""The method "direct": backpropagation through the ledger's twin, on the objectives themselves."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.objectives import BaseObjective
from mofin.pareto import preference_grid
from mofin.rl.agent.networks import Actor, ConditionedNetwork, Network, Perceptron
from mofin.rl.algorithms.direct.calibration import CONSTANT_SIZES, calibrate
from mofin.rl.algorithms.direct.policy import DirectPolicy, InitialExposure
from mofin.rl.algorithms.direct.problem import BATCH_BARS, DirectProblem
from mofin.rl.algorithms.direct.rollout import as_tensor
from mofin.rl.algorithms.gradients import LEAST_LOSS, BalancedUpdate, balanced_backward, history_row
from mofin.rl.algorithms.schedules import decayed_rate
from mofin.rl.calibration import CompromiseCalibration
from mofin.rl.memory import LEARNING_NETWORK_ROWS
from mofin.rl.training.algorithm import Algorithm, EvalResult, Learner
from mofin.rl.training.data_split import DataSplit

_UPDATES_PER_ROUND = 10
_PREFERENCES_PER_BATCH = 6
_PREFERENCE_CONCENTRATION = 0.7  # of the Dirichlet distribution that they are drawn from
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.1
_MAX_GRAD_NORM = 1.0
# Noise alone moves an input's weights by about 1.3 times the learning rate in an update.
_PRUNING = 1.75


class DirectAlgorithm(Algorithm):
    """Utility is a compromise between the objectives, as `CompromiseCalibration` states it.

    Args:
        split: The bars, and the settings of the training.
        objectives: From `account_objectives`.
    """

    calibration: CompromiseCalibration

    def __init__(self, split: DataSplit, objectives: Sequence[BaseObjective]) -> None:
        super().__init__(split, objectives)
        self.problem = DirectProblem(split, self.objectives)
        calibrated = calibrate(self.problem, self.config.seed)
        self.calibration = calibrated.calibration
        self.initial_exposure = calibrated.exposure
        # The history shows the scores of the first, and the mean utility of all.
        self._evaluated_preferences = self.preference[None]
        if self.config.conditioned:
            count = len(self.objectives)
            grid = preference_grid(count, 2 * count + 1)
            self._evaluated_preferences = np.vstack([self.preference, grid])

    @classmethod
    def observations_held(cls, split: DataSplit) -> int:
        return len(split.market) + split.config.learners * LEARNING_NETWORK_ROWS

    def make_learner(self, balancer: Balancer, seed: int) -> Learner:
        return _DirectLearner(self, balancer, seed)

    def baselines(self, actor: Actor) -> Sequence[Actor]:
        if self.config.conditioned:
            return [self._untrained(size) for size in (0.0, 1.0)]
        assets = self.problem.assets
        layers = [np.zeros((self.problem.inputs + 1, 1)), np.zeros((2, assets))]
        blind = Network(layers, discrete=False)
        return [blind.scaled(0, size / assets) for size in CONSTANT_SIZES[::-1]]

    def evaluate(self, actor: Actor, period: str) -> EvalResult:
        assert isinstance(actor, Perceptron)
        networks = [actor.at(preference) for preference in self._evaluated_preferences]
        trajectories = self.problem.run_networks(networks, period)
        scores = self.problem.rollouts[period].scorer.scores(trajectories)
        utility = self.calibration.utility(scores, self._evaluated_preferences)
        exposure = float(np.abs(trajectories.weights).sum(axis=1).mean())
        return EvalResult(scores[0], utility, exposure)

    def _untrained(self, size: float) -> ConditionedNetwork:
        """Equal weight at this size, which shrinks with the preference for what is best in cash."""
        gate = self.initial_exposure.gate
        exposure = InitialExposure(np.full(len(gate), size), gate)
        problem = self.problem
        return DirectPolicy(problem.inputs, problem.assets, exposure, recurrent=False).export()


class _DirectLearner:
    def __init__(self, algorithm: DirectAlgorithm, balancer: Balancer, seed: int) -> None:
        self._algorithm = algorithm
        self._balancer = balancer
        self._rng = np.random.default_rng(seed)
        self._policy = algorithm.problem.make_policy(algorithm.initial_exposure, seed)
        self._optimiser = torch.optim.AdamW(
            self._policy.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
        )
        self.steps = 0
        self.objective_weights = algorithm.preference

    def train_round(self) -> dict[str, float]:
        updates = [self._update() for _ in range(_UPDATES_PER_ROUND)]
        return history_row(updates, self._algorithm.config.objectives)

    def actor(self) -> Actor:
        conditioned = self._policy.export()
        if self._algorithm.config.conditioned:
            return conditioned
        return conditioned.at(self._algorithm.preference)

    def copy_from(self, other: Self) -> None:
        self._policy.load_state_dict(other._policy.state_dict())
        self._optimiser.load_state_dict(copy.deepcopy(other._optimiser.state_dict()))

    def _update(self) -> BalancedUpdate:
        self._optimiser.zero_grad()
        update = self._backward()
        torch.nn.utils.clip_grad_norm_(self._policy.parameters(), _MAX_GRAD_NORM)
        rate = decayed_rate(_LEARNING_RATE, 1 - self.steps / self._algorithm.config.steps)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self._policy.prune(_PRUNING * rate)
        self.steps += BATCH_BARS
        return update

    def _backward(self) -> BalancedUpdate:
        """Play the next batch with an account for each preference, and set the gradients."""
        algorithm = self._algorithm
        problem = algorithm.problem
        batch = problem.batches[self.steps // BATCH_BARS % len(problem.batches)]
        preferences: Floats
        objective_weights: Floats
        if algorithm.config.conditioned:
            concentrations = np.full(len(algorithm.preference), _PREFERENCE_CONCENTRATION)
            preferences = self._rng.dirichlet(concentrations, _PREFERENCES_PER_BATCH)
            objective_weights = preferences
        else:
            preferences = algorithm.preference[None]
            objective_weights = self.objective_weights[None]
        result = batch.run(self._policy(problem.observations(batch), as_tensor(preferences)))
        losses, derivatives = algorithm.calibration.losses(batch.scorer.scores(result.arrays))
        # Each objective's loss is a mean over the accounts, weighted by how much they care for it.
        positive_weights = objective_weights + 1e-12
        account_weights = positive_weights / positive_weights.sum(axis=0)
        gradients = batch.scorer.gradients(result.arrays)
        return balanced_backward(
            batch.surrogate_losses(result, gradients, account_weights * derivatives),
            self._policy.parameters(),
            self._balancer,
            objective_weights.mean(axis=0),
            values=np.maximum((account_weights * losses).sum(axis=0), LEAST_LOSS),
            anchored=algorithm.config.anchored,
        )
