"""The kinds of result that a folder can hold, and how each is followed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from mofin.backtesting import Backtest, BacktestConfig
from mofin.core import DataError
from mofin.pareto import Front
from mofin.workflows.runs.choice import NotAFrontError, RowChoice
from mofin.workflows.runs.data_settings import DataSettings
from mofin.workflows.runs.following import Followed
from mofin.workflows.runs.record import RunRecord
from mofin.workflows.runs.saving import CHOSEN_FOLDER
from mofin.workflows.strategies import strategy_from_saved

if TYPE_CHECKING:
    from mofin.rl import Agent

_NOT_A_FRONT = (
    "A row, rule, limits, preference and goals are for a frontier, which this run is not."
)
_NAME_AN_AGENT = "Name the folder of one agent or a frontier, from `mofin train`."


@dataclass
class SavedResult(ABC):
    """A result in a folder.

    Attributes:
        folder: Where it is saved.
        record: How it was made, if that was recorded and still describes it.
    """

    folder: Path
    record: RunRecord | None

    @abstractmethod
    def follow(self, choice: RowChoice, features: pd.DataFrame | None) -> Followed:
        """Return what its orders follow, or raise if it has nothing to trade.

        Args:
            choice: The row of a front, or the preference of a conditioned agent.
            features: An agent's features, (dates, features), continued to later dates.
        """

    @abstractmethod
    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        """Return its agent, or raise if it has none.

        Args:
            choice: The row of a front, or the preference of a conditioned agent.
            features: The agent's features, (dates, features), continued to later dates.
        """

    def data_settings(self) -> DataSettings:
        """Return the settings that later prices should be read with."""
        return DataSettings() if self.record is None else self.record.data_settings


class SavedBacktest(SavedResult):
    """A backtest, whose strategy goes on from where it ended."""

    @cached_property
    def _result(self) -> Backtest:
        return Backtest.load(self.folder)

    def follow(self, choice: RowChoice, features: pd.DataFrame | None) -> Followed:
        if choice.is_given:
            raise NotAFrontError(_NOT_A_FRONT)
        result = self._result
        tested_another_run = self.record is not None and self.record.followed_run is not None
        if features is not None or (tested_another_run and result.saved_strategy is None):
            raise ValueError(_NAME_AN_AGENT)
        if result.saved_strategy is None:
            raise DataError(result.why_not_saved)
        return Followed(
            description=result.name,
            strategy=strategy_from_saved(result.saved_strategy).resuming(result),
            config=result.config,
            tickers=result.prices.columns.tolist(),
            start=result.equity.index[0],
            first_bar=result.history_start,
        )

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        raise DataError(f"The last run saved in {self.folder} is a backtest, and not an agent.")

    def data_settings(self) -> DataSettings:
        if self.record is None:
            return DataSettings(risk_free=self._result.risk_free)
        return self.record.data_settings


class SavedAgent(SavedResult):
    """One trained agent."""

    def follow(self, choice: RowChoice, features: pd.DataFrame | None) -> Followed:
        return _following(self.agent(choice, features))

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        if choice.needs_a_front:
            raise NotAFrontError(_NOT_A_FRONT)
        from mofin.rl import Agent

        agent = Agent.load(self.folder)
        if choice.preference:
            agent = agent.with_preference(choice.preference)
        return agent if features is None else agent.with_features(features)


@dataclass
class SavedFront(SavedResult):
    """A front whose rows cannot be traded, such as baskets or tuned settings.

    Attributes:
        front: The front itself.
    """

    front: Front

    def follow(self, choice: RowChoice, features: pd.DataFrame | None) -> Followed:
        # A tuning run saves the backtest of its chosen setting there.
        chosen = self.folder / CHOSEN_FOLDER
        advice = f"Name {chosen}." if chosen.is_dir() else "Save a backtest."
        raise DataError(
            f"{self.folder} holds {self.front.kind.noun}s, with no rule to trade them. {advice}"
        )

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        raise DataError(f"This front holds {self.front.kind.noun}s, and no agents.")

    def _recorded_choice(self, choice: RowChoice) -> RowChoice:
        """The choice that is asked for, or else the row that the run chose."""
        if choice.is_given or self.record is None:
            return choice
        return RowChoice(row=self.record.chosen_row)


class SavedPortfolioFront(SavedFront):
    """A frontier of portfolios, one of which is the target."""

    def follow(self, choice: RowChoice, features: pd.DataFrame | None) -> Followed:
        if features is not None:
            raise ValueError(_NAME_AN_AGENT)
        weights = self._recorded_choice(choice).pick(self.front)
        fitted_on = self.front.facts["Data"]
        description = f"portfolio {weights.name} of {self.folder}, fitted on {fitted_on}"
        return Followed(description, weights[weights != 0])

    def data_settings(self) -> DataSettings:
        """Return the defaults, since fixed weights are the same however prices are read."""
        return DataSettings()


class SavedAgentFront(SavedFront):
    """A frontier of agents, one of which trades."""

    def follow(self, choice: RowChoice, features: pd.DataFrame | None) -> Followed:
        return _following(self.agent(choice, features))

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        from mofin.rl import Agent

        choice = self._recorded_choice(choice).among_agents(list(self.front.directions))
        agent = Agent.from_front(self.front, choice.pick(self.front))
        return agent if features is None else agent.with_features(features)


def _following(agent: "Agent") -> Followed:
    config = BacktestConfig(costs=agent.config.costs, delay=agent.config.delay)
    return Followed(agent.describe(), agent, config, agent.tickers)
