"""The bars that an agent learns from and is judged on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from mofin.backtesting import Costs
from mofin.core import DataError, checks
from mofin.market import DateLike, Market, bars_before, is_holdout_fraction
from mofin.rl import learner
from mofin.rl.environments import TradingVectorEnv
from mofin.rl.episodes import Episodes
from mofin.rl.judging import accounts_for
from mofin.rl.ppo import BalancedPPO
from mofin.rl.rewards import RewardLike
from mofin.rl.task import Scaler, Task, inputs_of

FEWEST_BARS = 30
_EPISODE_BARS = 252


def bars_before_test(market: Market, test: float | DateLike) -> int:
    """How many bars precede the test bars, given as a fraction or by their first date."""
    if is_holdout_fraction(test):
        return len(market) - round(checks.number("test", test, 0, 0.9) * len(market))
    return bars_before(market.dates, test)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Course:
    """Training and validation bars, scaled by the first. The test bars are not here."""

    market: Market
    training: Market
    task: Task
    costs: Costs
    scaler: Scaler
    features: pd.DataFrame | None
    flat_at_close: bool
    periods: dict[str, tuple[pd.Timestamp, pd.Timestamp]]

    @classmethod
    def of(
        cls,
        market: Market,
        task: Task,
        costs: Costs,
        features: pd.DataFrame | None,
        flat_at_close: bool,
        validation: float,
        test: float | DateLike,
    ) -> Self:
        """Split a market in time order."""
        validated = bars_before_test(market, test)
        trained = validated - round(checks.positive("validation", validation, 0.9) * len(market))
        if min(trained - task.window, validated - trained) < FEWEST_BARS:
            raise DataError(
                f"{market} leaves {max(trained - task.window, 0):,} bars to train on and "
                f"{validated - trained:,} to validate on. Each needs at least {FEWEST_BARS}."
            )
        if test and len(market) - validated < FEWEST_BARS:
            raise DataError(
                f"{market} leaves {len(market) - validated} bars to test on, and that needs at "
                f"least {FEWEST_BARS}."
            )
        edges = {
            "training": (0, trained),
            "validation": (trained, validated),
            "test": (validated, len(market)),
        }
        periods = {
            name: (market.dates[a], market.dates[b - 1]) for name, (a, b) in edges.items() if b > a
        }
        training = market.bars(0, trained)
        scaler = Scaler(
            *(x[-1] for x in Scaler.running(inputs_of(training, features, task), task.assets))
        )
        seen = market.bars(0, validated)
        return cls(seen, training, task, costs, scaler, features, flat_at_close, periods)

    @cached_property
    def stretches(self) -> dict[str, Episodes]:
        """Accounts that share out the "training" and the "validation" bars."""
        validation = self.market.bars(len(self.training) - self.task.window - 1, None)
        rules = self.costs, self.features, self.scaler, self.flat_at_close
        return {
            name: Episodes(bars, self.task, accounts_for(len(bars)), *rules)
            for name, bars in (("training", self.training), ("validation", validation))
        }

    def env(
        self, objectives: Iterable[RewardLike], accounts: int, stake: float = 1, base: float = 0
    ) -> TradingVectorEnv:
        """Accounts that play short episodes of the training bars."""
        task = self.task
        return learner.StakedEnv(
            stake,
            base,
            self.training,
            accounts,
            objectives,
            task.window,
            short=task.short,
            discrete=task.discrete,
            costs=self.costs,
            delay=task.delay,
            features=self.features,
            flat_at_close=self.flat_at_close,
            episode_bars=min(_EPISODE_BARS, (len(self.training) - task.window) // 4),
            scaler=self.scaler,
        )

    def learner(
        self,
        objectives: Iterable[RewardLike],
        seed: int,
        stake: float = 1,
        base: float = 0,
        **options: Any,
    ) -> BalancedPPO:
        """A new PPO on the training bars, which acts as `StakedEnv` describes."""
        env = self.env(objectives, learner.ACCOUNTS, stake, base)
        return learner.new_learner(env, not (self.task.delay or self.costs.rate), seed, **options)
