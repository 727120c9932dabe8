"""A duelling Q-network that is conditioned on a preference and a discount."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from mofin.rl.agent.networks import ConditionedNetwork, Network
from mofin.rl.algorithms.layers import linear_layers

_MOST_CATEGORIES = 200
_LEAST_STD = 1e-6  # below this a feature is constant, but for rounding


class OneHotExtractor(BaseFeaturesExtractor):
    """Small whole numbers, such as places on a grid, as one-hot: values jump between them.

    Args:
        space: One that it `suits`.
    """

    def __init__(self, space: spaces.Box) -> None:
        counts = np.subtract(space.high, space.low, dtype=int).ravel() + 1
        super().__init__(space, int(counts.sum()))
        self.register_buffer("offsets", torch.tensor(counts.cumsum() - counts - space.low.ravel()))

    @staticmethod
    def suits(space: spaces.Space[Any]) -> bool:
        """Return whether a space holds only a few whole numbers.

        Args:
            space: Of the observations.
        """
        if not isinstance(space, spaces.Box) or not np.issubdtype(space.dtype, np.integer):
            return False
        return bool(np.subtract(space.high, space.low, dtype=float).sum() <= _MOST_CATEGORIES)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        places = observations.flatten(1).long() + self.get_buffer("offsets")
        return observations.new_zeros(len(places), self.features_dim).scatter_(1, places, 1)


class ConditionedQNetwork(QNetwork):
    """Each action's value under a condition: a preference's weights followed by a discount.

    The condition joins the input. The last layer has an output for each objective, which the
    preference weighs, so what is linear in it need not be learnt.

    Args:
        ranges: What each objective's rewards are divided by.
        usual: The condition when none is given.
        discounts: The lowest and the highest discount to learn.
        features_dim: The size of the extracted features.
        options: Those of `QNetwork`.

    Attributes:
        units: Each reward's typical size, which its outputs are multiples of, (objectives,).
        centre: What is taken from each input, (features + condition,).
        spread: What each input is then divided by, to bring it to about −1 to 1.
    """

    # Saved models hold these buffers, and the arguments, by name.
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
        objectives = len(ranges)
        lowest, highest = discounts
        super().__init__(features_dim=features_dim + objectives + 1, **options)
        # The state's value is apart from each action's advantage, which is far smaller.
        width = self.net_arch[-1] if self.net_arch else self.features_dim
        self.q_net[-1] = torch.nn.Linear(width, (1 + int(self.action_space.n)) * objectives)
        for parameter in self.q_net[-1].parameters():
            torch.nn.init.zeros_(parameter)
        # For the features, the preference and the discount.
        sizes = [features_dim, objectives, 1]
        buffers = {
            "units": ranges,
            "ranges": ranges,
            "usual": usual,
            "centre": np.repeat([0, 1 / objectives, (lowest + highest) / 2], sizes),
            "spread": np.repeat([1, 0.5, (highest - lowest) / 2 or 1], sizes),
        }
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    @torch.no_grad()
    def fit_scales(self, sample: ReplayBufferSamples) -> None:
        """Fix the scales of the features and the rewards, once, before learning.

        Args:
            sample: Transitions from the replay buffer.
        """
        is_one_hot = isinstance(self.features_extractor, OneHotExtractor)
        if isinstance(self.observation_space, spaces.Box) and not is_one_hot:
            features = self.extract_features(sample.observations, self.features_extractor)
            std, mean = torch.std_mean(features, dim=0)
            self.centre[: len(mean)] = mean
            self.spread[: len(std)] = torch.where(std > _LEAST_STD, std, 1)
        sizes = sample.rewards.double().square().mean(dim=0).sqrt()
        self.units.copy_(torch.where(sizes > 0, sizes, self.ranges))

    def forward(self, obs: Any, conditions: torch.Tensor | None = None) -> torch.Tensor:
        features = self.extract_features(obs, self.features_extractor)
        conditions = (self.usual if conditions is None else conditions).expand(len(features), -1)
        outputs = self.q_net((torch.hstack([features, conditions]) - self.centre) / self.spread)
        by_objective = outputs.view(len(features), -1, len(self.units))
        weights = conditions[:, None, :-1] * (self.units / self.ranges)
        scalarised: torch.Tensor = (by_objective * weights).sum(dim=2)
        state_value = scalarised[:, :1]
        return state_value + scalarised[:, 1:] - scalarised[:, 1:].mean(dim=1, keepdim=True)

    def export(self) -> ConditionedNetwork:
        """Return the greedy policies as plain arrays, given tanh and at least one hidden layer."""
        first, *middle, last = linear_layers(self.q_net)
        output_scales = (self.units / self.ranges).double().numpy()
        condition_size = len(output_scales) + 1

        # The scaling of the inputs folds into the first layer, whose biases the condition moves.
        weights = first[:-1] / self.spread.double().numpy()[:, None]
        biases = first[-1] - self.centre.double().numpy() @ weights
        first = np.vstack([weights[:-condition_size], biases])
        first_shifts = np.zeros((condition_size, *first.shape))
        first_shifts[:, -1] = weights[-condition_size:]

        # The state's own value is the same for every action, so it changes no choice.
        advantages = last.reshape(len(last), -1, len(output_scales))[:, 1:] * output_scales
        last_shifts = np.zeros((condition_size, *advantages.shape[:2]))
        last_shifts[:-1] = np.moveaxis(advantages, 2, 0)

        layers = [first, *middle, np.zeros(last_shifts.shape[1:])]
        return ConditionedNetwork(
            base=Network(layers, discrete=True),
            embedding=np.zeros((condition_size + 1, 0)),
            shifts={
                0: first_shifts.reshape(condition_size, -1),
                len(layers) - 1: last_shifts.reshape(condition_size, -1),
            },
        )


class ConditionedPolicy(DQNPolicy):
    """An online and a target `ConditionedQNetwork`.

    Args:
        arguments: Those of `DQNPolicy`.
        conditioning: The `ranges`, `usual` and `discounts` of the networks.
        options: The keywords of `DQNPolicy`.
    """

    def __init__(self, *arguments: Any, conditioning: dict[str, Any], **options: Any) -> None:
        self.conditioning = conditioning
        super().__init__(*arguments, **options)

    def make_q_net(self) -> ConditionedQNetwork:
        options = self._update_features_extractor(self.net_args, features_extractor=None)
        return ConditionedQNetwork(**self.conditioning, **options).to(self.device)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"conditioning": self.conditioning}
