"""Population-based search over fixed weights, after Royer et al. (2023)."""

import numpy as np

from mofin import balancing
from mofin.core import Floats
from mofin.rl.agent.networks import Actor
from mofin.rl.history import VALIDATION
from mofin.rl.training.algorithm import Algorithm

_ROUNDS_BETWEEN_SELECTIONS = 3
_REPLACED_FRACTION = 0.25
# Standard deviations of log weights.
_INITIAL_NOISE = 0.7
_MUTATION_NOISE = 0.3


class Population:
    """Learners with fixed weights, all ranked by the preference's utility on validation bars.

    The first follows the preference itself. Every few rounds the worst quarter take over the
    networks of the best quarter, and their weights with some noise. Its actor and its statistics
    are those of the last round's leader.

    Args:
        algorithm: It makes and evaluates the learners.
        size: How many there are.

    Attributes:
        leader: The best member of the last round.
    """

    def __init__(self, algorithm: Algorithm, size: int) -> None:
        self._algorithm = algorithm
        self._rounds = 0
        self.steps = 0
        first_seed = algorithm.config.seed
        self._rng = np.random.default_rng(first_seed)
        seeds = [first_seed, *self._rng.integers(2**31, size=size - 1).tolist()]
        self.members = [algorithm.make_learner(balancing.Fixed(), seed) for seed in seeds]
        for member in self.members[1:]:
            member.objective_weights = self._perturbed(member.objective_weights, _INITIAL_NOISE)

    def train_round(self) -> dict[str, float]:
        """Return the leader's statistics, after a round for each member."""
        statistics = [member.train_round() for member in self.members]
        actors = [member.actor() for member in self.members]
        utilities = [self._algorithm.evaluate(actor, VALIDATION).utility for actor in actors]
        best_first: list[int] = np.argsort(np.negative(utilities), kind="stable").tolist()
        leader = best_first[0]
        self.leader = self.members[leader]
        self._leading_actor = actors[leader]
        self.steps = self.members[0].steps
        self._rounds += 1
        if self._rounds % _ROUNDS_BETWEEN_SELECTIONS == 0:
            self._replace_worst(best_first)
        return statistics[leader]

    def actor(self) -> Actor:
        """Return the last round's leader."""
        return self._leading_actor

    def _replace_worst(self, best_first: list[int]) -> None:
        for place in range(max(int(_REPLACED_FRACTION * len(best_first)), 1)):
            better = self.members[best_first[place]]
            worse = self.members[best_first[-1 - place]]
            worse.copy_from(better)
            worse.objective_weights = self._perturbed(better.objective_weights, _MUTATION_NOISE)

    def _perturbed(self, weights: Floats, noise: float) -> Floats:
        moved = weights * self._rng.lognormal(0, noise, len(weights))
        return np.asarray(moved / moved.sum())
