"""A policy's mean rewards on a stretch of bars, without exploration."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices
from mofin.rl.envs.accounts import Accounts

_EPISODE_BARS = 126

ActionFunction = Callable[[Floats], np.ndarray]  # from observations to an action per account


class EpisodeMeans(NamedTuple):
    """Means a bar, over all of the accounts.

    Attributes:
        rewards: Of each reward, (objectives,).
        exposure: Of gross exposure, as a fraction of equity.
        net_return: Of the net simple return.
    """

    rewards: Floats
    exposure: float
    net_return: float


def evaluation_accounts(bars: int) -> int:
    """Return how many accounts share out a stretch. Each starts in cash, and pays to enter.

    Args:
        bars: The length of the stretch.
    """
    return max(bars // _EPISODE_BARS, 1)


def evaluate_policy(accounts: Accounts, policy: ActionFunction) -> EpisodeMeans:
    """Return a policy's means over every bar, each played once.

    Args:
        accounts: They are reset, each to its own piece of their market.
        policy: From observations, (accounts, values), to actions.
    """
    count = len(accounts)
    edges = _episode_edges(accounts)
    accounts.reset(np.arange(count), edges[:-1], edges[1:])
    total_rewards = np.zeros(len(accounts.env_spec.rewards))
    total_exposure = 0.0
    total_return = 0.0
    running = edges[:-1] < edges[1:]
    while running.any():
        equity_before = accounts.equity
        rewards, terminated, truncated = accounts.step(policy(accounts.observe()))
        total_rewards += running @ rewards.astype(float)
        total_exposure += float(running @ np.abs(accounts.weights).sum(axis=1))
        total_return += float((accounts.equity[running] / equity_before[running] - 1).sum())
        running &= ~(terminated | truncated)
    bars = accounts.last_bar - accounts.first_bar
    return EpisodeMeans(total_rewards / bars, total_exposure / bars, total_return / bars)


def _episode_edges(accounts: Accounts) -> Indices:
    """Even pieces, but none ends in a halt: the next starts in cash, and would miss its loss."""
    spec = accounts.env_spec
    even = np.linspace(accounts.first_bar, accounts.last_bar, len(accounts) + 1)
    edges: Indices = even.round().astype(np.intp)
    # An account that starts this soon before a halt counts as one is too late to buy the asset.
    lead = spec.delist_after + spec.delay
    for position in range(1, len(accounts)):
        while accounts.halted_bars[edges[position] : edges[position] + lead + 1].any():
            edges[position] += 1
    return edges
