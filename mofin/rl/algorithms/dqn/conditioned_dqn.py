"""A DQN for every preference and discount at once, after Cornalba et al. (2024)."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecEnv

from mofin.core import Floats, checks
from mofin.pareto import Preference, preference_weights
from mofin.rl.algorithms.dqn.buffer import VectorReplayBuffer
from mofin.rl.algorithms.dqn.policy import ConditionedPolicy, ConditionedQNetwork, OneHotExtractor
from mofin.rl.algorithms.saved_models import MigratingAlgorithm
from mofin.rl.algorithms.vec_envs import as_vec_env
from mofin.rl.preferences import DISCOUNTS, checked_ranges

_MOST_REPEATS = 20  # of an exploring action
_REPEATS_EXPONENT = 2  # of the Zipf distribution that they are drawn from
_SCALING_SAMPLE = 8192  # transitions, to scale inputs and rewards by
_MOST_WIDENING = 0.99


class ConditionedDQN(DQN, MigratingAlgorithm):
    """Stable-Baselines3's DQN for environments with a vector of rewards and discrete actions.

    Each episode is played for a random preference and discount. Each transition is replayed with
    fresh ones, so that what was done for one aim teaches every other.

    Args:
        policy: "MlpPolicy".
        env: An environment with vector rewards, a list of them, or a `TradingVectorEnv`.
        preference: What `predict` acts for unless told. Equal weights unless given.
        gamma: The discount that `predict` acts for unless told. The highest unless given.
        ranges: What each objective's rewards are divided by, which gives a preference meaning.
        discounts: The lowest and the highest discount to learn.
        widening: Take this fraction of an action's shortfall, up to a typical reward, from its
            target, as in advantage learning. The best action keeps its value and the others fall
            further behind: near a discount of 1, a wasted step costs less than the network's error.
        options: Those of `DQN`.

    Attributes:
        train_statistics: What the last update logged under "train/".
    """

    # Stable-Baselines3 saves attributes by name, so renaming one needs a migration.
    policy_aliases: ClassVar = {"MlpPolicy": ConditionedPolicy}
    q_net: ConditionedQNetwork
    q_net_target: ConditionedQNetwork
    replay_buffer: VectorReplayBuffer

    def __init__(
        self,
        policy: Any = "MlpPolicy",
        env: Any = None,
        *,
        preference: Preference = None,
        gamma: float | None = None,
        ranges: Sequence[float] | Floats | None = None,
        discounts: tuple[float, float] = DISCOUNTS,
        widening: float = 0.7,
        **options: Any,
    ) -> None:
        if options.get("n_steps", 1) != 1:
            raise ValueError("ConditionedDQN needs n_steps=1: later steps had another preference.")
        if np.shape(discounts) != (2,):
            raise ValueError("discounts needs two numbers: the lowest and the highest.")
        lowest = checks.number("The lowest discount", discounts[0], 0, 1)
        highest = checks.number("The highest discount", discounts[1], lowest, 1)
        self.discounts = (lowest, highest)
        gamma = checks.number("gamma", highest if gamma is None else gamma, lowest, highest)
        self.widening = checks.number("widening", widening, 0, _MOST_WIDENING)
        if env is not None:  # it is None while loading
            env = as_vec_env(env)
            if not isinstance(env.action_space, spaces.Discrete) or env.action_space.start:
                raise TypeError(
                    f"ConditionedDQN needs discrete actions from 0, not {env.action_space}."
                )
            self.reward_names = env.reward_names
            self.preference = preference_weights(preference, self.reward_names)
            self.ranges = checked_ranges(ranges, len(self.reward_names))
            options["policy_kwargs"] = self._policy_options(
                options.get("policy_kwargs"), env, gamma
            )
            buffer_options = options.get("replay_buffer_kwargs") or {}
            options["replay_buffer_kwargs"] = buffer_options | {"objectives": len(self.ranges)}
        self.train_statistics: dict[str, float] = {}
        self._random = np.random.default_rng(options.get("seed"))
        self._episode_conditions = torch.empty(0)  # (environments, objectives + 1), once it learns
        super().__init__(
            policy, env, gamma=gamma, replay_buffer_class=VectorReplayBuffer, **options
        )

    def _policy_options(
        self, given: dict[str, Any] | None, env: VecEnv, gamma: float
    ) -> dict[str, Any]:
        options = dict(given or {})
        if OneHotExtractor.suits(env.observation_space):
            options.setdefault("features_extractor_class", OneHotExtractor)
        options["conditioning"] = {
            "ranges": self.ranges.tolist(),
            "usual": [*self.preference.tolist(), gamma],
            "discounts": self.discounts,
        }
        return options

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        return as_vec_env(env)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        *,
        preference: Preference = None,
        discount: float | None = None,
    ) -> tuple[np.ndarray, Any]:
        """Return the best action for a preference and a discount, and `state` as it came.

        Args:
            observation: One, or a batch.
            state: Not used, since the network has no memory.
            episode_start: Not used either.
            deterministic: Never explore. Unlike Stable-Baselines3's, this is the default.
            preference: Weights by name or in order. The model's own unless given.
            discount: Within `discounts`. `gamma` unless given.
        """
        observations, is_batch = self.policy.obs_to_tensor(observation)
        actions = self._greedy_actions(observations, self._condition(preference, discount))
        if not deterministic:
            exploring = self._random.random(len(actions)) < self.exploration_rate
            actions[exploring] = self._random_actions(exploring.sum())
        if not is_batch:
            actions = actions.squeeze(axis=0)
        return actions, state

    def values(
        self, observation: Any, preference: Preference = None, discount: float | None = None
    ) -> Floats:
        """Return each action's discounted Σ preference·reward/range, with any shortfall widened.

        Args:
            observation: One, for (actions,), or a batch, for (observations, actions).
            preference: Weights by name or in order. The model's own unless given.
            discount: Within `discounts`. `gamma` unless given.
        """
        observations, is_batch = self.policy.obs_to_tensor(observation)
        with torch.no_grad():
            values = self.q_net(observations, self._condition(preference, discount)).cpu().numpy()
        return np.asarray(values if is_batch else values[0])

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        if not self._n_updates:
            sample = self.replay_buffer.sample(_SCALING_SAMPLE)
            self.q_net.fit_scales(sample)
            self.q_net_target.fit_scales(sample)
        losses = [self._update(batch_size) for _ in range(gradient_steps)]
        self._n_updates += gradient_steps
        self.train_statistics = {"loss": float(np.mean(losses))}
        self.logger.record("train/loss", self.train_statistics["loss"])
        self.logger.record("train/n_updates", self._n_updates)

    def _update(self, batch_size: int) -> float:
        batch = self.replay_buffer.sample(batch_size)
        conditions = self._sample_conditions(batch_size)
        reward_weights = conditions[:, :-1] / self.q_net.ranges
        # A typical reward under each preference, so that all of them count alike in the loss.
        sizes = (reward_weights * self.q_net.units).norm(dim=1, keepdim=True)
        with torch.no_grad():
            targets = self._td_targets(batch, conditions, reward_weights)
            if self.widening:
                current = self.q_net_target(batch.observations, conditions)
                shortfalls = current.amax(dim=1, keepdim=True) - current.gather(1, batch.actions)
                targets -= self.widening * torch.minimum(shortfalls, sizes)
        values = self.q_net(batch.observations, conditions).gather(1, batch.actions)
        # Huber's loss discounts outliers, and so would understate a skewed reward, such as a risk.
        loss = torch.nn.functional.mse_loss(values / sizes, targets / sizes)
        self.policy.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()
        return loss.item()

    def _td_targets(
        self, batch: ReplayBufferSamples, conditions: torch.Tensor, reward_weights: torch.Tensor
    ) -> torch.Tensor:
        """Double DQN: one network chooses and the other values, since a maximum is biased up."""
        next_actions = self.q_net(batch.next_observations, conditions).argmax(dim=1, keepdim=True)
        next_values = self.q_net_target(batch.next_observations, conditions).gather(1, next_actions)
        # The buffer does not count a time limit as done.
        discounts = (1 - batch.dones) * conditions[:, -1:]
        rewards = (batch.rewards * reward_weights).sum(dim=1, keepdim=True)
        targets: torch.Tensor = rewards + discounts * next_values
        return targets

    def _setup_learn(self, *arguments: Any, **options: Any) -> Any:
        observations_before = self._last_obs
        setup = super()._setup_learn(*arguments, **options)
        was_reset = self._last_obs is not observations_before
        if was_reset or len(self._episode_conditions) != self.n_envs:
            self._episode_conditions = self._sample_conditions(self.n_envs)
            self._repeated_actions = np.zeros(self.n_envs, np.int64)
            self._repeats_left = np.zeros(self.n_envs, np.int64)
        return setup

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Explore by repeating a random action for a while, which gets further than dithering."""
        rate = 1 if self.num_timesteps < learning_starts else self.exploration_rate
        starting = (self._repeats_left <= 0) & (self._random.random(n_envs) < rate)
        self._repeated_actions[starting] = self._random_actions(starting.sum())
        repeats = self._random.zipf(_REPEATS_EXPONENT, starting.sum())
        self._repeats_left[starting] = repeats.clip(max=_MOST_REPEATS)
        observations, _ = self.policy.obs_to_tensor(self._last_obs)  # type: ignore[arg-type]
        greedy = self._greedy_actions(observations, self._episode_conditions)
        actions = np.where(self._repeats_left > 0, self._repeated_actions, greedy)
        self._repeats_left -= 1
        return actions, actions

    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        super()._update_info_buffer(infos, dones)
        finished = np.flatnonzero(dones)
        if len(finished):
            self._episode_conditions[finished] = self._sample_conditions(len(finished))
            self._repeats_left[finished] = 0

    def _sample_conditions(self, count: int) -> torch.Tensor:
        """Random conditions, with more near the extremes, where a network is least sure."""
        objectives = len(self.ranges)
        lowest, highest = self.discounts
        preferences = self._random.dirichlet(np.full(objectives, 1 / objectives), count)
        discounts = lowest + (highest - lowest) * self._random.beta(0.5, 0.5, count)
        return self._tensor(np.column_stack([preferences, discounts]))

    def _condition(self, preference: Preference, discount: float | None) -> torch.Tensor:
        weights = self.preference
        if preference is not None:
            weights = preference_weights(preference, self.reward_names)
        if discount is None:
            discount = self.gamma
        discount = checks.number("discount", discount, *self.discounts)
        return self._tensor(np.append(weights, discount))

    def _greedy_actions(self, observations: Any, conditions: torch.Tensor) -> np.ndarray:
        self.policy.set_training_mode(False)
        with torch.no_grad():
            return np.asarray(self.q_net(observations, conditions).argmax(dim=1).cpu().numpy())

    def _random_actions(self, count: int) -> np.ndarray:
        return self._random.integers(self.q_net.action_space.n, size=count)

    def _tensor(self, values: Floats) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)
