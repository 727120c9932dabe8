"""What an allocator adds to the tear sheet."""

import pandas as pd

from mofin.bandits.losses import ROUNDING
from mofin.bandits.records import AllocationRecords
from mofin.objectives import ANNUAL, FRACTION
from mofin.reporting import (
    Block,
    Chart,
    Row,
    Table,
    largest_weights,
    series,
    style,
    table_of,
    weights_in_words,
)

_LOSS_LABELS = {
    "return": "Return, yearly",
    "downside": "Downside, yearly",
    "cost": "Cost, yearly",
    "gini": "Gini index",
}
_MOST_ARMS = 12
_MOST_DATES = 500
# The mean of the first few bars is noise and would dwarf the rest, so the first 1/20 is left off.
_BURN_IN_DIVISOR = 20


def allocation_finding(records: AllocationRecords) -> str:
    """Return whether it beat equal weight by its own measure, and what it holds now.

    Args:
        records: What the allocator recorded.
    """
    outcome = "beat" if records.parts["gini"].iloc[0] < -ROUNDING else "did not beat"
    return (
        f"By its own measure, the Gini index of return, downside and cost, it {outcome} equal "
        f"weight. Its latest mixture is {weights_in_words(records.mixture.iloc[-1])}."
    )


def allocation_blocks(records: AllocationRecords, weights: pd.DataFrame) -> list[Block]:
    """Return the mixture and the Gini index over time, each beside its table.

    Args:
        records: What the allocator recorded.
        weights: The weights after every bar, dates by arms.
    """
    return [
        Row([_mixture_chart(records), largest_arms_table(records, weights)], wide_first=True),
        Row([_gini_chart(records), losses_table(records)], wide_first=True),
    ]


def losses_table(records: AllocationRecords) -> Table:
    """Return the three losses and their Gini index, beside equal weight's.

    Args:
        records: What the allocator recorded.
    """
    return table_of(
        records.parts.T.rename(index=_LOSS_LABELS).rename_axis("").reset_index(),
        "The three losses",
        dict.fromkeys(records.parts.index, ANNUAL),
        "Means over what was held, before diversification. The Gini index weighs the gaps to "
        "equal weight, the worst gap most: below zero is better.",
    )


def largest_arms_table(records: AllocationRecords, weights: pd.DataFrame) -> Table:
    """Return the largest weights of the latest mixture, beside those arms' mean weights.

    Args:
        records: What the allocator recorded.
        weights: The weights after every bar, dates by arms.
    """
    latest = largest_weights(records.mixture.iloc[-1], _MOST_ARMS)
    table = pd.DataFrame({"Latest": latest, "Average": weights.mean()[latest.index]})
    return table_of(
        table.rename_axis("Holding").reset_index(),
        "Largest shares",
        dict.fromkeys(table.columns, FRACTION),
    )


def _mixture_chart(records: AllocationRecords) -> Chart:
    largest = largest_weights(records.mixture.mean(), _MOST_ARMS).index
    others = records.mixture.drop(columns=largest).sum(axis=1).rename("others")
    weights = pd.concat([records.mixture[largest], others], axis=1)
    figure = series.stacked(series.evenly_thinned(weights, _MOST_DATES), FRACTION)
    return Chart("Mixture", figure, "After each trade.")


def _gini_chart(records: AllocationRecords) -> Chart:
    burn_in = len(records.gini) // _BURN_IN_DIVISOR
    settled = series.evenly_thinned(records.gini.iloc[burn_in:], _MOST_DATES)
    return Chart(
        "Gini index",
        series.lines(settled, [style.MAIN, *style.OTHERS], unit=ANNUAL),
        "Of the mean losses up to each date, less equal weight's. Lower is better.",
    )
