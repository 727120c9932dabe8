"""The choices of `method` and `network`, and what sets each apart. This needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from mofin.core import checks
from mofin.objectives import BaseObjective
from mofin.rl.envs.rewards import Reward, resolve_rewards
from mofin.rl.scoring import account_objectives

AgentObjective = Reward | BaseObjective


@dataclass(frozen=True)
class Architecture:
    """A kind of network.

    Attributes:
        name: What `train` takes as `network`.
        is_shared: Whether its weights are shared across assets. If not, each has its own.
        recurrent: Whether an LSTM follows its first layer.
        pretrained: Whether its first layer starts as a denoising autoencoder's.
        steps_factor: What a method's default steps are multiplied by.
        patience_factor: What the patience of early stopping is multiplied by.
    """

    name: str
    is_shared: bool = field(default=False, repr=False)
    recurrent: bool = field(default=False, repr=False)
    pretrained: bool = field(default=False, repr=False)
    steps_factor: int = field(default=1, repr=False)
    patience_factor: int = field(default=1, repr=False)


SHARED = Architecture("shared", is_shared=True)
MLP = Architecture("mlp")
# An LSTM is slow to find its first signal.
LSTM = Architecture("lstm", recurrent=True, steps_factor=4, patience_factor=3)
AUTOENCODER = Architecture(
    "autoencoder", recurrent=True, pretrained=True, steps_factor=4, patience_factor=3
)
NETWORKS = {network.name: network for network in (SHARED, MLP, LSTM, AUTOENCODER)}


@dataclass(frozen=True, repr=False)
class Method:
    """A way of learning. The `Algorithm` that does the learning is in `algorithms/`.

    Attributes:
        name: What `train` takes as `method`.
        label: A template of its description, which may use {network}, {balance} and {discount}.
        perceptron_label: The template for a perceptron, if that is another.
        score_caption: What an objective's score in its history is, for a page.
        resolve_objectives: From what a user gives as `objectives` to those that it learns from.
        default_steps: How long it trains a perceptron unless told.
        shared_steps: How long it trains a shared policy, which has far less to learn.
        patience: The rounds with no gain on the validation bars after which it stops.
        networks: Those that it can train.
        sees_account: Whether its perceptron reads the holdings and the rewards' states, and not
            only the market.
        can_be_discrete: Whether it can learn the positions flat, long and short.
        always_discrete: Whether it learns only those.
        can_be_conditioned: Whether it can train one network for all preferences.
        always_conditioned: Whether it trains no other kind.
    """

    name: str
    label: str
    score_caption: str
    resolve_objectives: Callable[[Any], Sequence[AgentObjective]]
    default_steps: int
    patience: int
    perceptron_label: str | None = None
    shared_steps: int = 0
    networks: tuple[Architecture, ...] = (MLP,)
    sees_account: bool = True
    can_be_discrete: bool = True
    always_discrete: bool = False
    can_be_conditioned: bool = True
    always_conditioned: bool = False

    def steps_for(self, network: Architecture) -> int:
        """Return how long it trains a network unless told.

        Args:
            network: One of `networks`.
        """
        if network.is_shared:
            return self.shared_steps
        return self.default_steps * network.steps_factor

    def network_named(self, name: str | None, discrete: bool) -> Architecture:
        """Return the kind of network that was asked for, or else the best that it can train.

        Args:
            name: What `train` was given as `network`.
            discrete: Whether the positions are only flat, long and short.
        """
        if name is not None:
            return get_network(name)
        return SHARED if SHARED in self.networks and not discrete else MLP

    def __repr__(self) -> str:
        return f"Method(name={self.name!r})"


_MEAN_REWARD = "The mean reward; higher is better."

PPO = Method(
    "ppo",
    label="PPO, {network} network, {balance} balancer",
    perceptron_label="PPO, {balance} balancer",
    score_caption=_MEAN_REWARD,
    resolve_objectives=resolve_rewards,
    default_steps=500_000,
    shared_steps=500_000,
    patience=30,
    networks=(SHARED, MLP),
    can_be_conditioned=False,
)
DIRECT = Method(
    "direct",
    label="direct method, {network} network, {balance} balancer",
    score_caption="Its value over the whole period.",
    resolve_objectives=account_objectives,
    default_steps=400_000,
    shared_steps=120_000,
    patience=6,
    networks=(SHARED, MLP, LSTM, AUTOENCODER),
    sees_account=False,
    can_be_discrete=False,
)
DQN = Method(
    "dqn",
    label="DQN, discount {discount:g}",
    score_caption=_MEAN_REWARD,
    resolve_objectives=resolve_rewards,
    default_steps=400_000,
    patience=30,
    always_discrete=True,
    always_conditioned=True,
)
METHODS = {method.name: method for method in (PPO, DIRECT, DQN)}


def get_method(name: str) -> Method:
    """Return the method of this name, or fail.

    Args:
        name: "ppo", "direct" or "dqn".
    """
    return METHODS[checks.one_of("method", name, METHODS)]


def get_network(name: str) -> Architecture:
    """Return the kind of network of this name, or fail.

    Args:
        name: "shared", "mlp", "lstm" or "autoencoder".
    """
    return NETWORKS[checks.one_of("network", name, NETWORKS)]


def objectives_for(method: str, objectives: Any) -> list[AgentObjective]:
    """Return the rewards, or the objectives, that a method learns from.

    Args:
        method: "ppo", "direct" or "dqn".
        objectives: Names or objects, in a list, or names joined by commas.
    """
    return list(get_method(method).resolve_objectives(objectives))
