"""`mofin stress`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

import mofin
from mofin.cli.invocation import Invocation, command
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.common import flag_of
from mofin.cli.options.data import DataOptions
from mofin.cli.options.estimates import EstimateOptions
from mofin.cli.options.parsing import parse_named_fractions
from mofin.cli.options.saved_run import later_prices, opened_run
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
    if not period and unpriced != "error":
        raise ValueError("--unpriced needs a --period.")
    if not shock and not spread:
        raise ValueError("--no-spread needs a --shock.")
    if not sources and (given := data.given(field.name for field in fields(data))):
        raise ValueError(f"{flag_of(*next(iter(given.items())))} needs a SOURCE to read.")
    keywords: dict[str, Any] = {
        "periods": _named_periods(period or []),
        "shocks": {text: parse_named_fractions([text], "--shock") for text in shock or []},
        "unpriced": unpriced,
        "spread": spread,
    }
    other_estimates = estimates.estimates()
    if other_estimates is not None and not shock and unpriced != "estimate":
        raise ValueError("Estimates need a --shock, or --unpriced estimate.")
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

    market = None
    if sources and is_run:
        _, data, market = later_prices(saved, sources, data, invocation.typed)
    elif sources:
        market = data.market(sources)
    if front is not None and other_estimates is None and (market is not None or not period):
        result = front.stress(market=market, **keywords)
    elif market is None:
        raise ValueError("This needs prices: give a SOURCE after the portfolio.")
    else:
        result = mofin.stress(market, weights, estimates=other_estimates, **keywords)

    def save(folder: Path) -> Path:
        tables = {"stress": result.table, "contributions": result.contributions}
        record = replace(invocation, data=data, followed_run=run if is_run else None).record(market)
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


def _named_periods(texts: list[str]) -> dict[str, str | tuple[str, str]]:
    periods: dict[str, str | tuple[str, str]] = {}
    for text in texts:
        name, _, dates = text.rpartition("=")
        name = name or dates.replace("..", " to ")
        if name in periods:
            raise ValueError(f"--period names {name} twice.")
        start, is_pair, end = dates.partition("..")
        periods[name] = (start, end) if is_pair else dates
    return periods
