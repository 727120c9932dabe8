"""The table that `orders` returns, and how it shows itself."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.plotting import PlotAccessor

from mofin.core import PathLike, counted
from mofin.market import date_label
from mofin.objectives import FRACTION, MONEY, PRICE
from mofin.reporting import (
    Block,
    Brief,
    Facts,
    Notes,
    Page,
    Table,
    bars,
    format_value,
    plotted,
    titled_sheet,
    write_report,
)

_COLUMNS = ["shares", "price", "value", "held", "after", "weight", "reason"]
_UNITS = {"price": PRICE, "value": MONEY, "weight": FRACTION}
_HEADER = ["", "Ticker", "Shares", "Price", "Value", "Held now", "Held after", "Weight", "Reason"]
_WORD_COLUMNS = [_HEADER.index(name) for name in ("", "Ticker", "Reason")]
_MOST_ROWS = 30


def _with_ticker_first(table: Table) -> Table:
    """A phone keeps the first column in sight while the others scroll."""
    header, *rows = [[ticker, side, *rest] for side, ticker, *rest in [table.header, *table.rows]]
    return replace(table, header=header, rows=rows)


class _Plot(PlotAccessor):
    """With no arguments, a plotly figure of each order's value. With any, it is pandas' own."""

    def __init__(self, orders: pd.DataFrame) -> None:
        super().__init__(orders)
        self._orders = orders

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if arguments or keywords:
            return super().__call__(*arguments, **keywords)
        value = self._orders["value"]
        sides = pd.DataFrame({"buy": value.where(value > 0), "sell": value.where(value < 0)})
        return plotted(bars(sides, "Value to trade", MONEY)).update_layout(barmode="relative")


class Orders(pd.DataFrame):
    """What to trade next: a DataFrame that shows its cautions. What is made from it is a plain one.

    It has a row per ticker. `attrs` has `date`, `cash` and `notes`.
    """

    @property
    def plot(self) -> _Plot:
        """`plot()` gives a plotly figure of each order's value. `plot.bar()` is pandas' own."""
        return _Plot(self)

    def shown_table(self, most: int | None = None) -> Table:
        """Return the orders as text, for a page or a terminal.

        Args:
            most: How many to show, of which the largest are kept. All unless given.
        """
        shown: pd.DataFrame = self[_COLUMNS]
        caption = "Prices will have moved by the time you trade."
        if most is not None and len(self) > most:
            shown = shown[shown["value"].abs().rank(method="first", ascending=False) <= most]
            caption = f"The largest {most} of {len(self):,}: .to_string() has all. {caption}"
        rows = [
            [
                "buy" if shares > 0 else "sell",
                ticker,
                f"{abs(shares):,}",
                format_value(price, PRICE),
                f"{abs(value):,.2f}",
                f"{held:,.10g}",
                f"{after:,.10g}",
                f"{weight:.2%}",
                reason,
            ]
            for ticker, shares, price, value, held, after, weight, reason in shown.itertuples()
        ]
        return Table("Orders", _HEADER, rows, caption, words=_WORD_COLUMNS)

    def report(self, path: PathLike) -> Path:
        """Write the orders and their cautions.

        Args:
            path: An .html file for a page, or an .xlsx file for a workbook.

        Returns:
            Its path.
        """
        brief = self._brief()
        sheet = titled_sheet("Orders", self.reset_index(names="ticker"), _UNITS)
        return write_report(path, self.page, lambda: brief, lambda: [sheet])

    def page(self, following: str = "") -> Page:
        """Return the page that `report` writes, as blocks.

        Args:
            following: What the orders follow, in a few words.
        """
        brief = self._brief()
        blocks: list[Block] = [Facts(brief.facts), Notes(brief.notes)]
        if not self.empty:
            blocks.append(_with_ticker_first(self.shown_table()))
        return Page("Orders", following, blocks, self._finding())

    def _finding(self) -> str:
        value = self["value"]
        steps = [
            f"{verb} {counted(len(side), 'asset')} for {format_value(abs(side.sum()), MONEY)}"
            for verb, side in (("sell", value[value < 0]), ("buy", value[value >= 0]))
            if len(side)
        ]
        if not steps:
            return "There is nothing to trade."
        cash = format_value(self.attrs["cash"], MONEY)
        return f"{', and '.join(steps).capitalize()}. After costs, that leaves {cash} in cash."

    def _brief(self) -> Brief:
        facts = {
            "Prices": f"the close of {date_label(self.attrs['date'])}",
            "Cash after trades and costs": format_value(self.attrs["cash"], MONEY),
        }
        if self.empty:
            return Brief("Nothing to trade", facts, notes=self.attrs["notes"])
        table = replace(self.shown_table(_MOST_ROWS), title="")
        return Brief(counted(len(self), "order"), facts, [table], self.attrs["notes"])

    def _is_as_made(self) -> bool:
        """A table that was changed in place is shown by pandas, so that no change is hidden."""
        return (
            self.columns.tolist() == _COLUMNS
            and all(dtype.kind in "if" for dtype in self.dtypes.iloc[:-1])
            and {"date", "cash", "notes"} <= self.attrs.keys()
        )

    def __repr__(self) -> str:
        return self._brief().text() if self._is_as_made() else super().__repr__()

    def _repr_html_(self) -> str | None:
        return self._brief().html() if self._is_as_made() else super()._repr_html_()  # type: ignore[misc]
