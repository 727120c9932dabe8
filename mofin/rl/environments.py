"""Trading as Gymnasium environments, with MO-Gymnasium's vector rewards."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import pandas as pd
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Floats, Indices, Mask, checks
from mofin.market import MarketLike, as_market
from mofin.rl.episodes import Episodes
from mofin.rl.observing import CLIP
from mofin.rl.preferences import Preference, checked_ranges, preference_weights
from mofin.rl.rewards import RewardLike
from mofin.rl.task import Scaler, Task, checked_features

DEFAULT_REWARDS = ("log_return", "variance")
_MOST_ENVIRONMENTS = 65_536


class TradingVectorEnv(VectorEnv[Any, Any, Any]):
    """Many accounts in one market, stepped together. `TradingEnv` describes the arguments.

    Args:
        autoreset_mode: A finished account starts again on the "NextStep", as Gymnasium's do, or on
            the "SameStep", with its last observation in `info["final_obs"]`.
    """

    def __init__(
        self,
        market: MarketLike,
        num_envs: int = 256,
        objectives: RewardLike | Iterable[RewardLike] = DEFAULT_REWARDS,
        window: int = 10,
        *,
        short: bool = False,
        discrete: bool = False,
        costs: Costs = DEFAULT_COSTS,
        delay: int = 1,
        features: pd.DataFrame | None = None,
        flat_at_close: bool = False,
        episode_bars: int | None = None,
        scaler: Scaler | None = None,
        seed: int = 0,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.market = as_market(market)
        self.num_envs = checks.whole_number("num_envs", num_envs, 1, _MOST_ENVIRONMENTS)
        assets = len(self.market.tickers)
        self.task = task = Task(
            assets, self.market.periods_per_year, objectives, window, short, discrete, delay
        )
        self._episodes = Episodes(
            self.market,
            task,
            num_envs,
            costs,
            checked_features(features, task.periods_per_year),
            scaler,
            flat_at_close,
        )
        longest = self._episodes.last - self._episodes.first
        self._length = (
            longest
            if episode_bars is None
            else min(checks.whole_number("episode_bars", episode_bars, 1), longest)
        )
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.reward_names, self.reward_dim = [x.name for x in task.rewards], len(task.rewards)
        self.reward_space = gym.spaces.Box(-np.inf, np.inf, (self.reward_dim,), np.float32)
        self.single_observation_space = gym.spaces.Box(
            -CLIP, CLIP, self._episodes.observe().shape[1:], np.float32
        )
        self.single_action_space = (
            gym.spaces.Discrete(len(task.positions))
            if discrete
            else gym.spaces.Box(-1.0 if short else 0.0, 1.0, (assets,), np.float32)
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._finished: Indices = np.empty(0, np.intp)
        self.reset(seed=seed)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start every account, or those in `options["reset_mask"]`."""
        super().reset(seed=seed)
        rows = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        self._begin(rows)
        self._finished = np.setdiff1d(self._finished, rows)
        return self._episodes.observe(), self._info()

    def step(self, actions: Any) -> tuple[Floats, Floats, Mask, Mask, dict[str, Any]]:
        """Rewards are accounts by objectives. Ruin terminates, and the last bar truncates."""
        rewards, ruined, ended = self._episodes.step(actions)
        if len(again := self._finished):
            self._begin(again)
            rewards[again], ruined[again], ended[again] = 0, False, False
        mode, (finished,) = self.metadata["autoreset_mode"], (ruined | ended).nonzero()
        final = {}
        if mode == AutoresetMode.NEXT_STEP:
            self._finished = finished
        elif mode == AutoresetMode.SAME_STEP and len(finished):
            final = {"final_obs": self._episodes.observe(), "_final_obs": ruined | ended}
            self._begin(finished)
        return self._episodes.observe(), rewards, ruined, ended, self._info() | final

    def _begin(self, rows: Indices) -> None:
        episodes = self._episodes
        starts = self.np_random.integers(
            episodes.first, episodes.last - self._length + 1, len(rows)
        )
        episodes.begin(rows, starts, starts + self._length)

    def _info(self) -> dict[str, Any]:
        return {
            name: getattr(self._episodes, name).copy() for name in ("bars", "equity", "weights")
        }


class TradingEnv(gym.Env[Any, Any]):
    """One account. Each step decides at one close and is rewarded at the next.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: Names of rewards, or Rewards of your own.
        window: How many past returns are observed. The first decision is at that bar.
        short: Actions are target weights from 0 to 1, or from −1 if this is set. If their sizes
            add up to more than 1 they are scaled down, and the rest is cash.
        discrete: For one asset, the action is 0 for flat, 1 for long and 2 for short.
        costs, delay: As in `backtest`.
        features: Your own columns by date. A row must hold only what is known at its date.
        flat_at_close: Hold nothing after each day's last bar.
        episode_bars: Play this many bars from a random start, and not the whole market.
        scaler: Fixed scales for the inputs. Unless given, each bar is scaled by the bars so far.
        seed: Of the random starts.
    """

    metadata: ClassVar = {"render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        market: MarketLike,
        objectives: RewardLike | Iterable[RewardLike] = DEFAULT_REWARDS,
        window: int = 10,
        *,
        render_mode: None = None,
        **options: Any,
    ) -> None:
        self._batch = TradingVectorEnv(
            market, 1, objectives, window, autoreset_mode=AutoresetMode.DISABLED, **options
        )
        self.observation_space, self.action_space = (
            self._batch.single_observation_space,
            self._batch.single_action_space,
        )
        self.reward_space, self.reward_dim = self._batch.reward_space, self._batch.reward_dim
        self.reward_names, self._dates = self._batch.reward_names, self._batch.market.dates.tolist()
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start again in cash. `info` has the `date`, `equity` and `weights`."""
        super().reset(seed=seed)
        observations, info = self._batch.reset(seed=seed)
        self._over = False
        return observations[0], self._info(info)

    def step(self, action: Any) -> tuple[Floats, Any, bool, bool, dict[str, Any]]:
        """Ruin terminates, and the end of the bars truncates."""
        if self._over:
            raise gym.error.ResetNeeded("The episode is over: call reset.")
        observations, rewards, ruined, ended, info = self._batch.step(action)
        self._over = bool(ruined[0] or ended[0])
        return observations[0], rewards[0], bool(ruined[0]), bool(ended[0]), self._info(info)

    def _info(self, info: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "date": self._dates[info["bars"][0]],
            "equity": float(info["equity"][0]),
            "weights": info["weights"][0],
        }


class Scalarised(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """One number as the reward, for algorithms that take no vector: Σ preference·reward/range.

    Args:
        preference: Shares by name or in order. Equal unless given.
        ranges: What to divide each reward by. Returns and variances differ a hundredfold.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        preference: Preference = None,
        ranges: Sequence[float] | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, preference=preference, ranges=ranges)
        gym.Wrapper.__init__(self, env)
        names = reward_names(env)
        self.weights = preference_weights(preference, names) / checked_ranges(ranges, len(names))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """`info["vector_reward"]` keeps the parts."""
        observation, rewards, terminated, truncated, info = self.env.step(action)
        reward = float(self.weights @ np.asarray(rewards))
        return observation, reward, terminated, truncated, info | {"vector_reward": rewards}


def reward_names(env: Any) -> list[str]:
    """The names of an environment's rewards, or else their positions."""
    inner = env.unwrapped
    if not hasattr(inner, "reward_space"):
        raise TypeError("The environment must have a vector of rewards, and a reward_space.")
    return list(getattr(inner, "reward_names", map(str, range(inner.reward_space.shape[0]))))


gym.register(
    "mofin/Trading-v0",
    f"{__name__}:TradingEnv",
    vector_entry_point=f"{__name__}:TradingVectorEnv",
    disable_env_checker=True,  # it expects one number as the reward
)
