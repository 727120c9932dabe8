"""A strategy's excess return by the capital that it starts with, and how that is shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from mofin.objectives import ANNUAL, ANNUAL_TURNOVER, FRACTION, MONEY
from mofin.reporting import (
    Block,
    Brief,
    Briefed,
    Chart,
    Row,
    Table,
    format_value,
    plotted,
    series,
    style,
)

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_KEY = "capacity"
_SCALES = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))
# The columns of the table, with their headings and units.
_COLUMNS = {
    "excess_return": ("Excess return, yearly", ANNUAL),
    "cagr": ("Growth, yearly", ANNUAL),
    "impact": ("Market impact, yearly", ANNUAL),
    "turnover": ("Turnover, yearly", ANNUAL_TURNOVER),
    "largest_trade": ("Largest trade", FRACTION),
}


@dataclass(frozen=True, eq=False, repr=False)
class CapacityCurve(Briefed):
    """What a strategy would have earned with more or less money.

    Attributes:
        table: By starting capital: `excess_return`, which is `cagr` less that of `against`;
            `impact`, the share of equity that it cost a year; `turnover`; and `largest_trade`, as
            a fraction of what usually trades in that asset in a bar.
        limit: The starting capital at which the excess return is gone. It is 0 if the least that
            was tried has none, and infinite if the most still has some.
        against: What the excess is over: cash, or a benchmark.
    """

    table: pd.DataFrame
    limit: float
    against: str

    def describe(self) -> str:
        """Return the finding in a sentence."""
        if self.limit == 0:
            least = _in_words(self.table.index[0])
            return f"It has no excess return over {self.against}, even with a capital of {least}."
        if math.isinf(self.limit):
            most = _in_words(self.table.index[-1])
            return f"Its excess return over {self.against} outlasts a capital of {most}."
        limit = _in_words(self.limit)
        return f"Its excess return over {self.against} is gone at a starting capital of {limit}."

    def shown(self) -> Table:
        """Return the table as text, for a page or a terminal."""
        rows = [
            [
                _in_words(capital),
                *(
                    format_value(self.table.at[capital, name], unit)
                    for name, (_, unit) in _COLUMNS.items()
                ),
            ]
            for capital in self.table.index.tolist()
        ]
        header = ["Capital", *(heading for heading, _ in _COLUMNS.values())]
        caption = f"{self.describe()} The largest trade is against its asset's usual volume."
        return Table("Capacity", header, rows, caption)

    def block(self) -> Block:
        """Return its chart and its table, for a page."""
        return Row([self.shown(), self._chart()], wide_first=True)

    def plot(self) -> "Figure":
        """Return a plotly figure of the excess return by starting capital."""
        return plotted(self._chart().figure)

    def _chart(self) -> Chart:
        excess = self.table[["excess_return"]].set_axis([f"over {self.against}"], axis=1)
        figure = series.lines(excess, [style.MAIN], unit=ANNUAL)
        figure["data"][0]["mode"] = "lines+markers"
        figure["layout"]["xaxis"] = style.axis(
            "starting capital", type="log", dtick=1, tickformat="~s"
        )
        return Chart("Excess return by capital", figure, "A year, after all costs.")

    def keep_in(self, records: dict[str, pd.DataFrame], metadata: dict[str, Any]) -> None:
        """Add it to a backtest, which then saves and shows it.

        Args:
            records: The backtest's.
            metadata: The backtest's.
        """
        records[_KEY] = self.table.reset_index()
        limit = None if math.isinf(self.limit) else self.limit  # JSON has no infinity
        metadata[_KEY] = {"limit": limit, "against": self.against}

    @classmethod
    def kept_in(
        cls, records: Mapping[str, pd.DataFrame], metadata: Mapping[str, Any]
    ) -> Self | None:
        """Return what `keep_in` added to a backtest, or None.

        Args:
            records: The backtest's.
            metadata: The backtest's.
        """
        if _KEY not in records or _KEY not in metadata:
            return None
        kept = metadata[_KEY]
        limit = math.inf if kept["limit"] is None else kept["limit"]
        return cls(records[_KEY].set_index("capital"), limit, kept["against"])

    def _brief(self) -> Brief:
        return Brief("Capacity", tables=[replace(self.shown(), title="")])


def _in_words(money: float) -> str:
    for scale, word in _SCALES:
        if money >= scale:
            return f"{float(f'{money / scale:.3g}'):,g}{word}"
    return format_value(money, MONEY)
