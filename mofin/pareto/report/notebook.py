"""A front in a notebook, and in a workbook."""

from collections.abc import Hashable, Iterator

import pandas as pd

from mofin.core import capitalised, counted, evenly_spaced
from mofin.market import period_label
from mofin.objectives import FRACTION, NO_UNIT
from mofin.pareto.data import FrontData
from mofin.pareto.report.parts import parts_text
from mofin.pareto.report.score_sets import tests_of
from mofin.reporting import (
    Brief,
    Column,
    SortableTable,
    Table,
    format_value,
    sheet_of,
    sortable_table_of,
)

_MOST_ROWS = 7


def front_brief(front: FrontData) -> Brief:
    """Return some rows of a front beside its baselines, from what has been computed already.

    Args:
        front: The front.
    """
    facts = {}
    for stretch, returns in zip(
        front.stretches, [front.returns, front.holdout_returns], strict=True
    ):
        if returns is not None and len(returns) and isinstance(returns.index, pd.DatetimeIndex):
            facts[capitalised(stretch)] = period_label(returns.index)
    return Brief(_title(front), facts, [_short_table(front)] if len(front) else [], front.notes)


def _title(front: FrontData) -> str:
    noun = f"exact {front.kind.noun}" if front.exact else front.kind.noun
    return f"{'Selection' if front.is_selection else 'Front'} of {counted(len(front), noun)}"


def _short_table(front: FrontData) -> Table:
    labels = front.scores.index.tolist()
    rows = set(evenly_spaced(len(front), _MOST_ROWS))
    if front.chosen in labels:
        rows.add(labels.index(front.chosen))
    columns = [*_score_columns(front, front.scores, front.holdout), *_test_columns(front)]
    lines = [
        [
            f"{labels[row]} (chosen)" if labels[row] == front.chosen else str(labels[row]),
            *_cells(columns, row),
            parts_text(front, row, front.kind.parts_in_terminal),
        ]
        for row in sorted(rows)
    ]
    if front.baselines is not None:
        beside = _score_columns(front, front.baselines, front.holdout_baselines)
        blanks = [""] * (len(columns) - len(beside) + 1)
        for row, name in enumerate(front.baselines.index):
            lines.append([str(name), *_cells(beside, row), *blanks])
    header = ["Row", *(column.label for column in columns), capitalised(front.kind.parts_header)]
    caption = (
        f"{len(rows)} of {len(front):,} rows: .scores has all." if len(rows) < len(front) else ""
    )
    return Table(
        "",
        header,
        lines,
        caption,
        words=(0, len(header) - 1),
        terms=SortableTable("", columns).terms,
        muted=range(len(rows), len(lines)),
    )


def _cells(columns: list[Column], row: int) -> list[str]:
    return [format_value(column.values.tolist()[row], column.unit) for column in columns]


def _score_columns(front: FrontData, own: pd.DataFrame, later: pd.DataFrame | None) -> list[Column]:
    columns = _qualified(front, own, "")
    if later is not None:
        columns += _qualified(front, later.reindex(own.index), front.stretches[1])
    return columns


def _qualified(front: FrontData, scores: pd.DataFrame, word: str) -> list[Column]:
    return [
        Column(term.qualified(word), scores[name], term.unit, term.explanation)
        for name, term in front.terms.items()
    ]


def _test_columns(front: FrontData) -> list[Column]:
    return [Column.of(term, front.details[name]) for name, term in tests_of(front).items()]


def front_about(front: FrontData, chosen: Hashable | None) -> Brief:
    """Return the facts and notes of a front's workbook.

    Args:
        front: The front.
        chosen: The label of the chosen row, or None if the front is empty.
    """
    facts = front.shown_facts | ({} if chosen is None else {"Chosen row": str(chosen)})
    return Brief(_title(front), facts, notes=front.notes)


def front_sheets(front: FrontData) -> Iterator[SortableTable]:
    """Yield the tables of a front's workbook.

    Args:
        front: The front.
    """
    ahead = front.shown_expectations
    scores = _score_columns(front, front.scores, front.holdout)
    if ahead is not None:
        scores += _qualified(front, ahead.scores, "expected")
    if front.promised is not None:
        scores += _qualified(front, front.promised, "promised")
    yield SortableTable("Scores", [_labels("Row", front.scores), *scores, *_test_columns(front)])
    unit = FRACTION if front.kind.holds_weights or front.kind.holds_agents else NO_UNIT
    yield sheet_of(front.kind.parts_title, front.solutions, "Row", unit)
    if front.holdings is not None:
        yield sheet_of("Average weights", front.holdings, "Row", FRACTION)
    if front.baselines is not None:
        scores = _score_columns(front, front.baselines, front.holdout_baselines)
        if ahead is not None and ahead.baselines is not None:
            scores += _qualified(front, ahead.baselines.reindex(front.baselines.index), "expected")
        yield SortableTable("Baselines", [_labels("Baseline", front.baselines), *scores])
    for name, extra in front.tables.items():
        yield sortable_table_of(extra.table, capitalised(name), extra.units, extra.caption)


def _labels(heading: str, table: pd.DataFrame) -> Column:
    return Column(heading, table.index.to_series())
