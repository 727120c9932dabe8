"""What a `Trader` adds to its backtest's `records` and `metadata`.

The keys and columns here are those of saved runs, so they must never change.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import DataError, Indices, store
from mofin.objectives import as_unit
from mofin.pairs.baskets import AnchorFront, Baskets, Formation, FormedBasket
from mofin.pareto import Axis

_METADATA_KEY = "pairs"
_VERSION = 2
_VERSION_1_KEY = "bands"
_TABLES = (
    "windows",
    "window_dates",
    "baskets",
    "legs",
    "z_scores",
    "levels",
    "fronts",
    "history",
    "notes",
)


@dataclass(frozen=True, eq=False)
class PairsRecords:
    """The baskets of a pairs backtest, as plain tables. A `row` is a position in `baskets`.

    Attributes:
        windows: A row per formation that has baskets: when it was `formed`, and the `places` that
            its capital was divided among, or 0 for the trader's count.
        window_dates: A row per `window` and `date`, those of its formation first.
        baskets: A row per basket and window: its tag as `basket`, `formed`, `p_value`,
            `significant`, its `window`, and the `first_bar` and number of `bars` of its z-scores.
        legs: A row per leg, in each basket's order: `basket`, `ticker` and `weight`.
        z_scores: Every basket's `z`, one basket after another.
        levels: Each `level` of |z| at which the rule acts, by `row`.
        fronts: A row per point of each basket's front: `row`, `is_traded`, and numbered columns of
            `score_`, `leg_` and `weight_`. A leg is a position among the market's tickers.
        history: The closes before the run's first bar.
        notes: A row per `note` on what some window left out.
        axes: The objectives of the fronts.
    """

    windows: pd.DataFrame
    window_dates: pd.DataFrame
    baskets: pd.DataFrame
    legs: pd.DataFrame
    z_scores: pd.DataFrame
    levels: pd.DataFrame
    fronts: pd.DataFrame
    history: pd.DataFrame
    notes: pd.DataFrame
    axes: list[Axis]

    @classmethod
    def read(cls, result: Backtest) -> Self:
        """Return the records that a backtest holds.

        Args:
            result: A backtest of a `Trader`, fresh or loaded.

        Raises:
            DataError: If it is of another strategy, or was saved by a later mofin.
        """
        if _VERSION_1_KEY in result.metadata:
            return cls(**_from_version_1(result.records, result.metadata[_VERSION_1_KEY]), axes=[])
        if _METADATA_KEY not in result.metadata:
            raise DataError("This is not a backtest of a pairs Trader.")
        own = result.metadata[_METADATA_KEY]
        store.check_version("This pairs backtest", own["version"], _VERSION)
        axes = [
            Axis(axis["name"], axis["direction"], as_unit(axis["unit"]), axis["definition"])
            for axis in own["axes"]
        ]
        return cls(**{name: result.records[name] for name in _TABLES}, axes=axes)

    def write(self, result: Backtest) -> None:
        """Put the records into a backtest, which saves them with its own.

        Args:
            result: The backtest that they belong to.
        """
        result.records.update({name: getattr(self, name) for name in _TABLES})
        axes = [axis.to_json() for axis in self.axes]
        result.metadata[_METADATA_KEY] = {"version": _VERSION, "axes": axes}

    def formation(self, window: int) -> Formation:
        """Return what one window traded.

        Args:
            window: A row of `windows`.
        """
        rows = np.flatnonzero(self.baskets["window"].to_numpy() == window).tolist()
        dates = self._dates_of(window)
        formed, places = self.windows.iloc[window]
        return Formation(dates[dates <= formed], [self.basket(row) for row in rows], places or None)

    def basket(self, row: int) -> FormedBasket:
        """Return one basket's legs and test.

        Args:
            row: Its position in `baskets`.
        """
        tickers, weights, p_values, significant = self._basket_columns
        legs = slice(*self._first_legs[row : row + 2])
        return FormedBasket(tickers[legs], weights[legs], p_values[row], significant[row])

    def z_of(self, row: int) -> pd.Series:
        """Return one basket's z-score by date.

        Args:
            row: Its position in `baskets`.
        """
        window, first_bar, bars, first_score = self._z_places[row]
        z = self.z_scores["z"].to_numpy()[first_score : first_score + bars].astype(float)
        return pd.Series(z, self._dates_of(window)[first_bar : first_bar + bars], name="z")

    def levels_of(self, row: int) -> list[float]:
        """Return the levels of |z| at which the rule acted on one basket.

        Args:
            row: Its position in `baskets`.
        """
        return [float(x) for x in self.levels["level"].to_numpy()[_span(self.levels["row"], row)]]

    def front_of(self, row: int, tickers: list[str]) -> AnchorFront | None:
        """Return the front that one basket was chosen from, or None if there was none.

        Args:
            row: Its position in `baskets`.
            tickers: All the market's.
        """
        points = _span(self.fronts["row"], row)
        if points.start == points.stop:
            return None
        legs, weights, scores, is_traded = (part[points] for part in self._front_columns)
        return AnchorFront(tickers, Baskets(legs, weights), scores, int(is_traded.argmax()))

    def _dates_of(self, window: int) -> pd.DatetimeIndex:
        dates = pd.DatetimeIndex(self.window_dates["date"], name="date")
        return dates[_span(self.window_dates["window"], window)]

    @cached_property
    def _first_legs(self) -> Indices:
        is_first = ~self.legs["basket"].duplicated().to_numpy()
        return np.append(np.flatnonzero(is_first), len(is_first))

    @cached_property
    def _basket_columns(self) -> tuple[list[str], np.ndarray, list[float], list[bool]]:
        return (
            self.legs["ticker"].tolist(),
            self.legs["weight"].to_numpy(float),
            self.baskets["p_value"].tolist(),
            self.baskets["significant"].tolist(),
        )

    @cached_property
    def _z_places(self) -> Indices:
        places = self.baskets[["window", "first_bar", "bars"]].to_numpy(np.intp)
        return np.column_stack([places, places[:, 2].cumsum() - places[:, 2]])

    @cached_property
    def _front_columns(self) -> list[np.ndarray]:
        parts = [self.fronts.filter(like=part).to_numpy() for part in ("leg_", "weight_", "score_")]
        return [*parts, self.fronts["is_traded"].to_numpy()]


def _span(ordered: pd.Series, value: int) -> slice:
    """The rows of a sorted column that hold a value."""
    return slice(*np.searchsorted(ordered.to_numpy(), [value, value + 1]))


def _from_version_1(
    old: Mapping[str, pd.DataFrame], bands: Mapping[str, float | None]
) -> dict[str, pd.DataFrame]:
    """Version 1 knew one rule, and kept a row for each basket and date in `spreads`."""
    baskets = old["baskets"]
    spreads = old["spreads"]
    window_numbers, formed = pd.factorize(baskets["formed"])
    bars = spreads.groupby("basket").size().reindex(baskets["basket"]).to_numpy()
    baskets = baskets.assign(window=window_numbers, first_bar=0, bars=bars)
    # All the baskets of a window had the same dates.
    firsts = baskets.drop_duplicates("window")[["basket", "window"]]
    levels = [bands[name] for name in ("entry", "stop") if bands[name] is not None]
    by_row = [(row, level) for row in range(len(baskets)) for level in levels]
    return {
        "windows": pd.DataFrame({"formed": formed, "places": 0}),
        "window_dates": firsts.merge(spreads, on="basket")[["window", "date"]],
        "baskets": baskets,
        "legs": old["legs"],
        "z_scores": spreads[["z"]],
        "levels": pd.DataFrame(by_row, columns=["row", "level"]),
        "fronts": pd.DataFrame(columns=["row", "is_traded"]),
        "history": pd.DataFrame(),
        "notes": old["notes"],
    }
