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
from mofin.reporting.brief import Brief, Briefed
from mofin.reporting.commands import orders_command_for
from mofin.reporting.destinations import report_path
from mofin.reporting.drawing import Drawing
from mofin.reporting.explorer import Criterion, Explorer, ExplorerPoint, Part, PartList, PartRange
from mofin.reporting.holdings import Holdings
from mofin.reporting.html import render, write_page
from mofin.reporting.long_table import LongTable
from mofin.reporting.markets import growth_figure, market_brief
from mofin.reporting.numbers import (
    SMALLEST_SHOWN,
    format_value,
    largest_weights,
    weights_in_words,
)
from mofin.reporting.page import Block, Page
from mofin.reporting.plots import bars, plotted
from mofin.reporting.projections import Dimension, ParallelAxes, Plane, Projection
from mofin.reporting.reports import write_report
from mofin.reporting.risk_free import risk_free_fact, with_risk_free_fact
from mofin.reporting.sortable import Column, SortableTable, sortable_table_of
from mofin.reporting.terms import Term, own_term, term_for, term_of
from mofin.reporting.tradeoffs import Stretch, Tradeoffs
from mofin.reporting.workbook import sheet_of, titled_sheet
from mofin.reporting.written import table_of, written_out

__all__ = [
    "SMALLEST_SHOWN",
    "Block",
    "Brief",
    "Briefed",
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
    "Holdings",
    "LongTable",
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
    "bars",
    "bars_in_words",
    "format_value",
    "growth_figure",
    "largest_weights",
    "market_brief",
    "orders_command_for",
    "own_term",
    "plotted",
    "render",
    "report_path",
    "risk_free_fact",
    "series",
    "sheet_of",
    "sortable_table_of",
    "style",
    "table_of",
    "term_for",
    "term_of",
    "titled_sheet",
    "weights_in_words",
    "with_risk_free_fact",
    "write_page",
    "write_report",
    "written_out",
]
