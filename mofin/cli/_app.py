"""The list of commands."""

import gc
import io
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Annotated, get_args

import typer

import mofin
from mofin.cli.commands.allocate import allocate
from mofin.cli.commands.attribute import attribute
from mofin.cli.commands.backtest import backtest
from mofin.cli.commands.data import data
from mofin.cli.commands.demo import demo
from mofin.cli.commands.evaluate import evaluate
from mofin.cli.commands.frontier import frontier
from mofin.cli.commands.objectives import objectives
from mofin.cli.commands.optimize import optimize
from mofin.cli.commands.orders import orders
from mofin.cli.commands.pairs.backtest import backtest as pairs_backtest
from mofin.cli.commands.pairs.scan import scan
from mofin.cli.commands.pairs.search import search
from mofin.cli.commands.pairs.select import select
from mofin.cli.commands.stress import stress
from mofin.cli.commands.train import train
from mofin.cli.commands.tune import tune

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000

# In the order of help.
_COMMANDS = (
    demo,
    frontier,
    optimize,
    backtest,
    train,
    evaluate,
    allocate,
    tune,
    attribute,
    stress,
    orders,
    data,
    objectives,
)
_PAIRS_COMMANDS = (scan, search, select, pairs_backtest)

_ABOUT_DAYS = "DAYS counts rows of prices: trading days, or weeks on weekly prices, and so on."


def _add_commands(group: typer.Typer, commands: Iterable[Callable[..., None]]) -> None:
    for command in commands:
        options = [get_args(annotation)[-1:] for annotation in command.__annotations__.values()]
        counts_days = any("DAYS" in str(getattr(each, "metavar", "")) for each in chain(*options))
        group.command(epilog=_ABOUT_DAYS if counts_days else None)(command)


app = typer.Typer(
    help="Multi-objective finance research. Start with `mofin demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_add_commands(app, _COMMANDS)

_pairs_app = typer.Typer(help="Find and trade pairs and baskets.", no_args_is_help=True)
_add_commands(_pairs_app, _PAIRS_COMMANDS)
app.add_typer(_pairs_app, name="pairs")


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
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Where its encoding lacks a character, two tickers must still not look alike.
            stream.reconfigure(errors="backslashreplace")
    # Imports make many objects and little garbage, and looking for it took a tenth of a quick run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app(prog_name="mofin")
    finally:
        gc.freeze()  # or Python looks again as it exits, for a fifth of a quick run
