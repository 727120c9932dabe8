"""What an agent sees, may do and is rewarded for. Environments and trained agents share it."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from mofin.core import Floats, Indices, checks
from mofin.market import default_delist_after
from mofin.rl.envs.actions import discrete_positions, discrete_weights, scaled_weights
from mofin.rl.envs.observations import build_observations
from mofin.rl.envs.rewards import Reward, RewardLike, resolve_rewards
from mofin.rl.envs.step import Step

_TYPICAL_VOLATILITY = 0.2  # a year
_VALUES_A_PIECE = 20_000_000  # of observations, that are built at once


class EnvSpec:
    """The observations, actions and rewards of a trading problem, apart from any prices.

    An observation is the last `window` scaled log returns, oldest first and by asset within a bar;
    the features; the weights held; orders not yet filled; and the rewards' states.

    Args:
        assets: How many assets there are.
        periods_per_year: Bars in a year.
        objectives: Rewards or their names.
        window: How many past returns are observed.
        short: Whether weights may be negative.
        discrete: Whether an action is 0 for flat, 1 for long or 2 for short, in one asset.
        delay: The bars from a decision to its trade.

    Attributes:
        rewards: The objectives, resolved.
        delist_after: The bars in a row without a price that delist an asset.
        pending_orders: How many decided orders are still waiting when the next is decided.
        positions: The weight that each discrete action stands for, (actions,).
        initial_reward_state: All the rewards' states at the start of an episode, (values,).
    """

    def __init__(
        self,
        assets: int,
        periods_per_year: float,
        objectives: RewardLike | Iterable[RewardLike],
        *,
        window: int,
        short: bool,
        discrete: bool,
        delay: int,
    ) -> None:
        if discrete and assets != 1:
            raise ValueError(f"Discrete positions are for one asset, not {assets}.")
        self.assets = assets
        self.periods_per_year = periods_per_year
        self.rewards = resolve_rewards(objectives)
        self.window = checks.whole_number("window", window, 1)
        self.short = short
        self.discrete = discrete
        self.delay = checks.whole_number("delay", delay, 0)
        self.delist_after = default_delist_after(periods_per_year)
        self.pending_orders = max(self.delay - 1, 0)
        self.positions = discrete_positions(short)
        self._return_scale = _TYPICAL_VOLATILITY / periods_per_year**0.5

        state: list[float] = []
        self._state_rows: list[tuple[Reward, slice]] = []
        for reward in self.rewards:
            first_row = len(state)
            state.extend(reward.start(self._return_scale))
            self._state_rows.append((reward, slice(first_row, len(state))))
        self._stateful = [
            (reward, rows) for reward, rows in self._state_rows if rows.stop > rows.start
        ]
        self.initial_reward_state = np.array(state, dtype=float)

    @property
    def stateful_rewards(self) -> list[Reward]:
        """The rewards with a state. Only they reach the observation."""
        return [reward for reward, _ in self._stateful]

    @property
    def account_values(self) -> int:
        """The size of the part of an observation that describes the account."""
        return (1 + self.pending_orders) * self.assets + len(self.initial_reward_state)

    def target_weights(self, actions: Any) -> Floats:
        """Return the weights that actions ask for, (accounts, assets).

        Args:
            actions: One for each account.
        """
        if self.discrete:
            return discrete_weights(actions, self.positions)
        return scaled_weights(actions, self.assets, self.short)

    def compute_rewards(self, step: Step, reward_state: Floats) -> Floats:
        """Return the rewards of one bar, (accounts, objectives).

        Args:
            step: What the accounts did.
            reward_state: Updated in place, (values, accounts).
        """
        rewards = np.empty((len(step.returns), len(self.rewards)), np.float32)
        for column, (reward, rows) in enumerate(self._state_rows):
            rewards[:, column] = reward.step(step, reward_state[rows], self._return_scale)
        return rewards

    def update_reward_state(self, step: Step, reward_state: Floats) -> None:
        """Advance the rewards' states by a bar, where the rewards themselves are not needed.

        Args:
            step: What the accounts did.
            reward_state: Updated in place, (values, accounts).
        """
        for reward, rows in self._stateful:
            reward.step(step, reward_state[rows], self._return_scale)

    def observe_market(self, inputs: Floats, bars: Indices) -> Iterator[Floats]:
        """Yield the part of an observation that is the same for any account: (bars, values).

        It comes in pieces, in order, since all the bars times a long window can be gigabytes.

        Args:
            inputs: Scaled returns and then features, (all bars, assets + features).
            bars: The rows of `inputs` to observe at. Each must have a whole window.
        """
        bars_a_piece = max(_VALUES_A_PIECE // (self.window * self.assets + inputs.shape[1]), 1)
        for start in range(0, len(bars), bars_a_piece):
            piece = bars[start : start + bars_a_piece]
            no_weights = np.zeros((len(piece), self.assets))
            no_orders = np.zeros((0, len(piece), self.assets))
            no_state = np.zeros((0, len(piece)))
            whole = build_observations(inputs, self.window, piece, no_weights, no_orders, no_state)
            yield whole[:, : -self.assets]
