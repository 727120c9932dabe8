"""The parts of Stable-Baselines3's DQN that assume one reward and one discount."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from mofin.rl.network import Family, Network
from mofin.rl.policies import as_layer

_MOST_CATEGORIES = 200
_LEAST_SPREAD = 1e-6  # below this a feature is constant, but for rounding


class VectorReplayBuffer(ReplayBuffer):
    """Rewards have a last axis of objectives, so that any preference can weigh them later."""

    def __init__(self, *arguments: Any, objectives: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.rewards = np.zeros((self.buffer_size, self.n_envs, objectives), np.float32)

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> ReplayBufferSamples:
        flat = super()._get_samples(batch_inds)
        return flat._replace(rewards=flat.rewards.view(len(batch_inds), -1))


class Categories(BaseFeaturesExtractor):
    """Small whole numbers, such as places on a grid, as one-hot: values jump between them."""

    @staticmethod
    def suits(space: spaces.Space[Any]) -> bool:
        """Whether that is what a space holds."""
        whole = isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.integer)
        return whole and np.subtract(space.high, space.low, dtype=float).sum() <= _MOST_CATEGORIES  # type: ignore[attr-defined]

    def __init__(self, space: spaces.Box) -> None:
        counts = np.subtract(space.high, space.low, dtype=int).ravel() + 1
        super().__init__(space, int(counts.sum()))
        self.register_buffer("offsets", torch.tensor(counts.cumsum() - counts - space.low.ravel()))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        places = observations.flatten(1).long() + self.get_buffer("offsets")
        return observations.new_zeros(len(places), self.features_dim).scatter_(1, places, 1)


class ConditionedQNetwork(QNetwork):
    """Each action's value under a condition: a preference's shares followed by a discount.

    The condition joins the input. The last layer has an output for each objective, which the
    shares weigh, so what is linear in them need not be learnt.

    Attributes:
        units: Each reward's typical size, which is what its outputs are multiples of.
        usual: The condition, when none is given.
        centre, spread: Bring each input to about −1 to 1.
    """

    units: torch.Tensor
    ranges: torch.Tensor
    usual: torch.Tensor
    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(
        self,
        ranges: Sequence[float],
        usual: Sequence[float],
        discounts: tuple[float, float],
        features_dim: int,
        **options: Any,
    ) -> None:
        count, (low, high) = len(ranges), discounts
        super().__init__(features_dim=features_dim + count + 1, **options)
        # The state's value is apart from each action's advantage, which is far smaller.
        width = [self.features_dim, *self.net_arch][-1]
        self.q_net[-1] = torch.nn.Linear(width, (1 + int(self.action_space.n)) * count)
        for parameter in self.q_net[-1].parameters():
            torch.nn.init.zeros_(parameter)
        constants = {
            "units": ranges,
            "ranges": ranges,
            "usual": usual,
            "centre": [0] * features_dim + [1 / count] * count + [(low + high) / 2],
            "spread": [1] * features_dim + [0.5] * count + [(high - low) / 2 or 1],
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    @torch.no_grad()
    def measure(self, sample: ReplayBufferSamples) -> None:
        """Fix the scales of the features and the rewards, once, before learning."""
        is_one_hot = isinstance(self.features_extractor, Categories)
        if isinstance(self.observation_space, spaces.Box) and not is_one_hot:
            features = self.extract_features(sample.observations, self.features_extractor)
            spread, centre = torch.std_mean(features, dim=0)
            self.centre[: len(centre)] = centre
            self.spread[: len(spread)] = torch.where(spread > _LEAST_SPREAD, spread, 1)
        sizes = sample.rewards.double().square().mean(dim=0).sqrt()
        self.units.copy_(torch.where(sizes > 0, sizes, self.ranges))

    def forward(self, obs: Any, conditions: torch.Tensor | None = None) -> torch.Tensor:
        features = self.extract_features(obs, self.features_extractor)
        conditions = (self.usual if conditions is None else conditions).expand(len(features), -1)
        outputs = self.q_net((torch.hstack([features, conditions]) - self.centre) / self.spread)
        worth = conditions[:, None, :-1] * (self.units / self.ranges)
        parts: torch.Tensor = (outputs.view(len(features), -1, len(self.units)) * worth).sum(dim=2)
        return parts[:, :1] + parts[:, 1:] - parts[:, 1:].mean(dim=1, keepdim=True)

    def family(self) -> Family:
        """The greedy policies as plain arrays, given tanh and at least one hidden layer."""
        linear = [module for module in self.q_net if isinstance(module, torch.nn.Linear)]
        first, *middle, last = (as_layer(x.weight, x.bias) for x in linear)
        centre, spread, worth = (
            x.double().numpy() for x in (self.centre, self.spread, self.units / self.ranges)
        )
        weights, codes = first[:-1] / spread[:, None], len(worth) + 1
        first = np.vstack([weights[:-codes], first[-1] - centre @ weights])
        biases = np.zeros((codes, *first.shape))
        biases[:, -1] = weights[-codes:]
        # The state's own value is the same for every action, so it changes no choice.
        advantages = last.reshape(len(last), -1, len(worth))[:, 1:] * worth
        heads = np.zeros((codes, *advantages.shape[:2]))
        heads[:-1] = np.moveaxis(advantages, 2, 0)
        return Family(
            Network([first, *middle, np.zeros(heads.shape[1:])], discrete=True),
            np.zeros((codes + 1, 0)),
            {0: biases.reshape(codes, -1), len(linear) - 1: heads.reshape(codes, -1)},
        )


class ConditionedPolicy(DQNPolicy):
    """Two `ConditionedQNetwork`s, whose own arguments are `conditioning`."""

    def __init__(self, *arguments: Any, conditioning: dict[str, Any], **options: Any) -> None:
        self.conditioning = conditioning
        super().__init__(*arguments, **options)

    def make_q_net(self) -> ConditionedQNetwork:
        options = self._update_features_extractor(self.net_args, features_extractor=None)
        return ConditionedQNetwork(**self.conditioning, **options).to(self.device)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"conditioning": self.conditioning}
