"""Trading agents, trained on a vector of rewards. This needs the extra `rl`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mofin.core import extras

if not TYPE_CHECKING:  # before the imports that would fail less helpfully
    extras.require("rl", "mofin.rl")

from mofin.rl.agent import Agent
from mofin.rl.environments import Scalarised, TradingEnv, TradingVectorEnv
from mofin.rl.rewards import REWARDS, Reward, Step

if TYPE_CHECKING:
    from mofin.rl.dqn import ConditionedDQN
    from mofin.rl.frontiers import frontier
    from mofin.rl.gradients import balanced_backward
    from mofin.rl.ppo import BalancedPPO
    from mofin.rl.retraining import Retrain
    from mofin.rl.training import train

__all__ = [
    "REWARDS",
    "Agent",
    "BalancedPPO",
    "ConditionedDQN",
    "Retrain",
    "Reward",
    "Scalarised",
    "Step",
    "TradingEnv",
    "TradingVectorEnv",
    "balanced_backward",
    "frontier",
    "train",
]

# These load torch, which environments and trained agents do not need.
_HOMES = {
    "BalancedPPO": "ppo",
    "ConditionedDQN": "dqn",
    "Retrain": "retraining",
    "balanced_backward": "gradients",
    "frontier": "frontiers",
    "train": "training",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mofin.rl' has no attribute {name!r}")
        return getattr(import_module(f"mofin.rl.{_HOMES[name]}"), name)
