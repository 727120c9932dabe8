"""The settings under which PPO learns markets. Stock ones learn almost nothing there."""

from collections.abc import Callable
from typing import Any

import torch
from gymnasium.spaces import Box
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from mofin.rl.environments import TradingVectorEnv
from mofin.rl.network import Network
from mofin.rl.policies import as_layer
from mofin.rl.ppo import BalancedPPO

ACCOUNTS = 256
_LEARNING_RATE = 3e-3


class StakedEnv(TradingVectorEnv):
    """An action is a departure from holding `base` of each asset, in units of `stake`.

    So an agent starts from, and decays towards, the best constant mix, and a small one explores
    in small steps.
    """

    def __init__(self, stake: float, base: float, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._stake, self._base = stake, base
        if isinstance(space := self.single_action_space, Box):
            self.single_action_space = Box((space.low - base) / stake, (space.high - base) / stake)

    def step(self, actions: Any) -> Any:
        return super().step(actions if self.task.discrete else self._base + actions * self._stake)


def learning_rate(left: float) -> float:
    """With this share of the training left."""
    return _LEARNING_RATE * max(left, 0.1)


def new_learner(
    env: TradingVectorEnv, frictionless: bool, seed: int, **options: Any
) -> BalancedPPO:
    """A quiet BalancedPPO: large batches and a small, decaying network, since returns are noise."""
    # Prices do not react to the agent, so it looks only as far ahead as costs and delay make it.
    gamma, gae_lambda = (0.3, 0.3) if frictionless else (0.9, 0.8)
    defaults: dict[str, Any] = {
        "n_steps": 32,
        "batch_size": 2048,
        "n_epochs": 1,
        "gamma": gamma,
        "gae_lambda": gae_lambda,
        "learning_rate": learning_rate,
        "policy_kwargs": {
            "net_arch": [32],
            # Exploring is trading: under costs, too much of it teaches to hold nothing.
            "log_std_init": -1.5 if frictionless else -2.5,
            "optimizer_class": torch.optim.AdamW,
            "optimizer_kwargs": {"weight_decay": 1.0},
        },
    }
    model = BalancedPPO("MlpPolicy", env, seed=seed, device="cpu", **defaults | options)
    model.set_logger(Logger(None, []))
    return model


def learn(model: BalancedPPO, steps: int, after_round: Callable[[], bool]) -> None:
    """Train, and call `after_round` after each update until it returns False."""

    class Rounds(BaseCallback):
        goes_on = True

        def _on_rollout_start(self) -> None:
            if self.num_timesteps:
                self.goes_on = after_round()

        def _on_step(self) -> bool:
            return self.goes_on

        def _on_training_end(self) -> None:
            if self.goes_on:
                after_round()

    model.learn(steps, Rounds(), log_interval=None)  # type: ignore[arg-type]


def actor_of(model: BalancedPPO, discrete: bool) -> Network:
    """A copy of the actor as it is now."""
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    linear = [module for module in modules if isinstance(module, torch.nn.Linear)]
    return Network([as_layer(x.weight, x.bias) for x in linear], discrete)
