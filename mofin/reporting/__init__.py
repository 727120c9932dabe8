"""Figures and offline HTML pages, made from plain tables."""

from mofin.reporting.blocks import Block, Chart, Explorer, Facts, Gallery, Notes, Page, Row, Table
from mofin.reporting.html import render, write_page
from mofin.reporting.numbers import table_of

__all__ = [
    "Block",
    "Chart",
    "Explorer",
    "Facts",
    "Gallery",
    "Notes",
    "Page",
    "Row",
    "Table",
    "render",
    "table_of",
    "write_page",
]
