"""Trading agents, trained on a vector of rewards. This needs the extra `rl`."""

from typing import TYPE_CHECKING

from mofin._lazy import lazy_exports
from mofin.core import extras

if not TYPE_CHECKING:  # before the imports that would fail less helpfully
    extras.require("rl", "mofin.rl")

from mofin.rl.agent.agent import Agent
from mofin.rl.agent.outcome import Outcome
from mofin.rl.agent.result import AgentBacktest
from mofin.rl.calibration import Calibration
from mofin.rl.config import TrainingConfig
from mofin.rl.envs.rewards import DEFAULT_REWARDS, REWARDS, Reward
from mofin.rl.envs.step import Step
from mofin.rl.envs.trading import TradingEnv, TradingVectorEnv
from mofin.rl.envs.wrappers import Scalarised
from mofin.rl.fronts.axes import axes_for, portfolio_objectives
from mofin.rl.interrupts import finishing
from mofin.rl.methods import objectives_for
from mofin.rl.outside.env_policy import EnvPolicy
from mofin.rl.report import inputs_table, seeds_table
from mofin.rl.seeds import best_of_seeds
from mofin.rl.training.checkpoints import try_to_save
from mofin.rl.training.several import train_several

# These load torch, which environments and trained agents do not need.
if TYPE_CHECKING:
    from mofin.rl._frontier import frontier
    from mofin.rl._train import check_networks_fit, train
    from mofin.rl.algorithms.dqn.conditioned_dqn import ConditionedDQN
    from mofin.rl.algorithms.gradients import balanced_backward
    from mofin.rl.algorithms.ppo.balanced_ppo import BalancedPPO
    from mofin.rl.retrain import DEFAULT_LOOKBACK, Retrain
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_frontier": ["frontier"],
            "_train": ["check_networks_fit", "train"],
            "algorithms.dqn.conditioned_dqn": ["ConditionedDQN"],
            "algorithms.gradients": ["balanced_backward"],
            "algorithms.ppo.balanced_ppo": ["BalancedPPO"],
            "retrain": ["DEFAULT_LOOKBACK", "Retrain"],
        },
    )

__all__ = [
    "DEFAULT_LOOKBACK",
    "DEFAULT_REWARDS",
    "REWARDS",
    "Agent",
    "AgentBacktest",
    "BalancedPPO",
    "Calibration",
    "ConditionedDQN",
    "EnvPolicy",
    "Outcome",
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
    "check_networks_fit",
    "finishing",
    "frontier",
    "inputs_table",
    "objectives_for",
    "portfolio_objectives",
    "seeds_table",
    "train",
    "train_several",
    "try_to_save",
]
