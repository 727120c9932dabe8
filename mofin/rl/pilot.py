"""A short run that seeks return alone, to learn the scale of everything before the real one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mofin.core import Floats
from mofin.rl import learner
from mofin.rl.course import Course
from mofin.rl.judging import Outcome, judge
from mofin.rl.method import Brief

_PILOT_SHARE = 0.15
_OVERSHOOT = 1.5
_SIZES = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)


class Scales(NamedTuple):
    """Each reward's range from cash to seeking return, its best, and a likely action's size."""

    ranges: Floats
    ideal: Floats
    stake: float
    base: float  # the best constant weight in every asset
    unmoved: list[str]  # rewards with no range to measure


def surveyed(course: Course, brief: Brief) -> Scales:
    """Survey for one training, and record the ranges in its settings."""
    scales = survey(course, brief.shares, round(_PILOT_SHARE * brief.steps), brief.seed)
    brief.settings["ranges"] = scales.ranges.tolist()
    brief.notes.extend(
        f"Seeking return did not move {name}, so its range is a guess." for name in scales.unmoved
    )
    return scales


def survey(course: Course, shares: Floats, steps: int, seed: int) -> Scales:
    """Measure on the training bars. Equal weight seeks return too, should the pilot fail."""
    task = course.task
    model = course.learner(["log_return"], seed, balance="fixed")
    learner.learn(model, steps, lambda: True)
    actor = learner.actor_of(model, task.discrete)
    seen = len(actor.layers[0]) - 1  # the pilot has none of the rewards' states, which come last

    def played(policy: Callable[[Floats], np.ndarray], size: float = 1) -> Outcome:
        act = policy if task.discrete else lambda x: size * task.weights(policy(x))
        return judge(course.stretches["training"], act)

    def constant(weight: float) -> Callable[[Floats], np.ndarray]:
        return lambda x: np.full((len(x), task.assets), int(weight) if task.discrete else weight)

    # The pilot stops before it is fully invested, as seeking return alone would end.
    boosted = actor.scaled(
        max(_OVERSHOOT / (played(lambda x: actor(x[:, :seen])).exposure or 1), 1)
    )
    seekers = [
        constant(1 / task.assets),
        lambda x: actor(x[:, :seen]),
        lambda x: boosted(x[:, :seen]),
    ]
    cash, outcomes = played(constant(0)).rewards, [played(policy) for policy in seekers]
    # One that loses money, as by churning, is no measure of what seeking return gives.
    gaining = [outcome for outcome in outcomes if outcome.growth > 0] or outcomes[:1]
    means = np.array([cash, *(outcome.rewards for outcome in gaining)])
    spans = np.abs(means - cash).max(axis=0)
    # Profit that is never realised is on the scale of the return.
    growth = max(abs(outcome.growth) for outcome in gaining) or 1.0
    unmoved = [reward.name for reward, span in zip(task.rewards, spans, strict=True) if not span]
    ranges, stake, base = np.where(spans > 0, spans, growth), 1.0, 0.0
    if not task.discrete:
        best = seekers[int(np.argmax([outcome.growth for outcome in outcomes]))]
        size, constant_size = (
            max(sizes, key=lambda size: played(policy, size).rewards @ (shares / ranges))
            for policy, sizes in ((best, _SIZES), (seekers[0], (0, *_SIZES)))
        )
        stake, base = min(2 * size, 1.0), constant_size / task.assets
    return Scales(ranges, means.max(axis=0), stake, base, unmoved)
