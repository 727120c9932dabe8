"""A front's page: its finding, an explorer of its rows, and its tables."""

import numpy as np
import pandas as pd

from mofin.core import capitalised, counted
from mofin.pareto.choosing import losses_of
from mofin.pareto.data import FrontData
from mofin.pareto.indicators import MinMaxScale, has_all_scores
from mofin.pareto.reasons import Reason
from mofin.pareto.report.figures import composition_chart, history_chart, tradeoffs_of
from mofin.pareto.report.finding import finding_of
from mofin.pareto.report.parts import holdings_text, joined_parts, page_parts
from mofin.pareto.report.points import explorer_points
from mofin.pareto.report.score_sets import score_sets, tests_of
from mofin.pareto.report.tables import baselines_table, definitions_table, sortable_extra_tables
from mofin.reporting import (
    Block,
    Column,
    Command,
    Criterion,
    Explorer,
    Facts,
    Notes,
    Page,
    SortableTable,
    Term,
    term_for,
)

_MOST_PARTS = 4
_LIMITED_DETAILS = ("assets", "largest_weight")


def page_of(front: FrontData, selected: int | None, orders: Command | None = None) -> Page:
    """Return a front's page.

    Args:
        front: The front.
        selected: The position of the solution that it opens on, or None for an empty front.
        orders: The command that follows its saved run, if it is being saved.
    """
    blocks: list[Block] = [Notes(front.notes)]
    finding = f"No {front.kind.noun} was found."
    if selected is not None:
        blocks.append(_explorer(front, selected, orders))
        finding = finding_of(front, selected)
    blocks.append(Facts(front.shown_facts))
    if baselines := baselines_table(front, _MOST_PARTS):
        blocks.append(baselines)
    blocks += [*sortable_extra_tables(front), definitions_table(front)]
    subtitle = " · ".join(term.label for term in front.terms.values())
    if "Data" in front.facts:
        subtitle += f". {front.facts['Data']}."
    return Page(_title(front), subtitle, blocks, finding)


def _title(front: FrontData) -> str:
    if len(front) == 1 and front.kind.holds_weights:  # as `optimize` gives
        return ": ".join(filter(None, ["One portfolio", front.facts.get("Method")]))
    heading = "Selection" if front.is_selection else front.kind.front_title
    return f"{heading} of {counted(len(front), front.kind.noun)}"


def _explorer(front: FrontData, selected: int, orders: Command | None) -> Explorer:
    history = history_chart(front, selected)
    return Explorer(
        title="Trade-offs" if front.promised is None else "Promised and realised",
        caption="" if front.review is None else front.review.finding,
        noun=front.kind.noun,
        views=tradeoffs_of(front).views(),
        criteria=_criteria(front, front.reasons.get(front.scores.index[selected])),
        table=_table(front),
        points=explorer_points(front, orders, None if history is None else history.curves),
        selected=selected,
        download_title=front.kind.parts_title if front.kind.is_weighted else "Save",
        composition=composition_chart(front),
        history=None if history is None else history.chart,
    )


def _criteria(front: FrontData, reason: Reason | None) -> list[Criterion]:
    """The objectives, on the scale that `choose` ranks them by, and the size of a portfolio."""
    scores = front.scores.to_numpy(float)
    merits = None if front.merits is None else front.merits.to_numpy(float)
    losses = losses_of(front.objectives, scores, merits)
    is_scored = has_all_scores(losses)
    scaled = (
        MinMaxScale.of(losses[is_scored])(losses) if is_scored.any() else np.zeros(scores.shape)
    )
    limits = {} if reason is None else reason.limits
    shares = {} if reason is None else reason.preference or {}
    criteria = [
        Criterion(
            name,
            Column.of(term, front.scores[name].astype(float)),
            scaled[:, column],
            limits.get(name, (None, None)),
            shares.get(name),
        )
        for column, (name, term) in enumerate(front.terms.items())
    ]
    details = _limited_details(front).items()
    return criteria + [
        Criterion(name, Column.of(term, front.details[name])) for name, term in details
    ]


def _limited_details(front: FrontData) -> dict[str, Term]:
    return {
        name: term_for(name)
        for name in _LIMITED_DETAILS
        if front.kind.holds_weights and name in front.details and name not in front.scores
    }


def _table(front: FrontData) -> SortableTable:
    sets = score_sets(front)
    every_row = range(len(front))
    columns = [Column("Row", front.scores.index.to_series(), explanation="What --row takes.")]
    for each in sets:
        group = capitalised(each.name) if len(sets) > 1 else ""
        columns += [Column.of(term, each.rows[name], group) for name, term in front.terms.items()]
    details = tests_of(front) | _limited_details(front)
    details.pop("largest_weight", None)  # the weights themselves follow
    columns += [Column.of(term, front.details[name]) for name, term in details.items()]
    most_parts = _MOST_PARTS if front.kind.holds_weights else None
    parts = pd.Series([joined_parts(page_parts(front, row, most_parts)) for row in every_row])
    label = front.kind.parts_header if front.kind.holds_weights else front.kind.parts_title
    columns.append(Column(capitalised(label), parts))
    if front.holdings is not None:
        held = pd.Series([holdings_text(front, row, _MOST_PARTS) for row in every_row])
        columns.append(Column("Largest holdings, on average", held))
    caption = "Click a heading to sort by it, and a row to pick it."
    return SortableTable(f"{capitalised(front.kind.noun)}s", columns, caption)
