"""A pairs backtest, broken down by basket, by round trip and by significance."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import DataError, counted, store
from mofin.pairs.policy import Traded
from mofin.pairs.rules import Bands
from mofin.reporting import Block

_TRIP = ("basket", "side", "opened", "closed", "bars", "reason", "capital", "gross_profit", "costs")


class PairsBacktest(Backtest):
    """What `mofin.backtest` returns for a `Trader`.

    A basket is named by its window and legs. Its costs are those of its own legs, before any
    netting with other baskets, and leave out the account's interest and financing.
    """

    @classmethod
    def of(cls, result: Backtest, traded: Sequence[Traded], bands: Bands) -> Self:
        """A plain backtest, with the records of its baskets added."""
        whole = cls.like(result)
        rows = [(x.tag, x.formed, x.basket.p_value, x.basket.significant) for x in traded]
        legs = [(x.tag, *leg) for x in traded for leg in x.basket.weights.items()]
        paths = [
            pd.DataFrame(
                {
                    "basket": x.tag,
                    "date": x.formation_dates.append(
                        pd.DatetimeIndex(x.dates, dtype=x.formation_dates.dtype)
                    ),
                    "z": np.append(x.spread.formation, x.scores),
                }
            )
            for x in traded
        ]
        whole.records |= {
            "baskets": pd.DataFrame(rows, columns=["basket", "formed", "p_value", "significant"]),
            "legs": pd.DataFrame(legs, columns=["basket", "ticker", "weight"]),
            "spreads": pd.concat(paths, ignore_index=True)
            if paths
            else pd.DataFrame(columns=["basket", "date", "z"]),
        }
        whole.metadata["bands"] = asdict(bands)
        significant = sum(x.basket.significant for x in traded)
        tested = sum(not np.isnan(x.basket.p_value) for x in traded)
        whole.facts["Rules"] = bands.describe()
        whole.facts["Significant"] = (
            f"{significant} of {counted(len(traded), 'basket')}, {tested} of which were tested"
        )
        return whole

    def __post_init__(self) -> None:
        if "notes" not in self.records:
            raise DataError("This is not a backtest of a pairs Trader.")

    @cached_property
    def round_trips(self) -> pd.DataFrame:
        """A row per position. `return` is profit over `capital`, its gross value at entry.

        One that is still open has no `closed` date, and is valued at the last prices.
        """
        trips = pd.DataFrame(list(self._trips()), columns=list(_TRIP))
        trips = trips.astype(dict.fromkeys(("capital", "gross_profit", "costs"), float))
        trips["profit"] = trips["gross_profit"] - trips["costs"]
        trips["return"] = trips["profit"] / trips["capital"]
        return trips.sort_values("opened", kind="stable", ignore_index=True)

    @cached_property
    def baskets(self) -> pd.DataFrame:
        """A row per basket and window: its test, its round trips and its profit."""
        table = self.records["baskets"].set_index("basket")
        profits = self.round_trips.groupby("basket")["profit"]
        table["round_trips"] = profits.size().reindex(table.index, fill_value=0)
        table["profit"] = profits.sum().reindex(table.index, fill_value=0.0)
        return table

    @property
    def by_significance(self) -> pd.DataFrame:
        """Whether the baskets that passed their test did better than the others."""
        passed, untested = self.baskets["significant"].astype(bool), self.baskets["p_value"].isna()
        rows = {}
        for name, names in (
            ("significant", passed.index[passed]),
            ("not significant", passed.index[~passed & ~untested]),
            ("untested", passed.index[untested]),
        ):
            trips = self.round_trips[self.round_trips["basket"].isin(names)]
            rows[name] = (
                len(names),
                len(trips),
                (trips["profit"] > 0).mean(),
                trips["return"].mean(),
                trips["profit"].sum(),
            )
        columns = ["baskets", "round_trips", "winning", "mean_return", "profit"]
        return pd.DataFrame(list(rows.values()), list(rows), columns)

    @property
    def open_positions(self) -> pd.DataFrame:
        """The shares that each basket holds after the last bar."""
        still_open = self.round_trips.loc[self.round_trips["reason"] == "open", "basket"]
        fills = self.fills[self.fills["tag"].isin(still_open)].rename(columns={"tag": "basket"})
        held = fills.groupby(["basket", "ticker"], sort=False)[["shares"]].sum().reset_index()
        held = held[held["shares"].abs() > 1e-9]
        return held.assign(
            value=held["shares"] * held["ticker"].map(self.prices.ffill().iloc[-1]).astype(float)
        )

    def own_blocks(self) -> list[Block]:
        from mofin.pairs.page import basket_blocks

        return basket_blocks(self)

    def files(self) -> dict[str, bytes]:
        names = ("baskets", "round_trips", "open_positions", "pending")
        return store.csv_files({name: getattr(self, name) for name in names}) | super().files()

    def _trips(self) -> Iterator[tuple[object, ...]]:
        costs, dates, marks = (
            self.config.costs,
            self.prices.index,
            self.prices.ffill(),
        )
        fee = costs.short_fee / self.periods_per_year
        first_weights = self.records["legs"].groupby("basket")["weight"].first()
        first_legs = self.records["legs"].groupby("basket")["ticker"].first()
        last = len(dates) - 1
        for tag, fills in self.fills.assign(
            bar=dates.get_indexer(pd.Index(self.fills["date"]))
        ).groupby("tag"):
            opens = fills["reason"] == "entry"
            for _, trip in fills.groupby((opens & ~opens.shift(fill_value=False)).cumsum()):
                entry, exits = trip[trip["reason"] == "entry"], trip[trip["reason"] != "entry"]
                shares, start = entry["shares"].to_numpy(), int(entry["bar"].iloc[0])
                closed = len(exits) == len(entry)
                ends = (
                    exits.set_index("ticker")["bar"]
                    .reindex(entry["ticker"], fill_value=last)
                    .to_numpy()
                )
                prices = [
                    marks[t].to_numpy()[start : end + 1]
                    for t, end in zip(entry["ticker"], ends, strict=True)
                ]
                short = sum(
                    max(-size, 0) * path[:-1].sum()
                    for size, path in zip(shares, prices, strict=True)
                )
                long_first = (
                    shares[entry["ticker"] == first_legs[tag]].item() * first_weights[tag] > 0
                )
                yield (
                    tag,
                    "long" if long_first else "short",
                    dates[start],
                    dates[ends.max()] if closed else pd.NaT,
                    int(ends.max() - start),
                    exits["reason"].iloc[-1] if closed else "open",
                    np.abs(shares) @ entry["price"].to_numpy(),
                    shares @ [path[-1] - path[0] for path in prices],
                    trip["cost"].sum() + fee * short,
                )
