"""`mofin frontier`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mofin
from mofin.cli import options, output
from mofin.cli.estimating import EstimateOptions
from mofin.cli.forecasting import ForecastOptions
from mofin.cli.mandate import ChoiceOptions, ConstraintOptions, SearchOptions
from mofin.cli.runs import save_run
from mofin.cli.sources import DataOptions
from mofin.core import checks

if TYPE_CHECKING:
    import pandas as pd

    from mofin.market import Market
    from mofin.pareto import Front

_ROWS_SHOWN = 12
_COST_BPS = 5.0


@options.grouped
def frontier(
    sources: options.Sources,
    data: DataOptions,
    search: SearchOptions,
    limits: ConstraintOptions,
    estimating: EstimateOptions,
    ahead: ForecastOptions,
    choice: ChoiceOptions,
    cost_bps: Annotated[
        float, typer.Option(help="The cost of trading along a forecast's path.")
    ] = _COST_BPS,
    holdings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your current weights, by ticker.")
    ] = None,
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
    from mofin.market.lists import read_column
    from mofin.pareto import axes_of
    from mofin.pareto.choosing import Choice
    from mofin.portfolio.mandate import Mandate

    # Mistakes in the arguments are reported before anything is downloaded or searched.
    if checks.number("--cost-bps", cost_bps, 0) != _COST_BPS and not ahead.forecast:
        raise ValueError("--cost-bps needs --forecast. Otherwise write net_return:20 for 20 bp.")
    chosen_by, given = choice.arguments(), search.arguments()
    given |= {"constraints": limits.constraints(search), "estimates": estimating.estimates()}
    given |= {"forecast": ahead.model(), "costs": mofin.Costs(0, cost_bps)}
    mandate = Mandate(
        *(given[x] for x in ("objectives", "constraints", "estimates", "horizon", "forecast"))
    )
    rule = Choice(axes_of(mandate.objectives), **chosen_by).rule
    if "holdings" in mandate.needs and holdings is None and not ahead.forecast:
        raise ValueError("Turnover and net_return start from current weights: give --holdings.")
    given["holdings"] = holdings and read_column(holdings)
    kept_out = None if holdout is None else options.share_or_date(holdout)
    market = data.market(sources)
    with output.working("Finding the frontier"):
        front = mofin.frontier(market, holdout=kept_out, seed=seed, **given)
    arguments = {
        "sources": sources,
        "holdout": holdout,
        "holdings": holdings,
        "seed": seed,
        **asdict(search),
    }
    arguments |= asdict(data) | asdict(limits) | asdict(estimating) | asdict(choice)
    arguments |= asdict(ahead) | {"cost_bps": cost_bps}
    finish_front("frontier", front, choice, rule, market, arguments, out, json)


def finish_front(
    command: str,
    front: "Front",
    choice: ChoiceOptions,
    rule: str,
    market: "Market",
    arguments: dict[str, Any],
    out: Path | None,
    json: bool,
) -> None:
    """Save and print a front, and the row that is chosen from it."""
    from mofin.core.store import csv_files
    from mofin.pareto.page import front_page

    try:
        chosen = choice.row_of(front)
    except mofin.InfeasibleError as error:
        if out is None or front.kind == "portfolio":
            raise
        front.save(out)  # it took long to find, and the limit could not be checked before
        raise ValueError(f"{error} The front is saved in {out}.") from error
    page, part = None, "weight" if front.kind == "portfolio" else "value"
    if out is not None:
        files = csv_files({"chosen": chosen.to_frame(part)}) | front.files()
        report = front_page(front, chosen)
        page = save_run(out, command, arguments, market, report, files, chosen=chosen.name)
    if json:
        choice_made = {"row": chosen.name, f"{part}s": output.records(chosen.to_frame().T)[0]}
        solutions = {"chosen": choice_made, "solutions": output.records(front.solutions)}
        output.say_json(output.front_document(front) | solutions)
    else:
        _print(front, chosen, rule)
        output.say_page(page)


def _print(front: "Front", chosen: "pd.Series", rule: str) -> None:
    from mofin.pareto.page import (
        baseline_rows,
        front_table,
        further_tables,
        parts,
        spread_rows,
        stability_text,
    )

    picked = front.scores.index.tolist().index(chosen.name)
    rows = sorted({*spread_rows(front, _ROWS_SHOWN), picked})
    table = front_table(
        front,
        rows,
        f"{len(rows)} of {len(front)} {front.kind}s",
        most_parts=3 if front.kind == "portfolio" else 9,
    )
    output.say_facts(front.facts, front.notes)
    output.say_table(
        replace(table, rows=[*table.rows, *baseline_rows(front)]), marked=rows.index(picked)
    )
    for further in further_tables(front) if front.kind != "setting" else ():
        output.say_table(further)
    weights = parts(front, picked, len(chosen))
    output.say()
    output.say(f"Chosen by {rule}: {front.kind} {chosen.name}", "bold cyan")
    output.say(", ".join(f"{name} {text}" for name, _, text in weights))
    if vars(front).get("ranges"):  # only where the page has needed them anyway
        output.say(stability_text(front, picked))
