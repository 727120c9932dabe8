"""What a front's page shows of each row when it is picked."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from mofin.core import capitalised
from mofin.pareto.data import FrontData
from mofin.pareto.kinds import SETTING
from mofin.pareto.report.figures import solution_name
from mofin.pareto.report.finding import Verdicts
from mofin.pareto.report.parts import part_lists
from mofin.pareto.report.risk import risk_breakdowns
from mofin.pareto.report.score_sets import score_sets, tests_of
from mofin.reporting import Command, ExplorerPoint, Table, format_value, orders_command_for

_MOST_BASELINES = 2  # the table of baselines has them all


def explorer_points(
    front: FrontData, orders: Command | None, curves: Sequence[Sequence[float | None]] | None
) -> list[ExplorerPoint]:
    """Return what to show of each row.

    Args:
        front: The front.
        orders: The command that follows its saved run, if it is being saved.
        curves: Each row's curve through time, if it has one.
    """
    verdicts = Verdicts(front)
    score_tables = _score_tables(front)
    breakdowns = risk_breakdowns(front)
    downloads = _downloads(front)
    return [
        ExplorerPoint(
            label=str(label),
            name=solution_name(front, label),
            verdict=verdicts.of(row),
            scores=score_tables[row],
            part_lists=part_lists(front, row),
            command=command_for_row(front, label, orders),
            download=downloads[row],
            breakdowns=[tables[row] for tables in breakdowns],
            curve=None if curves is None else curves[row],
        )
        for row, label in enumerate(front.scores.index.tolist())
    ]


def command_for_row(front: FrontData, label: Hashable, orders: Command | None) -> Command:
    """Return the command that gives one row's orders, or else the Python that uses that row.

    Args:
        front: The front.
        label: The row's label.
        orders: The command that follows its saved run. Unless given, it has blanks to fill in.
    """
    # Only rows that were scored on prices can be traded. The settings of a user's own function
    # have no strategy that mofin knows, and so no holdout.
    is_traded = (front.holdout if front.kind is SETTING else front.returns) is not None
    gives_orders = front.kind.gives_orders and (is_traded or front.kind.holds_weights)
    if not gives_orders or not isinstance(label, Integral):  # --row takes a number
        return Command("In Python", front.kind.in_python.format(label=repr(label)))
    orders = orders or orders_command_for()
    return replace(orders, text=f"{orders.text} --row {label}")


def _score_tables(front: FrontData) -> list[Table]:
    """For each row: a line per objective with the baselines' under it, and a column per stretch."""
    sets = score_sets(front)
    terms = list(front.terms.values())
    tests = tests_of(front)
    header = ["", *(capitalised(each.name) for each in sets)]
    meanings = {term.label: term.explanation for term in [*terms, *tests.values()]}
    meanings |= dict(zip(header[1:], (each.meaning for each in sets), strict=True))
    meanings = {label: meaning for label, meaning in meanings.items() if meaning}

    baselines = [] if front.baselines is None else front.baselines.index[:_MOST_BASELINES].tolist()
    baseline_lines = [
        [
            [
                str(baseline),
                *(
                    format_value(each.baselines[name].get(baseline), term.unit)
                    if each.baselines is not None
                    else ""
                    for each in sets
                ),
            ]
            for baseline in baselines
        ]
        for name, term in zip(front.directions, terms, strict=True)
    ]
    stride = len(baselines) + 1
    muted = [line for line in range(len(terms) * stride) if line % stride]
    scores = np.stack([each.rows.to_numpy(float) for each in sets], axis=-1).tolist()
    results = {name: front.details[name].tolist() for name in tests}
    tested_set = -1 if front.kind.holdout_helps_choose else 0

    tables = []
    for row, of_objectives in enumerate(scores):
        lines = []
        for term, of_sets, beside in zip(terms, of_objectives, baseline_lines, strict=True):
            lines += [[term.label, *(format_value(score, term.unit) for score in of_sets)], *beside]
        for name, term in tests.items():
            cells = [""] * len(sets)
            cells[tested_set] = format_value(results[name][row], term.unit)
            lines.append([term.label, *cells])
        tables.append(Table("", header, lines, terms=meanings, muted=muted))
    return tables


def _downloads(front: FrontData) -> list[list[Sequence[object]]]:
    """Each row's solution as lines of CSV, with every digit."""
    kind = front.kind
    names = [str(name) for name in front.solutions.columns]
    header = ["ticker" if kind.is_weighted else "name", kind.part_name]
    downloads = []
    for values in front.solutions.astype(object).to_numpy().tolist():
        lines: list[Sequence[object]] = [header]
        for name, value in zip(names, values, strict=True):
            if not (kind.is_weighted and value == 0):
                is_number = isinstance(value, int | float) and np.isfinite(value)
                lines.append([name, value if is_number else format_value(value)])
        downloads.append(lines)
    return downloads
