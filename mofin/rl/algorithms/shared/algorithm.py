"""The methods "direct" and "ppo", for a policy whose weights are shared across assets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from mofin import balancing
from mofin.core import Floats
from mofin.pareto import preference_grid
from mofin.rl.agent.networks import Actor
from mofin.rl.agent.outcome import IDLE_EXPOSURE, Outcome
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.algorithms.gradients import history_row
from mofin.rl.algorithms.shared.direct import DirectSimulator
from mofin.rl.algorithms.shared.learner import Descent, Task
from mofin.rl.algorithms.shared.ppo import PPOSimulator
from mofin.rl.algorithms.shared.problem import SharedProblem
from mofin.rl.algorithms.shared.simulator import Simulator
from mofin.rl.algorithms.shared.trust import trust_in
from mofin.rl.history import TRAINING
from mofin.rl.inputs.limits import WeightLimits
from mofin.rl.inputs.statistics import MarketStatistics
from mofin.rl.training.algorithm import Algorithm, EvalResult, Learner, Trainer
from mofin.rl.training.data_split import DataSplit
from mofin.rl.training.population import Population


class SharedAlgorithm(Algorithm):
    """Learns on the training bars, sets its trust on the validation bars, and refits on both.

    Args:
        split: The bars, and the settings of the training.
        objectives: What its `Method` resolved.

    Attributes:
        simulator_type: The way of learning.
        problem: The bars, the inputs and the scales of the objectives.
        task: All of the admitted tilts, on the training bars.
        preferences: Those that it fits a policy for, its own first: (preferences, objectives).
    """

    simulator_type: ClassVar[type[Simulator]]

    def __init__(self, split: DataSplit, objectives: Sequence[Any]) -> None:
        super().__init__(split, objectives)
        config = self.config
        limits = config.limits or WeightLimits.default(config.short)
        limits.check(split.market.tickers)
        statistics = MarketStatistics(split.market, split.features)
        self.problem = SharedProblem(
            statistics, len(split.training), config, limits, self.simulator_type, self.objectives
        )
        self.calibration = self.problem.calibration
        self.task = self.problem.task(self.problem.training, self.problem.tilts)
        self.preferences = self.preference[None]
        if config.conditioned:
            grid = preference_grid(len(objectives), 2 * len(objectives) + 3)
            is_new = ~np.isclose(grid, self.preference).all(axis=1)
            self.preferences = np.vstack([self.preference, grid[is_new]])

    @classmethod
    def observations_held(cls, split: DataSplit) -> int:
        return 0  # it holds a few portfolios for each bar, and no windows

    @property
    def patience(self) -> int:
        return self.config.steps  # it has few parameters, and its trust guards it instead

    def make_learner(self, balancer: balancing.Balancer, seed: int) -> Learner:
        return _SharedLearner(self, balancer, seed)

    def baselines(self, actor: Actor) -> Sequence[Actor]:
        starts = [self.task.first_coefficients(preference) for preference in self.preferences]
        return [self.network(self.task, starts)]

    def evaluate(self, actor: Actor, period: str) -> EvalResult:
        assert isinstance(actor, SharedNetwork)
        problem = self.problem
        stretch = problem.training if period == TRAINING else problem.validation
        weights = actor.weights(stretch.statistics, stretch.bars)
        scores = problem.simulator(stretch).scores(weights)
        utility = self.calibration.utility(scores, self.preference)
        return EvalResult(scores, utility, float(np.abs(weights).sum(axis=1).mean()))

    def final_actor(self, trainer: Trainer, best: Actor) -> Actor:
        learner = trainer.leader if isinstance(trainer, Population) else trainer
        assert isinstance(learner, _SharedLearner)
        problem = self.problem
        trust = self._trust(learner)
        plain = problem.task(problem.seen, problem.plain_tilts)
        tilts = problem.tilts_for_refit() if trust.any() else plain.tilts
        if len(tilts) > len(plain.tilts):
            whole = problem.task(problem.seen, tilts)
        else:  # no forecast is trusted, or none passes on all of the bars
            whole = plain
            trust[:] = 0
        plain_rows = np.zeros((len(trust), len(whole.tilts)))
        learnt_rows = np.zeros_like(plain_rows)
        for row, descent in enumerate(learner.descents):
            # Both are always set, since a preference in between takes some of each.
            plain_rows[row, : len(plain.tilts)] = descent.fitted_on(plain)
            learnt_rows[row] = descent.fitted_on(whole) if trust[row] else plain_rows[row]
        return replace(self.network(whole, learnt_rows), plain=plain_rows, trust=trust)

    def outcome_of(self, actor: Actor, exposure: float, steps: int) -> Outcome:
        assert isinstance(actor, SharedNetwork)
        if actor.forecasts_returns:
            return Outcome.LEARNT
        weights = actor.weights(self.problem.seen.statistics, self.problem.seen.bars)
        is_idle = np.abs(weights).sum(axis=1).mean() < IDLE_EXPOSURE
        return Outcome.IDLE if is_idle and not self.config.conditioned else Outcome.PLAIN

    def network(self, task: Task, coefficients: Sequence[Floats] | Floats) -> SharedNetwork:
        """Return a policy that can be traded, and is wholly trusted.

        Args:
            task: It has the tilts.
            coefficients: Of those: (preferences, tilts).
        """
        return SharedNetwork(
            tilts=task.tilts,
            exposures=task.space.exposures,
            limits=self.problem.limits,
            preferences=self.preferences,
            learnt=np.array(coefficients),
            plain=np.zeros_like(coefficients),
            trust=np.ones(len(self.preferences)),
        )

    def _trust(self, learner: "_SharedLearner") -> Floats:
        """For each preference, how far the validation bars bear out its forecasts of returns."""
        problem = self.problem
        if not problem.forecasts:
            return np.zeros(len(self.preferences))
        plain_task = problem.task(problem.training, problem.plain_tilts)
        validation = problem.task(problem.validation, problem.tilts)
        degrees = []
        for descent, preference in zip(learner.descents, self.preferences, strict=True):
            plain = np.append(descent.fitted_on(plain_task), np.zeros(len(problem.forecasts)))
            degrees.append(trust_in(descent.result(), plain, validation, preference))
        return np.array(degrees)


class SharedDirect(SharedAlgorithm):
    """It learns by exact gradients.

    Args:
        split: The bars, and the settings of the training.
        objectives: From `account_objectives`.
    """

    simulator_type = DirectSimulator


class SharedPPO(SharedAlgorithm):
    """It learns by trial and error.

    Args:
        split: The bars, and the settings of the training.
        objectives: The rewards.
    """

    simulator_type = PPOSimulator


class _SharedLearner:
    """A descent for each of the algorithm's preferences, in step."""

    def __init__(self, algorithm: SharedAlgorithm, balancer: balancing.Balancer, seed: int) -> None:
        self._algorithm = algorithm
        self.descents = [
            Descent(algorithm.task, preference, balancer, seed)
            for preference in algorithm.preferences
        ]
        self.steps = 0
        self.objective_weights = algorithm.preference

    def train_round(self) -> dict[str, float]:
        own, *others = self.descents
        own.objective_weights = self.objective_weights
        batches = self._algorithm.simulator_type.batches_per_round
        updates = own.run(batches)
        if self._algorithm.problem.forecasts:  # or else nothing is left for validation to judge
            for other in others:
                other.run(batches)
        self.steps = own.steps
        return history_row(updates, self._algorithm.config.objectives)

    def actor(self) -> Actor:
        coefficients = [descent.coefficients for descent in self.descents]
        return self._algorithm.network(self._algorithm.task, coefficients)

    def copy_from(self, other: Self) -> None:
        for descent, better in zip(self.descents, other.descents, strict=True):
            descent.copy_from(better)
