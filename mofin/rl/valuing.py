"""The method "dqn": a ConditionedDQN set up for one asset that is flat, long or short."""

from dataclasses import replace
from typing import Self

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from mofin.balancing import Balancer
from mofin.core import Floats
from mofin.rl import learner
from mofin.rl.course import Course
from mofin.rl.dqn import ConditionedDQN
from mofin.rl.judging import judge
from mofin.rl.method import Actor, Brief, Method, Verdict
from mofin.rl.network import Family
from mofin.rl.pilot import surveyed
from mofin.rl.preferences import DISCOUNTS, condition_of, spread, utility_of

_ROUND = 8192  # steps
_REMEMBERED = 200_000  # steps
_EXPLORATION = 0.2
_DISCOUNT_WITH_FRICTION = 0.9


class ValueMethod(Method):
    """Utility is as for PPO. The network learns every preference, whichever it is judged on."""

    default_steps = 400_000

    def __init__(self, course: Course, brief: Brief) -> None:
        super().__init__(course, brief)
        surveyed(course, brief)
        # Prices do not react to the agent, so a long horizon adds noise unless trading is dear.
        has_friction = course.task.delay or course.costs.rate
        brief.settings["discount"] = _DISCOUNT_WITH_FRICTION if has_friction else DISCOUNTS[0]

    def learner(self, balancer: Balancer, seed: int) -> "_Learner":
        return _Learner(self.course, self.brief, seed)

    def plain(self, actor: Actor) -> list[Family]:
        assert isinstance(actor, Family)
        return [replace(actor, base=actor.base.scaled(0, weight), shifts={}) for weight in (0, 1)]

    def judge(self, actor: Actor, stretch: str) -> Verdict:
        assert isinstance(actor, Family)
        verdict = self._judged(actor, stretch, self.brief.shares)
        if not self.brief.conditioned:
            return verdict
        count = len(self.brief.shares)
        utilities = [self._judged(actor, stretch, x).utility for x in spread(count, count + 2)]
        return verdict._replace(utility=float(np.mean(utilities)))

    def _judged(self, family: Family, stretch: str, shares: Floats) -> Verdict:
        settings = self.brief.settings | {"preference": shares}
        means, exposure, _ = judge(
            self.course.stretches[stretch], family.at(condition_of(settings))
        )
        return Verdict(means, utility_of(means, settings), exposure)


class _Learner:
    def __init__(self, course: Course, brief: Brief, seed: int) -> None:
        self.steps, self.emphasis = 0, brief.shares
        self._round = min(_ROUND, max(brief.steps, learner.ACCOUNTS))
        self._model = ConditionedDQN(
            "MlpPolicy",
            course.env(brief.objectives, learner.ACCOUNTS),
            ranges=brief.settings["ranges"],
            widening=0,
            # Each round is a call of its own, so the model's own progress means nothing.
            learning_rate=lambda _: learner.learning_rate(1 - self.steps / brief.steps),
            exploration_initial_eps=_EXPLORATION,
            exploration_final_eps=_EXPLORATION,
            learning_starts=self._round - 1,
            buffer_size=min(brief.steps + _ROUND, _REMEMBERED),
            batch_size=1024,
            train_freq=2,
            target_update_interval=_ROUND,
            policy_kwargs={
                "net_arch": [32],
                "activation_fn": torch.nn.Tanh,
                "optimizer_class": torch.optim.AdamW,
                "optimizer_kwargs": {"weight_decay": 1.0},
            },
            seed=seed,
            device="cpu",
        )
        self._model.set_logger(Logger(None, []))

    def advance(self) -> dict[str, float]:
        self._model.learn(self._round, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.steps = self._model.num_timesteps
        return self._model.figures

    def actor(self) -> Family:
        return self._model.q_net.family()

    def imitate(self, other: Self) -> None:
        self._model.policy.load_state_dict(other._model.policy.state_dict())
