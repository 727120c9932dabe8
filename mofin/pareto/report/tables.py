"""A front as tables of text, for pages and terminals."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from mofin.core import counted, evenly_spaced
from mofin.objectives import Unit
from mofin.pareto.data import FrontData
from mofin.pareto.report.parts import parts_text
from mofin.reporting import Table, format_value, table_of


def front_table(
    front: FrontData,
    rows: Sequence[int],
    title: str = "",
    most_parts: int = 4,
    holdout: bool = True,
) -> Table:
    """Return some solutions' scores, any tests of them, and their main parts.

    Args:
        front: The front.
        rows: The positions of the solutions.
        title: The table's heading.
        most_parts: How many parts of each solution to show at most.
        holdout: Whether to add the scores on a holdout, if the front has one.
    """
    holdout_scores = front.holdout if holdout else None
    tests = _tests_of(front)
    test_results = {name: front.details[name].tolist() for name in tests}

    header = ["#", *front.directions]
    if holdout_scores is not None:
        header += [f"{front.stretches[1]} {name}" for name in front.directions]
    header += [*tests, front.kind.parts_header]

    lines = []
    for row in rows:
        cells = [str(front.scores.index[row]), *_scores_text(front, front.scores.iloc[row])]
        if holdout_scores is not None:
            cells += _scores_text(front, holdout_scores.iloc[row])
        cells += [format_value(test_results[name][row], unit) for name, unit in tests.items()]
        cells.append(parts_text(front, row, most_parts))
        lines.append(cells)
    return Table(title, header, lines, words=(0, len(header) - 1))


def baseline_rows(front: FrontData) -> list[list[str]]:
    """Return the baselines, as further rows of `front_table`.

    Args:
        front: The front.
    """
    if front.baselines is None:
        return []
    untested = ["" for _ in _tests_of(front)]
    lines = []
    for name, scores in front.baselines.iterrows():
        cells = ["", *_scores_text(front, scores)]
        if front.holdout_baselines is not None:
            cells += _scores_text(front, front.holdout_baselines.loc[[name]].iloc[0])
        lines.append([*cells, *untested, str(name)])
    return lines


def extra_tables(front: FrontData) -> list[Table]:
    """Return the tables that a front's producer added.

    Args:
        front: The front.
    """
    return [
        table_of(extra.table, name.capitalize(), extra.units, extra.caption)
        for name, extra in front.tables.items()
    ]


def definitions_table(front: FrontData) -> Table:
    """Return each objective's aim, unit and definition.

    Args:
        front: The front.
    """
    header = ["objective", "aim", "unit", "definition"]
    rows = [
        [axis.name, axis.direction, axis.unit.label, axis.definition] for axis in front.objectives
    ]
    return Table("Objectives", header, rows, words=range(len(header)))


def evenly_spaced_rows(front: FrontData, most: int) -> list[int]:
    """Return the positions of some evenly spaced rows, with the first and the last.

    Args:
        front: The front.
        most: How many at most.
    """
    return evenly_spaced(len(front), most)


def terminal_table(front: FrontData, chosen: int, most_rows: int) -> tuple[Table, int]:
    """Return a short table of a front and its baselines, and the chosen row's place in it.

    Args:
        front: The front.
        chosen: The position of the chosen solution, which is always shown.
        most_rows: How many evenly spaced solutions to show beside it.
    """
    rows = sorted({*evenly_spaced_rows(front, most_rows), chosen})
    title = f"{len(rows)} of {counted(len(front), front.kind.noun)}"
    table = front_table(front, rows, title, front.kind.parts_in_terminal)
    return replace(table, rows=[*table.rows, *baseline_rows(front)]), rows.index(chosen)


def terminal_extra_tables(front: FrontData) -> list[Table]:
    """Return those of `extra_tables` that are short enough to print.

    Args:
        front: The front.
    """
    return extra_tables(front) if front.kind.tables_in_terminal else []


def _tests_of(front: FrontData) -> dict[str, Unit]:
    """The units of the statistical tests that were run on this front, by column of details."""
    return {name: unit for name, unit in front.kind.tests.items() if name in front.details}


def _scores_text(front: FrontData, scores: pd.Series) -> list[str]:
    return [
        format_value(score, axis.unit)
        for axis, score in zip(front.objectives, scores.tolist(), strict=True)
    ]
