"""Where a portfolio's risk comes from, as tables of text."""

import pandas as pd

from mofin.pareto.risk.contributions import SPECIFIC
from mofin.pareto.risk.lines import REST_OF_BENCHMARK, totalled_table
from mofin.reporting import Table

_MOST_LINES = 12


def risk_table(contributions: pd.DataFrame, most: int = _MOST_LINES) -> Table:
    """Return the largest parts of a portfolio's risk, with the others added up, and the total.

    Args:
        contributions: What `Front.risk_contributions` gave.
        most: How many assets, groups or factors to show.
    """
    caption = "Contributions add up to the annual volatility"
    if "active_contribution" in contributions:
        caption += ", and active ones to the tracking error"
    title = f"Risk of portfolio {contributions.attrs['row']} by {contributions.attrs['by']}"
    always_shown = contributions.index[contributions.index.isin([SPECIFIC, REST_OF_BENCHMARK])]
    sizes = [name for name in ("exposure", "active_exposure") if name in contributions]
    return totalled_table(contributions, title, f"{caption}.", most, always_shown, plain=sizes)
