"""What an agent sees, may do and is rewarded for. Environments and trained agents share it."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, checks
from mofin.market import (
    Market,
    date_label,
    default_delist_after,
    in_timezone_of,
    rows_known_at,
    tidy_table,
)
from mofin.rl.observing import CLIP, observations
from mofin.rl.rewards import RewardLike, resolve
from mofin.rl.step import Step

_TYPICAL_VOLATILITY = 0.2
_MOST_DAILY_BARS = 366


class Scaler(NamedTuple):
    """What to take from each input and divide it by: the assets' returns, then any features."""

    centre: Floats
    spread: Floats

    @classmethod
    def running(cls, inputs: Floats, assets: int) -> Self:
        """A row per bar, from that bar and the earlier ones. Returns are not centred."""
        known = ~np.isnan(inputs)
        counts = np.maximum(known.cumsum(axis=0), 1)
        # Measured from each feature's first value, so that a large level costs no precision.
        origin = np.nan_to_num(inputs[known.argmax(axis=0), np.arange(inputs.shape[1])])
        origin[:assets] = 0
        values = np.where(known, inputs - origin, 0)
        mean = values.cumsum(axis=0) / counts
        mean[:, :assets] = 0
        variance = np.square(values).cumsum(axis=0) / counts - mean**2
        return cls(origin + mean, np.sqrt(np.where(variance > 0, variance, 1)))

    def __call__(self, inputs: Floats) -> Floats:
        scaled = np.clip((inputs - self.centre) / self.spread, -CLIP, CLIP)
        return np.where(np.isnan(scaled), 0, scaled).astype(np.float32, order="C")


class Task:
    """`TradingEnv` describes the arguments.

    An observation is the last `window` scaled log returns, oldest first and by asset within a bar;
    the features; the weights held; orders not yet filled; and the rewards' states.
    """

    def __init__(
        self,
        assets: int,
        periods_per_year: float,
        objectives: RewardLike | Iterable[RewardLike],
        window: int,
        short: bool,
        discrete: bool,
        delay: int,
    ) -> None:
        if discrete and assets != 1:
            raise ValueError(f"Discrete positions are for one asset, not {assets}.")
        self.assets, self.periods_per_year, self.rewards = (
            assets,
            periods_per_year,
            resolve(objectives),
        )
        self.window, self.short, self.discrete = (
            checks.whole_number("window", window, 1),
            short,
            discrete,
        )
        self.delay = checks.whole_number("delay", delay, 0)
        self.patience = default_delist_after(periods_per_year)
        self.pending = max(self.delay - 1, 0)
        self.positions = np.array([0.0, 1.0, -1.0][: 2 + short])
        self._scale = _TYPICAL_VOLATILITY / periods_per_year**0.5
        starts = [reward.start(self._scale) for reward in self.rewards]
        self.start_state = np.array([value for start in starts for value in start], dtype=float)
        ends = np.cumsum([len(start) for start in starts]).tolist()
        self._states = [
            slice(end - len(start), end) for start, end in zip(starts, ends, strict=True)
        ]

    def weights(self, actions: Any) -> Floats:
        """Target weights for a row of actions each. What is not invested is cash."""
        if self.discrete:
            chosen = np.asarray(actions).reshape(-1, 1)
            if (
                chosen.dtype.kind not in "iu"
                or chosen.min() < 0
                or chosen.max() >= len(self.positions)
            ):
                raise ValueError(f"An action is a whole number below {len(self.positions)}.")
            return np.asarray(self.positions[chosen])
        wanted = np.asarray(actions, dtype=float)
        if wanted.size % self.assets:
            raise ValueError(f"An action has a weight for each of {self.assets} assets.")
        wanted = wanted.reshape(-1, self.assets)
        wanted = np.minimum(np.maximum(wanted, -1.0 if self.short else 0.0), 1.0)
        if np.count_nonzero(wanted != wanted):
            raise ValueError("An action holds NaN.")
        if self.assets > 1:
            wanted /= np.maximum(np.abs(wanted).sum(axis=1, keepdims=True), 1)
        return np.asarray(wanted)

    def pay(self, step: Step, state: Floats, only_to_update: bool = False) -> Floats:
        """The rewards of one bar, accounts by objectives. Their state is updated in place."""
        rewards = np.zeros((len(step.returns), len(self.rewards)), np.float32)
        for column, (reward, own) in enumerate(zip(self.rewards, self._states, strict=True)):
            if own.stop > own.start or not only_to_update:
                rewards[:, column] = reward.step(step, state[own], self._scale)
        return rewards

    def observe(
        self, scaled: Floats, bars: Indices, weights: Floats, pending: Floats, state: Floats
    ) -> Floats:
        """What accounts see at these rows of the scaled inputs."""
        return observations(scaled, self.window, bars, weights, pending, state)

    def view(self, scaled: Floats, bars: Indices) -> Floats:
        """The part of those observations that is the market's, and the same for any account."""
        cash, none = np.zeros((len(bars), self.assets)), np.zeros((0, len(bars), self.assets))
        return self.observe(scaled, bars, cash, none, np.zeros((0, len(bars))))[:, : -self.assets]


def nearest_weights(outputs: Any, short: bool) -> Any:
    """The nearest weights whose sizes sum to at most 1, in arrays or tensors with assets on axis 1.

    Unlike scaling down, this drops the weakest positions first, as the best use of a budget does.
    """
    sides = 1 - 2 * (outputs < 0) if short else 1  # not abs, which has no slope at 0
    sizes = outputs * sides
    held, count = sizes >= 0, -1
    while count != (count := int(held.sum())):
        excess = (sizes * held).sum(1, keepdims=True) - 1
        cut = (excess / held.sum(1, keepdims=True).clip(min=1)).clip(min=0)
        held = held & (sizes >= cut)
    return (sizes - cut) * held * sides


def log_returns(prices: Floats, patience: int) -> Floats:
    """Since each asset's previous price, and NaN if there was none within `patience` bars."""
    levels, bars = np.log(prices), np.arange(len(prices))[:, None]
    latest = np.maximum.accumulate(np.where(np.isnan(levels), 0, bars))
    changes = np.full(levels.shape, np.nan)
    changes[1:] = levels[1:] - np.take_along_axis(levels, latest[:-1], axis=0)
    changes[1:][bars[1:] - latest[:-1] > patience] = np.nan
    return changes


def checked_features(features: Any, periods_per_year: float) -> pd.DataFrame | None:
    """A user's own columns, as numbers by the time at which they are known."""
    if features is None:
        return None
    if not isinstance(features, pd.DataFrame | pd.Series):
        raise TypeError("features must be a DataFrame of numbers by date.")
    table = tidy_table(pd.DataFrame(features))
    if (unusable := table.isin([np.inf, -np.inf]).any() | table.isna().all()).any():
        raise DataError(f"The feature {unusable.idxmax()} is empty, or holds an infinity.")
    dates = pd.DatetimeIndex(table.index)
    if periods_per_year > _MOST_DAILY_BARS and (dates == dates.normalize()).all():
        # A row dated only by its day may hold that day's close.
        table = table.set_axis(dates + pd.Timedelta(days=1, seconds=-1))
    return table.ffill()[table.bfill().notna().all(axis=1)]


def features_at(features: pd.DataFrame | None, dates: pd.DatetimeIndex) -> Floats:
    """The latest values known at each date, and NaN before the first."""
    if features is None:
        return np.empty((len(dates), 0))
    known = pd.DatetimeIndex(features.index)
    overdue = in_timezone_of(known, dates[-1]) - known[-1]
    if overdue > pd.Timedelta(0) and not overdue < pd.Series(known[-30:]).diff().median():
        raise DataError(
            f"The features end on {date_label(known[-1])}, before {date_label(dates[-1])}. "
            "Continue them, by with_features or --features."
        )
    rows = rows_known_at(known, dates)
    return np.where(rows[:, None] < 0, np.nan, features.to_numpy()[rows])


def inputs_of(market: Market, features: pd.DataFrame | None, task: Task) -> Floats:
    """Unscaled returns and features, a row per bar."""
    returns = log_returns(market.close.to_numpy(), task.patience)
    return np.hstack([returns, features_at(features, market.dates)])
