"""`mofin orders`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mofin.cli.invocation import Invocation, command
from mofin.cli.options.agent import AnyTickers
from mofin.cli.options.choice import ChoiceOptions, Row
from mofin.cli.options.common import Seed, Sources
from mofin.cli.options.data import DataOptions
from mofin.cli.options.saved_run import later_prices, opened_run
from mofin.cli.output.documents import json_rows, print_json
from mofin.cli.output.terminal import (
    print_facts,
    print_line,
    print_page_path,
    print_table,
    shows_progress,
)


@command
def orders(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A saved frontier, backtest or agent.")
    ],
    sources: Sources,
    invocation: Invocation,
    data: DataOptions,
    choice: ChoiceOptions,
    row: Row = None,
    holdings: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A broker's positions, or a table of ticker and shares. To name its columns: "
            "FILE::ticker=Code,shares=Held.",
        ),
    ] = None,
    cash: Annotated[
        float, typer.Option(help="The cash in the account, with the proceeds of short sales.")
    ] = 0.0,
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An agent's features, up to date.")
    ] = None,
    any_tickers: AnyTickers = False,
    seed: Seed = 0,
) -> None:
    """Say what to trade next, in whole shares, to follow a saved run.

    Example: mofin orders run sample:stocks --holdings positions.csv --cash 50000
    """
    from mofin.market import date_label, read_holdings
    from mofin.workflows import save_tables

    with opened_run(run, choice, row, features, data) as saved:
        description = saved.description
    if holdings is not None:
        read_holdings(holdings)  # a fault in it is told before any download
    saved, data, market = later_prices(saved, sources, data, invocation.typed)
    if any_tickers:
        saved = saved.with_tickers(market.tickers)
    trades = saved.orders(market, holdings=holdings, cash=cash, progress=shows_progress())

    date = date_label(trades.attrs["date"])
    cash_left = trades.attrs["cash"]
    notes = trades.attrs["notes"]
    facts = {
        "Following": description,
        "Prices": f"the close of {date}",
        "Cash": f"{_money(cash)} now, and {_money(cash_left)} after trades and costs",
    }

    def save(folder: Path) -> Path:
        record = replace(invocation, data=data, followed_run=run).record(market)
        return save_tables(folder, {"orders": trades}, trades.page(description), record)

    page_path = invocation.save(save)
    if invocation.json:
        rows = json_rows(trades.reset_index())
        print_json({"date": date, "cash": cash_left, "notes": notes, "orders": rows})
        return
    print_facts(facts, notes)
    if len(trades):
        print_table(trades.shown_table())
    else:
        print_line("\nNothing to trade.", "bold")
    if page_path is not None:
        print_page_path(page_path)


def _money(amount: float) -> str:
    from mofin.objectives import MONEY
    from mofin.reporting import format_value

    return format_value(amount, MONEY)
