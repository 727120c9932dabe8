"""`mofin frontier`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.mandate import ChoiceOptions, ConstraintOptions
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
    limits: ConstraintOptions,
    choice: ChoiceOptions,
    objectives: options.Objectives = "return,volatility",
    points: Annotated[int, typer.Option(help="The most portfolios to find.")] = 100,
    method: Annotated[str, typer.Option(help="auto, exact or nsga2.")] = "auto",
    effort: Annotated[float, typer.Option(help="Scales a search's work and time.")] = 1.0,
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
    rule = Choice(axes_of(frontier_objectives(objectives)), **chosen_by).rule
    search: dict[str, Any] = {"points": points, "method": method, "effort": effort, "seed": seed}
    with output.working("Reading prices"):
        market = data.market(sources)
    with output.working("Finding the frontier"):
        front = mofin.frontier(market, objectives, constraints=constraints, **search)
    chosen = front.choose(**chosen_by)
    page = None
    if out is not None:
        arguments = {"sources": sources, "objectives": objectives, **search}
        arguments |= asdict(data) | asdict(limits) | asdict(choice)
        files = csv_files({"chosen": chosen.to_frame("weight")}) | front.files()
        report = front_page(front, chosen)
        page = save_run(out, "frontier", arguments, market, report, files, chosen=chosen.name)
    if json:
        output.say_json(_document(front, chosen))
    else:
        _print(front, chosen, rule)
        output.say()
        output.say(
            f"Page: {page}" if page else "Add --out DIR for an interactive page and CSV files."
        )


def _document(front: "Front", chosen: "pd.Series") -> dict[str, Any]:
    return {
        "objectives": [axis._asdict() for axis in front.objectives],
        "exact": front.exact,
        "facts": front.facts,
        "notes": front.notes,
        "chosen": {"row": chosen.name, "weights": chosen.to_dict()},
        "scores": output.records(front.scores),
        "solutions": output.records(front.solutions),
    }


def _print(front: "Front", chosen: "pd.Series", rule: str) -> None:
    import numpy as np

    from mofin.pareto.page import front_table, parts, scores_text

    picked = front.scores.index.tolist().index(chosen.name)
    spread = np.linspace(0, len(front) - 1, _ROWS_SHOWN).round().astype(int).tolist()
    rows = sorted({*spread, picked})
    table = front_table(front, rows, f"{len(rows)} of {len(front)} portfolios", most_parts=3)
    baselines = [] if front.baselines is None else front.baselines.iterrows()
    beside = [["", *scores_text(front, scores), str(name)] for name, scores in baselines]
    output.say_facts(front.facts, front.notes)
    output.say_table(replace(table, rows=[*table.rows, *beside]), marked=rows.index(picked))
    weights = parts(front, picked, len(chosen))
    output.say()
    output.say(f"Chosen by {rule}: portfolio {chosen.name}", "bold cyan")
    output.say(", ".join(f"{name} {text}" for name, _, text in weights))
