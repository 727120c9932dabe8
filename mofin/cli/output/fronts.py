"""Saving and printing a front."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mofin.cli.destination import save_elsewhere
from mofin.cli.invocation import Invocation
from mofin.cli.output.documents import json_row, json_rows, print_json
from mofin.cli.output.terminal import (
    CHOSEN_STYLE,
    print_explanations,
    print_facts,
    print_line,
    print_page_path,
    print_prose,
    print_table,
)
from mofin.core import InfeasibleError

if TYPE_CHECKING:
    import pandas as pd

    from mofin.market import Market
    from mofin.pareto import Front
    from mofin.workflows import RowChoice, RunRecord

_ROWS_SHOWN = 12
_BASKETS_SHOWN = 15
_LEGS_SHOWN = 6


def report_front(
    invocation: Invocation,
    market: "Market",
    front: "Front",
    choice: "RowChoice",
    rule: str,
    save_chosen: "Callable[[Path, pd.Series], object] | None" = None,
) -> Path | None:
    """Choose a row of a front, and save and print both.

    Args:
        invocation: It says where to save, and how to print.
        market: The prices, for the run's record.
        front: The result.
        choice: It picks the row.
        rule: What the printed line calls that choice.
        save_chosen: Given the run's folder and the row, saves more of that row.

    Returns:
        The path of the page, if one was saved.
    """
    try:
        chosen = choice.pick(front)
    except InfeasibleError as error:
        if front.kind.is_quick_to_find:
            raise
        # It took long to find, and the limit could not be checked before.
        write = _writer(invocation, market, front, chosen=None)
        page_path = invocation.save(write) if invocation.out else save_elsewhere(write)
        if page_path is None:
            raise
        raise ValueError(f"{error} The front is saved in {page_path.parent}.") from error
    write_front = _writer(invocation, market, front, chosen)

    def write_both(folder: Path) -> Path:
        page = write_front(folder)
        if save_chosen is not None:
            save_chosen(folder, chosen)
        return page

    page_path = invocation.save(write_both)
    if invocation.json:
        document = _front_document(front)
        document["chosen"] = {"row": chosen.name, f"{front.kind.part_name}s": json_row(chosen)}
        document["rule"] = rule
        if invocation.arguments.get("stability") and front.ranges and front.ranges.bands:
            table = front.stability(chosen)
            document["stability"] = {"moved": table.attrs["moved"], "weights": _named_rows(table)}
        document["solutions"] = json_rows(front.solutions)
        print_json(document)
    else:
        _print_front(front, chosen, rule)
        if page_path is not None:
            _print_next_step(front, chosen, page_path.parent, invocation.record(market))
        print_page_path(page_path)
    return page_path


def report_baskets(invocation: Invocation, market: "Market", front: "Front") -> None:
    """Save and print a front of baskets, from which none is chosen.

    Args:
        invocation: It says where to save, and how to print.
        market: The prices, for the run's record.
        front: What `search` or `select` gave.
    """
    from mofin.pareto import evenly_spaced_rows, explanations, front_table

    page_path = invocation.save(_writer(invocation, market, front, chosen=None))
    if invocation.json:
        legs = [weights[weights != 0].to_dict() for _, weights in front.solutions.iterrows()]
        print_json(_front_document(front) | {"solutions": legs})
        return
    rows = evenly_spaced_rows(front, len(front) if front.is_selection else _BASKETS_SHOWN)
    title = f"{len(rows)} of {len(front)} baskets"
    print_facts(front.facts, front.notes)
    print_table(front_table(front, rows, title, most_parts=_LEGS_SHOWN, holdout=False))
    print_explanations(explanations(front))
    print_page_path(page_path)


def _writer(
    invocation: Invocation, market: "Market", front: "Front", chosen: "pd.Series | None"
) -> Callable[[Path], Path]:
    from mofin.workflows import save_front

    return lambda folder: save_front(folder, front, invocation.record(market), chosen)


def _front_document(front: "Front") -> dict[str, Any]:
    """What every front has, for JSON."""
    return {
        "objectives": [axis.to_json() for axis in front.objectives],
        "exact": front.exact,
        "facts": front.shown_facts,
        "notes": front.notes,
        "scores": json_rows(front.scores),
        "holdout": None if front.holdout is None else json_rows(front.holdout),
        "expected": None if front.expected is None else json_rows(front.expected),
        "details": json_rows(front.details),
        "baselines": _named_rows(front.baselines),
        "expected_baselines": _named_rows(front.expected_baselines),
        "landmarks": _landmarks_document(front),
        **_promises_document(front),
        **{name: json_rows(extra.table) for name, extra in front.tables.items()},
    }


def _promises_document(front: "Front") -> dict[str, Any]:
    if front.promised is None or front.review is None:
        return {}
    return {
        "promised": json_rows(front.promised),
        "promised_baselines": _named_rows(front.promised_baselines),
        "low": json_rows(front.review.low),
        "high": json_rows(front.review.high),
        "finding": front.review.finding,
    }


def _named_rows(table: "pd.DataFrame | None") -> dict[str, Any] | None:
    if table is None:
        return None
    return dict(zip(map(str, table.index), json_rows(table), strict=True))


def _landmarks_document(front: "Front") -> dict[str, Any] | None:
    if front.landmarks is None:
        return None
    return {
        "weights": _named_rows(front.landmarks.weights),
        "scores": _named_rows(front.landmarks.scores),
        "expected": _named_rows(front.landmarks.expected),
        "holdout": _named_rows(front.landmarks.holdout),
    }


def _print_next_step(front: "Front", chosen: "pd.Series", run: Path, record: "RunRecord") -> None:
    from mofin.pareto import command_for_row
    from mofin.workflows import orders_command

    command = command_for_row(front, chosen.name, orders_command(run, record))
    print_line()
    print_line(f"{command.title}: {command.text}")


def _print_front(front: "Front", chosen: "pd.Series", rule: str) -> None:
    from mofin.pareto import (
        expected_text,
        explanations,
        parts_text,
        rule_meaning,
        stability_text,
        terminal_extra_tables,
        terminal_table,
    )

    position = front.position_of(chosen)
    table, marked_row = terminal_table(front, position, _ROWS_SHOWN)
    print_facts(front.shown_facts, front.notes)
    print_table(table, marked=marked_row)
    print_explanations(explanations(front))
    for extra_table in terminal_extra_tables(front):
        print_table(extra_table)
    if front.review is not None:
        print_line()
        print_prose(front.review.finding, "bold")
    print_line()
    heading = f"Chosen by {rule}: {front.kind.noun} {chosen.name}"
    meaning = rule_meaning(rule, front.objectives)
    print_prose(f"{heading}, {meaning}" if meaning else heading, CHOSEN_STYLE)
    print_prose(parts_text(front, position))
    if expected := expected_text(front, position):
        print_prose(expected)
    # They take many more solves, so they are shown only where something has needed them already.
    if front.ranges_are_computed or front.defers_ranges:
        print_prose(stability_text(front, position))
