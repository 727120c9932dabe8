"""What commands print. Users' text is always shown as text, never read as markup."""

import functools
import json
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from mofin.core import MofinError

if TYPE_CHECKING:
    import pandas as pd

    from mofin.pareto import Front
    from mofin.reporting import Table

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# The library's messages name keywords, which are flags here.
_KEYWORD = re.compile(
    r"""\b(missing|kind|decimal|column|sheet|encoding|repeats|method|network|balance|date_format|benchmark|risk_free)=["']([^"']*)["']"""
)
_UNDERSCORED = re.compile(
    r"(?<!\S)((?:min|max)_(?:weight|assets|position|leverage|turnover|legs|net|hold)"
    r"|short_fee|financing_spread|periods_per_year|date_format|risk_free)(?=[.,]?(?:\s|$))"
)


def text(words: str, style: str = "") -> Text:
    """Words with no markup and no control characters."""
    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", words), style)


def say(words: str = "", style: str = "") -> None:
    """Print a line."""
    Console().print(text(words, style), soft_wrap=True)


def say_facts(facts: dict[str, str], notes: Iterable[str] = ()) -> None:
    """Print how a result was made, and what to know about it."""
    for name, fact in facts.items():
        say(f"{name}: {fact}")
    for note in notes:
        say(f"Note: {note}", "yellow")


def say_table(table: "Table", marked: int | None = None) -> None:
    """Print a table. Words wrap to fit the terminal, and numbers are never cut."""
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=False)
    needed = 0
    for column, name in enumerate(table.header):
        wraps = column in table.words and column == len(table.header) - 1
        shown.add_column(
            text(name), justify="left" if column in table.words else "right", no_wrap=not wraps
        )
        needed += 3 + (
            16 if wraps else max(len(row[column]) for row in [table.header, *table.rows])
        )
    for position, row in enumerate(table.rows):
        shown.add_row(*map(text, row), style="bold cyan" if position == marked else None)
    console = Console()
    console.width = max(console.width if console.is_terminal else 140, needed)
    say()
    if table.title:
        say(table.title, "bold")
    console.print(shown)
    if table.caption:
        say(table.caption, "dim")


def say_page(page: Path | None) -> None:
    """Say where the page is, or how to get one."""
    say()
    say(f"Page: {page}" if page else "Add --out DIR for an interactive page and CSV files.")


def say_json(document: Any) -> None:
    """Print JSON, and nothing else."""
    print(json.dumps(document, indent=1, allow_nan=False))


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """A table's rows for JSON, with every digit, and null where there is no finite number."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, float):
            return cell if cell - cell == 0 else None
        return cell if cell is None or isinstance(cell, str | int) else str(cell)

    return [{str(k): plain(x) for k, x in row.items()} for row in table.to_dict("records")]


def front_document(front: "Front") -> dict[str, Any]:
    """What every front has, for JSON."""
    return {
        "objectives": [axis._asdict() for axis in front.objectives],
        "exact": front.exact,
        "facts": front.facts,
        "notes": front.notes,
        "scores": records(front.scores),
        "holdout": None if front.holdout is None else records(front.holdout),
        "details": records(front.details),
        **{name: records(part["table"]) for name, part in front.tables.items()},
    }


@contextmanager
def working(words: str) -> Iterator[None]:
    """Show a spinner on stderr, if that is a terminal."""
    if sys.stderr.isatty():
        with Console(stderr=True).status(text(words)):
            yield
    else:
        yield


def reporting_mistakes(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a user's mistake into a short message and exit status 2."""

    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            command(**arguments)
        except BrokenPipeError:
            raise
        except (MofinError, ValueError, OSError) as error:
            message = _KEYWORD.sub(
                lambda m: f"--{m[1].replace('_', '-')} {shlex.quote(m[2])}", str(error)
            )
            if not message.startswith("Unknown"):  # those list names to type as they are
                message = _UNDERSCORED.sub(lambda m: f"--{m[1].replace('_', '-')}", message)
            message = message.replace("in_sample=True", "--in-sample")
            message = message.replace("conditioned=True", "--conditioned")
            message = message.replace("cointegrated=False", "--no-cointegrated")
            Console(stderr=True).print(text("Error: ", "red") + text(message), soft_wrap=True)
            raise typer.Exit(2) from error

    return guarded
