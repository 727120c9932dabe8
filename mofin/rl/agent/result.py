"""An agent's backtest, whose page also shows how the agent learnt."""

from dataclasses import replace
from functools import partial
from typing import Self

import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import NoteKind, kind_of, store
from mofin.market import period_label
from mofin.reporting import SMALLEST_SHOWN, Block, Command, orders_command_for, weights_in_words
from mofin.rl.agent.migrations import metadata_from_version_1
from mofin.rl.agent.shared import SharedNetwork
from mofin.rl.config import TrainingConfig
from mofin.rl.history import TRAINING, VALIDATION, Periods
from mofin.rl.methods import get_method
from mofin.rl.report import inputs_table, learning_charts, seeds_table

_METADATA_VERSION = 2
_HISTORY_RECORD = "history"
_INPUTS_RECORD = "inputs"
SEEDS_RECORD = "seeds"
_NOTABLE_CASH = 0.05


class AgentBacktest(Backtest):
    """What `mofin.backtest` returns for an `Agent`."""

    @classmethod
    def with_training(
        cls, result: Backtest, config: TrainingConfig, periods: Periods, history: pd.DataFrame
    ) -> Self:
        """Return a plain backtest, with the agent's past added.

        Args:
            result: The backtest.
            config: The settings of the agent's training.
            periods: Its training and validation dates.
            history: Its rounds of training.
        """
        whole = cls.like(result)
        whole.records[_HISTORY_RECORD] = history
        whole.metadata |= {
            "version": _METADATA_VERSION,
            "method": config.method.name,
            "objectives": list(config.objectives),
        }
        del whole.facts["Fitted"]
        for period in (TRAINING, VALIDATION):
            whole.facts[period.capitalize()] = period_label(pd.Index(periods[period]))
        return whole

    def add_inputs(self, network: SharedNetwork) -> None:
        """Record what a shared policy acts on, and how far it is trusted.

        Args:
            network: The agent's, at its preference.
        """
        self.records[_INPUTS_RECORD] = network.inputs()
        self.facts["Limits"] = network.limits.describe()
        self.facts["Trust in its forecasts"] = f"{network.trust[0]:.0%}"

    def finding(self, verdict: str) -> str:
        opening = f"This agent is tested on {period_label(self.returns.index)}"
        if NoteKind.HINDSIGHT in map(kind_of, self.notes):
            opening += ", but not fairly: see the notes."
        else:
            opening += ", after the prices that it learnt from."
        weights = self.average_weights
        holding = f"On average it held {weights_in_words(weights)}"
        if _NOTABLE_CASH < (cash := 1 - weights.sum()) < 1 - SMALLEST_SHOWN and weights.min() >= 0:
            holding += f", with {cash:.0%} in cash"
        return f"{opening} {verdict} {holding}."

    def orders_command(self) -> Command:
        command = orders_command_for()
        return replace(command, caption=f"First call agent.save(RUN). {command.caption}")

    def own_blocks(self) -> list[Block]:
        history = self.records[_HISTORY_RECORD]
        migrations = {1: partial(metadata_from_version_1, history=history)}
        found = self.metadata.get("version", 1)
        metadata = store.upgraded(self.metadata, "The agent", found, _METADATA_VERSION, migrations)
        caption = get_method(metadata["method"]).score_caption
        inputs = self.records.get(_INPUTS_RECORD)
        seeds = self.records.get(SEEDS_RECORD)
        blocks: list[Block] = []
        if inputs is not None and len(inputs):
            blocks.append(inputs_table(inputs, self.periods_per_year))
        if seeds is not None:
            blocks.append(seeds_table(seeds, self.periods_per_year))
        keeps_a_round = inputs is None
        return blocks + learning_charts(history, metadata["objectives"], caption, keeps_a_round)
