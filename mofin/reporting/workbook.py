"""A result's main tables as an Excel workbook, in which numbers and dates are real ones."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from mofin.core import capitalised
from mofin.objectives import NO_UNIT, Notation, Unit
from mofin.reporting.brief import Brief
from mofin.reporting.sortable import Column, SortableTable

# The archive's comment. Any program that saves the workbook again drops it, so a user's changes
# are never taken for mofin's own file.
_SIGNATURE = b"mofin"
_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_NAME = 31
_NARROWEST, _WIDEST = 13, 100
_FORMATS = {
    Notation.PERCENT: "0.00%",
    Notation.MONEY: "#,##0.00",
    Notation.PRICE: "#,##0.00####",
}
_DATE_FORMAT = "yyyy-mm-dd"


def sheet_of(title: str, frame: pd.DataFrame, index: str, unit: Unit = NO_UNIT) -> SortableTable:
    """Return a table whose columns keep their names, such as tickers, and share a unit.

    Args:
        title: The sheet's name.
        frame: The values.
        index: The heading of its index, which is the first column.
        unit: That of the values.
    """
    columns = [Column(str(name), values, unit) for name, values in frame.items()]
    return SortableTable(title, [Column(index, frame.index.to_series()), *columns])


def titled_sheet(
    title: str, frame: pd.DataFrame, units: Mapping[str, Unit] | None = None
) -> SortableTable:
    """Return a table whose columns have mofin's own names, with those as headings.

    Args:
        title: The sheet's name.
        frame: The values. Its index is left out.
        units: The unit of each column that has one.
    """
    columns = [
        Column(capitalised(name.replace("_", " ")), frame[name], (units or {}).get(name, NO_UNIT))
        for name in frame.columns
    ]
    return SortableTable(title, columns)


def is_workbook(path: Path) -> bool:
    """Return whether a file is a workbook that mofin wrote, and that nothing has saved since.

    Args:
        path: A file that exists.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _SIGNATURE
    except zipfile.BadZipFile:
        return False


def workbook(brief: Brief, tables: Sequence[SortableTable]) -> bytes:
    """Return an .xlsx file: a sheet of facts and notes, and then a sheet for each table.

    Args:
        brief: The result's title, facts and notes.
        tables: Its main tables.
    """
    from openpyxl import Workbook

    for table in tables:
        _check_fits(table)
    book = Workbook(write_only=True)
    for table in [_about(brief, tables), *tables]:
        name = re.sub(r"[\\*?:/\[\]]", " ", table.title)[:_LONGEST_NAME]
        _fill(book.create_sheet(name), table.columns)
    content = io.BytesIO()
    book.save(content)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = _SIGNATURE
    return content.getvalue()


def _check_fits(table: SortableTable) -> None:
    rows = len(table.columns[0].values)
    if rows > _MOST_ROWS or len(table.columns) > _MOST_COLUMNS:
        raise ValueError(
            f"{table.title} has {rows:,} rows and {len(table.columns):,} columns, which is more "
            "than a sheet holds. Use save(folder), which writes CSV files."
        )


def _about(brief: Brief, tables: Sequence[SortableTable]) -> SortableTable:
    lines = [*brief.facts.items(), *(("Note", note) for note in brief.notes)]
    lines += [(table.title, table.caption) for table in tables if table.caption]
    lines += {label: text for table in tables for label, text in table.terms.items()}.items()
    about = pd.DataFrame(lines, columns=["label", "text"])
    return SortableTable("About", [Column("", about["label"]), Column(brief.title, about["text"])])


def _fill(sheet: Any, columns: Sequence[Column]) -> None:
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "B2"
    for number, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _width(column)
    cell_of = _cell_maker(sheet)
    header = [cell_of(f"{column.group} {column.label}".strip(), None) for column in columns]
    for cell in filter(None, header):
        cell.font = Font(bold=True)
        cell.alignment = Alignment(wrap_text=True, vertical="top")
    sheet.append(header)

    def cells_of(column: Column) -> Iterator[Any]:
        number_format = _format_of(column)
        return (cell_of(value, number_format) for value in column.values.tolist())

    for row in zip(*map(cells_of, columns), strict=True):
        sheet.append(row)


def _width(column: Column) -> float:
    if column.holds_numbers:
        return _NARROWEST + 2
    longest = max((len(str(value)) for value in column.values.unique()), default=0)
    return min(max(longest + 2, _NARROWEST), _WIDEST)


def _format_of(column: Column) -> str | None:
    if column.values.dtype.kind != "M":
        return _FORMATS.get(column.unit.notation)
    dates = column.values.dropna()
    return _DATE_FORMAT if dates.equals(dates.dt.normalize()) else f"{_DATE_FORMAT} hh:mm"


def _cell_maker(sheet: Any) -> Callable[[Any, str | None], Any]:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def cell_of(value: Any, number_format: str | None) -> Any:
        if pd.isna(value) is True or value == "":
            return None
        if isinstance(value, datetime):
            value = value.replace(tzinfo=None)  # Excel has no time zones
        elif not (isinstance(value, Real) and math.isfinite(value)):
            cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
            cell.data_type = "s"  # and not a formula or an error, whatever it begins with
            cell.quotePrefix = True  # nor when it is edited
            return cell
        if number_format is None:
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.number_format = number_format
        return cell

    return cell_of
