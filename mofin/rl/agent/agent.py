"""A trained agent: a strategy, and a record of how it was made."""

import math
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from mofin.backtesting import Backtest, DataSettings, Strategy, backtest
from mofin.core import (
    DataError,
    Note,
    NoteKind,
    PathLike,
    and_listing,
    bar_size,
    checks,
    listing,
    notes_from_saved,
    notes_to_saved,
    prefixed,
    store,
    write_files,
)
from mofin.market import Market, MarketLike, as_market, period_label
from mofin.pareto import Front, Preference, preference_weights
from mofin.reporting import Brief, Briefed, plotted, report_path
from mofin.rl.agent import storage
from mofin.rl.agent.diagnostics import check_bar_size, delay_notes, history_notes, trading_notes
from mofin.rl.agent.inference import AccountPolicy, MarketPolicy, NetworkPolicy, SharedPolicy
from mofin.rl.agent.networks import Actor
from mofin.rl.agent.outcome import Outcome
from mofin.rl.agent.result import AgentBacktest
from mofin.rl.agent.rivals import rivals_of_agents
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.agent.storage import AGENT_FORMAT
from mofin.rl.calibration import Calibration, calibration_from_saved
from mofin.rl.config import TrainingConfig
from mofin.rl.envs.features import FeatureFunction, Scaler, continued_features
from mofin.rl.envs.rewards import Reward
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.history import TRAINING, VALIDATION, Periods
from mofin.rl.preferences import DISCOUNTS, preference_terms
from mofin.rl.report import inputs_table, utility_chart

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_INPUTS_SHOWN = 5


@dataclass(eq=False, repr=False, kw_only=True)
class Agent(Briefed, Strategy):
    """A policy for `mofin.backtest` and `mofin.orders`. Get one from `mofin.rl.train`.

    Attributes:
        tickers: What it trades.
        config: The arguments that it was trained with.
        calibration: The objectives' ranges on the training bars, and the utility that they give.
        env_spec: Its observations and actions.
        scaler: The scales of a perceptron's inputs, from the training bars.
        features: The user's own columns, or None.
        feature_function: What works those out from each market, if they were given so.
        actor: What was trained: a network for one preference, or for all.
        preference: The weights that it acts on: its training's, or those of `with_preference`.
        discount: The discount that a DQN acts on, and None for any other agent.
        periods: The first and last date of its "training", "validation" and "test" bars.
        history: A row per round of training: scores on both periods, the balancer's weights and
            the conflict between gradients.
        outcome: Whether anything that it learnt about returns held on the validation bars.
        interrupted: Whether Ctrl-C ended its training.
        data_settings: The risk-free rate, benchmark and size of bar of its market.
        data_notes: The notes of the market that it learnt from.
        training_notes: What to know of its training. `notes` has both, and the outcome.
        network: The actor, at this preference and discount.
    """

    tickers: list[str]
    config: TrainingConfig
    calibration: Calibration
    env_spec: EnvSpec
    scaler: Scaler
    features: pd.DataFrame | None
    feature_function: FeatureFunction | None = None
    actor: Actor
    preference: tuple[float, ...]
    discount: float | None
    periods: Periods
    history: pd.DataFrame
    outcome: Outcome
    interrupted: bool
    data_settings: DataSettings
    data_notes: list[str]
    training_notes: list[str]

    def __post_init__(self) -> None:
        self.network = self.actor.at(self.preference, self.discount)
        spec = self.env_spec
        self.every = "never"
        self.min_history = spec.window
        self.lookback = self._bars_seen(spec.delist_after)
        _, self.learnt_until = self.periods[VALIDATION]
        self.flat_at_close = self.config.flat_at_close

    @property
    def notes(self) -> list[str]:
        """What to know about it, such as that it has learnt to do nothing."""
        return self.cautions() + self.data_notes

    @property
    def training_label(self) -> str:
        """How it was trained, in a few words."""
        config = self.config
        template = config.method.label
        if not config.network.is_shared:
            template = config.method.perceptron_label or template
        return template.format(
            network=config.network.name, balance=config.balance, discount=self.discount
        )

    @property
    def facts(self) -> dict[str, str]:
        """The dates, the costs and the delay of its training, in words."""
        facts = {
            period.capitalize(): period_label(pd.Index(dates))
            for period, dates in self.periods.items()
        }
        delay = bar_size(self.env_spec.periods_per_year).counted(self.config.delay)
        return facts | {"Costs": self.config.costs.describe(), "Delay": delay}

    def with_preference(self, preference: Preference = None, discount: float | None = None) -> Self:
        """Return the same conditioned network, acting on another preference or discount.

        Args:
            preference: Weights by name or in order, or None to keep the present ones.
            discount: For a DQN, from 0.81 to 0.99, or None to keep the present one.
        """
        if not self.config.serves_all_preferences:
            raise ValueError("This agent knows one preference. Train it with conditioned=True.")
        weights = self.preference
        if preference is not None:
            weights = tuple(preference_weights(preference, self.config.objectives).tolist())
        if discount is None:
            return replace(self, preference=weights)
        if self.discount is None:
            raise ValueError("Only a DQN has a discount to choose.")
        discount = checks.number("discount", discount, *DISCOUNTS)
        return replace(self, preference=weights, discount=discount)

    def with_features(self, features: pd.DataFrame | FeatureFunction) -> Self:
        """Return the same agent, with its features continued to later dates.

        Args:
            features: By date, with at least the columns that it was trained on; or the function
                of the market that it was trained with, whose code is not saved.
        """
        if self.features is None:
            raise DataError("The agent's features are: none.")
        if callable(features):
            return replace(self, feature_function=features)
        continued = continued_features(self.features, features, self.env_spec.periods_per_year)
        return replace(self, features=continued, feature_function=None)

    def with_tickers(self, tickers: Iterable[str]) -> Self:
        """Return the same shared policy, to trade other assets, which it need never have seen.

        Args:
            tickers: All that it is to trade, such as another market's `tickers`.
        """
        if not isinstance(self.network, SharedNetwork):
            raise ValueError(
                "This agent has weights for each of its own tickers. Only one that is trained with "
                'network="shared" can trade others.'
            )
        tickers = [tickers] if isinstance(tickers, str) else list(dict.fromkeys(tickers))
        self.network.limits.check(tickers)
        notes = list(self.training_notes)
        if unseen := [ticker for ticker in tickers if ticker not in self.tickers]:
            text = f"The agent was not trained on {listing(unseen)}."
            notes.append(Note(text, NoteKind.METHOD))
        spec = self.config.env_spec(len(tickers), self.env_spec.periods_per_year, [])
        return replace(self, tickers=tickers, env_spec=spec, training_notes=notes)

    @property
    def inputs(self) -> pd.DataFrame:
        """Which inputs a shared policy acts on, with the largest first.

        `direction` is "with" if it buys what the input favours. `size` is the mean gross exposure
        that the input asked for on the bars that it learnt from, and `share` its part of all.
        """
        if not isinstance(self.network, SharedNetwork):
            raise AttributeError('Only an agent with network="shared" can say which inputs matter.')
        return self.network.inputs()

    def policy(self) -> NetworkPolicy | SharedPolicy:
        """Return a new policy that trades with its network."""
        spec = self.env_spec
        features = self.feature_function or self.features
        delist_after = self.delist_after or spec.delist_after
        if isinstance(self.network, SharedNetwork):
            return SharedPolicy(
                self.network, self.tickers, features, spec.periods_per_year, delist_after
            )
        kind = AccountPolicy if self.config.sees_account else MarketPolicy
        return kind(self.network, self.tickers, spec, self.scaler, features, delist_after)

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        trained = self.env_spec.periods_per_year
        check_bar_size(trained, periods_per_year)
        bound = super().for_run(periods_per_year, delist_after)
        # Other tickers can add dates, such as weekends, that are not among its own bars.
        dates_a_bar = max(periods_per_year / trained, 1)
        if bars_seen := self._bars_seen(bound.delist_after or 0):
            bound.lookback = math.ceil(dates_a_bar * bars_seen)
        return bound

    def prepare(self, tickers: pd.Index) -> None:
        lacking = [ticker for ticker in self.tickers if ticker not in tickers]
        if lacking:
            advice = ""
            if self.config.network.is_shared:
                advice = " To trade others, use agent.with_tickers(...), or --any-tickers."
            raise DataError(f"The agent trades {listing(lacking)}, which the market lacks.{advice}")

    def fit(self, past: Market) -> NetworkPolicy | SharedPolicy:
        return self.policy()

    def without_assets(self, reason: str) -> NetworkPolicy | SharedPolicy:
        return self.policy()  # it is fitted only once, so a Hold would last for the whole run

    def rivals(self) -> dict[str, Strategy]:
        return rivals_of_agents(len(self.tickers))

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        config = self.config
        reviewed = AgentBacktest.with_training(result, config, self.periods, self.history)
        if isinstance(self.network, SharedNetwork):
            reviewed.add_inputs(self.network)
        reviewed.notes += self._data_notes_beyond(reviewed.notes)
        if self.preference != config.preference:
            weights = ", ".join(f"{weight:.0%}" for weight in config.preference)
            text = f"The learning curves are those of the preference {weights}."
            reviewed.notes.append(Note(text, NoteKind.METHOD))
        reviewed.notes += trading_notes(reviewed, config.costs, config.delay, config.capital)
        return reviewed

    def describe(self) -> str:
        terms = preference_terms(self.config.objectives, self.preference)
        return f"Agent for {and_listing(terms)}: {self.training_label}"

    def cautions(self) -> list[str]:
        return self.training_notes + self.outcome.notes("The agent")

    def order_cautions(self, market: Market) -> list[str]:
        notes = self._data_notes_beyond(market.notes) + delay_notes(self.config.delay)
        if self.config.network.is_shared:
            notes += history_notes(market, first_trained=self.periods[TRAINING][0])
        return notes

    def test(self, market: MarketLike, **options: Any) -> Backtest:
        """Return a backtest on the bars after those it learnt from, under the rules that it knew.

        Args:
            market: Prices that include its tickers.
            options: Those of `mofin.backtest`. `costs`, `capital` and `delay` are the agent's
                unless given.
        """
        own_rules: dict[str, Any] = {
            "costs": self.config.costs,
            "capital": self.config.capital,
            "delay": self.config.delay,
        }
        market = as_market(market)
        self.prepare(market.close.columns)
        return backtest(market.select(self.tickers), self, **own_rules | options)

    def report(self, market: MarketLike, path: PathLike) -> Path:
        """Write the page of its training, and of a backtest on the bars after it.

        Args:
            market: Prices that include its tickers.
            path: An .html file, or an .xlsx file for a workbook of that backtest.

        Returns:
            Its path.
        """
        target = report_path(path)
        return self.test(market).report(target)

    def plot(self) -> "Figure":
        """Return a plotly figure of its utility, in training and validation, as it learnt."""
        keeps_a_round = not isinstance(self.network, SharedNetwork)
        figure = plotted(utility_chart(self.history, keeps_a_round).figure)
        return figure.update_yaxes(title="utility")

    def save(self, folder: PathLike) -> None:
        """Save as JSON and arrays. The code of your own rewards is not saved.

        Args:
            folder: Where to save.
        """
        write_files(folder, AGENT_FORMAT.name, self.files())

    def files(self) -> dict[str, bytes]:
        """Return what `save` writes, by file name."""
        return store.csv_files({"history": self.history}) | AGENT_FORMAT.encode(self._to_content())

    @classmethod
    def load(cls, folder: PathLike, rewards: Iterable[Reward] = ()) -> Self:
        """Return a saved agent. Loading runs no code.

        Args:
            folder: Where it was saved.
            rewards: Those of your own rewards that have a state, since it observes them.
        """
        own = storage.checked_rewards(rewards)
        return AGENT_FORMAT.load(folder, lambda saved: cls._from_content(saved, own))

    @staticmethod
    def attachments(agents: "list[Agent]") -> dict[str, Any]:
        """Return what a front holds so that `from_front` can give its agents.

        Args:
            agents: They share their features, which are kept once. The front's
                `details["training"]` is a position among them.
        """
        own_keys = {"version": AGENT_FORMAT.version, "features": None}
        return {
            "features": agents[0].features,
            "agents": [agent._to_content() | own_keys for agent in agents],
        }

    @classmethod
    def from_front(
        cls, front: Front, row: pd.Series | Hashable = None, rewards: Iterable[Reward] = ()
    ) -> Self:
        """Return the agent of one row of a front.

        Args:
            front: From `mofin.rl.frontier`, perhaps saved and loaded.
            row: What `front.choose()` gave, or the row's label. Unless given, it is
                `front.chosen`, or else the choice of the default rule.
            rewards: Those of your own rewards that have a state, since it observes them.
        """
        if not front.kind.holds_agents:
            raise DataError(f"This front holds {front.kind.noun}s, and no agents.")
        label = front.label_of(front.chosen_solution() if row is None else row)
        payload = front.attachments["agents"][front.details.loc[label, "training"]]
        found = payload.get("version", 1)
        saved = store.upgraded(
            payload, "The agent", found, AGENT_FORMAT.version, AGENT_FORMAT.migrations
        )
        rewards = storage.checked_rewards(rewards)
        agent = cls._from_content(saved | {"features": front.attachments["features"]}, rewards)
        if agent.config.serves_all_preferences:
            return agent.with_preference(front.solutions.loc[label].tolist())
        return agent

    def _bars_seen(self, delist_after: int) -> int | None:
        """None for all. The bars beyond the window hold the last price before a hole."""
        if isinstance(self.network, SharedNetwork) or self.feature_function:
            return None
        spec = self.env_spec
        return spec.window + max(spec.delist_after, delist_after) + self.network.warm_up

    def _data_notes_beyond(self, known: Container[str]) -> list[str]:
        """The notes on its training data, less those that a run's own market gives."""
        return [prefixed("Training data: ", note) for note in self.data_notes if note not in known]

    def _to_content(self) -> store.Content:
        return {
            "tickers": self.tickers,
            "periods_per_year": self.env_spec.periods_per_year,
            "config": storage.config_to_saved(self.config),
            "calibration": self.calibration.to_saved(),
            "preference": list(self.preference),
            "discount": self.discount,
            "stateful_rewards": storage.rewards_to_saved(self.env_spec.stateful_rewards),
            "scaler": storage.scaler_to_saved(self.scaler),
            "actor": storage.actor_to_saved(self.actor),
            "features": self.features,
            "periods": storage.periods_to_saved(self.periods),
            "history": self.history,
            "outcome": self.outcome.value,
            "interrupted": self.interrupted,
            "data_settings": self.data_settings.to_saved(),
            "data_notes": notes_to_saved(self.data_notes),
            "notes": notes_to_saved(self.training_notes),
        }

    @classmethod
    def _from_content(cls, saved: store.Content, rewards: Iterable[Reward]) -> Self:
        config = storage.config_from_saved(saved["config"])
        observed = storage.rewards_from_saved(saved["stateful_rewards"], rewards)
        return cls(
            tickers=saved["tickers"],
            config=config,
            calibration=calibration_from_saved(saved["calibration"]),
            env_spec=config.env_spec(len(saved["tickers"]), saved["periods_per_year"], observed),
            scaler=storage.scaler_from_saved(saved["scaler"]),
            features=saved["features"],
            actor=storage.actor_from_saved(saved["actor"]),
            preference=tuple(saved["preference"]),
            discount=saved["discount"],
            periods=storage.periods_from_saved(saved["periods"]),
            history=saved["history"],
            outcome=Outcome(saved["outcome"]),
            interrupted=saved["interrupted"],
            data_settings=DataSettings.from_saved(saved["data_settings"]),
            data_notes=notes_from_saved(saved["data_notes"]),
            training_notes=notes_from_saved(saved["notes"]),
        )

    def _brief(self) -> Brief:
        facts = {"Assets": listing(self.tickers), **self.facts}
        tables = []
        if isinstance(self.network, SharedNetwork) and len(inputs := self.inputs):
            tables.append(inputs_table(inputs, self.env_spec.periods_per_year, _INPUTS_SHOWN))
        return Brief(self.describe(), facts, tables, self.notes)
