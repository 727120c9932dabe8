"""The method "ppo": PPO set up for markets. Stock settings learn almost nothing there."""

import copy
from typing import Self

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.rl import learner
from mofin.rl.course import Course
from mofin.rl.judging import judge
from mofin.rl.method import Actor, Brief, Method, Verdict
from mofin.rl.network import Network
from mofin.rl.pilot import surveyed
from mofin.rl.preferences import utility_of


class SurrogateMethod(Method):
    """Utility is the preference's mix of the mean rewards, each over its range."""

    default_steps = 500_000

    def __init__(self, course: Course, brief: Brief) -> None:
        super().__init__(course, brief)
        self.scales = surveyed(course, brief)

    def learner(self, balancer: Balancer, seed: int) -> "_Learner":
        return _Learner(self, balancer, seed)

    def plain(self, actor: Actor) -> list[Network]:
        assert isinstance(actor, Network)
        base = 1.0 if self.course.task.discrete else self.scales.base
        return [actor.scaled(0, weight) for weight in (0, base)]

    def judge(self, actor: Actor, stretch: str) -> Verdict:
        assert isinstance(actor, Network)
        means, exposure, _ = judge(self.course.stretches[stretch], actor)
        return Verdict(means, utility_of(means, self.brief.settings), exposure)


class _Learner:
    def __init__(self, method: SurrogateMethod, balancer: Balancer, seed: int) -> None:
        brief, scales = method.brief, method.scales
        self._method, self.steps = method, 0
        self._model = method.course.learner(
            brief.objectives,
            seed,
            scales.stake,
            scales.base,
            balance=balancer,
            preference=brief.shares,
            ranges=scales.ranges,
            ideal=scales.ideal,
            anchored=brief.anchored,
            # Each round is a call of its own, so the model's own progress means nothing.
            learning_rate=lambda _: learner.learning_rate(1 - self._model_steps() / brief.steps),
        )
        self.emphasis: Floats = brief.shares

    def _model_steps(self) -> int:
        return self._model.num_timesteps if hasattr(self, "_model") else 0

    def advance(self) -> dict[str, float]:
        model, names = self._model, self._method.brief.settings["objectives"]
        model.preference = self.emphasis
        model.learn(1, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.steps = model.num_timesteps
        shares = {f"weight {name}": model.figures[f"weight_{name}"] for name in names}
        return shares | {"conflict": model.figures["conflict"]}

    def actor(self) -> Network:
        scales, discrete = self._method.scales, self._method.course.task.discrete
        return learner.actor_of(self._model, discrete).scaled(scales.stake, scales.base)

    def imitate(self, other: Self) -> None:
        self._model.set_parameters(copy.deepcopy(other._model.get_parameters()))  # type: ignore[arg-type]
        self._model.critic_units = other._model.critic_units
