"""The table by date in some text: its header, its rows, and not its titles or footer."""

import re

import numpy as np
import pandas as pd

from mofin.core.errors import DataError
from mofin.market import cells
from mofin.market.dates import DATE, FIRST_CELL_DATE
from mofin.market.headers import field_of, fields_in
from mofin.market.hints import Reading

_MOST_NARROW = 8
_EDGE, _WORD = f"[{cells.SEPARATORS}]", rf"[^{cells.SEPARATORS}\d]"
_DATED = re.compile(rf'(?:(?:^|{_EDGE})[ "]*{DATE}|^[ "]*{FIRST_CELL_DATE})[ "]*(?={_EDGE}|$)')
_NUMBER = re.compile(
    rf"{_EDGE}{_WORD}{{0,6}}\d[\d.\s'’]*(?:[eE][-+]?\d+)?{_WORD}{{0,5}}(?:{_EDGE}|$)"
)


class NoTableError(DataError):
    """No line has a date and a number."""


def dated_table(text: bytes, reading: Reading, decimal: str | None = None) -> pd.DataFrame:
    """The rows that have dates, under one level of header, two, or their positions."""
    if (found := cells.find(text, _is_dated_row)) is None:
        raise NoTableError(
            "No line holds a date and a price. A table needs a header, and then a row per date."
        )
    first = found.first
    above = [cells.padded(row, len(first)) for row in found.above]
    day = next((place for place, cell in enumerate(first) if re.fullmatch(DATE, cell)), 0)
    if re.fullmatch(FIRST_CELL_DATE, first[0]) and above and field_of(above[-1][0]) == "date":
        day = 0
    # A date with no prices can come before the first that has some.
    above = [row for row in above if not re.fullmatch(DATE, row[day])]
    for row in above[-3:]:
        if _is_slip(row, day) and row[day]:
            raise DataError(f"Cannot read {row[day]!r} as a date.")
    header = _header(above, day)
    reading.continental = found.separator == ";" or bool(re.match(r"\d\d?\.\d\d?\.\d", first[day]))
    width, table = max(map(len, [first, *header])), None
    ragged: dict[int, list[str]] = {}
    # Where every other column is a price, no text needs to be kept.
    is_wide = (
        width > _MOST_NARROW and header and "ticker" not in fields_in(header[0][day + 1 : 100])
    )
    if is_wide and not (reading.continental or decimal == ","):
        table = found.numbers(width, day + 1 + (field_of(header[0][day + 1]) == "time"))
    if table is None:
        table, ragged = found.table(width)
    kept = _rows_of_data(table, day, above[-3:], reading)
    _check_widths(
        {x: ragged[x] for x in np.intersect1d(kept, [*ragged])}, header, table.shape[1], day
    )
    table = table if len(kept) == len(table) else table.iloc[kept]
    if len(header) == 2:
        return table.set_axis(pd.MultiIndex.from_arrays(header), axis=1).reset_index(drop=True)
    table = cells.under(header[0] if header else [], table)
    return table if header else table.set_axis(range(table.shape[1]), axis=1)


def _is_dated_row(line: str) -> bool:
    dated = _DATED.search(line)
    return bool(
        dated and _NUMBER.search(line[dated.end() :].rstrip() or f",{line[: dated.start()]}")
    )


def _is_slip(row: list[str], day: int) -> bool:
    """Whether a line with no date is prices with a mistyped one, and so no title or footer."""
    has_prices = any(re.fullmatch(r"\D{0,4}\d[\d.,]*\D{0,4}", cell) for cell in _beside(row, day))
    return has_prices and not re.match(r"\D", row[day] or "".join(row[:day]))


def _beside(row: list[str], day: int) -> list[str]:
    """The cells after the date, which leaves out row numbers; or else those before it."""
    return row[day + 1 :] if any(row[day + 1 :]) else row[:day]


def _header(above: list[list[str]], day: int) -> list[list[str]]:
    """No row of labels, one, or a row of fields and one of tickers."""
    # Below two rows of labels, pandas gives the dates' own name a line.
    is_pandas = len(above) > 2 and not any(_beside(above[-1], day)) and field_of(above[-1][day])
    above = above[:-1] if is_pandas else above
    if not above or not any(_beside(above[-1], day)):
        return []
    rows = [cells.padded(row, len(above[-1]))[: len(above[-1])] for row in above[-2:]]
    for fields, tickers in (rows, rows[::-1]) if len(rows) == 2 else ():
        own = fields[day + 1 :]
        closes = [label for label in own if field_of(label) in ("close", "adjusted")]
        is_said = is_pandas or field_of(tickers[day]) == "ticker" or not all(own)
        if (
            any(tickers[day + 1 :])
            and closes
            and (len({*closes}) < len(closes) or (is_said and all(tickers[day + 1 :])))
        ):
            # A label that spans several columns stands in the first of them.
            spans = (pd.Series(x[day + 1 :]).replace("", None).ffill() for x in (fields, tickers))
            return [[*[""] * day, "date", *span.fillna("")] for span in spans]
    # Of tickers and their names or currencies, the row that says what it is, or else the last.
    said = [x for x in rows if field_of(x[day]) in ("date", "ticker") and all(_beside(x, day))]
    return (said or rows)[-1:]


def _rows_of_data(
    table: pd.DataFrame, day: int, header: list[list[str]], reading: Reading
) -> np.ndarray:
    """The dated rows, and any among them that should have been, so that they raise an error."""
    dates = table.iloc[:, day].str.strip()
    is_dated = dates.str.fullmatch(f"{DATE}|{FIRST_CELL_DATE}").to_numpy(bool)
    kept, (others,) = is_dated.copy(), (~is_dated).nonzero()
    last, headings = np.flatnonzero(is_dated).max(initial=0), [[*filter(None, x)] for x in header]
    rows = table.iloc[others].to_numpy(object, na_value="").tolist() if len(others) else []
    title = None  # where the text since the last dated row began
    for place, cells_of_row in zip(others.tolist(), rows, strict=True):
        row = [str(cell).strip() for cell in cells_of_row]
        title = None if is_dated[place - 1] else title
        if [*filter(None, row)] in headings:
            if title is not None and place < last:
                reading.notes.append(
                    f"{reading.source} holds several tables; only the first was read."
                )
                return np.flatnonzero(kept[:title])
        elif any(row):
            title = place if title is None else title
            has_numbers = any(re.search(r"\d", cell) for cell in _beside(row, day))
            kept[place] = has_numbers if place < last else _is_slip(row, day)
            if not kept[place]:
                reading.facts.setdefault("Left out", " ".join(row).strip()[:40])
    return np.flatnonzero(kept)


def _check_widths(
    rows: dict[int, list[str]], header: list[list[str]], width: int, day: int
) -> None:
    """A cell lost or gained within a row would hand prices to other tickers."""
    named = max((i + 1 for row in header for i, label in enumerate(row) if label), default=width)
    for row in rows.values():
        date = cells.padded(row, day + 1)[day]
        if any(row[width:]):
            raise DataError(
                f"The row of {date} has more cells than the header. A number with a comma "
                "needs quotes."
            )
        if len(row) < named and any(row[1:]):
            raise DataError(f"The row of {date} has fewer cells than the header.")
