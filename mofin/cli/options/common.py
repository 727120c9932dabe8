"""Single flags that most commands take, and the means to declare others."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mofin.cli.options.parsing import parse_fraction

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE", help="Tickers, files, a folder, sample:stocks or sample:ohlcv."
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and no tables.")]
Explain = Annotated[bool, typer.Option("--explain", help="Say what the terms of each table mean.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write report.html, CSV tables and run.json here."),
]
CurrentWeights = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your current weights, by ticker.")
]
Holdout = Annotated[
    str | None,
    typer.Option(metavar="SHARE|DATE", help="Also score on these last dates, kept out of the fit."),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the parallel work on this dask scheduler."),
]


def option(panel: str, metavar: str | None, help_text: str, *flags: str) -> Any:
    """Return an option that help lists under a heading.

    Args:
        panel: The heading.
        metavar: What stands for its value in help. None for a switch.
        help_text: What it means.
        flags: Its spellings. They follow from the parameter's name unless given.
    """
    return typer.Option(*flags, help=help_text, metavar=metavar, rich_help_panel=panel)


def fraction_option(panel: str | None, help_text: str) -> Any:
    """Return an option for a fraction, which may be typed as a percentage.

    Args:
        panel: The heading that help lists it under, or None for the general one.
        help_text: What it means.
    """

    def parse(typed: object) -> float:
        try:
            return parse_fraction(str(typed), "It")
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(help=help_text, metavar="SHARE", rich_help_panel=panel, parser=parse)


def flag_of(name: str, value: object = None) -> str:
    """Return the flag of a parameter, such as "--max-weight".

    Args:
        name: The parameter's name, such as "max_weight".
        value: What it was set to. False makes the flag that turns it off, such as "--no-repair".
    """
    return ("--no-" if value is False else "--") + name.replace("_", "-")
