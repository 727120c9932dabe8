"""PPO with a critic and an advantage for each objective, and balanced policy gradients."""

from collections import defaultdict
from collections.abc import Sequence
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
from mofin.rl.gradients import balanced_backward
from mofin.rl.preferences import Preference, checked_ranges, preference_weights
from mofin.rl.sb3_parts import VectorCriticPolicy, VectorRolloutBuffer, as_vec_env

_SMOOTHING = 0.2
_SHORTFALLS = (0.05, 2.0)


class BalancedPPO(PPO):
    """Stable-Baselines3's PPO for environments with a vector of rewards.

    Args:
        policy: "MlpPolicy".
        env: An environment with vector rewards, a list of them, or a `TradingVectorEnv`.
        balance: A balancer, or its name.
        preference: Shares by name or in order. Equal unless given.
        ranges: What each objective's rewards are divided by, which gives the preference meaning.
            Standardising each advantage in its place would silently change the preference.
        ideal: The best mean reward per step of each objective, or else the best seen so far.
            Loss-based balancers read the shortfall from it, since PPO's loss hovers around zero.
        anchored: Add half a step of the balancer's direction to the preference's own gradient.
            Otherwise only the balancer's is followed, which can settle on doing nothing.
        options: Those of `PPO`.
    """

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
            self.reward_names, count = env.reward_names, len(env.reward_names)
            self.preference, self.ranges = (
                preference_weights(preference, self.reward_names),
                checked_ranges(ranges, count),
            )
            self.ideal = None if ideal is None else np.array(ideal, dtype=float)
            options["policy_kwargs"] = {**(options.get("policy_kwargs") or {}), "objectives": count}
            options["rollout_buffer_kwargs"] = {"objectives": count}
        self.balancer, self.anchored = (
            balancing.get(balance, seed=options.get("seed") or 0),
            anchored,
        )
        self.achieved: list[Floats] = []  # the smoothed mean reward per step, after each rollout
        self.critic_units: Floats | None = None
        self._episode_totals: Floats | None = None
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
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        beyond = np.zeros_like(rollout_buffer.rewards)  # the value after a time limit
        for n_steps in range(n_rollout_steps):
            with torch.no_grad():
                sampled, values, log_probs = self.policy(self._tensor(self._last_obs))
            clipped_actions = actions = sampled.cpu().numpy()
            if isinstance(self.action_space, spaces.Box):
                clipped_actions = np.clip(actions, self.action_space.low, self.action_space.high)
            new_obs, rewards, dones, infos = env.step(clipped_actions)
            self.num_timesteps += env.num_envs
            self._note_episodes(rewards, dones, infos)
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            if cut := [
                row for row in np.flatnonzero(dones) if infos[row].get("TimeLimit.truncated")
            ]:
                beyond[n_steps, cut] = self._values(
                    np.array([infos[row]["terminal_observation"] for row in cut])
                ).cpu()
            seen, starts = np.asarray(self._last_obs), np.asarray(self._last_episode_starts)
            rollout_buffer.add(seen, actions, rewards, starts, values, log_probs)
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
        rollout_buffer.rewards = self._in_critic_units(rollout_buffer.rewards) + self.gamma * beyond
        rollout_buffer.compute_returns_and_advantage(self._values(new_obs), dones)
        callback.update_locals(locals())
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        clip = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        shortfalls, logged = self._shortfalls(), defaultdict(list)
        batches = (
            x for _ in range(self.n_epochs) for x in self.rollout_buffer.get(self.batch_size)
        )
        for batch in batches:
            figures = self._update(batch, clip, shortfalls)
            for name, value in figures.items():
                logged[name].append(value)
            if self.target_kl is not None and figures["approx_kl"] > 1.5 * self.target_kl:
                break
        self._n_updates += self.n_epochs
        self.figures = {name: float(np.mean(values)) for name, values in logged.items()}
        for name, value in (self.figures | {"n_updates": self._n_updates}).items():
            self.logger.record(f"train/{name}", value)

    def _update(
        self, batch: RolloutBufferSamples, clip: float, shortfalls: Floats
    ) -> dict[str, float]:
        discrete = isinstance(self.action_space, spaces.Discrete)
        actions = batch.actions.long().flatten() if discrete else batch.actions
        values, log_probs, entropy = self.policy.evaluate_actions(batch.observations, actions)
        advantages = batch.advantages * self._tensor(self.critic_units / self.ranges).float()  # type: ignore[operator]
        if self.normalize_advantage and len(advantages) > 1:
            advantages = advantages - advantages.mean(dim=0)
            advantages = advantages / (
                advantages.std(dim=0) @ self._tensor(self.preference).float() + 1e-12
            )
        change = log_probs - batch.old_log_prob
        ratio = change.exp()
        clipped = ratio.clamp(1 - clip, 1 + clip)
        surrogates = [-torch.min(gain * ratio, gain * clipped).mean() for gain in advantages.T]
        value_loss = torch.nn.functional.mse_loss(values, batch.returns)
        entropy_loss = (log_probs if entropy is None else -entropy).mean()

        self.policy.optimizer.zero_grad()
        others = self.vf_coef * value_loss + (self.ent_coef * entropy_loss if self.ent_coef else 0)
        others.backward(retain_graph=True)  # type: ignore[no-untyped-call]
        balanced = balanced_backward(
            surrogates,
            self.policy.actor_parameters(),
            self.balancer,
            self.preference,
            values=shortfalls,
            anchored=self.anchored,
        )
        torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()
        return {
            "policy_gradient_loss": float(self.preference @ [x.item() for x in surrogates]),
            "value_loss": value_loss.item(),
            "entropy_loss": entropy_loss.item(),
            "approx_kl": (ratio - 1 - change).mean().item(),
            "conflict": balanced.conflict,
            **{f"weight_{x}": y for x, y in zip(self.reward_names, balanced.shares, strict=True)},
        }

    def _in_critic_units(self, rewards: Floats) -> Floats:
        """Rewards of about size 1, so that no critic's loss drowns another's."""
        mean, size = rewards.mean(axis=(0, 1), dtype=float), rewards.std(axis=(0, 1), dtype=float)
        last = self.achieved[-1] if self.achieved else mean
        self.achieved.append(last + _SMOOTHING * (mean - last))
        for name, value in zip(self.reward_names, mean, strict=True):
            self.logger.record(f"rollout/reward_{name}", value)
        if self.critic_units is None:
            size = np.maximum(size, np.abs(mean))
            self.critic_units = np.where(size > 0, size, self.ranges)
        return np.asarray(rewards / self.critic_units, dtype=np.float32)

    def _shortfalls(self) -> Floats:
        """(ideal − achieved) / (ideal − worst), kept above zero."""
        if self.ideal is not None:
            ideal, span = self.ideal, self.ranges
        else:
            ideal, span = np.max(self.achieved, axis=0), np.ptp(self.achieved, axis=0) + 1e-30
        return np.asarray(np.clip((ideal - self.achieved[-1]) / span, *_SHORTFALLS))

    def _note_episodes(
        self, rewards: Floats, dones: np.ndarray, infos: list[dict[str, Any]]
    ) -> None:
        """What `Monitor` would record, with the preference-weighted reward as the episode's."""
        if self._episode_totals is None or len(self._episode_totals) != len(rewards):
            self._episode_totals = np.zeros((len(rewards), 2))
        self._episode_totals[:, 0] += rewards @ (self.preference / self.ranges)
        self._episode_totals[:, 1] += 1
        for row in np.flatnonzero(dones):
            infos[row]["episode"] = dict(zip("rl", self._episode_totals[row].tolist(), strict=True))
            self._episode_totals[row] = 0
            self._update_info_buffer([infos[row]], dones[[row]])

    def _tensor(self, values: Any) -> torch.Tensor:
        return obs_as_tensor(values, self.device)  # type: ignore[return-value]

    def _values(self, observations: Any) -> torch.Tensor:
        with torch.no_grad():
            return self.policy.predict_values(self._tensor(observations))
