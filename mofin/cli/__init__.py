"""The `mofin` command. Commands import what they need when they run, so that help is instant."""

from typing import Annotated

import typer

import mofin
from mofin.cli import (
    agents,
    allocate,
    backtest,
    data,
    demo,
    frontier,
    objectives,
    orders,
    pairs,
    tune,
)
from mofin.cli.output import reporting_mistakes

app = typer.Typer(
    help="Multi-objective finance research. Start with `mofin demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    frontier.frontier,
    backtest.backtest,
    agents.train,
    agents.evaluate,
    allocate.allocate,
    tune.tune,
    orders.orders,
    data.data,
    objectives.objectives,
):
    app.command()(reporting_mistakes(command))
pairs_app = typer.Typer(help="Find and trade pairs and baskets.", no_args_is_help=True)
for command in (pairs.scan, pairs.search, pairs.select, pairs.backtest):
    pairs_app.command()(reporting_mistakes(command))
app.add_typer(pairs_app, name="pairs")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"mofin {mofin.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line."""
    app(prog_name="mofin")
