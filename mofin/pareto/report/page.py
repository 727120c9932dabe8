"""A front's page: its facts and notes, a point-by-point explorer, and its tables."""

from collections.abc import Sequence

from mofin.core import counted
from mofin.pareto.data import FrontData
from mofin.pareto.report.figures import history_chart, solution_name, tradeoffs_of
from mofin.pareto.report.parts import ranged_parts, stability_text
from mofin.pareto.report.tables import (
    baseline_rows,
    baselines_table,
    definitions_table,
    extra_tables,
    fitting_table,
    front_table,
)
from mofin.reporting import Block, Chart, Explorer, ExplorerPoint, Facts, Notes, Page, Table

_MOST_PARTS = 6
_MOST_BASELINE_PARTS = 4
_SCORE_COLUMNS = slice(1, -1)  # those of a front's table between the label and the parts


def page_of(front: FrontData, selected: int | None, risks: Sequence[Table] = ()) -> Page:
    """Return a front's page.

    Args:
        front: The front.
        selected: The position of the solution that it opens on, or None for an empty front.
        risks: Where that solution's risk comes from.
    """
    blocks: list[Block] = [Facts(front.shown_facts), Notes(front.notes)]
    if selected is not None:
        blocks.append(_explorer(front, selected))
    if baselines := baselines_table(front, _MOST_BASELINE_PARTS):
        blocks.append(baselines)
    blocks += [*risks, *extra_tables(front), definitions_table(front)]
    heading = "Selection" if front.is_selection else front.kind.front_title
    title = f"{heading} of {counted(len(front), front.kind.noun)}"
    return Page(title, " · ".join(front.directions), blocks)


def _explorer(front: FrontData, selected: int) -> Explorer:
    noun = front.kind.noun
    every_row = range(len(front))
    tradeoffs = tradeoffs_of(front)
    history = history_chart(front, selected)

    full_table = front_table(front, every_row, f"All {noun}s", _MOST_PARTS)
    shown_table = fitting_table(front, every_row, full_table.title, _MOST_PARTS)

    points = [
        ExplorerPoint(
            name=solution_name(front, label),
            highlight=tradeoffs.highlight(row),
            scores=full_table.rows[row][_SCORE_COLUMNS],
            parts=ranged_parts(front, row),
            remark=stability_text(front, row),
            curve=None if history is None else history.curves[row],
        )
        for row, label in enumerate(front.scores.index)
    ]
    parts_title = front.kind.parts_title
    if front.ranges is not None and front.ranges.bands is not None:
        parts_title += ", and the middle 80% of resamples"
    hint = f"Click a point, or a row of the table below, to see that {noun}."
    title = "Trade-offs"
    if front.review is not None:
        title = "Promised and realised"
        hint = f"{front.review.finding} {hint}"
    return Explorer(
        chart=Chart(title, tradeoffs.figure(selected), hint),
        table=shown_table,
        comparison=_comparison(front, full_table),
        points=points,
        selected=selected,
        parts_title=parts_title,
        history=None if history is None else history.chart,
    )


def _comparison(front: FrontData, table: Table) -> Table:
    """A row per score: a blank for the selected solution, and then each baseline's."""
    baselines = baseline_rows(front)
    baseline_names = [cells[-1] for cells in baselines]
    columns = list(zip(table.header, *baselines, strict=True))
    rows = [[name, "", *scores] for name, *scores in columns[_SCORE_COLUMNS]]
    return Table("", ["", "selected", *baseline_names], rows)
