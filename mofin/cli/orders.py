"""`mofin orders`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import mofin
from mofin.cli import options, output, runs
from mofin.cli.mandate import ChoiceOptions
from mofin.cli.sources import DataOptions

if TYPE_CHECKING:
    import pandas as pd

    from mofin.reporting import Table


@options.grouped
def orders(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A saved frontier, backtest or agent.")
    ],
    sources: options.Sources,
    data: DataOptions,
    choice: ChoiceOptions,
    holdings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with the columns ticker and shares."),
    ] = None,
    cash: Annotated[float, typer.Option(help="The cash in the account.")] = 0.0,
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An agent's features, up to date.")
    ] = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Say what to trade next, in whole shares, to follow a saved run."""
    from dataclasses import asdict

    from mofin.cli.recipes import SavedStrategy
    from mofin.core import store
    from mofin.market import date_label, read_holdings
    from mofin.reporting import Facts, Notes, Page, format_value

    if out is not None and out.resolve() == run.resolve():
        raise ValueError(
            "--out would replace the run's own page and record. Choose another folder."
        )
    saved = SavedStrategy.read(run, choice, features, data.date_format)
    following = saved.name
    held = None if holdings is None else read_holdings(holdings)
    market = saved.fitting(saved.data_options(data).market(sources), held)
    trades = mofin.orders(
        market, holdings=held, cash=cash, progress=sys.stderr.isatty(), **saved.arguments
    )
    date, left, notes = (trades.attrs[key] for key in ("date", "cash", "notes"))
    facts = {"Following": following, "Prices": f"the close of {date_label(date)}"}
    facts["Cash"] = (
        f"{format_value(cash, 'money')} now, and "
        f"{format_value(left, 'money')} after trades and costs"
    )
    table = _table(trades)
    if out is not None:
        arguments = {
            "run": run,
            "sources": sources,
            "holdings": holdings,
            "cash": cash,
            "seed": seed,
        }
        page = Page("Orders", following, [Facts(facts), Notes(notes), table])
        arguments |= asdict(data) | asdict(choice)
        runs.save_run(out, "orders", arguments, market, page, store.csv_files({"orders": trades}))
    if json:
        rows = output.records(trades.reset_index())
        output.say_json({"date": date_label(date), "cash": left, "notes": notes, "orders": rows})
    else:
        output.say_facts(facts, notes)
        output.say_table(table) if len(trades) else output.say("\nNothing to trade.", "bold")


def _table(trades: "pd.DataFrame") -> "Table":
    from mofin.reporting import Table, format_value

    rows = [
        [
            "buy" if shares > 0 else "sell",
            ticker,
            f"{abs(shares):,}",
            format_value(price) if price < 1 else f"{price:,.2f}",
            f"{abs(value):,.2f}",
            f"{held:,.10g}",
            f"{after:,.10g}",
            f"{weight:.2%}",
            reason,
        ]
        for ticker, shares, price, value, held, after, weight, reason in trades.itertuples()
    ]
    header = ["", "ticker", "shares", "price", "value", "held", "after", "weight", "reason"]
    return Table("Orders", header, rows, "Prices will have moved by the time you trade.", (0, 1, 8))
