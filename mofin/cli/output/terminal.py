"""Text for a terminal. Users' text is always shown as text, never read as markup."""

import re
import sys
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

from mofin.cli.output.fitting import column_widths, parts_that_fit, table_width

if TYPE_CHECKING:
    from mofin.reporting import Table

CHOSEN_STYLE = "bold cyan"

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_INDENT = "  "

_explaining: ContextVar[Literal["explain", "offer", "omit"]] = ContextVar(
    "explaining", default="omit"
)


def plain_text(words: str, style: str = "") -> Text:
    """Return words with no markup and no control characters.

    Args:
        words: Any text, a user's too.
        style: A style of rich's, such as "bold".
    """
    return Text(_CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", words), style)


def print_line(words: str = "", style: str = "") -> None:
    """Print a line.

    Args:
        words: Any text, a user's too.
        style: A style of rich's, such as "bold".
    """
    Console().print(plain_text(words, style), soft_wrap=True)


def print_prose(words: str, style: str = "", indent: str = "") -> None:
    """Print sentences, broken between words in a terminal and left whole in a pipe.

    Args:
        words: Any text, a user's too.
        style: A style of rich's, such as "bold".
        indent: What opens each line after the first.
    """
    console = Console()
    if console.is_terminal:
        wrapper = textwrap.TextWrapper(
            console.width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
        words = "\n".join(map(wrapper.fill, plain_text(words).plain.split("\n")))
    print_line(words, style)


@contextmanager
def explaining(is_asked: bool) -> Iterator[None]:
    """Within the block, explain the terms of each table, or else offer that once.

    Args:
        is_asked: Whether --explain was given.
    """
    token = _explaining.set("explain" if is_asked else "offer")
    try:
        yield
    finally:
        _explaining.reset(token)


def print_explanations(lines: Collection[str]) -> None:
    """Print what the terms of a table mean, under it, as `explaining` has decided.

    Args:
        lines: A line for each term.
    """
    if _explaining.get() == "explain":
        for line in lines:
            print_prose(line, "dim", _INDENT)
    elif lines and _explaining.get() == "offer":
        print_prose("Add --explain for what each term means.", "dim")
        _explaining.set("omit")


def print_error(message: str) -> None:
    """Print an error on stderr.

    Args:
        message: What went wrong.
    """
    Console(stderr=True).print(plain_text("Error: ", "red") + plain_text(message), soft_wrap=True)


def print_aside(note: str) -> None:
    """Print a note on stderr, where it leaves JSON whole.

    Args:
        note: The sentence.
    """
    Console(stderr=True).print(plain_text(f"Note: {note}", "yellow"), soft_wrap=True)


def print_facts(facts: Mapping[str, str], notes: Iterable[str] = ()) -> None:
    """Print how a result was made, and what to know about it.

    Args:
        facts: A line each, by its label.
        notes: A line each, after the facts.
    """
    for name, fact in facts.items():
        print_prose(f"{name}: {fact}", indent=_INDENT)
    for note in notes:
        print_prose(f"Note: {note}", "yellow", _INDENT)


def print_table(table: "Table", marked: int | None = None) -> None:
    """Print a table to fit the terminal, in several parts if need be. Numbers are never cut.

    Args:
        table: Its cells, as text.
        marked: The position of a row to highlight.
    """
    console = Console()
    # Another program may read a pipe, so there a row stays on one line.
    available_width = console.width if console.is_terminal else sys.maxsize
    print_line()
    if table.title:
        print_line(table.title, "bold")
    for number, part in enumerate(parts_that_fit(table, available_width)):
        if number:
            print_line("\nThe same rows, continued", "dim")
        widths = column_widths(part, available_width)
        console.width = table_width(widths)
        console.print(_drawn(part, widths, marked))
    if table.caption:
        print_prose(table.caption, "dim")
    print_explanations([f"{label}: {meaning}" for label, meaning in table.terms.items()])


def _drawn(table: "Table", widths: list[int], marked: int | None) -> RichTable:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=False)
    for column, (name, width) in enumerate(zip(table.header, widths, strict=True)):
        justify: JustifyMethod = "left" if column in table.words else "right"
        shown.add_column(plain_text(name), justify=justify, max_width=width, overflow="fold")
    for position, row in enumerate(table.rows):
        shown.add_row(*map(plain_text, row), style=CHOSEN_STYLE if position == marked else None)
    return shown


def print_page_path(page: Path | None) -> None:
    """Say where the page is, or how to get one.

    Args:
        page: The page that was written, if any.
    """
    print_line()
    print_line(f"Page: {page}" if page else "Add --out DIR for an interactive page and CSV files.")


def shows_progress() -> bool:
    """Return whether someone is watching stderr, where bars and spinners go."""
    return sys.stderr.isatty()


@contextmanager
def working(words: str) -> Iterator[None]:
    """Show a spinner on stderr, if that is a terminal.

    Args:
        words: What is being done.
    """
    if shows_progress():
        with Console(stderr=True).status(plain_text(words)):
            yield
    else:
        yield
