"""The blocks that an agent adds to a tear sheet, from plain tables."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from mofin.backtesting import METRIC_UNITS
from mofin.objectives import FRACTION
from mofin.reporting import Block, Chart, Row, Table, series, style, table_of
from mofin.rl.history import (
    CONFLICT_COLUMN,
    TRAINING,
    VALIDATION,
    best_round,
    objective_label,
    score_column,
    utility_column,
    weight_column,
)

_CHARTS_PER_ROW = 2


def learning_charts(
    history: pd.DataFrame, objectives: Sequence[str], score_caption: str, keeps_a_round: bool
) -> list[Block]:
    """Return rows of learning curves, and of what any balancer did.

    Args:
        history: An agent's rounds of training.
        objectives: Their names.
        score_caption: What an objective's score is.
        keeps_a_round: Whether the agent is the best of these rounds, and was not fitted again.
    """
    kept = history.index[best_round(history)] if keeps_a_round else None
    chart = partial(_chart, history, kept)
    periods = (TRAINING, VALIDATION)
    utilities = {utility_column(period): period for period in periods}
    caption = "The objectives, mixed by preference. "
    caption += "The dotted line is the agent kept." if keeps_a_round else "It then learnt on both."
    charts = [chart("Learning: utility", utilities, caption)]
    for name in objectives:
        scores = {score_column(period, name): period for period in periods}
        charts.append(chart(f"Learning: {objective_label(name)}", scores, score_caption))
    if CONFLICT_COLUMN in history:  # a DQN has no balancer
        weights = {weight_column(name): name for name in objectives}
        caption = "Each gradient's share of the update."
        charts.append(chart("Balancer's weights", weights, caption))
        conflict = {CONFLICT_COLUMN: "cosine"}
        caption = "The least cosine: −1 is opposite, 1 alike."
        charts.append(chart("Conflict between gradients", conflict, caption))
    starts = range(0, len(charts), _CHARTS_PER_ROW)
    return [Row(charts[start : start + _CHARTS_PER_ROW]) for start in starts]


def inputs_table(inputs: pd.DataFrame) -> Table:
    """Return which inputs a shared policy acts on, for a page or a terminal.

    Args:
        inputs: An agent's `inputs`.
    """
    caption = (
        "The agent holds the sum of these, within its limits. Size is the mean gross exposure that "
        "each asked for on the bars that it learnt from."
    )
    return table_of(inputs, "Inputs", {"size": FRACTION, "share": FRACTION}, caption)


def seeds_table(seeds: pd.DataFrame) -> Table:
    """Return how each seed did, for a page or a terminal.

    Args:
        seeds: The table that `best_of_seeds` records.
    """
    caption = "The agent kept is the best on validation. The other columns are from the test bars."
    return table_of(seeds, "Seeds", METRIC_UNITS, caption)


def _chart(
    history: pd.DataFrame, kept: int | None, title: str, labels: Mapping[str, str], caption: str
) -> Chart:
    """The columns in `labels` against the steps, with the round that was kept marked."""
    steps = history.index.tolist()
    table = history[list(labels)].rename(columns=labels)
    figure = series.lines(table, [style.MAIN, style.HIGHLIGHT, *style.MANY])
    figure["layout"]["xaxis"] = style.axis("steps", range=[0, int(steps[-1])])
    if kept is None:
        return Chart(title, figure, caption)
    marker = {
        "type": "line",
        "x0": int(kept),
        "x1": int(kept),
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": style.MUTED, "dash": "dot", "width": 1},
    }
    figure["layout"]["shapes"] = [marker]
    return Chart(title, figure, caption)
