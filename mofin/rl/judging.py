"""A network's mean rewards on a stretch of bars, without exploration."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mofin.core import Floats
from mofin.rl.episodes import Episodes

_BARS_EACH = 126


class Outcome(NamedTuple):
    """Means a bar: of each reward, of gross exposure and of the return."""

    rewards: Floats
    exposure: float
    growth: float


def accounts_for(bars: int) -> int:
    """How many accounts share out a stretch. Each starts in cash, and pays to enter."""
    return max(bars // _BARS_EACH, 1)


def judge(episodes: Episodes, act: Callable[[Floats], np.ndarray]) -> Outcome:
    """Play every bar once."""
    count = len(episodes.bars)
    edges = np.linspace(episodes.first, episodes.last, count + 1).round().astype(np.intp)
    episodes.begin(np.arange(count), edges[:-1], edges[1:])
    totals, exposure, playing = (
        np.zeros(len(episodes.task.rewards)),
        0.0,
        np.ones(count, dtype=bool),
    )
    growth = 0.0
    while playing.any():
        before = episodes.equity
        rewards, ruined, ended = episodes.step(act(episodes.observe()))
        totals += playing @ rewards.astype(float)
        exposure += float(playing @ np.abs(episodes.weights).sum(axis=1))
        growth += float((episodes.equity[playing] / before[playing] - 1).sum())
        playing &= ~(ruined | ended)
    bars = episodes.last - episodes.first
    return Outcome(totals / bars, exposure / bars, growth / bars)
