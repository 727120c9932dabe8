"""A whole report, and the blocks that it can hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from mofin.reporting.blocks import Chart, Command, Facts, Gallery, Notes, Row, Table
from mofin.reporting.explorer import Explorer
from mofin.reporting.holdings import Holdings
from mofin.reporting.long_table import LongTable
from mofin.reporting.sortable import SortableTable

Block = (
    Facts
    | Notes
    | Table
    | SortableTable
    | Chart
    | Command
    | Row
    | Explorer
    | Gallery
    | Holdings
    | LongTable
)


@dataclass(frozen=True)
class Page:
    """A whole report.

    Attributes:
        title: The heading.
        subtitle: A line under it.
        blocks: The content, from top to bottom. A page among them is a chapter.
        finding: What it shows, in a sentence or two. It stands first.
    """

    title: str
    subtitle: str
    blocks: "Sequence[Block | Page]"
    finding: str = ""
