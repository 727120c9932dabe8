"""Figures and offline HTML pages, made from plain tables."""

from mofin.core import bars_in_words
from mofin.reporting.blocks import (
    Chart,
    Command,
    Facts,
    Figure,
    Gallery,
    Notes,
    Row,
    Table,
    Trace,
)
from mofin.reporting.commands import orders_command_for
from mofin.reporting.drawing import Drawing
from mofin.reporting.explorer import Criterion, Explorer, ExplorerPoint, Part, PartList, PartRange
from mofin.reporting.frames import table_of
from mofin.reporting.html import render, write_page
from mofin.reporting.numbers import (
    SMALLEST_SHOWN,
    format_value,
    largest_weights,
)
from mofin.reporting.page import Block, Page
from mofin.reporting.projections import Dimension, ParallelAxes, Plane, Projection
from mofin.reporting.risk_free import risk_free_fact, with_risk_free_fact
from mofin.reporting.sortable import Column, SortableTable, sortable_table_of
from mofin.reporting.terms import Term, own_term, term_for, term_of
from mofin.reporting.tradeoffs import Stretch, Tradeoffs
from mofin.reporting.written import written_out

__all__ = [
    "SMALLEST_SHOWN",
    "Block",
    "Chart",
    "Column",
    "Command",
    "Criterion",
    "Dimension",
    "Drawing",
    "Explorer",
    "ExplorerPoint",
    "Facts",
    "Figure",
    "Gallery",
    "Notes",
    "Page",
    "ParallelAxes",
    "Part",
    "PartList",
    "PartRange",
    "Plane",
    "Projection",
    "Row",
    "SortableTable",
    "Stretch",
    "Table",
    "Term",
    "Trace",
    "Tradeoffs",
    "bars_in_words",
    "format_value",
    "largest_weights",
    "orders_command_for",
    "own_term",
    "render",
    "risk_free_fact",
    "series",
    "sortable_table_of",
    "style",
    "table_of",
    "term_for",
    "term_of",
    "with_risk_free_fact",
    "write_page",
    "written_out",
]
