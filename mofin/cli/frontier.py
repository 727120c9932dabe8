"""`mofin frontier`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.mandate import ChoiceOptions, ConstraintOptions, SearchOptions
from mofin.cli.runs import save_run
from mofin.cli.sources import DataOptions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.pareto import Front

_ROWS_SHOWN = 12


@options.grouped
def frontier(
    sources: options.Sources,
    data: DataOptions,
    search: SearchOptions,
    limits: ConstraintOptions,
    choice: ChoiceOptions,
    holdout: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE|DATE", help="Also score on these last bars, kept out of the fit."
        ),
    ] = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Find the best trade-offs between objectives, and choose one portfolio."""
    from mofin.core.store import csv_files
    from mofin.pareto.choosing import Choice
    from mofin.pareto.page import front_page
    from mofin.portfolio.frontiers import frontier_objectives
    from mofin.portfolio.results import axes_of

    # Mistakes in the arguments are reported before anything is downloaded or searched.
    chosen_by, constraints = choice.arguments(), limits.constraints()
    rule = Choice(axes_of(frontier_objectives(search.objectives)), **chosen_by).rule
    is_share = holdout is not None and not holdout[:4].isdigit()
    kept_out = options.fraction(holdout, "--holdout") if holdout and is_share else holdout
    with output.working("Reading prices"):
        market = data.market(sources)
    with output.working("Finding the frontier"):
        front = mofin.frontier(
            market, constraints=constraints, holdout=kept_out, seed=seed, **asdict(search)
        )
    chosen = front.choose(**chosen_by)
    page = None
    if out is not None:
        arguments = {"sources": sources, "holdout": holdout, "seed": seed, **asdict(search)}
        arguments |= asdict(data) | asdict(limits) | asdict(choice)
        files = csv_files({"chosen": chosen.to_frame("weight")}) | front.files()
        report = front_page(front, chosen)
        page = save_run(out, "frontier", arguments, market, report, files, chosen=chosen.name)
    if json:
        output.say_json(_document(front, chosen))
    else:
        _print(front, chosen, rule)
        output.say_page(page)


def _document(front: "Front", chosen: "pd.Series") -> dict[str, Any]:
    return {
        "objectives": [axis._asdict() for axis in front.objectives],
        "exact": front.exact,
        "facts": front.facts,
        "notes": front.notes,
        "chosen": {"row": chosen.name, "weights": chosen.to_dict()},
        "scores": output.records(front.scores),
        "holdout": None if front.holdout is None else output.records(front.holdout),
        "solutions": output.records(front.solutions),
    }


def _print(front: "Front", chosen: "pd.Series", rule: str) -> None:
    import numpy as np

    from mofin.pareto.page import baseline_rows, front_table, parts

    picked = front.scores.index.tolist().index(chosen.name)
    spread = np.linspace(0, len(front) - 1, _ROWS_SHOWN).round().astype(int).tolist()
    rows = sorted({*spread, picked})
    table = front_table(front, rows, f"{len(rows)} of {len(front)} portfolios", most_parts=3)
    output.say_facts(front.facts, front.notes)
    output.say_table(
        replace(table, rows=[*table.rows, *baseline_rows(front)]), marked=rows.index(picked)
    )
    weights = parts(front, picked, len(chosen))
    output.say()
    output.say(f"Chosen by {rule}: portfolio {chosen.name}", "bold cyan")
    output.say(", ".join(f"{name} {text}" for name, _, text in weights))
