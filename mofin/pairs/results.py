"""A pairs backtest, broken down by basket, by round trip and by significance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import store
from mofin.market import date_label
from mofin.pairs.one_basket import BasketName, basket_table, front_of_basket, row_of
from mofin.pairs.records import PairsRecords
from mofin.pairs.report.basket_charts import add_front, add_prices, z_figure
from mofin.pairs.report.basket_gallery import basket_gallery, trips_by_basket
from mofin.pairs.report.trade_tables import columns_of, legs_table, round_trips_table
from mofin.pairs.round_trips import list_round_trips
from mofin.pareto import Front
from mofin.reporting import Block, Brief, Row, SortableTable, Table, written_out

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_MOST_LEGS_LISTED = 40  # beyond which a table of legs is netted by ticker
_NO_SHARES = 1e-9  # what rounding leaves of a closed leg


@dataclass(eq=False, repr=False)
class PairsBacktest(Backtest):
    """What `mofin.backtest` returns for a `Trader`.

    A basket is named by its window and legs. Its costs are those of its own legs, before any
    netting with other baskets, and leave out the account's interest and financing.
    """

    def __post_init__(self) -> None:
        self._pairs = PairsRecords.read(self)

    @cached_property
    def round_trips(self) -> pd.DataFrame:
        """A row per position. `return` is profit over `capital`, its gross value at entry.

        One that is still open has no `closed` date, and is valued at the last prices.
        """
        short_fees = self.config.costs.short_fees(self.prices.columns) / self.periods_per_year
        return list_round_trips(self.fills, self._pairs.legs, self.prices, short_fees)

    @cached_property
    def baskets(self) -> pd.DataFrame:
        """A row per basket and window: its test, its round trips and its profit."""
        table = self._pairs.baskets.set_index("basket")[["formed", "p_value", "significant"]]
        profits = self.round_trips.groupby("basket")["profit"]
        table["round_trips"] = profits.size().reindex(table.index, fill_value=0)
        table["profit"] = profits.sum().reindex(table.index, fill_value=0.0)
        return table

    @property
    def by_significance(self) -> pd.DataFrame:
        """Whether the baskets that passed their test did better than the others."""
        passed = self.baskets["significant"].astype(bool)
        is_untested = self.baskets["p_value"].isna()
        groups = {
            "significant": passed,
            "not significant": ~passed & ~is_untested,
            "untested": is_untested,
        }
        rows = [self._outcome_of(self.baskets.index[is_member]) for is_member in groups.values()]
        return pd.DataFrame(rows, list(groups))

    @property
    def open_positions(self) -> pd.DataFrame:
        """The shares that each basket holds after the last bar, and their value."""
        open_baskets = self.round_trips.loc[self.round_trips["closed"].isna(), "basket"]
        fills = self.fills[self.fills["tag"].isin(open_baskets)].rename(columns={"tag": "basket"})
        held = fills.groupby(["basket", "ticker"], sort=False)[["shares"]].sum().reset_index()
        held = held[held["shares"].abs() > _NO_SHARES]
        last_prices = held["ticker"].map(self.prices.ffill().iloc[-1]).astype(float)
        return held.assign(value=held["shares"] * last_prices)

    def basket(self, name: BasketName) -> pd.DataFrame:
        """Return one basket by date, from its formation to its last exit.

        Args:
            name: A label of `baskets`, a position in it, or tickers, as in "KO/PEP" or
                ["KO", "PEP"], for the latest basket of those. One ticker is its latest own basket.

        Returns:
            Each leg's price; `z`; the `position` after the bar's fills, 1 if long the spread and −1
            if short; and the `event`, which is "entry" or the reason for an exit.
        """
        row = row_of(self._pairs, name)
        trips = self.round_trips[self.round_trips["basket"] == self.baskets.index[row]]
        return basket_table(self._pairs, row, self.prices, trips)

    def plot_basket(self, name: BasketName) -> "Figure":
        """Return a plotly figure of one basket's prices, z-score, entries and exits, and its front.

        Args:
            name: A label of `baskets`, a position in it, or tickers, as `basket` takes.
        """
        from plotly.graph_objects import Figure

        records = self._pairs
        row = row_of(records, name)
        tag = self.baskets.index[row]
        z = records.z_of(row)
        trips = trips_by_basket(self.round_trips[self.round_trips["basket"] == tag])[tag]
        figure = z_figure(
            z, self.baskets["formed"].iloc[row], records.levels_of(row), trips, len(z)
        )
        add_prices(figure, self.basket(row).iloc[:, : len(records.basket(row).tickers)])
        if front := records.front_of(row, self.prices.columns.tolist()):
            add_front(figure, front, records.axes, self.periods_per_year)
        return Figure(figure)

    def front(self, name: BasketName) -> Front:
        """Return the front that a basket was chosen from. Its `chosen` row is that basket.

        Args:
            name: A label of `baskets`, a position in it, or tickers, as `basket` takes.
        """
        return front_of_basket(self._pairs, row_of(self._pairs, name), self.prices.columns.tolist())

    @property
    def trades_spreads(self) -> bool:
        return True

    def own_blocks(self) -> list[Block]:
        blocks: list[Block] = [significance_table(self)]
        if len(self.baskets):
            tickers = self.prices.columns.tolist()
            gallery = basket_gallery(
                self._pairs, self.baskets, self.round_trips, tickers, self.periods_per_year
            )
            blocks.append(gallery)
        if len(self.round_trips):
            blocks.append(round_trips_table(self.round_trips, self.periods_per_year))
        blocks.append(Row(_legs_tables(self, most=None)))
        return blocks

    def _brief(self) -> Brief:
        brief = super()._brief()
        return replace(brief, tables=[*brief.tables, significance_table(self)])

    def _sheets(self) -> list[SortableTable]:
        tables = {
            "Baskets": self.baskets.reset_index(),
            "Round trips": self.round_trips,
            "Open positions": self.open_positions,
        }
        own = [SortableTable(name, columns_of(each, each.columns)) for name, each in tables.items()]
        return [*super()._sheets(), *own]

    def files(self) -> dict[str, bytes]:
        exports = {
            "baskets": self.baskets,
            "round_trips": self.round_trips,
            "open_positions": self.open_positions,
            "pending": self.pending,
        }
        return store.csv_files(exports) | super().files()

    def _outcome_of(self, baskets: pd.Index) -> dict[str, float]:
        trips = self.round_trips[self.round_trips["basket"].isin(baskets)]
        return {
            "baskets": len(baskets),
            "round_trips": len(trips),
            "winning": (trips["profit"] > 0).mean(),
            "mean_return": trips["return"].mean(),
            "profit": trips["profit"].sum(),
        }


def significance_table(result: PairsBacktest) -> Table:
    """Return the results by significance as text, for a terminal or a page.

    Args:
        result: A trader's backtest.
    """
    caption = "Profits are after each basket's own costs. Returns are on gross value at entry."
    title = "By significance"
    table = result.by_significance.reset_index(names="group")
    if result.baskets["p_value"].isna().all():
        title = "All baskets"
        table = table.tail(1).drop(columns="group")
    return written_out(SortableTable(title, columns_of(table, table.columns), caption))


def current_tables(result: PairsBacktest) -> list[Table]:
    """Return the open positions and the next orders as text, for the backtest's own account.

    Args:
        result: A trader's backtest.
    """
    return [written_out(table) for table in _legs_tables(result, _MOST_LEGS_LISTED)]


def _legs_tables(result: PairsBacktest, most: int | None) -> list[SortableTable]:
    orders = result.pending.rename(columns={"tag": "basket"})
    last_date = date_label(result.equity.index[-1])
    return [
        legs_table("Open positions", result.open_positions, last_date, most),
        legs_table(
            "Next orders", orders[["basket", "ticker", "shares", "reason"]], last_date, most
        ),
    ]
