"""Balanced gradient descent on the parameters of a shared policy, for one preference."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.optimize import lsq_linear

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.rl.algorithms.gradients import BalancedUpdate, balanced_backward
from mofin.rl.algorithms.shared.simulator import PolicySpace, Simulator
from mofin.rl.calibration import Calibration
from mofin.rl.inputs.tilts import Tilt

_SIZES = np.array([1, 1 / 2, 1 / 4, 1 / 8])  # of the reference policy's risk, to start from
_NEARLY_BEST = 1e-3
_LEAST_EXPOSURE = 1e-9  # a tilt that asks for less is at its floor, but for rounding
_LARGER_SCALES = (2, 4)
_BETAS = (0.7, 0.95)  # Adam's, with a short memory, as there are few updates
_LAST_RATE = 0.02  # of the first


@dataclass(frozen=True, eq=False)
class Task:
    """Some tilts, to be fitted on some bars.

    Attributes:
        tilts: Equal weight, and then the others.
        space: Their weights on those bars.
        simulator: What scores a policy there.
        calibration: The scales of the objectives.
        full_size: The size of equal weight that has the reference policy's risk.
    """

    tilts: Sequence[Tilt]
    space: PolicySpace
    simulator: Simulator
    calibration: Calibration
    full_size: float

    @cached_property
    def floors(self) -> Floats:
        """The least coefficient of each tilt: (tilts,)."""
        return np.array([0.0 if tilt.lowers_risk else -np.inf for tilt in self.tilts])

    def utility(self, coefficients: Floats, preference: Floats) -> float:
        """Return a policy's utility on these bars.

        Args:
            coefficients: Of the tilts: (tilts,).
            preference: (objectives,).
        """
        scores = self.simulator.scores(self.space.weights(coefficients))
        return self.calibration.utility(scores, preference)

    def first_coefficients(self, preference: Floats) -> Floats:
        """Return the best of a few sizes of equal weight, and the largest of any that tie.

        Args:
            preference: (objectives,).
        """
        utilities = np.array([self.calibration.utility(row, preference) for row in self._by_size])
        is_nearly_best = utilities >= utilities.max() - _NEARLY_BEST
        return self._equal_weight(_SIZES[is_nearly_best.argmax()])

    @cached_property
    def _by_size(self) -> list[Floats]:
        policies = [self._equal_weight(size) for size in _SIZES]
        return [self.simulator.scores(self.space.weights(policy)) for policy in policies]

    def _equal_weight(self, size: float) -> Floats:
        return np.asarray(np.eye(len(self.tilts))[0] * size * self.full_size)


class Descent:
    """Adam on one policy, with each objective's gradient weighed by a balancer.

    Args:
        task: What to fit.
        preference: What the policy is for: (objectives,).
        balancer: It is copied, since a balancer may have a memory.
        seed: Of any exploration.

    Attributes:
        steps: How many bars it has learnt from.
        objective_weights: What its updates follow: the preference, unless a population varies it.
    """

    def __init__(self, task: Task, preference: Floats, balancer: Balancer, seed: int) -> None:
        self._task = task
        self._preference = preference
        self._fresh_balancer = balancer
        self._balancer = copy.deepcopy(balancer)
        self._seed = seed
        self._rng = np.random.default_rng(seed)
        first = np.linalg.solve(task.space.basis, task.first_coefficients(preference))
        self._parameters = torch.tensor(first, requires_grad=True)
        self._optimiser = torch.optim.Adam([self._parameters], betas=_BETAS, eps=1e-12)
        self._late_coefficients: list[Floats] = []
        self.steps = 0
        self.objective_weights = preference

    @property
    def coefficients(self) -> Floats:
        """Those of the tilts, as they are now: (tilts,)."""
        return np.asarray(self._task.space.basis @ self._parameters.detach().numpy())

    def run(self, batches: int) -> list[BalancedUpdate]:
        """Return how each update was balanced, after learning from some more batches.

        Args:
            batches: How many, unless the training's steps run out first.
        """
        task = self._task
        simulator = task.simulator
        config = simulator.config
        updates = []
        for _ in range(batches):
            if self.steps >= config.steps:
                break
            remaining = max(1 - self.steps / config.steps, _LAST_RATE)
            self._optimiser.param_groups[0]["lr"] = simulator.learning_rate * remaining
            number = self.steps // simulator.steps_per_batch
            batch = simulator.losses(
                self._parameters, task.space, task.calibration, number, self._rng
            )
            for surrogates, values in batch:
                self._optimiser.zero_grad()
                update = balanced_backward(
                    surrogates,
                    [self._parameters],
                    self._balancer,
                    self.objective_weights,
                    values=values,
                    anchored=config.anchored,
                )
                self._optimiser.step()
                self._keep_risk_tilts_defensive()
                updates.append(update)
            self.steps += simulator.steps_per_batch
            if remaining < simulator.averaged_share:
                self._late_coefficients.append(self.coefficients)
        return updates

    def result(self) -> Floats:
        """Return the coefficients, at the best of a few scales.

        Descent only comes near to cash, and is slow to go further once the limits bind.
        """
        learnt = np.mean(self._late_coefficients or [self.coefficients], axis=0)
        learnt[np.abs(learnt) * self._task.space.exposures < _LEAST_EXPOSURE] = 0
        best = self._at_best_scale(learnt)
        if (budget := self._task.space.limits.budget) is not None:
            best[0] = budget  # the limits undo any other amount of equal weight
        return best

    def fitted_on(self, task: Task) -> Floats:
        """Return the result of the same descent, from the start, on other tilts or bars.

        Args:
            task: What to fit.
        """
        again = Descent(task, self._preference, self._fresh_balancer, self._seed)
        again.objective_weights = self.objective_weights
        again.run(batches=task.simulator.config.steps)
        return again.result()

    def copy_from(self, other: Self) -> None:
        """Take over another's policy and optimiser.

        Args:
            other: One on the same task.
        """
        with torch.no_grad():
            self._parameters.copy_(other._parameters)
        self._late_coefficients = list(other._late_coefficients)
        self._optimiser.load_state_dict(copy.deepcopy(other._optimiser.state_dict()))

    def _at_best_scale(self, coefficients: Floats) -> Floats:
        def utility_at(scale: float) -> float:
            return self._task.utility(scale * coefficients, self._preference)

        best_scale = 1
        best_utility = utility_at(1)
        if utility_at(0) >= best_utility:
            return 0 * coefficients
        for scale in _LARGER_SCALES:
            utility = utility_at(scale)
            if utility < best_utility + _NEARLY_BEST:
                break
            best_scale = scale
            best_utility = utility
        return best_scale * coefficients

    def _keep_risk_tilts_defensive(self) -> None:
        """They were admitted for lowering risk. Held in reverse, they would be an untested bet."""
        floors = self._task.floors
        if (self.coefficients < floors).any():
            parameters = self._parameters.detach().numpy()
            to_parameters = np.linalg.inv(self._task.space.basis)
            nearest = lsq_linear(to_parameters, parameters, (floors, np.inf), method="bvls").x
            parameters[:] = to_parameters @ nearest
