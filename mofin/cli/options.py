"""The arguments that commands share."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from mofin.core import cluster

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE", help="Tickers, files, a folder, sample:stocks or sample:ohlcv."
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and no tables.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write report.html, CSV tables and run.json here."),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the parallel work on this dask scheduler."),
]


def option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    """An option that help lists under a heading."""
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


def share(panel: str | None, text: str, *names: str) -> Any:
    """An option for a fraction, which may be typed as a percentage."""

    def read(typed: object) -> float:
        try:
            return fraction(str(typed), "It")
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(*names, help=text, metavar="SHARE", rich_help_panel=panel, parser=read)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of each dataclass parameter as options, so a group is declared once.

    The command runs cluster.connected to any `--cluster`.
    """
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for group in members.values() for p in group.values()]

    @functools.wraps(command)
    def gathering(**given: Any) -> None:
        address = given.get("cluster")
        for name, group in groups.items():
            given[name] = group(**{key: given.pop(key) for key in members[name] if key in given})
        with cluster.connected(address):
            command(**given)

    keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    gathering.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    gathering.__annotations__ = {p.name: p.annotation for p in keywords}
    return gathering


def fraction(text: str, option_name: str) -> float:
    """Read "0.2", "20%" or "1/5"."""
    try:
        return float(Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except (ValueError, ZeroDivisionError):
        raise ValueError(
            f"{option_name} needs a number such as 0.2 or 20%, not {text!r}."
        ) from None


def period(text: str) -> str | int:
    """Read "month", or a number of bars."""
    return int(text) if text.isdigit() else text


def share_or_date(text: str) -> float | str:
    """Read a holdout."""
    return text if re.match(r"\d{4}", text) else fraction(text, "--holdout")


def assignments(entries: list[str] | None, option_name: str) -> dict[str, str]:
    """Read NAME=VALUE pairs, repeated or joined by commas."""
    found: dict[str, str] = {}
    for entry in entries or []:
        # A group's name may itself hold a comma.
        for pair in entry.split(",") if entry.count("=") > 1 else [entry]:
            name, _, value = (part.strip() for part in pair.rpartition("="))
            if not name or not value:
                raise ValueError(f"{option_name} needs NAME=VALUE, not {pair!r}.")
            if name in found:
                raise ValueError(f"{option_name} names {name} twice.")
            found[name] = value
    return found


def named_fractions(entries: list[str] | None, option_name: str) -> dict[str, float]:
    """Read NAME=NUMBER pairs."""
    return {name: fraction(x, option_name) for name, x in assignments(entries, option_name).items()}


def interval(text: str, option_name: str) -> tuple[float | None, float | None]:
    """Read "LEAST:MOST", where either may be left out."""
    if text.count(":") != 1:
        raise ValueError(f"{option_name} needs LEAST:MOST, such as 0.1:0.3 or :0.3, not {text!r}.")
    low, high = (fraction(side, option_name) if side else None for side in text.split(":"))
    return low, high
