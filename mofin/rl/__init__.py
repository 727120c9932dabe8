"""Trading agents, trained on a vector of rewards. This needs the extra `rl`."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.core import extras

if not TYPE_CHECKING:  # before the imports that would fail less helpfully
    extras.require("rl", "mofin.rl")

from mofin.rl.agent import Agent
from mofin.rl.calibration import Calibration
from mofin.rl.config import TrainingConfig
from mofin.rl.environments import Scalarised, TradingEnv, TradingVectorEnv
from mofin.rl.preferences import preference_weights
from mofin.rl.results import seeds_table
from mofin.rl.rewards import REWARDS, Reward, Step

# These load torch, which environments and trained agents do not need.
if TYPE_CHECKING:
    from mofin.rl.dqn import ConditionedDQN
    from mofin.rl.frontiers import frontier
    from mofin.rl.gradients import balanced_backward
    from mofin.rl.ppo import BalancedPPO
    from mofin.rl.retraining import Retrain
    from mofin.rl.seeds import best_of_seeds
    from mofin.rl.training import objectives_for, train
    from mofin.rl.trials import axes_for
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "seeds": ["best_of_seeds"],
            "trials": ["axes_for"],
            "training": ["objectives_for", "train"],
            "dqn": ["ConditionedDQN"],
            "frontiers": ["frontier"],
            "gradients": ["balanced_backward"],
            "ppo": ["BalancedPPO"],
            "retraining": ["Retrain"],
        },
    )

__all__ = [
    "REWARDS",
    "Agent",
    "BalancedPPO",
    "Calibration",
    "ConditionedDQN",
    "Retrain",
    "Reward",
    "Scalarised",
    "Step",
    "TradingEnv",
    "TradingVectorEnv",
    "TrainingConfig",
    "axes_for",
    "balanced_backward",
    "best_of_seeds",
    "frontier",
    "objectives_for",
    "preference_weights",
    "seeds_table",
    "train",
]
