"""What a `Trader` adds to its backtest's `records` and `metadata`.

The keys and columns here are those of saved runs, so they must never change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import DataError, store
from mofin.pairs.baskets import Formation, FormedBasket
from mofin.pairs.trading.policy import TradedBasket
from mofin.pairs.trading.rules import TradingRule

_METADATA_KEY = "pairs"
_VERSION = 2
_VERSION_1_KEY = "bands"


@dataclass(frozen=True, eq=False)
class PairsRecords:
    """The baskets of a pairs backtest, as plain tables. Each names a basket by its tag.

    Attributes:
        baskets: A row per basket and window: `basket`, `formed`, `p_value` and `significant`.
        legs: A row per leg, in each basket's order: `basket`, `ticker` and `weight`.
        spreads: A row per basket and bar, formation included: `basket`, `date` and `z`.
        notes: A row per `note` on what some window left out.
        chart_levels: The levels of |z| at which the trading rule acts.
    """

    baskets: pd.DataFrame
    legs: pd.DataFrame
    spreads: pd.DataFrame
    notes: pd.DataFrame
    chart_levels: list[float]

    @classmethod
    def of(cls, traded: Sequence[TradedBasket], notes: Sequence[str], rule: TradingRule) -> Self:
        """Return the records of a run that has just ended.

        Args:
            traded: The baskets of all its windows.
            notes: What those windows left out.
            rule: The rule that it traded by.
        """
        baskets = []
        legs = []
        for entry in traded:
            basket = entry.basket
            baskets.append((entry.tag, entry.formed, basket.p_value, basket.significant))
            legs += [(entry.tag, ticker, weight) for ticker, weight in basket.weights.items()]
        return cls(
            baskets=pd.DataFrame(baskets, columns=["basket", "formed", "p_value", "significant"]),
            legs=pd.DataFrame(legs, columns=["basket", "ticker", "weight"]),
            spreads=_spreads_table(traded),
            notes=pd.DataFrame({"note": [str(note) for note in notes]}),
            chart_levels=[float(level) for level in rule.chart_levels()],
        )

    @classmethod
    def read(cls, result: Backtest) -> Self:
        """Return the records that a backtest holds.

        Args:
            result: A backtest of a `Trader`, fresh or loaded.

        Raises:
            DataError: If it is of another strategy, or was saved by a later mofin.
        """
        chart_levels = _current_metadata(result.metadata)["chart_levels"]
        return cls(
            baskets=result.records["baskets"],
            legs=result.records["legs"],
            spreads=result.records["spreads"],
            notes=result.records["notes"],
            chart_levels=chart_levels,
        )

    def write(self, result: Backtest) -> None:
        """Put the records into a backtest, which saves them with its own.

        Args:
            result: The backtest that they belong to.
        """
        result.records["notes"] = self.notes
        result.records["baskets"] = self.baskets
        result.records["legs"] = self.legs
        result.records["spreads"] = self.spreads
        result.metadata[_METADATA_KEY] = {"version": _VERSION, "chart_levels": self.chart_levels}

    def formations(self) -> list[Formation]:
        """Return what each window traded, oldest first. One that traded nothing is left out."""
        legs = self.legs.set_index("ticker")
        formations = []
        for _, window in self.baskets.groupby("formed"):
            rows = window[["basket", "p_value", "significant"]].itertuples(index=False)
            baskets = [
                FormedBasket(legs.loc[legs["basket"] == tag, "weight"], p_value, significant)
                for tag, p_value, significant in rows
            ]
            first = window.iloc[0]
            dates = self.spreads.loc[self.spreads["basket"] == first["basket"], "date"]
            formations.append(Formation(pd.DatetimeIndex(dates[dates <= first["formed"]]), baskets))
        return formations


def _spreads_table(traded: Sequence[TradedBasket]) -> pd.DataFrame:
    if not traded:
        return pd.DataFrame(columns=["basket", "date", "z"])
    tables = []
    for entry in traded:
        trading_dates = pd.DatetimeIndex(entry.trading_dates, dtype=entry.formation_dates.dtype)
        columns = {
            "basket": entry.tag,
            "date": entry.formation_dates.append(trading_dates),
            "z": np.append(entry.spread.formation_z, entry.trading_z),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _current_metadata(metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the pairs' part of a backtest's metadata, in the current version."""
    if _VERSION_1_KEY in metadata:
        return _from_version_1(metadata[_VERSION_1_KEY])
    if _METADATA_KEY not in metadata:
        raise DataError("This is not a backtest of a pairs Trader.")
    own: Mapping[str, Any] = metadata[_METADATA_KEY]
    store.check_version("This pairs backtest", own["version"], _VERSION)
    return own


def _from_version_1(bands: Mapping[str, float | None]) -> dict[str, Any]:
    """Version 1 knew one trading rule, and kept its bands."""
    levels = [bands[name] for name in ("entry", "stop") if bands[name] is not None]
    return {"version": 2, "chart_levels": levels}
