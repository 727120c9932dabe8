"""A trained agent: a strategy, and a record of how it was made."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest, BuyAndHold, Costs, Policy, Strategy, backtest
from mofin.core import store
from mofin.core.errors import DataError
from mofin.core.files import PathLike, write_files
from mofin.core.text import listing
from mofin.market import Market, MarketLike, as_market
from mofin.market.calendar import date_label
from mofin.rl.acting import Acting
from mofin.rl.network import Network
from mofin.rl.results import AgentBacktest
from mofin.rl.rewards import REWARDS, Reward
from mofin.rl.task import Scaler, Task, checked_features

_FORMAT = store.Format("agent", version=1)


@dataclass(eq=False, repr=False)
class Agent(Strategy):
    """A policy for `mofin.backtest` and `mofin.orders`. Get one from `mofin.rl.train`.

    Attributes:
        tickers: What it trades.
        periods: The first and last date of its "training", "validation" and "test" bars.
        settings: The arguments that it was trained with, and the `ranges` that it measured.
        history: A row per round of training: rewards on both stretches, the balancer's weights
            and the conflict between gradients.
        notes: What to know about it, such as that it has learnt to do nothing.
    """

    tickers: list[str]
    task: Task
    scaler: Scaler
    network: Network
    features: pd.DataFrame | None
    periods: dict[str, tuple[pd.Timestamp, pd.Timestamp]]
    settings: dict[str, Any]
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.every, self.min_history = "never", self.task.window
        # The bars beyond the window hold the last price before a hole.
        self.lookback = self.task.window + Costs().terms(self.task.periods_per_year).patience
        self.learnt_until = self.periods["validation"][1]
        self.flat_at_close = self.settings["flat_at_close"]

    def prepare(self, tickers: pd.Index) -> None:
        if lacking := [ticker for ticker in self.tickers if ticker not in tickers]:
            raise DataError(f"The agent trades {listing(lacking)}, which the market lacks.")

    def fit(self, past: Market) -> Policy:
        return Acting(self.tickers, self.task, self.scaler, self.network, self.features)

    def with_features(self, features: pd.DataFrame) -> Self:
        """The same agent, with its features continued to later dates."""
        table, needed = (
            checked_features(features, self.task.periods_per_year),
            [] if self.features is None else self.features.columns.tolist(),
        )
        if table is None or not needed or not set(needed) <= set(table.columns):
            raise DataError(f"The agent's features are: {listing(needed) or 'none'}.")
        continued = copy.copy(self)
        continued.features = table[needed].combine_first(self.features)[needed]  # type: ignore[arg-type]
        return continued

    def rivals(self) -> dict[str, Strategy]:
        return {"buy and hold": BuyAndHold()}

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        return AgentBacktest.of(result, self.history, self.periods, self.settings)

    def describe(self) -> str:
        shares = zip(self.settings["objectives"], self.settings["preference"], strict=True)
        wishes = listing(f"{name} {share:.0%}" for name, share in shares)
        return f"PPO agent for {wishes}, balanced by {self.settings['balance']}"

    def cautions(self) -> list[str]:
        return self.notes

    def order_cautions(self, market: Market) -> list[str]:
        if abs(self.task.periods_per_year / market.periods_per_year - 1) > 0.5:
            raise DataError("The agent was trained on bars of another length than these.")
        delayed = (
            f"The agent was trained with a delay of {self.task.delay}, and these orders have 1."
        )
        return self.notes + [delayed] * (self.task.delay != 1)

    def report(self, market: MarketLike, path: PathLike) -> Path:
        """Write the page of its training, and of a backtest on the bars after it."""
        return self.test(market).report(path)

    def test(self, market: MarketLike, **options: Any) -> Backtest:
        """A backtest on the bars after those it learnt from, with the costs and delay it knew."""
        own: dict[str, Any] = {"costs": Costs(**self.settings["costs"]), "delay": self.task.delay}
        return backtest(as_market(market).select(self.tickers), self, **own | options)

    def save(self, folder: PathLike) -> None:
        """Save as JSON and arrays. The code of your own rewards is not saved."""
        write_files(folder, _FORMAT.name, self.files())

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by file name."""
        content = {
            "tickers": self.tickers,
            "settings": self.settings,
            "notes": self.notes,
            "stateful": [x.name for x in self.task.rewards if x.start(1.0)],
            "periods": pd.DataFrame(self.periods.values(), list(self.periods), ["first", "last"]),
            "scaler": pd.DataFrame(self.scaler._asdict()),
            "features": self.features,
            "history": self.history,
            **{f"layer_{i}": pd.DataFrame(layer) for i, layer in enumerate(self.network.layers)},
        }
        return store.csv_files({"history": self.history}) | _FORMAT.encode(content)

    @classmethod
    def load(cls, folder: PathLike, rewards: Iterable[Reward] = ()) -> Self:
        """Open a saved agent. Loading runs no code, so pass your own rewards that have a state."""
        own = {reward.name: reward for reward in rewards}

        def build(settings: dict[str, Any], stateful: list[str], **saved: Any) -> Any:
            # Only rewards with a state reach the observation, so only they are needed to act.
            if unknown := [x for x in stateful if x not in own and x not in REWARDS]:
                raise DataError(f"The agent observes {listing(unknown)}: pass it in rewards=[...].")
            task = Task(
                len(saved["tickers"]),
                settings["periods_per_year"],
                [own.get(name, name) for name in stateful] or ["log_return"],
                *(settings[name] for name in ("window", "short", "discrete", "delay")),
            )
            layers = [np.asarray(x) for name, x in saved.items() if name.startswith("layer_")]
            return cls(
                saved["tickers"],
                task,
                Scaler(*saved["scaler"].to_numpy().T),
                Network(layers, task.discrete),
                saved["features"],
                {name: (first, last) for name, first, last in saved["periods"].itertuples()},
                settings,
                saved["history"],
                saved["notes"],
            )

        loaded: Self = _FORMAT.load(folder, build)
        return loaded

    def __repr__(self) -> str:
        return f"Agent({self.describe()}; learnt until {date_label(self.periods['validation'][1])})"
