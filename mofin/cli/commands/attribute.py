"""`mofin attribute`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.data import DataOptions
from mofin.cli.options.saved_run import opened_run
from mofin.cli.output.documents import json_rows, print_json
from mofin.cli.output.terminal import print_page_path, print_table

if TYPE_CHECKING:
    import pandas as pd

    from mofin.reporting import Table


@command
def attribute(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A saved frontier or backtest.")],
    invocation: Invocation,
    choice: ChoiceOptions,
    row: Row = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="asset, group, a grouping's name, or for risk, factor."),
    ] = None,
    groups: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of ticker and group, in place of the run's."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="For a backtest: benchmark, equal_weight or zero."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many lines to print.")] = 20,
) -> None:
    """Say where a backtest's return came from, or where a portfolio's risk comes from."""
    from mofin.backtesting import Backtest, attribution_finding, attribution_table
    from mofin.market import read_groupings
    from mofin.pareto import risk_finding, risk_table
    from mofin.reporting import Page
    from mofin.workflows import save_tables

    with opened_run(run, choice, row, None, DataOptions()) as saved:
        subject = saved.subject
    held = subject.weights if isinstance(subject, Backtest) else subject.solutions
    given = None if groups is None else read_groupings(groups, tickers=held.columns)
    lines: pd.DataFrame
    table: Table
    if isinstance(subject, Backtest):
        lines = subject.attribution(by, groups=given, against=against)
        table = attribution_table(lines, top)
        finding = attribution_finding(lines)
    elif against is not None:
        raise ValueError("--against is for a backtest, and this run is a frontier.")
    else:
        lines = subject.risk_contributions(by=by, groups=given)
        table = risk_table(lines, top)
        finding = risk_finding(lines)

    def save(folder: Path) -> Path:
        record = replace(invocation, followed_run=run).record(None)
        page = Page("Attribution", str(run), [table], finding)
        return save_tables(folder, {"attribution": lines}, page, record)

    page_path = invocation.save(save)
    if invocation.json:
        print_json({**lines.attrs, "lines": json_rows(lines.reset_index())})
        return
    print_table(table)
    if page_path is not None:
        print_page_path(page_path)
