"""The blocks that an agent adds to a tear sheet, from plain tables."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from mofin.backtesting import METRIC_UNITS
from mofin.core import in_calendar_words
from mofin.objectives import FRACTION, NO_UNIT
from mofin.reporting import (
    Block,
    Chart,
    Column,
    Row,
    SortableTable,
    Table,
    Term,
    series,
    style,
    term_for,
    written_out,
)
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
from mofin.rl.preferences import objective_noun

_CHARTS_PER_ROW = 2
_VALIDATION_UTILITY = Term(
    "Validation utility", "The objectives mixed by preference; higher is better.", NO_UNIT
)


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
    chart = partial(_chart, history, keeps_a_round)
    periods = (TRAINING, VALIDATION)
    charts = [utility_chart(history, keeps_a_round)]
    for name in objectives:
        scores = {score_column(period, name): period for period in periods}
        noun = objective_label(objective_noun(name))
        charts.append(chart(f"Learning: {noun}", scores, score_caption))
    if CONFLICT_COLUMN in history:  # a DQN has no balancer
        weights = {weight_column(name): objective_noun(name) for name in objectives}
        caption = "Each gradient's share of the update."
        charts.append(chart("Balancer's weights", weights, caption))
        conflict = {CONFLICT_COLUMN: "cosine"}
        caption = "The least cosine: −1 is opposite, 1 alike."
        charts.append(chart("Conflict between gradients", conflict, caption))
    starts = range(0, len(charts), _CHARTS_PER_ROW)
    return [Row(charts[start : start + _CHARTS_PER_ROW]) for start in starts]


def utility_chart(history: pd.DataFrame, keeps_a_round: bool) -> Chart:
    """Return the learning curve of the objectives, mixed by preference.

    Args:
        history: An agent's rounds of training.
        keeps_a_round: Whether the agent is the best of these rounds, and was not fitted again.
    """
    utilities = {utility_column(period): period for period in (TRAINING, VALIDATION)}
    caption = "The objectives, mixed by preference. "
    caption += "The dotted line is the agent kept." if keeps_a_round else "It then learnt on both."
    return _chart(history, keeps_a_round, "Learning: utility", utilities, caption)


def inputs_table(
    inputs: pd.DataFrame, periods_per_year: float | None = None, most: int | None = None
) -> Table:
    """Return which inputs a shared policy acts on, for a page or a terminal.

    Args:
        inputs: An agent's `inputs`.
        periods_per_year: Bars in a year.
        most: How many of the largest to show. All unless given.
    """
    shown = inputs.iloc[:most]
    columns = [
        Column("Input", shown["input"].map(lambda name: in_calendar_words(name, periods_per_year))),
        Column("Direction", shown["direction"], explanation="Whether it buys what that favours."),
        Column("Size", shown["size"], FRACTION),
        Column("Share of all", shown["share"], FRACTION),
    ]
    caption = (
        "The agent holds the sum of its inputs, within its limits. Size is the mean gross exposure "
        "that each asked for while it learnt."
    )
    title = "Inputs" if len(shown) == len(inputs) else f"The largest of {len(inputs)} inputs"
    return written_out(SortableTable(title, columns, caption))


def seeds_table(seeds: pd.DataFrame, periods_per_year: float | None = None) -> Table:
    """Return how each seed did, for a page or a terminal.

    Args:
        seeds: The table that `best_of_seeds` records.
        periods_per_year: Bars in a year.
    """
    terms = {
        name: term_for(name, periods_per_year, unit=METRIC_UNITS.get(name))
        for name in seeds.columns
    }
    terms[utility_column(VALIDATION)] = _VALIDATION_UTILITY
    columns = [Column.of(term, seeds[name]) for name, term in terms.items()]
    caption = "The agent kept is the best on validation. The other columns are of the test period."
    return written_out(SortableTable("Seeds", columns, caption))


def _chart(
    history: pd.DataFrame, keeps_a_round: bool, title: str, labels: Mapping[str, str], caption: str
) -> Chart:
    """The columns in `labels` against the steps, with the round that was kept marked."""
    steps = history.index.tolist()
    table = history[list(labels)].rename(columns=labels)
    figure = series.lines(table, [style.MAIN, style.HIGHLIGHT, *style.MANY])
    figure["layout"]["xaxis"] = style.axis("steps", range=[0, int(steps[-1])])
    if not keeps_a_round:
        return Chart(title, figure, caption)
    kept = steps[best_round(history)]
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
