"""A network's mean rewards on a stretch of bars, without exploration."""

from collections.abc import Callable

import numpy as np

from mofin.core.arrays import Floats
from mofin.rl.episodes import Episodes

_BARS_EACH = 126


def accounts_for(bars: int) -> int:
    """How many accounts share out a stretch. Each starts in cash, and pays to enter."""
    return max(bars // _BARS_EACH, 1)


def judge(episodes: Episodes, act: Callable[[Floats], np.ndarray]) -> tuple[Floats, float]:
    """Each objective's mean reward a bar, and the mean gross exposure."""
    count = len(episodes.bars)
    edges = np.linspace(episodes.first, episodes.last, count + 1).round().astype(np.intp)
    episodes.begin(np.arange(count), edges[:-1], edges[1:])
    totals, exposure, playing = (
        np.zeros(len(episodes.task.rewards)),
        0.0,
        np.ones(count, dtype=bool),
    )
    while playing.any():
        rewards, ruined, ended = episodes.step(act(episodes.observe()))
        totals += playing @ rewards.astype(float)
        exposure += float(playing @ np.abs(episodes.weights).sum(axis=1))
        playing &= ~(ruined | ended)
    bars = episodes.last - episodes.first
    return totals / bars, exposure / bars
