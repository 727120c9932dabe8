"""PPO with a critic and an advantage for each objective, and balanced policy gradients."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecEnv

from mofin import balancing
from mofin.core import Floats
from mofin.pareto import Preference, preference_weights
from mofin.rl.algorithms.gradients import SHORTFALL_LIMITS, balanced_backward
from mofin.rl.algorithms.ppo.buffer import VectorRolloutBuffer
from mofin.rl.algorithms.ppo.policy import VectorCriticPolicy
from mofin.rl.algorithms.saved_models import MigratingAlgorithm
from mofin.rl.algorithms.vec_envs import as_vec_env
from mofin.rl.preferences import checked_ranges

_SMOOTHING = 0.2  # the weight of the latest rollout in the achieved rewards
_KL_TOLERANCE = 1.5  # times `target_kl`, as in Stable-Baselines3


class BalancedPPO(PPO, MigratingAlgorithm):
    """Stable-Baselines3's PPO for environments with a vector of rewards.

    Args:
        policy: "MlpPolicy".
        env: An environment with vector rewards, a list of them, or a `TradingVectorEnv`.
        balance: A balancer, or its name.
        preference: Weights by name or in order. Equal unless given.
        ranges: What each objective's rewards are divided by, which gives the preference meaning.
            Standardising each advantage in its place would silently change the preference.
        ideal: The best mean reward per step of each objective, or else the best seen so far.
            Loss-based balancers read the shortfall from it, since PPO's loss hovers around zero.
        anchored: Add half a step of the balancer's direction to the preference's own gradient.
            Otherwise only the balancer's is followed, which can settle on doing nothing.
        options: Those of `PPO`.

    Attributes:
        achieved: The smoothed mean reward per step after each rollout, each (objectives,).
        critic_units: Each reward's typical size, which its critic's outputs are multiples of.
        train_statistics: What the last update logged under "train/".
    """

    # Stable-Baselines3 saves attributes by name, so renaming one needs a migration.
    policy_aliases: ClassVar = {"MlpPolicy": VectorCriticPolicy}
    policy: VectorCriticPolicy

    def __init__(
        self,
        policy: Any = "MlpPolicy",
        env: Any = None,
        *,
        balance: str | balancing.Balancer = "cagrad",
        preference: Preference = None,
        ranges: Sequence[float] | Floats | None = None,
        ideal: Sequence[float] | Floats | None = None,
        anchored: bool = True,
        **options: Any,
    ) -> None:
        if options.get("use_sde") or options.get("clip_range_vf"):
            raise ValueError("BalancedPPO supports neither use_sde nor clip_range_vf.")
        if env is not None:  # it is None while loading
            env = as_vec_env(env)
            count = len(env.reward_names)
            self.reward_names = env.reward_names
            self.preference = preference_weights(preference, self.reward_names)
            self.ranges = checked_ranges(ranges, count)
            self.ideal = None if ideal is None else np.array(ideal, dtype=float)
            options["policy_kwargs"] = {**(options.get("policy_kwargs") or {}), "objectives": count}
            options["rollout_buffer_kwargs"] = {"objectives": count}
        self.balancer = balancing.get(balance, seed=options.get("seed") or 0)
        self.anchored = anchored
        self.achieved: list[Floats] = []
        self.critic_units: Floats | None = None
        self.train_statistics: dict[str, float] = {}
        self._episode_totals: Floats | None = None  # reward and length, (environments, 2)
        super().__init__(policy, env, rollout_buffer_class=VectorRolloutBuffer, **options)

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        return as_vec_env(env)

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
    ) -> bool:
        # Callbacks read the locals here by the names that Stable-Baselines3 gives them.
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        terminal_values = np.zeros_like(rollout_buffer.rewards)  # of what follows a time limit
        for n_steps in range(n_rollout_steps):
            with torch.no_grad():
                sampled, values, log_probs = self.policy(self._tensor(self._last_obs))
            actions = sampled.cpu().numpy()
            clipped_actions = actions
            if isinstance(self.action_space, spaces.Box):
                clipped_actions = np.clip(actions, self.action_space.low, self.action_space.high)
            new_obs, rewards, dones, infos = env.step(clipped_actions)
            self.num_timesteps += env.num_envs
            self._record_episodes(rewards, dones, infos)
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            truncated = [i for i in np.flatnonzero(dones) if infos[i].get("TimeLimit.truncated")]
            if truncated:
                terminal_obs = np.array([infos[i]["terminal_observation"] for i in truncated])
                terminal_values[n_steps, truncated] = self._values(terminal_obs).cpu()
            observations = np.asarray(self._last_obs)
            episode_starts = np.asarray(self._last_episode_starts)
            rollout_buffer.add(observations, actions, rewards, episode_starts, values, log_probs)
            self._last_obs = new_obs  # type: ignore[assignment]
            self._last_episode_starts = dones
        scaled_rewards = self._in_critic_units(rollout_buffer.rewards)
        rollout_buffer.rewards = scaled_rewards + self.gamma * terminal_values
        rollout_buffer.compute_returns_and_advantage(self._values(new_obs), dones)
        callback.update_locals(locals())
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        clip_range = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        shortfalls = self._shortfalls()
        logged = defaultdict(list)
        for batch in self._minibatches():
            statistics = self._update(batch, clip_range, shortfalls)
            for name, value in statistics.items():
                logged[name].append(value)
            approx_kl = statistics["approx_kl"]
            if self.target_kl is not None and approx_kl > _KL_TOLERANCE * self.target_kl:
                break
        self._n_updates += self.n_epochs
        self.train_statistics = {name: float(np.mean(values)) for name, values in logged.items()}
        for name, value in self.train_statistics.items():
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/n_updates", self._n_updates)

    def _minibatches(self) -> Iterator[RolloutBufferSamples]:
        for _ in range(self.n_epochs):
            yield from self.rollout_buffer.get(self.batch_size)

    def _update(
        self, batch: RolloutBufferSamples, clip_range: float, shortfalls: Floats
    ) -> dict[str, float]:
        actions = batch.actions
        if isinstance(self.action_space, spaces.Discrete):
            actions = actions.long().flatten()
        values, log_probs, entropy = self.policy.evaluate_actions(batch.observations, actions)
        advantages = self._scaled_advantages(batch)
        log_ratio = log_probs - batch.old_log_prob
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_losses = [
            -torch.min(advantage * ratio, advantage * clipped_ratio).mean()
            for advantage in advantages.T
        ]
        value_loss = torch.nn.functional.mse_loss(values, batch.returns)
        entropy_loss = (log_probs if entropy is None else -entropy).mean()

        self.policy.optimizer.zero_grad()
        shared_loss = self.vf_coef * value_loss
        if self.ent_coef:
            shared_loss = shared_loss + self.ent_coef * entropy_loss
        shared_loss.backward(retain_graph=True)  # type: ignore[no-untyped-call]
        update = balanced_backward(
            policy_losses,
            self.policy.actor_parameters(),
            self.balancer,
            self.preference,
            values=shortfalls,
            anchored=self.anchored,
        )
        torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()

        statistics = {
            "policy_gradient_loss": float(
                self.preference @ [loss.item() for loss in policy_losses]
            ),
            "value_loss": value_loss.item(),
            "entropy_loss": entropy_loss.item(),
            "approx_kl": (ratio - 1 - log_ratio).mean().item(),
            "conflict": update.conflict,
        }
        for name, weight in zip(self.reward_names, update.normalised_weights, strict=True):
            statistics[f"weight_{name}"] = weight
        return statistics

    def _scaled_advantages(self, batch: RolloutBufferSamples) -> torch.Tensor:
        """In units of the ranges, and standardised by one common scale: (samples, objectives)."""
        assert self.critic_units is not None
        advantages = batch.advantages * self._tensor(self.critic_units / self.ranges).float()
        if self.normalize_advantage and len(advantages) > 1:
            advantages = advantages - advantages.mean(dim=0)
            common_std = advantages.std(dim=0) @ self._tensor(self.preference).float()
            advantages = advantages / (common_std + 1e-12)
        return advantages

    def _in_critic_units(self, rewards: Floats) -> Floats:
        """Rewards of about size 1, so that no critic's loss drowns another's."""
        mean = rewards.mean(axis=(0, 1), dtype=float)
        previous = self.achieved[-1] if self.achieved else mean
        self.achieved.append(previous + _SMOOTHING * (mean - previous))
        for name, value in zip(self.reward_names, mean, strict=True):
            self.logger.record(f"rollout/reward_{name}", value)
        if self.critic_units is None:
            size = np.maximum(rewards.std(axis=(0, 1), dtype=float), np.abs(mean))
            self.critic_units = np.where(size > 0, size, self.ranges)
        return np.asarray(rewards / self.critic_units, dtype=np.float32)

    def _shortfalls(self) -> Floats:
        """(ideal − achieved) / (ideal − worst), kept above zero."""
        if self.ideal is not None:
            shortfalls = (self.ideal - self.achieved[-1]) / self.ranges
        else:
            best = np.max(self.achieved, axis=0)
            shortfalls = (best - self.achieved[-1]) / (np.ptp(self.achieved, axis=0) + 1e-30)
        return np.asarray(np.clip(shortfalls, *SHORTFALL_LIMITS))

    def _record_episodes(
        self, rewards: Floats, dones: np.ndarray, infos: list[dict[str, Any]]
    ) -> None:
        """What `Monitor` would record, with the preference-weighted reward as the episode's."""
        if self._episode_totals is None or len(self._episode_totals) != len(rewards):
            self._episode_totals = np.zeros((len(rewards), 2))
        self._episode_totals[:, 0] += rewards @ (self.preference / self.ranges)
        self._episode_totals[:, 1] += 1
        for row in np.flatnonzero(dones):
            reward, length = self._episode_totals[row].tolist()
            infos[row]["episode"] = {"r": reward, "l": length}
            self._episode_totals[row] = 0
            self._update_info_buffer([infos[row]], dones[[row]])

    def _tensor(self, values: Any) -> torch.Tensor:
        return obs_as_tensor(values, self.device)  # type: ignore[return-value]

    def _values(self, observations: Any) -> torch.Tensor:
        with torch.no_grad():
            return self.policy.predict_values(self._tensor(observations))
