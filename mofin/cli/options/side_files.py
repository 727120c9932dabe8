"""Files by ticker, read in the spelling of the prices that the command is about."""

import functools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mofin.cli.output.terminal import print_aside
from mofin.core import NoteKind

if TYPE_CHECKING:
    import pandas as pd

Table = TypeVar("Table", "pd.Series", "pd.DataFrame")

# Lower case, or a class of shares: brokers, funds and sources of prices each have their own way.
_MAY_BE_SPELT_OTHERWISE = re.compile(r"[a-z]|[./ ][ABC]$| US$|^(BRK|BF)[AB]$")
_TICKERS: ContextVar[Callable[[], list[str] | None]] = ContextVar("tickers", default=lambda: None)


@contextmanager
def spelling_from(tickers: Callable[[], list[str] | None]) -> Iterator[None]:
    """Return a context in which `read_side_file` can ask for the tickers of the prices.

    Args:
        tickers: Finds them. It is called at most once, and only if a file needs them, so that a
            mistake in the flags is still told before any download.
    """
    token = _TICKERS.set(functools.cache(tickers))
    try:
        yield
    finally:
        _TICKERS.reset(token)


def read_side_file(read: Callable[..., Table], path: Path | str, **keywords: Any) -> Table:
    """Return a file by the tickers of the prices, and say what was left out.

    Args:
        read: One of the library's readers, such as `read_column`.
        path: The file, perhaps with the names of its columns after it.
        keywords: For the reader.
    """
    table = read(path, **keywords)
    if any(map(_MAY_BE_SPELT_OTHERWISE.search, table.index)):
        table = read(path, tickers=_TICKERS.get()(), **keywords)
    for note in table.attrs.pop("notes", []):
        if note.kind is NoteKind.EXCLUSION:
            print_aside(note)
    return table


def is_file(text: str | Path) -> bool:
    """Return whether what was typed is a file, perhaps with the names of its columns after it.

    Args:
        text: A flag's value.
    """
    from mofin.market import SideFile

    return SideFile.path_in(text).is_file()
