"""Saving and printing the results that several commands give."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mofin
from mofin.cli import output
from mofin.cli.mandate import ChoiceOptions
from mofin.cli.runs import save_run
from mofin.core import counted

if TYPE_CHECKING:
    import pandas as pd

    from mofin.backtesting import Backtest
    from mofin.market import Market
    from mofin.pareto import Front
    from mofin.reporting import Table


_ROWS_SHOWN = 12


def finish_front(
    command: str,
    front: "Front",
    choice: ChoiceOptions,
    rule: str,
    market: "Market",
    arguments: dict[str, Any],
    out: Path | None,
    json: bool,
) -> "pd.Series":
    """Save and print a front, and give the row that is chosen from it."""
    from mofin.core import store
    from mofin.pareto import front_page

    try:
        chosen = choice.row_of(front)
    except mofin.InfeasibleError as error:
        if out is None or front.kind == "portfolio":
            raise
        front.save(out)  # it took long to find, and the limit could not be checked before
        raise ValueError(f"{error} The front is saved in {out}.") from error
    page, part = None, "weight" if front.kind == "portfolio" else "value"
    if out is not None:
        files = store.csv_files({"chosen": chosen.to_frame(part)}) | front.files()
        report = front_page(front, chosen)
        page = save_run(out, command, arguments, market, report, files, chosen=chosen.name)
    if json:
        choice_made = {"row": chosen.name, f"{part}s": output.records(chosen.to_frame().T)[0]}
        solutions = {"chosen": choice_made, "solutions": output.records(front.solutions)}
        output.say_json(output.front_document(front) | solutions)
    else:
        _print(front, chosen, rule)
        output.say_page(page)
    return chosen


def _print(front: "Front", chosen: "pd.Series", rule: str) -> None:
    from mofin.pareto import (
        baseline_rows,
        evenly_spaced_rows,
        extra_tables,
        front_table,
        solution_parts,
        stability_text,
    )

    picked = front.position_of(chosen)
    rows = sorted({*evenly_spaced_rows(front, _ROWS_SHOWN), picked})
    table = front_table(
        front,
        rows,
        f"{len(rows)} of {counted(len(front), front.kind)}",
        most_parts=3 if front.kind == "portfolio" else 9,
    )
    output.say_facts(front.facts, front.notes)
    output.say_table(
        replace(table, rows=[*table.rows, *baseline_rows(front)]), marked=rows.index(picked)
    )
    for further in extra_tables(front) if front.kind != "setting" else ():
        output.say_table(further)
    weights = solution_parts(front, picked, len(chosen))
    output.say()
    output.say(f"Chosen by {rule}: {front.kind} {chosen.name}", "bold cyan")
    output.say(", ".join(f"{name} {text}" for name, _, text in weights))
    if vars(front).get("ranges"):  # only where the page has needed them anyway
        output.say(stability_text(front, picked))


def finish_backtest(
    command: str,
    result: "Backtest",
    market: "Market",
    arguments: dict[str, Any],
    out: Path | None,
    json: bool,
    tables: Sequence["Table"] = (),
    extras: Mapping[str, "pd.DataFrame"] | None = None,
) -> None:
    """Save and print a backtest, with any further tables for the terminal and extras for JSON."""
    from mofin.backtesting import (
        compare_with_baselines,
        performance_table,
        tear_sheet,
        trading_table,
        verdict,
    )

    seed, page = arguments["seed"], None
    beside = compare_with_baselines(result, seed)
    if out is not None:
        report = tear_sheet(result, seed, beside)
        page = save_run(out, command, arguments, market, report, result.files())
    if json:
        baselines = beside.summary.iloc[1:].drop(columns="deflated_sharpe")
        frames = {
            "less_equal_weight": beside.less_baseline("strategy").reset_index(),
            "events": result.events,
        }
        document = {
            "facts": result.facts,
            "notes": result.notes,
            "summary": output.records(result.summary().to_frame().T)[0],
            "baselines": dict(zip(baselines.index, output.records(baselines), strict=True)),
        }
        output.say_json(
            document | {name: output.records(x) for name, x in {**frames, **(extras or {})}.items()}
        )
        return
    output.say_facts(result.facts, result.notes)
    for table in (
        performance_table(beside),
        trading_table(result),
        *tables,
    ):
        output.say_table(table)
    output.say()
    output.say(verdict(beside), "bold")
    output.say_page(page)
