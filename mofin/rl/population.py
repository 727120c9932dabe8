"""Population-based search over fixed weights, after Royer et al. (2023)."""

import numpy as np

from mofin import balancing
from mofin.rl.method import Actor, Method

_ROUNDS_BETWEEN_SELECTIONS = 3
_FIRST_SCATTER, _SCATTER = 0.7, 0.3  # standard deviations of log weights


class Population:
    """Learners with fixed weights, all ranked by the preference's utility on validation bars.

    The first follows the preference itself. Every few rounds the worst quarter take over the
    networks of the best quarter, and their weights with some noise.
    """

    def __init__(self, method: Method, size: int) -> None:
        self._method, self._rounds, self.steps = method, 0, 0
        self._rng = np.random.default_rng(method.brief.seed)
        seeds = [method.brief.seed, *self._rng.integers(2**31, size=size - 1).tolist()]
        self.members = [method.learner(balancing.Fixed(), seed) for seed in seeds]
        for member in self.members[1:]:
            member.emphasis = self._near(member.emphasis, _FIRST_SCATTER)

    def advance(self) -> dict[str, float]:
        """A round for each member. The figures are the leader's."""
        figures = [member.advance() for member in self.members]
        actors = [member.actor() for member in self.members]
        utilities = [self._method.judge(actor, "validation").utility for actor in actors]
        ranks: list[int] = np.argsort(np.negative(utilities), kind="stable").tolist()
        self._leader, self.steps = actors[ranks[0]], self.members[0].steps
        self._rounds += 1
        if self._rounds % _ROUNDS_BETWEEN_SELECTIONS == 0:
            for place in range(max(len(ranks) // 4, 1)):
                better, worse = self.members[ranks[place]], self.members[ranks[-1 - place]]
                worse.imitate(better)
                worse.emphasis = self._near(better.emphasis, _SCATTER)
        return figures[ranks[0]]

    def actor(self) -> Actor:
        """The last round's leader."""
        return self._leader

    def _near(self, shares: np.ndarray, scatter: float) -> np.ndarray:
        moved = shares * self._rng.lognormal(0, scatter, len(shares))
        return np.asarray(moved / moved.sum())
