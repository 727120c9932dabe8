"""What a saved run says to follow, built again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

import mofin
from mofin.backtesting import Backtest, Costs, Strategy
from mofin.backtesting.schedule import Schedule
from mofin.cli.mandate import ChoiceOptions
from mofin.cli.runs import latest_result
from mofin.cli.sources import DataOptions
from mofin.core.errors import DataError
from mofin.core.text import listing
from mofin.market import Market
from mofin.market.calendar import date_label
from mofin.market.lists import read_by_date
from mofin.pairs import PairsBacktest, Trader
from mofin.pareto import Front
from mofin.portfolio import (
    BuyAndHold,
    ConstantMix,
    Constraints,
    EqualWeight,
    InverseVolatility,
    Rebalance,
)

_KINDS: dict[str, type[Strategy]] = {
    f"mofin.{kind.__name__}": kind
    for kind in (BuyAndHold, ConstantMix, EqualWeight, InverseVolatility, Rebalance, Trader)
}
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
        if kind != "front" and choice != ChoiceOptions():
            raise ValueError(
                "--choose, --limit and --prefer are for a frontier, which this run is not."
            )
        if kind == "agent":
            return cls.of_agent(folder, features, date_format)
        if features is not None or record.get("command") == "evaluate":
            raise ValueError("Name the folder of an agent, as `mofin train` wrote it.")
        if kind == "backtest":
            result = Backtest.load(folder)
            arguments = {
                "strategy": _rebuild(result.settings["strategy"], result.settings["recipe"]),
                "costs": Costs(**result.settings["costs"]),
                "start": result.equity.index[0],
            }
            if isinstance(arguments["strategy"], Trader):
                arguments["strategy"] = arguments["strategy"].resuming(PairsBacktest.like(result))
            rate = {"risk_free": f"{result.settings['risk_free'] or 0:.12f}"}
            return cls(
                result.name,
                arguments,
                result.prices.columns.tolist(),
                rate | record.get("arguments", {}),
            )
        front = Front.load(folder)
        if front.kind != "portfolio":
            raise DataError(
                f"{folder} holds {front.kind}s, with no rule to trade them. Save a backtest."
            )
        if choice == ChoiceOptions() and "chosen" in record:
            chosen = front.solutions.loc[record["chosen"]]
        else:
            chosen = front.choose(**choice.arguments())
        name = f"portfolio {chosen.name} of {folder}"
        return cls(name, {"strategy": chosen[chosen != 0]}, None, {})

    @classmethod
    def of_agent(cls, folder: Path, features: Path | None, date_format: str | None) -> Self:
        """From a saved agent, with its features continued if a file of them is given."""
        agent = mofin.rl.Agent.load(folder)
        if features is not None:
            agent = agent.with_features(read_by_date(features, date_format))
        followed = {"strategy": agent, "costs": Costs(**agent.settings["costs"]), "start": None}
        return cls(
            agent.describe(), followed, agent.tickers, latest_result(folder)[1].get("arguments", {})
        )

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
        expanding = schedule.lookback is None and schedule.history
        if (expanding or not by_calendar) and market.dates[
            schedule.first_bar(market, start)
        ] != start:
            raise DataError(
                f"What this run holds depends on its start, {date_label(start)}. Give data that "
                "covers that date and the history before it."
            )
        return market


def _rebuild(kind: str, recipe: dict[str, Any] | None) -> Strategy:
    if recipe is None or kind not in _KINDS:
        raise DataError(
            "This run's strategy was your own code or table, which is not saved. Call "
            "mofin.orders(market, strategy) in Python."
        )
    for name, build in (("constraints", Constraints), ("costs", Costs)):
        if name in recipe:
            recipe = recipe | {name: build(**recipe[name])}
    return _KINDS[kind](**recipe)
