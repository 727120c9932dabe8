"""The bars that an agent learns from and is judged on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from mofin.backtesting.costs import Costs
from mofin.core import checks
from mofin.core.errors import DataError
from mofin.market import Market
from mofin.rl import learner
from mofin.rl.episodes import Episodes
from mofin.rl.judging import accounts_for
from mofin.rl.ppo import BalancedPPO
from mofin.rl.rewards import RewardLike
from mofin.rl.task import Scaler, Task, inputs_of

_FEWEST_BARS = 30
_EPISODE_BARS = 252


@dataclass(frozen=True, eq=False)
class Course:
    """Training and validation bars, scaled by the first. The test bars are not here."""

    training: Market
    task: Task
    costs: Costs
    scaler: Scaler
    features: pd.DataFrame | None
    flat_at_close: bool
    periods: dict[str, tuple[pd.Timestamp, pd.Timestamp]]
    stretches: dict[str, Episodes]

    @classmethod
    def of(
        cls,
        market: Market,
        task: Task,
        costs: Costs,
        features: pd.DataFrame | None,
        flat_at_close: bool,
        validation: float,
        test: float,
    ) -> Self:
        """Split a market in time order."""
        validated = len(market) - round(test * len(market))
        trained = validated - round(checks.positive("validation", validation, 0.9) * len(market))
        if min(trained - task.window, validated - trained) < _FEWEST_BARS:
            raise DataError(
                f"{market} leaves {max(trained - task.window, 0):,} bars to train on and "
                f"{validated - trained:,} to validate on. Each needs at least {_FEWEST_BARS}."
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
            *(x[-1] for x in Scaler.running(inputs_of(training, features), task.assets))
        )
        stretches = {
            name: Episodes(
                bars, task, accounts_for(len(bars)), costs, features, scaler, flat_at_close
            )
            for name, bars in (
                ("training", training),
                ("validation", market.bars(trained - task.window - 1, validated)),
            )
        }
        return cls(training, task, costs, scaler, features, flat_at_close, periods, stretches)

    def learner(
        self,
        objectives: Iterable[RewardLike],
        seed: int,
        stake: float = 1,
        base: float = 0,
        **options: Any,
    ) -> BalancedPPO:
        """A new model on the training bars, which acts as `StakedEnv` describes."""
        task = self.task
        env = learner.StakedEnv(
            stake,
            base,
            self.training,
            learner.ACCOUNTS,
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
        return learner.new_learner(env, not (task.delay or self.costs.rate), seed, **options)
