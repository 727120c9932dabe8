"""Trading as Gymnasium environments, with MO-Gymnasium's vector rewards."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Floats, Indices, Mask, checks
from mofin.market import MarketLike, as_market
from mofin.rl.envs.accounts import Accounts
from mofin.rl.envs.features import Features, Scaler, checked_features, features_on
from mofin.rl.envs.observations import OBSERVATION_LIMIT
from mofin.rl.envs.rewards import DEFAULT_REWARDS, RewardLike
from mofin.rl.envs.setup import EnvSetup
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.memory import check_fits
from mofin.rl.outside.env_policy import EnvPolicy

_MOST_ENVIRONMENTS = 65_536


class TradingVectorEnv(VectorEnv[Any, Any, Any]):
    """Many accounts in one market, stepped together.

    Each step decides at one close and is rewarded at the next, with (accounts, objectives). Ruin
    terminates an episode, and its last bar truncates it. `info` has each account's `bars`, `equity`
    and `weights`.

    Args:
        market: A Market or a DataFrame of prices.
        num_envs: How many accounts there are.
        objectives: Names of rewards, or Rewards of your own.
        window: How many past returns are observed. The first decision is at that bar.
        short: Actions are target weights from 0 to 1, or from −1 if this is set. If their sizes
            add up to more than 1 they are scaled down, and the rest is cash.
        discrete: For one asset, the action is 0 for flat, 1 for long and 2 for short.
        costs: What trading and carrying positions cost.
        capital: The money that an equity of 1 stands for. Only market impact depends on it.
        delay: The bars from a decision to its trade.
        features: Your own columns by date, or a function from a market to them. A row must hold
            only what is known at its date.
        flat_at_close: Hold nothing after each day's last bar.
        episode_bars: Play this many bars from a random start, and not the whole market.
        scaler: Fixed scales for the inputs. Unless given, each bar is scaled by the bars so far.
        seed: The seed of the random starts. Without one, each environment draws its own.
        autoreset_mode: A finished account starts again on the "NextStep", as Gymnasium's do, or on
            the "SameStep", with its last observation in `info["final_obs"]`.

    Attributes:
        setup: Its market and its rules.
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
        capital: float = 1e6,
        delay: int = 1,
        features: Features = None,
        flat_at_close: bool = False,
        episode_bars: int | None = None,
        scaler: Scaler | None = None,
        seed: int | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    ) -> None:
        self.market = as_market(market)
        self.num_envs = checks.whole_number("num_envs", num_envs, 1, _MOST_ENVIRONMENTS)
        # Gymnasium keeps `spec` for the entry in its registry.
        self.env_spec = EnvSpec(
            len(self.market.tickers),
            self.market.periods_per_year,
            objectives,
            window=window,
            short=short,
            discrete=discrete,
            delay=delay,
        )
        check_fits(
            f"A batch of {num_envs:,}",
            num_envs,
            self.env_spec.assets,
            window,
            self.env_spec.account_values,
            fewer="assets or environments",
        )
        periods_per_year = self.market.periods_per_year
        if not callable(features):
            features = checked_features(features, periods_per_year)
        capital = checks.positive("capital", capital)
        self.setup = EnvSetup(
            self.market, self.env_spec, costs, capital, features, scaler, flat_at_close
        )
        self._accounts = Accounts(
            self.market,
            self.env_spec,
            num_envs,
            costs,
            capital=capital,
            features=features_on(features, self.market, periods_per_year),
            scaler=scaler,
            flat_at_close=flat_at_close,
        )
        self._episode_bars = self._accounts.last_bar - self._accounts.first_bar
        if episode_bars is not None:
            wanted = checks.whole_number("episode_bars", episode_bars, 1)
            self._episode_bars = min(wanted, self._episode_bars)
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.reward_names = [reward.name for reward in self.env_spec.rewards]
        self.reward_dim = len(self.reward_names)
        self._make_spaces()
        self._awaiting_reset: Indices = np.empty(0, np.intp)
        self.reset(seed=seed)
        if seed is None:
            self._np_random = None  # so that its copies, as in other processes, start apart too

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start accounts again in cash.

        Args:
            seed: A new seed for the random starts.
            options: Its "reset_mask" says which accounts. Without one, all start again.

        Returns:
            The observations, (accounts, values), and `info`.
        """
        super().reset(seed=seed)
        rows = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        self._start_episodes(rows)
        self._awaiting_reset = np.setdiff1d(self._awaiting_reset, rows)
        return self._accounts.observe(), self._info()

    def step(self, actions: Any) -> tuple[Floats, Floats, Mask, Mask, dict[str, Any]]:
        rewards, terminated, truncated = self._accounts.step(actions)
        restarting = self._awaiting_reset
        if len(restarting):
            self._start_episodes(restarting)
            rewards[restarting] = 0
            terminated[restarting] = False
            truncated[restarting] = False
        mode = self.metadata["autoreset_mode"]
        done = terminated | truncated
        (finished,) = done.nonzero()
        final = {}
        if mode == AutoresetMode.NEXT_STEP:
            self._awaiting_reset = finished
        elif mode == AutoresetMode.SAME_STEP and len(finished):
            final = {"final_obs": self._accounts.observe(), "_final_obs": done}
            self._start_episodes(finished)
        return self._accounts.observe(), rewards, terminated, truncated, self._info() | final

    def strategy(self, model: Any, **options: Any) -> EnvPolicy:
        """Return a model that learnt here, as a strategy to backtest and to give orders.

        Args:
            model: From Stable-Baselines3 or morl-baselines, or a function of an observation.
            options: Those of `EnvPolicy`.
        """
        return EnvPolicy(model, self, **options)

    def _make_spaces(self) -> None:
        spec = self.env_spec
        self.reward_space = gym.spaces.Box(-np.inf, np.inf, (self.reward_dim,), np.float32)
        self.single_observation_space = gym.spaces.Box(
            -OBSERVATION_LIMIT, OBSERVATION_LIMIT, self._accounts.observe().shape[1:], np.float32
        )
        if spec.discrete:
            self.single_action_space = gym.spaces.Discrete(len(spec.positions))
        else:
            lowest = -1.0 if spec.short else 0.0
            self.single_action_space = gym.spaces.Box(lowest, 1.0, (spec.assets,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def _start_episodes(self, rows: Indices) -> None:
        accounts = self._accounts
        latest_start = accounts.last_bar - self._episode_bars
        starts = self.np_random.integers(accounts.first_bar, latest_start + 1, len(rows))
        accounts.reset(rows, starts, starts + self._episode_bars)

    def _info(self) -> dict[str, Any]:
        accounts = self._accounts
        return {
            "bars": accounts.bars.copy(),
            "equity": accounts.equity.copy(),
            "weights": accounts.weights.copy(),
        }


class TradingEnv(gym.Env[Any, Any]):
    """One account. Each step decides at one close and is rewarded at the next.

    Ruin terminates an episode, and its last bar truncates it. `info` has the `date`, `equity` and
    `weights`.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: Names of rewards, or Rewards of your own.
        window: How many past returns are observed. The first decision is at that bar.
        render_mode: None, since nothing is drawn.
        options: The keywords of `TradingVectorEnv`: `short`, `discrete`, `costs`, `capital`,
            `delay`, `features`, `flat_at_close`, `episode_bars`, `scaler` and `seed`.

    Attributes:
        setup: Its market and its rules.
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
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space
        self.reward_space = self._batch.reward_space
        self.reward_dim = self._batch.reward_dim
        self.reward_names = self._batch.reward_names
        self.setup = self._batch.setup
        self._dates = self._batch.market.dates.tolist()
        self._needs_reset = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        observations, info = self._batch.reset(seed=seed)
        self._needs_reset = False
        return observations[0], self._info(info)

    def step(self, action: Any) -> tuple[Floats, Any, bool, bool, dict[str, Any]]:
        if self._needs_reset:
            raise gym.error.ResetNeeded("The episode is over: call reset.")
        observations, rewards, terminations, truncations, info = self._batch.step(action)
        terminated = bool(terminations[0])
        truncated = bool(truncations[0])
        self._needs_reset = terminated or truncated
        return observations[0], rewards[0], terminated, truncated, self._info(info)

    def strategy(self, model: Any, **options: Any) -> EnvPolicy:
        """Return a model that learnt here, as a strategy to backtest and to give orders.

        Args:
            model: From Stable-Baselines3 or morl-baselines, or a function of an observation.
            options: Those of `EnvPolicy`.
        """
        return EnvPolicy(model, self, **options)

    def _info(self, info: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "date": self._dates[info["bars"][0]],
            "equity": float(info["equity"][0]),
            "weights": info["weights"][0],
        }


gym.register(
    "mofin/Trading-v0",
    f"{__name__}:TradingEnv",
    vector_entry_point=f"{__name__}:TradingVectorEnv",
    disable_env_checker=True,  # it expects one number as the reward
)
