"""A front as tables of text, for pages and terminals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from mofin.core import capitalised, counted, evenly_spaced
from mofin.objectives import NO_UNIT, Unit, as_unit
from mofin.pareto.data import FrontData
from mofin.pareto.report.parts import joined_parts, parts_text
from mofin.pareto.report.promises import promise_tables
from mofin.pareto.report.score_sets import ScoreSet, score_sets, tests_of
from mofin.reporting import (
    Column,
    SortableTable,
    Table,
    Term,
    format_value,
    own_term,
    table_of,
    term_for,
)

_MOST_COLUMNS = 11  # more would push the weights off the page


def front_table(
    front: FrontData,
    rows: Sequence[int],
    title: str = "",
    most_parts: int = 4,
    holdout: bool = True,
    expected: bool = True,
) -> Table:
    """Return some solutions' scores, any tests of them, and their main parts.

    Args:
        front: The front.
        rows: The positions of the solutions.
        title: The table's heading.
        most_parts: How many parts of each solution to show at most.
        holdout: Whether to add the scores on a holdout, if the front has one.
        expected: Whether to add the scores on forward estimates, if they are not its own.
    """
    sets = score_sets(front, holdout, expected)
    tests = tests_of(front)
    test_results = {name: front.details[name].tolist() for name in tests}
    test_labels = [term.label for term in tests.values()]
    header = ["#", *_score_names(front, sets), *test_labels, _parts_label(front)]

    lines = []
    for row in rows:
        cells = [str(front.scores.index[row])]
        for score_set in sets:
            cells += _scores_text(front, score_set.rows.iloc[row])
        cells += [format_value(test_results[name][row], term.unit) for name, term in tests.items()]
        cells.append(parts_text(front, row, most_parts))
        lines.append(cells)
    return Table(title, header, lines, words=(0, len(header) - 1))


def baseline_rows(front: FrontData, expected: bool = True) -> list[list[str]]:
    """Return the baselines, as further rows of `front_table`.

    Args:
        front: The front.
        expected: Whether that table has the scores on forward estimates.
    """
    if front.baselines is None:
        return []
    tables = [each.baselines for each in score_sets(front, expected=expected)]
    return _named_rows(front, front.baselines.index, tables)


def landmark_rows(front: FrontData, expected: bool = True) -> list[list[str]]:
    """Return the well-known portfolios beside a frontier, as further rows of `front_table`.

    Args:
        front: The front.
        expected: Whether that table has the scores on forward estimates.
    """
    if front.landmarks is None:
        return []
    tables = [each.landmarks for each in score_sets(front, expected=expected)]
    rows = _named_rows(front, front.landmarks.scores.index, tables)
    return [[*cells, term_for(name).noun] for *cells, name in rows]


def baselines_table(front: FrontData, most_parts: int) -> Table | None:
    """Return the baselines and the well-known portfolios, or None if there are none of those.

    Args:
        front: The front.
        most_parts: How many weights of each well-known portfolio to show at most.
    """
    if front.landmarks is None:
        return None
    score_names = _score_names(front, score_sets(front))
    header = ["", *score_names, _parts_label(front)]
    lines = [[name, *scores, ""] for _, *scores, name in baseline_rows(front)]
    all_weights = [weights for _, weights in front.landmarks.weights.iterrows()]
    for (_, *scores, name), weights in zip(landmark_rows(front), all_weights, strict=True):
        lines.append([name, *scores, joined_parts(front.kind.parts(weights, most_parts))])
    caption = (
        "Those with weights are what mofin.optimize gives, on the same estimates and within the "
        "same constraints. One that cannot keep to them, or is undefined here, is left out."
    )
    meanings = {term.noun: term.explanation for term in map(term_for, front.landmarks.scores.index)}
    return Table("Baselines", header, lines, caption, words=(0, len(header) - 1), terms=meanings)


def expected_text(front: FrontData, row: int) -> str:
    """Return what to expect of one solution in a line, or "" if that adds nothing to its scores.

    Args:
        front: The front.
        row: The solution's position.
    """
    if front.shown_expectations is None:
        return ""
    scores = zip(front.terms.values(), front.shown_expectations.scores.iloc[row], strict=True)
    return "Expected: " + ", ".join(
        f"{term.noun} of {term.amount(score)}" for term, score in scores
    )


def extra_tables(front: FrontData) -> list[Table]:
    """Return the tables that a front's producer added.

    Args:
        front: The front.
    """
    added = []
    for name, extra in front.tables.items():
        table = table_of(extra.table, name.capitalize(), extra.units, extra.caption)
        terms = {column: _column_term(front, column, extra.units) for column in table.header}
        meanings = {
            term.label: term.explanation
            for column, term in terms.items()
            if term.explanation and column not in front.directions  # those are explained already
        }
        header = [terms[column].label for column in table.header]
        added.append(replace(table, header=header, terms=meanings))
    return [*promise_tables(front), *added]


def sortable_extra_tables(front: FrontData) -> list[Table | SortableTable]:
    """Return `extra_tables` for a page, on which the producer's can be sorted.

    Args:
        front: The front.
    """
    tables: list[Table | SortableTable] = [*promise_tables(front)]
    for name, extra in front.tables.items():
        columns = [
            Column.of(_column_term(front, str(column), extra.units), values)
            for column, values in extra.table.items()
        ]
        tables.append(SortableTable(name.capitalize(), columns, extra.caption))
    return tables


def definitions_table(front: FrontData) -> Table:
    """Return each objective's label, the name to type for it, its aim and its meaning.

    Args:
        front: The front.
    """
    header = ["Objective", "Name to type", "Better", "Meaning"]
    rows = [
        [term.label, axis.name, "lower" if axis.direction == "min" else "higher", term.explanation]
        for axis, term in zip(front.objectives, front.terms.values(), strict=True)
    ]
    return Table("Objectives", header, rows, words=range(len(header)))


def explanations(front: FrontData) -> list[str]:
    """Return a line on each column of `front_table`, with the name to type for an objective.

    Args:
        front: The front.
    """
    lines = []
    for name, term in front.terms.items():
        if term.explanation:
            typed = "" if name == term.noun else f" ({name})"
            lines.append(f"{term.label}{typed}: {term.explanation}")
    return lines + [f"{term.label}: {term.explanation}" for term in tests_of(front).values()]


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
    expected = len(front_table(front, []).header) <= _MOST_COLUMNS
    table = front_table(front, rows, title, front.kind.parts_in_terminal, expected=expected)
    beside = [*baseline_rows(front, expected), *landmark_rows(front, expected)]
    return replace(table, rows=[*table.rows, *beside]), rows.index(chosen)


def terminal_extra_tables(front: FrontData) -> list[Table]:
    """Return those of `extra_tables` that are short enough to print.

    Args:
        front: The front.
    """
    return extra_tables(front) if front.kind.tables_in_terminal else []


def _score_names(front: FrontData, sets: Sequence[ScoreSet]) -> list[str]:
    terms = front.terms.values()
    return [term.qualified(each.prefix) for each in sets for term in terms]


def _parts_label(front: FrontData) -> str:
    return capitalised(front.kind.parts_header)


def _column_term(front: FrontData, column: str, units: Mapping[str, Unit]) -> Term:
    """The words for a column of a further table. A setting keeps the name that is typed for it."""
    if column in front.directions:
        return front.terms[column]
    if column in front.solutions.columns:
        return own_term(column, front.periods_per_year, unit=as_unit(units.get(column, NO_UNIT)))
    if front.kind.holds_agents and (measure := column.removesuffix(" spread")) != column:
        term = _column_term(front, measure, units)
        return Term(f"Spread of {term.noun}", "", term.unit)
    return term_for(column, front.periods_per_year, unit=units.get(column))


def _named_rows(
    front: FrontData, names: pd.Index, tables: Sequence[pd.DataFrame | None]
) -> list[list[str]]:
    """Rows of `front_table` that have a name in place of a label and parts."""
    untested = ["" for _ in tests_of(front)]
    lines = []
    for name in names:
        cells = [""]
        for table in tables:
            if table is None:
                cells += ["" for _ in front.objectives]
            else:
                cells += _scores_text(front, table.loc[[name]].iloc[0])
        lines.append([*cells, *untested, str(name)])
    return lines


def _scores_text(front: FrontData, scores: pd.Series) -> list[str]:
    return [
        format_value(score, axis.unit)
        for axis, score in zip(front.objectives, scores.tolist(), strict=True)
    ]
