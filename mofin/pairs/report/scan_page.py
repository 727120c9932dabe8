"""What a scan found, for a terminal or a page."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Note, NoteKind, counted
from mofin.market import Market, is_priced
from mofin.objectives import NO_UNIT
from mofin.pairs.formation.significance import SIGNIFICANCE_LEVEL
from mofin.pareto import CHOSEN_UNTIL
from mofin.reporting import (
    Column,
    Facts,
    Figure,
    Gallery,
    Notes,
    Page,
    SortableTable,
    Table,
    Term,
    series,
    term_for,
    written_out,
)

_MAX_PAIRS_LISTED = 2000
_MAX_PAIRS_DRAWN = 100
_MAX_POINTS_PER_CHART = 1000
_BAND = 2  # the level of |z| that is drawn
_TERMS = {
    "a": Term("A", "The asset whose log price is regressed on B's.", NO_UNIT),
    "b": Term("B", "The asset that hedges it.", NO_UNIT),
    "hedge_ratio": Term("Hedge ratio", "The money sold of B for each 1 bought of A.", NO_UNIT),
    "caveat": Term("Caveat", "Why the pair may not be tradable, whatever its test says.", NO_UNIT),
}
_IN_SAMPLE = Note(
    "In sample. A p-value allows for neither the number of pairs nor shifts in volatility.",
    NoteKind.HINDSIGHT,
)


class ScanSummary(NamedTuple):
    """A scan in words.

    Attributes:
        facts: The data, and how many pairs passed.
        notes: What to know before trusting that.
    """

    facts: dict[str, str]
    notes: list[str]


def scan_table(pairs: pd.DataFrame, most: int) -> Table:
    """Return the first pairs of a scan as text.

    Args:
        pairs: The table from `scan`.
        most: The most pairs to show.
    """
    return written_out(_first_pairs(pairs, most))


def _first_pairs(pairs: pd.DataFrame, most: int) -> SortableTable:
    shown = pairs.head(most).drop(columns=["distance", "lags", CHOSEN_UNTIL])
    periods_per_year = pairs.attrs.get("periods_per_year")
    columns = [
        Column.of(_TERMS.get(str(name)) or term_for(str(name), periods_per_year), values)
        for name, values in shown.items()
    ]
    tested = counted(len(pairs), "pair")
    is_whole = len(shown) == len(pairs)
    return SortableTable(tested if is_whole else f"The first {len(shown):,} of {tested}", columns)


def scan_facts(pairs: pd.DataFrame) -> ScanSummary:
    """Return what a scan found, and what to know about it.

    Args:
        pairs: The table from `scan`, with its `attrs`.
    """
    passed = (pairs["p_value"] < SIGNIFICANCE_LEVEL).sum()
    by_chance = len(pairs) / (1 / SIGNIFICANCE_LEVEL)
    facts = {
        "Data": pairs.attrs["data"],
        f"p below {SIGNIFICANCE_LEVEL}": (
            f"{passed:,} of {counted(len(pairs), 'pair')}; "
            f"chance alone gives {by_chance:,.0f} or more"
        ),
    }
    if pairs.attrs["resamples"]:
        discoveries = (pairs["q_value"] <= SIGNIFICANCE_LEVEL).sum()
        facts[f"q at most {SIGNIFICANCE_LEVEL}"] = (
            f"{discoveries:,}, calibrated on sign-flipped markets"
        )
    return ScanSummary(facts, [*pairs.attrs["notes"], _IN_SAMPLE])


def scan_page(pairs: pd.DataFrame, market: Market) -> Page:
    """Return a page of the first pairs of a scan, each with its spread.

    Args:
        pairs: The table from `scan`, with its `attrs`.
        market: The prices that were scanned.
    """
    shown = pairs[["a", "b", "hedge_ratio"]].head(_MAX_PAIRS_DRAWN)
    close = market.close.where(is_priced(market.close.to_numpy()))
    figures = [
        _spread_figure(close[a], close[b], hedge_ratio)
        for a, b, hedge_ratio in shown.itertuples(index=False)
    ]
    gallery = Gallery(
        _first_pairs(pairs, _MAX_PAIRS_LISTED),
        figures,
        "Click a pair above to see its spread. The z-score is its distance from its mean, in "
        "standard deviations.",
        names=[f"{a}/{b}" for a, b in zip(shown["a"], shown["b"], strict=True)],
        undrawn=f"Only the first {_MAX_PAIRS_DRAWN} pairs have a chart.",
    )
    facts, notes = scan_facts(pairs)
    subtitle = "The Engle-Granger test of cointegration, on log prices"
    return Page("Pairs scan", subtitle, [Facts(facts), Notes(notes), gallery], _finding(pairs))


def _finding(pairs: pd.DataFrame) -> str:
    tested = counted(len(pairs), "pair")
    if pairs.attrs["resamples"]:
        found = int((pairs["q_value"] <= SIGNIFICANCE_LEVEL).sum())
        count = (
            f"Of {tested}, {f'{found:,}' if found else 'none'} reverted to a mean by more than "
            "luck explains, allowing for how many were tested."
        )
    else:
        passed = int((pairs["p_value"] < SIGNIFICANCE_LEVEL).sum())
        count = (
            f"Of {tested}, {passed:,} passed the test of reverting to a mean, where luck alone "
            f"would pass about {len(pairs) * SIGNIFICANCE_LEVEL:,.0f} or more."
        )
    if pairs.empty or pairs["caveat"].iloc[0]:
        return count
    a, b, p_value = pairs.iloc[0][["a", "b", "p_value"]]
    return f"{count} The strongest is {a}/{b}, with a p-value of {p_value:.2g} in sample."


def _spread_figure(prices_a: pd.Series, prices_b: pd.Series, hedge_ratio: float) -> Figure:
    spread = (prices_a.map(np.log) - hedge_ratio * prices_b.map(np.log)).dropna()
    z = (spread - spread.mean()) / spread.std()
    return series.z_scores(z.to_frame("spread"), [_BAND], _MAX_POINTS_PER_CHART)
