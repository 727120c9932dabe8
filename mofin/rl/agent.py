"""A trained agent: a strategy, and a record of how it was made."""

import copy
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest, BuyAndHold, Costs, Policy, Strategy, backtest
from mofin.core import DataError, PathLike, checks, listing, store, write_files
from mofin.market import Market, MarketLike, as_market, date_label
from mofin.pareto import Front
from mofin.rl.acting import Acting, Planning
from mofin.rl.calibration import Calibration, CompromiseCalibration, LinearCalibration
from mofin.rl.config import TrainingConfig
from mofin.rl.methods import get_method, get_network
from mofin.rl.network import WARM_UP, Family, Network
from mofin.rl.preferences import DISCOUNTS, Preference, condition_of, preference_weights
from mofin.rl.results import AgentBacktest, calendar_cautions, delay_cautions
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
        family: The networks of all preferences, if it was conditioned on them.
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
    family: Family | None = None

    def __post_init__(self) -> None:
        self.every, self.min_history = "never", self.task.window
        # The bars beyond the window hold the last price before a hole.
        self.lookback = self.task.window + self.task.patience
        self.lookback += 0 if self.network.memory is None else WARM_UP
        self.learnt_until = self.periods["validation"][1]
        self.flat_at_close = self.settings["flat_at_close"]

    def prepare(self, tickers: pd.Index) -> None:
        if lacking := [ticker for ticker in self.tickers if ticker not in tickers]:
            raise DataError(f"The agent trades {listing(lacking)}, which the market lacks.")

    def fit(self, past: Market) -> Policy:
        return Acting(self) if self.sees_account else Planning(self)

    @property
    def sees_account(self) -> bool:
        """Whether its network reads the holdings, and not only the market."""
        return bool(self.settings["method"] != "direct")

    @property
    def costs(self) -> Costs:
        """Those that it was trained with."""
        return Costs(**self.settings["costs"])

    @property
    def config(self) -> TrainingConfig:  # TRANSITIONAL: it becomes a field
        """The arguments that it was trained with."""
        settings = self.settings
        same = ("balance", "anchored", "short", "discrete", "delay", "window", "flat_at_close")
        return TrainingConfig(
            objectives=tuple(settings["objectives"]),
            scored_by=tuple(settings["scored_by"]),
            preference=tuple(settings["preference"]),
            method=get_method(settings["method"]),
            network=get_network(settings.get("network", "mlp")),
            population=None,
            conditioned=self.family is not None,
            costs=self.costs,
            steps=int(self.history.index.max()),
            seed=settings["seed"],
            **{name: settings[name] for name in same},
        )

    @property
    def calibration(self) -> Calibration:  # TRANSITIONAL: it becomes a field
        """The ranges that it measured."""
        ranges = np.array(self.settings["ranges"])
        if self.sees_account:
            return LinearCalibration(ranges)
        return CompromiseCalibration(ranges, np.array(self.settings["ideal"]))

    @property
    def interrupted(self) -> bool:  # TRANSITIONAL: it becomes a field
        """Whether Ctrl-C ended its training."""
        return bool(self.settings.get("interrupted"))

    def with_preference(self, preference: Preference = None, discount: float | None = None) -> Self:
        """The same conditioned network, acting on another preference or, for a DQN, discount."""
        if self.family is None:
            raise ValueError("This agent knows one preference. Train it with conditioned=True.")
        settings = {"history_preference": self.settings["preference"]} | self.settings
        if preference is not None:
            settings["preference"] = preference_weights(preference, settings["objectives"]).tolist()
        if discount is not None:
            if "discount" not in settings:
                raise ValueError("Only a DQN has a discount to choose.")
            settings["discount"] = checks.number("discount", discount, *DISCOUNTS)
        return replace(self, network=self.family.at(condition_of(settings)), settings=settings)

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
        return f"Agent for {wishes}: {self.kind}"

    @property
    def kind(self) -> str:
        """How it was trained, in a few words."""
        settings = self.settings
        if settings["method"] == "dqn":
            return f"DQN, discount {settings['discount']:g}"
        name = "PPO" if self.sees_account else f"direct {settings['network']}"
        return f"{name}, balanced by {settings['balance']}"

    def cautions(self) -> list[str]:
        return self.notes

    def order_cautions(self, market: Market) -> list[str]:
        if mismatch := calendar_cautions(self.task.periods_per_year, market.periods_per_year):
            raise DataError(mismatch[0])
        return self.notes + delay_cautions(self.task.delay)

    def report(self, market: MarketLike, path: PathLike) -> Path:
        """Write the page of its training, and of a backtest on the bars after it."""
        return self.test(market).report(path)

    def test(self, market: MarketLike, **options: Any) -> Backtest:
        """A backtest on the bars after those it learnt from, with the costs and delay it knew."""
        own: dict[str, Any] = {"costs": self.costs, "delay": self.task.delay}
        return backtest(as_market(market).select(self.tickers), self, **own | options)

    def save(self, folder: PathLike) -> None:
        """Save as JSON and arrays. The code of your own rewards is not saved."""
        write_files(folder, _FORMAT.name, self.files())

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by file name."""
        return store.csv_files({"history": self.history}) | _FORMAT.encode(self.data())

    def data(self) -> dict[str, Any]:
        """All of it, as JSON and tables."""
        network = self.network if self.family is None else self.family.base
        arrays = {f"layer_{number}": layer for number, layer in enumerate(network.layers)}
        if network.memory is not None:
            arrays["memory"] = network.memory
        if self.family is not None:
            arrays["embedding"] = self.family.embedding
            arrays |= {} if self.family.gate is None else {"gate": self.family.gate}
            arrays |= {f"shift_{number}": shift for number, shift in self.family.shifts.items()}
        return {
            "tickers": self.tickers,
            "settings": self.settings,
            "notes": self.notes,
            "stateful": [x.name for x in self.task.rewards if x.start(1.0)],
            "periods": pd.DataFrame(self.periods.values(), list(self.periods), ["first", "last"]),
            "scaler": pd.DataFrame(self.scaler._asdict()),
            "features": self.features,
            "history": self.history,
            **{name: pd.DataFrame(array) for name, array in arrays.items()},
        }

    @classmethod
    def load(cls, folder: PathLike, rewards: Iterable[Reward] = ()) -> Self:
        """Open a saved agent. Loading runs no code, so pass your own rewards that have a state."""
        return _FORMAT.load(folder, lambda saved: cls._from_data(saved, rewards))

    @classmethod
    def from_front(
        cls, front: Front, row: pd.Series | Hashable, rewards: Iterable[Reward] = ()
    ) -> Self:
        """The agent of one row of `mofin.rl.frontier`: `front.choose()`, or the row's label."""
        if "agents" not in front.attachments:
            raise DataError(f"This front holds {front.kind}s, and no agents.")
        label = front.label_of(row)
        saved = front.attachments["agents"][front.details.loc[label, "training"]]
        agent = cls._from_data(saved | {"features": front.attachments["features"]}, rewards)
        shares = front.solutions.loc[label].tolist()
        return agent if agent.family is None else agent.with_preference(shares)

    @classmethod
    def _from_data(cls, saved: dict[str, Any], rewards: Iterable[Reward]) -> Self:
        own, settings = {reward.name: reward for reward in rewards}, saved["settings"]
        # Only rewards with a state reach the observation, so only they are needed to act.
        if unknown := [x for x in saved["stateful"] if x not in own and x not in REWARDS]:
            raise DataError(f"The agent observes {listing(unknown)}: pass it in rewards=[...].")
        task = Task(
            len(saved["tickers"]),
            settings["periods_per_year"],
            [own.get(name, name) for name in saved["stateful"]] or ["log_return"],
            *(settings[name] for name in ("window", "short", "discrete", "delay")),
        )

        def numbered(prefix: str) -> dict[int, np.ndarray]:
            names = [name for name in saved if name.startswith(prefix)]
            return {int(name.removeprefix(prefix)): np.asarray(saved[name]) for name in names}

        memory = np.asarray(saved["memory"]) if "memory" in saved else None
        network, family = Network([*numbered("layer_").values()], task.discrete, memory), None
        if "embedding" in saved:
            gate = np.ravel(saved["gate"]) if "gate" in saved else None
            family = Family(network, np.asarray(saved["embedding"]), numbered("shift_"), gate)
        return cls(
            saved["tickers"],
            task,
            Scaler(*saved["scaler"].to_numpy().T),
            network if family is None else family.at(condition_of(settings)),
            saved["features"],
            {name: (first, last) for name, first, last in saved["periods"].itertuples()},
            settings,
            saved["history"],
            saved["notes"],
            family,
        )

    def __repr__(self) -> str:
        return f"Agent({self.describe()}; learnt until {date_label(self.periods['validation'][1])})"
