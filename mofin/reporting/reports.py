"""A result's `report`: a page or a workbook, as the file's name asks."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mofin.core import PathLike, write_atomically
from mofin.reporting.brief import Brief
from mofin.reporting.destinations import WORKBOOK_ENDING, report_path
from mofin.reporting.html import write_page
from mofin.reporting.page import Page
from mofin.reporting.sortable import SortableTable
from mofin.reporting.workbook import workbook


def write_report(
    path: PathLike,
    page: Callable[[], Page],
    about: Callable[[], Brief],
    sheets: Callable[[], Sequence[SortableTable]],
) -> Path:
    """Write a page or a workbook. The path is checked before either is made.

    Args:
        path: An .html or .xlsx file. It may replace an earlier report, and nothing else.
        page: Makes the page.
        about: Makes the title, facts and notes of the workbook.
        sheets: Makes its tables.

    Returns:
        The path that was written.
    """
    target = report_path(path)
    if target.suffix.lower() != WORKBOOK_ENDING:
        return write_page(target, page())
    write_atomically(target, workbook(about(), sheets()))
    return target
