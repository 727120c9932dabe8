"""A pairs backtest, broken down by basket, by round trip and by significance."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from mofin.backtesting import Backtest
from mofin.core import counted, store
from mofin.market import date_label
from mofin.objectives import FRACTION, MONEY
from mofin.pairs.records import PairsRecords
from mofin.pairs.report.basket_gallery import basket_gallery
from mofin.pairs.round_trips import list_round_trips
from mofin.reporting import Block, Row, Table, table_of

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
        short_fee = self.config.costs.short_fee / self.periods_per_year
        return list_round_trips(self.fills, self._pairs.legs, self.prices, short_fee)

    @cached_property
    def baskets(self) -> pd.DataFrame:
        """A row per basket and window: its test, its round trips and its profit."""
        table = self._pairs.baskets.set_index("basket")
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

    @property
    def trades_spreads(self) -> bool:
        return True

    def own_blocks(self) -> list[Block]:
        blocks: list[Block] = [significance_table(self)]
        if len(self.baskets):
            blocks.append(basket_gallery(self._pairs, self.baskets, self.round_trips))
        blocks.append(Row(current_tables(self)))
        return blocks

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
    units = {"winning": FRACTION, "mean_return": FRACTION, "profit": MONEY}
    caption = "Profits are after each basket's own costs. Returns are on gross value at entry."
    return table_of(result.by_significance.reset_index(names=""), "By significance", units, caption)


def current_tables(result: PairsBacktest) -> list[Table]:
    """Return the open positions and the next orders as text, for the backtest's own account.

    Args:
        result: A trader's backtest.
    """
    orders = result.pending.rename(columns={"tag": "basket"})
    legs_by_title = {
        "Open positions": result.open_positions,
        "Next orders": orders[["basket", "ticker", "shares", "reason"]],
    }
    units = {"value": MONEY}
    last_date = date_label(result.equity.index[-1])
    return [
        table_of(legs, title, units, f"{counted(len(legs), 'leg')} after {last_date}.")
        for title, legs in legs_by_title.items()
    ]
