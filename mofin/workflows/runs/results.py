"""The kinds of result that a folder can hold, and how each is followed."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from mofin.backtesting import Backtest, BacktestConfig, DataSettings, bar_size_of
from mofin.core import DataError, cautions_among, store
from mofin.market import period_label
from mofin.pareto import Front
from mofin.workflows.runs.cautions import backtest_cautions
from mofin.workflows.runs.choice import NotAFrontError, RowChoice
from mofin.workflows.runs.record import RunRecord
from mofin.workflows.runs.saving import CHOSEN_FOLDER, data_settings_of
from mofin.workflows.runs.trading_plan import TradingPlan
from mofin.workflows.strategies import strategy_from_saved

if TYPE_CHECKING:
    from mofin.rl import Agent

_NOT_A_FRONT = (
    "A row, rule, limits, preference and goals are for a frontier, which this run is not."
)
_TAKES_NO_FEATURES = (
    "Features are for a saved agent or a frontier of agents, which this run is not."
)


@dataclass
class SavedResult(ABC):
    """A result in a folder.

    Attributes:
        document: Its JSON file.
        record: How it was made, if that was recorded and still describes it.
    """

    document: Path
    record: RunRecord | None

    @property
    def folder(self) -> Path:
        """Where it is saved."""
        return self.document.parent

    @abstractmethod
    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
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

    @abstractmethod
    def subject(self, choice: RowChoice) -> Backtest | Front:
        """Return a backtest, or a frontier of portfolios with the row as its chosen one.

        Args:
            choice: The row of a front.
        """

    def data_settings(self) -> DataSettings:
        """Return the settings that later prices should be read with."""
        # Format version 1 kept some of them in the record alone.
        recorded = DataSettings() if self.record is None else self.record.data_settings
        with self._reading():
            return recorded.updated(self._own_data_settings())

    def _own_data_settings(self) -> DataSettings:
        return DataSettings()

    def _reading(self) -> AbstractContextManager[None]:
        """For the parts of its document that loading leaves as JSON."""
        return store.reading(self.document, self.document.stem)


@dataclass
class SavedBacktest(SavedResult):
    """A backtest, whose strategy goes on from where it ended.

    Attributes:
        result: The backtest itself.
    """

    result: Backtest

    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
        if choice.is_given:
            raise NotAFrontError(_NOT_A_FRONT)
        result = self.result
        if result.saved_strategy is None:
            if self.record is not None and self.record.followed_run is not None:
                raise ValueError(
                    f"{self.folder} holds only a test of an agent. Name the folder that the agent "
                    f"is saved in: {self.record.followed_run}."
                )
            raise DataError(result.why_not_saved or f"{self.document} has lost its strategy.")
        if features is not None:
            raise ValueError(_TAKES_NO_FEATURES)
        with self._reading():
            return TradingPlan(
                description=str(result.name),
                strategy=strategy_from_saved(result.saved_strategy).resuming(result),
                config=result.config,
                cautions=backtest_cautions(result),
                tickers=result.prices.columns.tolist(),
                start=result.equity.index[0],
                first_bar=result.history_start,
            )

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        raise DataError(f"The last run saved in {self.folder} is a backtest, and not an agent.")

    def subject(self, choice: RowChoice) -> Backtest:
        if choice.is_given:
            raise NotAFrontError(_NOT_A_FRONT)
        return self.result

    def _own_data_settings(self) -> DataSettings:
        return self.result.data_settings


@dataclass
class SavedAgent(SavedResult):
    """One trained agent.

    Attributes:
        trained: The agent as it was saved.
        test: Its backtest, if that is saved beside it.
    """

    trained: "Agent"
    test: Backtest | None

    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
        cautions = [] if self.test is None else backtest_cautions(self.test)
        return _plan_of(self.agent(choice, features), cautions)

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        if choice.needs_a_front:
            raise NotAFrontError(_NOT_A_FRONT)
        agent = self.trained
        if choice.preference:
            agent = agent.with_preference(choice.preference)
        return agent if features is None else agent.with_features(features)

    def subject(self, choice: RowChoice) -> Backtest:
        if self.test is None or choice.is_given:
            raise DataError(
                f"{self.folder} holds no such backtest. Save one with `mofin evaluate`."
            )
        return self.test

    def _own_data_settings(self) -> DataSettings:
        tested_on = DataSettings() if self.test is None else self.test.data_settings
        return tested_on.updated(self.trained.data_settings)


@dataclass
class SavedFront(SavedResult):
    """A front whose rows cannot be traded, such as baskets.

    Attributes:
        front: The front itself.
    """

    front: Front

    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
        raise self._no_rule_error()

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        raise DataError(f"This front holds {self.front.kind.noun}s, and no agents.")

    def subject(self, choice: RowChoice) -> Backtest | Front:
        raise DataError(f"{self.folder} holds {self.front.kind.noun}s. Save a backtest of one.")

    def _no_rule_error(self) -> DataError:
        return DataError(
            f"{self.folder} holds {self.front.kind.noun}s, with no rule to trade them. "
            "Save a backtest."
        )

    def _of_row(self, plan: TradingPlan, choice: RowChoice) -> TradingPlan:
        """The same plan, saying which row it is, since neighbours may be described alike."""
        row = f"{self.front.kind.noun} {self._row(choice).name} of {self.folder}"
        return replace(plan, description=f"{row}: {plan.description}")

    def _row(self, choice: RowChoice) -> pd.Series:
        """The row that is asked for, or else the one that the run chose."""
        if choice.is_given:
            return choice.pick(self.front)
        with self._reading():
            return self.front.chosen_solution()


class SavedPortfolioFront(SavedFront):
    """A frontier of portfolios, one of which is the target."""

    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
        from mofin.portfolio import config_of

        if features is not None:
            raise ValueError(_TAKES_NO_FEATURES)
        weights = self._row(choice)
        description = f"portfolio {weights.name} of {self.folder}"
        with self._reading():
            if self.front.returns is not None:
                description += f", fitted on {period_label(self.front.returns.index)}"
            cautions = cautions_among(self.front.notes)
            return TradingPlan(description, weights[weights != 0], config_of(self.front), cautions)

    def subject(self, choice: RowChoice) -> Front:
        front = copy.copy(self.front)
        front.chosen = self._row(choice).name
        return front

    def data_settings(self) -> DataSettings:
        """Return those that settle a price. Fixed weights need no rate, and suit any bars."""
        with self._reading():
            kept = data_settings_of(self.front)
        return DataSettings(
            benchmark=kept.benchmark,
            currency=kept.currency,
            file_options=kept.file_options,
            repair=super().data_settings().repair,
        )

    def _own_data_settings(self) -> DataSettings:
        return data_settings_of(self.front)


class SavedStrategyFront(SavedFront):
    """A walk-forward frontier, one of whose points goes on from where its backtest ended."""

    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
        row = SavedBacktest(self.document, self.record, self._backtest(choice))
        return self._of_row(row.trading_plan(RowChoice(), features), choice)

    def subject(self, choice: RowChoice) -> Backtest:
        return self._backtest(choice)

    def _own_data_settings(self) -> DataSettings:
        return self._backtest(RowChoice(row=0)).data_settings

    def _backtest(self, choice: RowChoice) -> Backtest:
        from mofin.portfolio import backtest_of

        row = self._row(choice)
        with self._reading():
            return backtest_of(self.front, row)


class SavedSettingFront(SavedStrategyFront):
    """A tuning run, one of whose settings goes on from where its holdout backtest ended."""

    def _own_data_settings(self) -> DataSettings:
        result = self._backtest_if_any(RowChoice())
        return DataSettings() if result is None else result.data_settings

    def _backtest(self, choice: RowChoice) -> Backtest:
        result = self._backtest_if_any(choice)
        if result is None:
            raise self._no_rule_error()
        return result

    def _backtest_if_any(self, choice: RowChoice) -> Backtest | None:
        from mofin.workflows.tuning.rows import kept_backtest

        row = self._row(choice)
        with self._reading():
            kept = kept_backtest(self.front, row)
        return self._backtest_beside(row) if kept is None else kept

    def _backtest_beside(self, row: pd.Series) -> Backtest | None:
        """Format version 1 kept one row's, which may be of an earlier front or choice."""
        from mofin.workflows.tuning.rows import strategy_of

        try:
            wanted = strategy_of(self.front, row).to_saved()
            result = Backtest.load(self.folder / CHOSEN_FOLDER)
            saved = result.saved_strategy
            return result if saved and strategy_from_saved(saved).to_saved() == wanted else None
        except (DataError, ValueError):
            return None


class SavedAgentFront(SavedFront):
    """A frontier of agents, one of which trades."""

    def trading_plan(self, choice: RowChoice, features: pd.DataFrame | None) -> TradingPlan:
        plan = _plan_of(self.agent(choice, features), cautions_among(self.front.notes))
        return self._of_row(plan, choice)

    def agent(self, choice: RowChoice, features: pd.DataFrame | None) -> "Agent":
        from mofin.rl import Agent

        row = self._row(choice)
        with self._reading():
            agent = Agent.from_front(self.front, row)
        return agent if features is None else agent.with_features(features)

    def _own_data_settings(self) -> DataSettings:
        returns = self.front.returns
        shown = DataSettings(bar_size=None if returns is None else bar_size_of(returns.index))
        trained_on = self.agent(RowChoice(), None).data_settings
        return shown.updated(data_settings_of(self.front)).updated(trained_on)


def _plan_of(agent: "Agent", cautions: Sequence[str]) -> TradingPlan:
    config = BacktestConfig(agent.config.costs, agent.config.delay, agent.config.capital)
    return TradingPlan(agent.describe(), agent, config, cautions, agent.tickers)
