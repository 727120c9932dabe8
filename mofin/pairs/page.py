"""The pairs' part of a tear sheet, and the page of a scan."""

import numpy as np
import pandas as pd

from mofin.core import counted
from mofin.market import Market, date_label
from mofin.objectives import FRACTION
from mofin.pairs.results import PairsBacktest
from mofin.reporting import (
    Block,
    Facts,
    Figure,
    Gallery,
    Notes,
    Page,
    Row,
    Table,
    format_value,
    series,
    style,
    table_of,
)

_MOST_VALUES = 250_000
_SCAN_UNITS = {"spread_volatility": FRACTION}
_MOST_PAIRS = 100


def basket_blocks(result: PairsBacktest) -> list[Block]:
    """Results by significance and by basket, each basket's spread, and what is open."""
    blocks: list[Block] = [significance_table(result)]
    if len(result.baskets):
        spreads = {str(name): x for name, x in result.records["spreads"].groupby("basket")}
        trips = {str(name): x for name, x in result.round_trips.groupby("basket")}
        most = int(np.clip(_MOST_VALUES // len(spreads), 100, 1500))
        figures = [
            _spread_figure(
                spreads[name].set_index("date")["z"],
                formed,
                trips.get(name),
                result.metadata["bands"],
                most,
            )
            for name, formed in zip(result.baskets.index, result.baskets["formed"], strict=True)
        ]
        caption = "Click a basket to see its spread. The bars after its formation are shaded."
        blocks.append(Gallery(baskets_table(result), figures, caption, selected=len(figures) - 1))
    return [*blocks, Row(current_tables(result))]


def significance_table(result: PairsBacktest) -> Table:
    """Results by significance."""
    units = {"winning": FRACTION, "mean_return": FRACTION, "profit": "money"}
    caption = "Profits are after each basket's own costs. Returns are on gross value at entry."
    return table_of(result.by_significance.reset_index(names=""), "By significance", units, caption)


def baskets_table(result: PairsBacktest) -> Table:
    """Results by basket and window."""
    legs = result.records["legs"]
    text = (
        (legs["ticker"] + legs["weight"].map(" {:+.0%}".format))
        .groupby(legs["basket"])
        .agg(", ".join)
    )
    table = result.baskets.assign(weights=text)
    return table_of(
        table[["formed", "weights", "p_value", "significant", "round_trips", "profit"]],
        "Baskets",
        {"profit": "money"},
    )


def current_tables(result: PairsBacktest) -> list[Table]:
    """Open positions and tomorrow's orders, for the backtest's own account."""
    money = {"shares": "money", "value": "money"}
    pending = result.pending.rename(columns={"tag": "basket"})[
        ["basket", "ticker", "shares", "reason"]
    ]
    after = f"after {date_label(result.equity.index[-1])}"
    return [
        table_of(
            result.open_positions,
            "Open positions",
            money,
            f"{counted(len(result.open_positions), 'leg')} {after}.",
        ),
        table_of(
            pending,
            "Next orders",
            money,
            f"{counted(len(pending), 'leg')} {after}.",
        ),
    ]


def scan_table(pairs: pd.DataFrame, most: int) -> Table:
    """The first pairs of a scan."""
    shown = pairs.head(most).drop(columns=["distance", "lags"])
    return table_of(
        shown, f"The first {len(shown):,} of {counted(len(pairs), 'pair')}", _SCAN_UNITS
    )


def scan_facts(pairs: pd.DataFrame) -> tuple[dict[str, str], list[str]]:
    """What a scan found, and what to know about it."""
    passed = f"{(pairs['p_value'] < 0.05).sum():,} of {counted(len(pairs), 'pair')}"
    facts = {
        "Data": pairs.attrs["data"],
        "p below 0.05": f"{passed}; chance alone gives {len(pairs) / 20:,.0f} or more",
    }
    if "q_value" in pairs:
        facts["q at most 0.05"] = (
            f"{(pairs['q_value'] <= 0.05).sum():,}, calibrated on sign-flipped markets"
        )
    return facts, [
        *pairs.attrs["notes"],
        "In sample. A p-value allows for neither the number of pairs nor shifts in volatility.",
    ]


def scan_page(pairs: pd.DataFrame, market: Market) -> Page:
    """The first pairs of a scan, each with its spread."""
    figures = []
    for a, b, ratio in pairs[["a", "b", "hedge_ratio"]].head(_MOST_PAIRS).itertuples(index=False):
        spread = (market.close[a].map(np.log) - ratio * market.close[b].map(np.log)).dropna()
        figures.append(
            series.z_scores(((spread - spread.mean()) / spread.std()).to_frame("spread"), [2], 1000)
        )
    facts, notes = scan_facts(pairs)
    gallery = Gallery(scan_table(pairs, _MOST_PAIRS), figures, "Click a pair to see its spread.")
    return Page("Pairs scan", "Engle-Granger on log prices", [Facts(facts), Notes(notes), gallery])


def _spread_figure(
    z: pd.Series,
    formed: pd.Timestamp,
    trips: pd.DataFrame | None,
    bands: dict[str, float | None],
    most: int,
) -> Figure:
    levels = [level for level in (bands["entry"], bands["stop"]) if level is not None]
    figure = series.z_scores(z.to_frame("spread"), levels, most)
    series.shade(figure, formed, z.index[-1], "trading")
    for column, colour, symbol in (
        ("opened", style.HIGHLIGHT, "circle"),
        ("closed", style.INK, "x"),
    ):
        if trips is not None and len(done := trips.dropna(subset=column)):
            dates = pd.DatetimeIndex(done[column])
            words = [
                f"{side}, {reason}: {format_value(x, 'money')}"
                for side, reason, x in done[["side", "reason", "profit"]].itertuples(index=False)
            ]
            figure["data"].append(
                series.marks(
                    z.dropna().reindex(dates, method="ffill"), column, colour, symbol, words
                )
            )
    return figure
