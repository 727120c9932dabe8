"""A DQN for every preference and discount at once, after Cornalba et al. (2024)."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecEnv

from mofin.core import Floats, checks
from mofin.rl.dqn_parts import (
    Categories,
    ConditionedPolicy,
    ConditionedQNetwork,
    VectorReplayBuffer,
)
from mofin.rl.preferences import DISCOUNTS, Preference, checked_ranges, preference_weights
from mofin.rl.sb3_parts import as_vec_env

_LONGEST_DETOUR = 20  # steps
_MEASURED = 8192  # transitions, to scale inputs and rewards by


class ConditionedDQN(DQN):
    """Stable-Baselines3's DQN for environments with a vector of rewards and discrete actions.

    Each episode is played for a random preference and discount. Each transition is replayed with
    fresh ones, so that what was done for one aim teaches every other.

    Args:
        policy: "MlpPolicy".
        env: An environment with vector rewards, a list of them, or a `TradingVectorEnv`.
        preference, gamma: What `predict` acts for unless told: equal shares and the top discount.
        ranges: What each objective's rewards are divided by, which gives a preference meaning.
        discounts: The lowest and the highest discount to learn.
        widening: Take this fraction of an action's shortfall, up to a typical reward, from its
            target, as in advantage learning. The best action keeps its value and the others fall
            further behind: near a discount of 1, a wasted step costs less than the network's error.
        options: Those of `DQN`.
    """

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
        low = checks.number("The lowest discount", discounts[0], 0, 1)
        self.discounts = low, checks.number("The highest discount", discounts[1], low, 1)
        gamma = checks.number("gamma", discounts[1] if gamma is None else gamma, *self.discounts)
        self.widening = checks.number("widening", widening, 0, 0.99)
        if env is not None:  # it is None while loading
            env = as_vec_env(env)
            if not isinstance(env.action_space, spaces.Discrete) or env.action_space.start:
                raise TypeError(
                    f"ConditionedDQN needs discrete actions from 0, not {env.action_space}."
                )
            self.reward_names, count = env.reward_names, len(env.reward_names)
            self.preference = preference_weights(preference, self.reward_names)
            self.ranges = checked_ranges(ranges, count)
            conditioning = {
                "ranges": self.ranges.tolist(),
                "usual": [*self.preference.tolist(), gamma],
                "discounts": self.discounts,
            }
            if Categories.suits(env.observation_space):
                own = options.get("policy_kwargs") or {}
                options["policy_kwargs"] = {"features_extractor_class": Categories} | own
            for name, ours in (
                ("policy_kwargs", {"conditioning": conditioning}),
                ("replay_buffer_kwargs", {"objectives": count}),
            ):
                options[name] = (options.get(name) or {}) | ours
        self.figures: dict[str, float] = {}
        self._random = np.random.default_rng(options.get("seed"))
        super().__init__(
            policy, env, gamma=gamma, replay_buffer_class=VectorReplayBuffer, **options
        )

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
        """The best action for a preference and a discount. It explores only if told to."""
        observations, batched = self.policy.obs_to_tensor(observation)
        actions = self._greedy(observations, self._condition(preference, discount))
        if not deterministic:
            exploring = self._random.random(len(actions)) < self.exploration_rate
            actions[exploring] = self._random_actions(exploring.sum())
        return actions if batched else actions.squeeze(axis=0), state

    def values(
        self, observation: Any, preference: Preference = None, discount: float | None = None
    ) -> Floats:
        """Each action's discounted Σ share·reward/range, with any shortfall widened."""
        observations, batched = self.policy.obs_to_tensor(observation)
        with torch.no_grad():
            values = self.q_net(observations, self._condition(preference, discount)).cpu().numpy()
        return np.asarray(values if batched else values[0])

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        if not self._n_updates:
            sample = self.replay_buffer.sample(_MEASURED)
            for network in (self.q_net, self.q_net_target):
                network.measure(sample)
        losses = [self._update(batch_size) for _ in range(gradient_steps)]
        self._n_updates += gradient_steps
        self.figures = {"loss": float(np.mean(losses))}
        for name, value in (self.figures | {"n_updates": self._n_updates}).items():
            self.logger.record(f"train/{name}", value)

    def _update(self, batch_size: int) -> float:
        batch, conditions = self.replay_buffer.sample(batch_size), self._drawn(batch_size)
        worth = conditions[:, :-1] / self.q_net.ranges
        # A typical reward under each preference, so that all of them count alike in the loss.
        sizes = (worth * self.q_net.units).norm(dim=1, keepdim=True)
        with torch.no_grad():
            # One network chooses and the other values, or else noise would pass for gain.
            best = self.q_net(batch.next_observations, conditions).argmax(dim=1, keepdim=True)
            later = self.q_net_target(batch.next_observations, conditions).gather(1, best)
            # The buffer does not count a time limit as done.
            goes_on = (1 - batch.dones) * conditions[:, -1:]
            targets = (batch.rewards * worth).sum(dim=1, keepdim=True) + goes_on * later
            if self.widening:
                now = self.q_net_target(batch.observations, conditions)
                shortfalls = now.amax(dim=1, keepdim=True) - now.gather(1, batch.actions)
                targets -= self.widening * torch.minimum(shortfalls, sizes)
        values = self.q_net(batch.observations, conditions).gather(1, batch.actions)
        # Huber's loss would learn less than the mean of a skewed reward, such as a risk.
        loss = torch.nn.functional.mse_loss(values / sizes, targets / sizes)
        self.policy.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()
        return loss.item()

    def _setup_learn(self, *arguments: Any, **options: Any) -> Any:
        before = self._last_obs
        found = super()._setup_learn(*arguments, **options)
        if self._last_obs is not before:  # the environments were reset
            self._aims = self._drawn(self.n_envs)
            self._detours, self._steps_left = np.zeros((2, self.n_envs), np.int64)
        return found

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Explore by repeating a random action for a while, which gets further than dithering."""
        rate = 1 if self.num_timesteps < learning_starts else self.exploration_rate
        leaving = (self._steps_left <= 0) & (self._random.random(n_envs) < rate)
        self._detours[leaving] = self._random_actions(leaving.sum())
        self._steps_left[leaving] = self._random.zipf(2, leaving.sum()).clip(max=_LONGEST_DETOUR)
        greedy = self._greedy(self.policy.obs_to_tensor(self._last_obs)[0], self._aims)  # type: ignore[arg-type]
        actions = np.where(self._steps_left > 0, self._detours, greedy)
        self._steps_left -= 1
        return actions, actions

    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        super()._update_info_buffer(infos, dones)
        if len(over := np.flatnonzero(dones)):
            self._aims[over], self._steps_left[over] = self._drawn(len(over)), 0

    def _drawn(self, count: int) -> torch.Tensor:
        """Random conditions, with more near the extremes, where a network is least sure."""
        objectives, (low, high) = len(self.ranges), self.discounts
        shares = self._random.dirichlet(np.full(objectives, 1 / objectives), count)
        discounts = low + (high - low) * self._random.beta(0.5, 0.5, count)
        return self._tensor(np.column_stack([shares, discounts]))

    def _condition(self, preference: Preference, discount: float | None) -> torch.Tensor:
        shares = (
            self.preference
            if preference is None
            else preference_weights(preference, self.reward_names)
        )
        discount = self.gamma if discount is None else discount
        return self._tensor(np.append(shares, checks.number("discount", discount, *self.discounts)))

    def _greedy(self, observations: Any, conditions: torch.Tensor) -> np.ndarray:
        self.policy.set_training_mode(False)
        with torch.no_grad():
            return np.asarray(self.q_net(observations, conditions).argmax(dim=1).cpu().numpy())

    def _random_actions(self, count: int) -> np.ndarray:
        return self._random.integers(self.q_net.action_space.n, size=count)

    def _tensor(self, values: Floats) -> torch.Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)
