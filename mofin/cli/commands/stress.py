"""`mofin stress`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.data import DataOptions
from mofin.cli.options.estimates import EstimateOptions
from mofin.cli.options.parsing import parse_named_fractions
from mofin.cli.options.saved_run import opened_run
from mofin.cli.options.side_files import read_side_file
from mofin.cli.output.documents import json_rows, print_json
from mofin.cli.output.terminal import print_facts, print_page_path, print_table


@command
def stress(
    run: Annotated[
        Path,
        typer.Argument(
            metavar="PORTFOLIO", help="A saved frontier or backtest, or a file of weights."
        ),
    ],
    invocation: Invocation,
    data: DataOptions,
    estimates: EstimateOptions,
    choice: ChoiceOptions,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE]", help="The prices. Shocks to a frontier need none."),
    ] = None,
    row: Row = None,
    period: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]START..END", help="Or one year, month or day. Repeatable."),
    ] = None,
    shock: Annotated[
        list[str] | None,
        typer.Option(metavar="A=-20%,B=5%", help="One shock to assets or factors. Repeatable."),
    ] = None,
    unpriced: Annotated[
        str, typer.Option(metavar="error|estimate|flat", help="For an asset with no price then.")
    ] = "error",
    spread: Annotated[
        bool, typer.Option(help="Whether a shock carries to the rest through the covariance.")
    ] = True,
) -> None:
    """Say what a portfolio would have lost in past periods, or would lose under a shock.

    Example: mofin stress run sample:stocks --period 2020-02-19..2020-03-23 --shock AAPL=-20%
    """
    from mofin.market import read_column
    from mofin.pareto import Front
    from mofin.workflows import save_tables

    if not period and not shock:
        raise ValueError("Give a --period such as 2020-03, a --shock such as AAPL=-20%, or both.")
    keywords: dict[str, Any] = {
        "periods": dict(map(_named_period, period or [])),
        "shocks": {text: parse_named_fractions([text], "--shock") for text in shock or []},
        "unpriced": unpriced,
        "spread": spread,
    }
    other_estimates = estimates.estimates()
    is_run = run.expanduser().is_dir()
    front = None
    if is_run:
        with opened_run(run, choice, row, None, data) as saved:
            subject = saved.subject
        front = subject if isinstance(subject, Front) else None
        weights = (
            subject.chosen_solution() if isinstance(subject, Front) else subject.weights.iloc[-1]
        )
    elif choice != ChoiceOptions() or row is not None:
        raise ValueError("--row and the rules that choose are for a frontier, not for weights.")
    else:
        weights = read_side_file(read_column, run)

    market = data.market(sources) if sources else None
    if front is not None and other_estimates is None and (market is not None or not period):
        result = front.stress(market=market, **keywords)
    elif market is None:
        raise ValueError("This needs prices: give a SOURCE after the portfolio.")
    else:
        result = mofin.stress(market, weights, estimates=other_estimates, **keywords)

    def save(folder: Path) -> Path:
        tables = {"stress": result.table, "contributions": result.contributions}
        record = replace(invocation, followed_run=run if is_run else None).record(market)
        return save_tables(folder, tables, result.page(), record)

    page_path = invocation.save(save)
    if invocation.json:
        document = {"notes": result.notes, "scenarios": json_rows(result.table.reset_index())}
        print_json(document | {"contributions": json_rows(result.contributions)})
        return
    print_facts({}, result.notes)
    print_table(result.shown_table())
    if page_path is not None:
        print_page_path(page_path)


def _named_period(text: str) -> tuple[str, str | tuple[str, str]]:
    name, _, dates = text.rpartition("=")
    start, is_pair, end = dates.partition("..")
    return name or dates.replace("..", " to "), (start, end) if is_pair else dates
