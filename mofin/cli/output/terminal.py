"""Text for a terminal. Users' text is always shown as text, never read as markup."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as RichTable
from rich.text import Text

if TYPE_CHECKING:
    from mofin.reporting import Table

CHOSEN_STYLE = "bold cyan"

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
# Widths, in characters.
_COLUMN_GAP = 3
_NARROWEST_WRAPPED_COLUMN = 16
_WIDTH_OF_A_PIPE = 140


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


def print_error(message: str) -> None:
    """Print an error on stderr.

    Args:
        message: What went wrong.
    """
    Console(stderr=True).print(plain_text("Error: ", "red") + plain_text(message), soft_wrap=True)


def print_facts(facts: Mapping[str, str], notes: Iterable[str] = ()) -> None:
    """Print how a result was made, and what to know about it.

    Args:
        facts: A line each, by its label.
        notes: A line each, after the facts.
    """
    for name, fact in facts.items():
        print_line(f"{name}: {fact}")
    for note in notes:
        print_line(f"Note: {note}", "yellow")


def print_table(table: "Table", marked: int | None = None) -> None:
    """Print a table. Words in its last column wrap to fit the terminal, and numbers are never cut.

    Args:
        table: Its cells, as text.
        marked: The position of a row to highlight.
    """
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=False)
    needed_width = 0
    for column, name in enumerate(table.header):
        holds_words = column in table.words
        wraps = holds_words and column == len(table.header) - 1
        justify: JustifyMethod = "left" if holds_words else "right"
        shown.add_column(plain_text(name), justify=justify, no_wrap=not wraps)
        widest_cell = max(len(row[column]) for row in [table.header, *table.rows])
        needed_width += _COLUMN_GAP + (_NARROWEST_WRAPPED_COLUMN if wraps else widest_cell)
    for position, row in enumerate(table.rows):
        shown.add_row(*map(plain_text, row), style=CHOSEN_STYLE if position == marked else None)

    console = Console()
    available_width = console.width if console.is_terminal else _WIDTH_OF_A_PIPE
    console.width = max(available_width, needed_width)
    print_line()
    if table.title:
        print_line(table.title, "bold")
    console.print(shown)
    if table.caption:
        print_line(table.caption, "dim")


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
