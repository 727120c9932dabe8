"""Stable-Baselines3's actor-critic policy, with a value for each objective."""

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule

_VALUE_GAIN = 0.1  # of the critic's last layer at the start


class VectorCriticPolicy(ActorCriticPolicy):
    """An actor, and a critic with an output for each objective.

    Args:
        arguments: Those of `ActorCriticPolicy`.
        objectives: How many there are.
        options: The keywords of `ActorCriticPolicy`.
    """

    def __init__(self, *arguments: Any, objectives: int, **options: Any) -> None:
        self.objectives = objectives
        super().__init__(*arguments, **options)

    def actor_parameters(self) -> list[torch.nn.Parameter]:
        """Return all but the critic's own."""
        critic = {*self.value_net.parameters(), *self.mlp_extractor.value_net.parameters()}
        return [parameter for parameter in self.parameters() if parameter not in critic]

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.value_net = torch.nn.Linear(self.mlp_extractor.latent_dim_vf, self.objectives)
        self.init_weights(self.value_net, gain=_VALUE_GAIN)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"objectives": self.objectives}
