"""What a result shows of itself in a notebook or at a prompt: a short table, and its cautions."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from mofin.core import NoteKind, kind_of
from mofin.reporting.blocks import Table

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_NOTES = 10
_LINE_WIDTH = 100
_HEADING_WIDTH = 12  # at which a heading wraps, unless its cells are wider


@dataclass(frozen=True)
class Brief:
    """A result at a glance. Its text is plain text, which is escaped when it is shown.

    Attributes:
        title: What it is, in a line.
        facts: Short statements by label.
        tables: Each of a few rows.
        notes: What to know before trusting it.
    """

    title: str
    facts: Mapping[str, str] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()

    @property
    def cautions(self) -> list[str]:
        """The first of the notes, with those that only explain the method last."""
        ordered = sorted(self.notes, key=lambda note: kind_of(note) is NoteKind.METHOD)
        if len(ordered) <= _MOST_NOTES:
            return ordered
        return [*ordered[:_MOST_NOTES], f"And {len(ordered) - _MOST_NOTES:,} more, in its notes."]

    def text(self) -> str:
        """Return it as lines of text."""
        facts = [_wrapped(f"{label}: {fact}") for label, fact in self.facts.items()]
        parts = [
            [_wrapped(self.title), *facts],
            *map(_table_lines, self.tables),
            [_wrapped(f"- {note}") for note in self.cautions],
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def html(self) -> str:
        """Return it as HTML with no scripts, in the colours of the notebook's own theme."""
        return _template().render(brief=self)


class Briefed(ABC):
    """A result that shows its `Brief`, as HTML in a notebook and as text anywhere else."""

    @abstractmethod
    def _brief(self) -> Brief:
        """What it shows. It starts no search or backtest that the result has put off."""

    def __repr__(self) -> str:
        return self._brief().text()

    def _repr_html_(self) -> str:
        return self._brief().html()


@cache
def _template() -> "Template":
    import jinja2

    source = (files("mofin.reporting") / "assets" / "brief.html").read_text(encoding="utf-8")
    templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return templates.from_string(source)


def _table_lines(table: Table) -> list[str]:
    columns = [[_printable(row[place]) for row in table.rows] for place in range(len(table.header))]
    headings = [
        textwrap.wrap(
            _printable(heading), max([_HEADING_WIDTH, *map(len, cells)]), break_long_words=False
        )
        for heading, cells in zip(table.header, columns, strict=True)
    ]
    depth = max(map(len, headings))
    aligned = []
    for place, (heading, cells) in enumerate(zip(headings, columns, strict=True)):
        column = [*[""] * (depth - len(heading)), *heading, *cells]
        width = max(map(len, column), default=0)
        align = str.ljust if place in table.words else str.rjust
        aligned.append([align(cell, width) for cell in column])
    rows = ["  ".join(cells).rstrip() for cells in zip(*aligned, strict=True)]
    return list(filter(None, [_wrapped(table.title), *rows, _wrapped(table.caption)]))


def _wrapped(text: str) -> str:
    return textwrap.fill(
        _printable(text),
        _LINE_WIDTH,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _printable(text: object) -> str:
    """A user's control characters are spelt out, so that no terminal obeys them."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))
