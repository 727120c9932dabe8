"""Where a backtest's return came from, as tables of text."""

import pandas as pd

from mofin.backtesting.analysis.attribution import CASH
from mofin.pareto import totalled_table
from mofin.reporting import Table

_MOST_LINES = 20


def attribution_table(attribution: pd.DataFrame, most: int = _MOST_LINES) -> Table:
    """Return the largest lines of an attribution, with the others added up, and the total.

    Args:
        attribution: What `Backtest.attribution` gave.
        most: How many assets or groups to show.
    """
    caption = (
        f"Over the whole period, against {attribution.attrs['against']}. Weights are averages. "
        "Costs are those of trading, and carry is what borrowing cash or shares cost."
    )
    always_shown = attribution.index[_first_of_the_account(attribution) :]
    if "benchmark_weight" in attribution:
        caption += " Active is gained by overweighting what beat it, or underweighting the rest."
    else:
        attribution = attribution.drop(columns="active")  # it repeats the contribution
    title = f"Return by {attribution.attrs['by']}"
    return totalled_table(attribution, title, caption, most, always_shown)


def attribution_finding(attribution: pd.DataFrame) -> str:
    """Return the total return, and what added most and least to it, in a sentence or two.

    Args:
        attribution: What `Backtest.attribution` gave.
    """
    parts = attribution["contribution"]
    text = f"It returned {parts.sum():z,.1%} over the whole period, after costs."
    held = parts.iloc[: _first_of_the_account(attribution)]
    held = held[held != 0]
    if len(held) < 2:
        return text
    return (
        f"{text} {held.idxmax()} added most to that ({held.max():z,.1%}), and "
        f"{held.idxmin()} least ({held.min():z,.1%})."
    )


def _first_of_the_account(attribution: pd.DataFrame) -> int:
    """The position of the line of cash, which follows the assets and comes before the costs."""
    return attribution.index.tolist().index(CASH)
