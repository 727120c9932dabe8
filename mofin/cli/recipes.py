"""What a saved run says to follow, built again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

import mofin
from mofin.backtesting import Backtest, Schedule
from mofin.cli.mandate import ChoiceOptions
from mofin.cli.runs import latest_result
from mofin.cli.sources import DataOptions
from mofin.core import DataError, listing
from mofin.market import Market, date_label, read_by_date
from mofin.pareto import Front
from mofin.workflows import rebuilt

_NO_CHOICE = "--choose, --limit, --prefer and --goal are for a frontier, which this run is not."
# The data options that change what a strategy decides.
_INHERITED = ("risk_free", "benchmark", "periods_per_year", "interval", "currency")


@dataclass(frozen=True)
class SavedStrategy:
    """The arguments of `mofin.orders` for a run, and what its market was like."""

    name: str
    arguments: dict[str, Any]
    tickers: list[str] | None
    settings: dict[str, Any]

    @classmethod
    def read(
        cls, folder: Path, choice: ChoiceOptions, features: Path | None, date_format: str | None
    ) -> Self:
        """From a saved backtest or agent, or from a saved front and a choice of point."""
        kind, record = latest_result(folder)
        front = Front.load(folder) if kind == "front" else None
        if kind == "agent" or (front is not None and front.kind == "agent"):
            return cls.of_agent(folder, choice, features, date_format)
        if front is None and choice != ChoiceOptions():
            raise ValueError(_NO_CHOICE)
        if features is not None or record.get("command") == "evaluate":
            raise ValueError("Name the folder of one agent or a frontier, from `mofin train`.")
        if front is None:
            result = Backtest.load(folder)
            arguments = {
                "strategy": rebuilt(result.saved_strategy, result.why_not_saved).resuming(result),
                "costs": result.config.costs,
                "margin": result.config.margin,
                "delist_after": result.config.delist_after,
                "start": result.equity.index[0],
            }
            rate = {"risk_free": f"{result.risk_free or 0:.12f}"}
            return cls(
                result.name,
                arguments,
                result.prices.columns.tolist(),
                rate | record.get("arguments", {}) | {"first_bar": result.history_start},
            )
        if front.kind != "portfolio":
            is_tuned = record.get("command") == "tune"
            advice = f"Name {folder / 'chosen'}." if is_tuned else "Save a backtest."
            raise DataError(f"{folder} holds {front.kind}s, with no rule to trade them. {advice}")
        chosen = _chosen(front, choice, record)
        name = f"portfolio {chosen.name} of {folder}, fitted on {front.facts['Data']}"
        return cls(name, {"strategy": chosen[chosen != 0]}, None, {})

    @classmethod
    def of_agent(
        cls, folder: Path, choice: ChoiceOptions, features: Path | None, date_format: str | None
    ) -> Self:
        """From a saved agent or front of them, with any features continued from a file."""
        kind, record = latest_result(folder)
        if kind == "backtest":
            raise DataError(f"The last run saved in {folder} is a backtest, and not an agent.")
        if kind == "front":
            front = Front.load(folder)
            agent = mofin.rl.Agent.from_front(front, _chosen(front, choice, record))
        elif choice.choose or choice.limit or choice.goal:
            raise ValueError(_NO_CHOICE)
        else:
            agent = mofin.rl.Agent.load(folder)
            if choice.prefer:
                agent = agent.with_preference(choice.arguments()["preference"])
        if features is not None:
            agent = agent.with_features(read_by_date(features, date_format))
        followed = {"strategy": agent, "costs": agent.costs, "start": None}
        return cls(agent.describe(), followed, agent.tickers, record.get("arguments", {}))

    def data_options(self, given: DataOptions) -> DataOptions:
        """The options given, and the run's own where they were not."""
        unset = [name for name in _INHERITED if getattr(given, name) == getattr(DataOptions, name)]
        return replace(
            given, **{name: self.settings[name] for name in unset if name in self.settings}
        )

    def fitting(self, market: Market, holdings: "pd.Series | None") -> Market:
        """The market as the run knew it, or an error if the strategy would not be the same."""
        if self.tickers is None:
            return market
        strategy, start = self.arguments["strategy"], self.arguments["start"]
        if lacking := [ticker for ticker in self.tickers if ticker not in market.close.columns]:
            raise DataError(
                f"The run chose among tickers that this data lacks: {listing(lacking)}."
            )
        if extra := [
            x for x in ([] if holdings is None else holdings.index) if x not in self.tickers
        ]:
            raise DataError(
                f"The run knows nothing of {listing(extra)}. List only this strategy's holdings."
            )
        market, schedule = market.select(self.tickers), Schedule.of(strategy)
        if start is None:
            return market
        by_calendar = isinstance(schedule.every, str) and schedule.every != "never"
        expanding = schedule.lookback is None and schedule.min_history
        # Earlier bars than the run saw would change what it learns.
        first = pd.Timestamp(self.settings["first_bar"] or market.dates[0])
        market = market.between(first)
        if (expanding and market.dates[0] != first) or (
            not by_calendar and market.dates[schedule.first_bar(market, start)] != start
        ):
            raise DataError(
                f"What this run holds depends on its start, {date_label(start)}. Give data that "
                "covers that date and the history before it."
            )
        return market


def _chosen(front: Front, choice: ChoiceOptions, record: dict[str, Any]) -> pd.Series:
    """The row that is asked for, or else the one that the run chose."""
    if choice == ChoiceOptions() and "chosen" in record:
        return front.solutions.iloc[front.solutions.index.get_loc(record["chosen"])]  # type: ignore[return-value]
    return choice.row_of(front)
