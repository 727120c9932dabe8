"""The blocks that an agent adds to a tear sheet, from plain tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mofin.backtesting import METRIC_UNITS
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
    history: pd.DataFrame, objectives: Sequence[str], score_caption: str
) -> list[Block]:
    """Return rows of learning curves, and of what any balancer did.

    Args:
        history: An agent's rounds of training.
        objectives: Their names.
        score_caption: What an objective's score is.
    """
    periods = (TRAINING, VALIDATION)
    utilities = {utility_column(period): period for period in periods}
    caption = "The objectives, mixed by preference. The dotted line is the agent kept."
    charts = [_chart(history, "Learning: utility", utilities, caption)]
    for name in objectives:
        scores = {score_column(period, name): period for period in periods}
        charts.append(_chart(history, f"Learning: {objective_label(name)}", scores, score_caption))
    if CONFLICT_COLUMN in history:  # a DQN has no balancer
        weights = {weight_column(name): name for name in objectives}
        caption = "Each gradient's share of the update."
        charts.append(_chart(history, "Balancer's weights", weights, caption))
        conflict = {CONFLICT_COLUMN: "cosine"}
        caption = "The least cosine: −1 is opposite, 1 alike."
        charts.append(_chart(history, "Conflict between gradients", conflict, caption))
    starts = range(0, len(charts), _CHARTS_PER_ROW)
    return [Row(charts[start : start + _CHARTS_PER_ROW]) for start in starts]


def seeds_table(seeds: pd.DataFrame) -> Table:
    """Return how each seed did, for a page or a terminal.

    Args:
        seeds: The table that `best_of_seeds` records.
    """
    caption = "The agent kept is the best on validation. The other columns are from the test bars."
    return table_of(seeds, "Seeds", METRIC_UNITS, caption)


def _chart(history: pd.DataFrame, title: str, labels: Mapping[str, str], caption: str) -> Chart:
    """The columns in `labels` against the steps, with the round that was kept marked."""
    steps = history.index.tolist()
    kept = steps[best_round(history)]
    table = history[list(labels)].rename(columns=labels)
    figure = series.lines(table, [style.MAIN, style.HIGHLIGHT, *style.MANY])
    figure["layout"]["xaxis"] = style.axis("steps", range=[0, int(steps[-1])])
    marker = {
        "type": "line",
        "x0": kept,
        "x1": kept,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": style.MUTED, "dash": "dot", "width": 1},
    }
    figure["layout"]["shapes"] = [marker]
    return Chart(title, figure, caption)
