"""The table by date in some text: its header, its rows, and not its titles or footer."""

import re
from functools import partial

import numpy as np
import pandas as pd

from mofin.core import DataError, counted
from mofin.market import cells
from mofin.market.dates import FIRST_CELL_DATE, date_pattern
from mofin.market.headers import field_of, fields_in
from mofin.market.hints import Hints, Reading

_MOST_NARROW = 8
_EDGE = f"[{cells.SEPARATORS}]"
_NUMBER = re.compile(
    rf"{_EDGE}[^{cells.SEPARATORS}\da-z]{{0,6}}\d[\d.\s'’]*(?:[eE][-+]?\d+)?"
    rf"[^{cells.SEPARATORS}\d]{{0,5}}(?:{_EDGE}|$)"
)
_EVENT = re.compile(r"(?i)dividend|split")  # as rows of a page copied from Yahoo


class NoTableError(DataError):
    """No line has a date and a number."""


def dated_table(text: bytes, hints: Hints, reading: Reading) -> pd.DataFrame:
    """The rows that have dates, under one level of header, two, or their positions."""
    date = date_pattern(hints.date_format)
    dated = re.compile(rf'(?:(?:^|{_EDGE})[ "]*{date}|^[ "]*{FIRST_CELL_DATE})[ "]*(?={_EDGE}|$)')
    if (found := cells.find(text, partial(_is_dated_row, dated))) is None:
        raise NoTableError(
            "No line holds a date and a price. A table needs a header, and then a row per date. "
            'Unusual dates need their format, as in date_format="%d%b%Y".'
        )
    first = found.first
    above = [cells.padded(row, len(first)) for row in found.above]
    day = next((place for place, cell in enumerate(first) if re.fullmatch(date, cell)), 0)
    if re.fullmatch(FIRST_CELL_DATE, first[0]) and above and field_of(above[-1][0]) == "date":
        day = 0
    # A date with no prices can come before the first that has some.
    above = [row for row in above if not re.fullmatch(date, row[day])]
    if above and above[-1][day] and _is_slip(above[-1], day):
        raise DataError(f"Cannot read {above[-1][day]!r} as a date. date_format can name its form.")
    header = _header(above, day)
    is_dotted = re.match(r"\d\d?\.\d\d?\.\d", first[day])
    reading.continental = bool(found.separator == ";" or is_dotted or "€" in "".join(first))
    width, table = max(map(len, [first, *header])), None
    ragged: dict[int, list[str]] = {}
    # Where every other column is a price, no text needs to be kept.
    is_wide = width > _MOST_NARROW and header and "ticker" not in fields_in(header[0][day + 1 : 99])
    if is_wide and not (reading.continental or hints.decimal == ","):
        table = found.numbers(width, day + 1 + (field_of(header[0][day + 1]) == "time"))
    if table is None:
        table, ragged = found.table(width)
    is_dated = table.iloc[:, day].str.strip().str.fullmatch(f"{date}|{FIRST_CELL_DATE}")
    kept = _rows_of_data(table, is_dated.to_numpy(bool), day, above[-3:], reading)
    kept = np.setdiff1d(kept, [x for x, row in ragged.items() if _EVENT.search("".join(row))])
    _check_widths([ragged[x] for x in np.intersect1d(kept, [*ragged])], header, width, day)
    table = table if len(kept) == len(table) else table.iloc[kept]
    # Without the apostrophe that keeps a spreadsheet from running a label.
    header = [[re.sub(r"^'(?=[-=+@])", "", label) for label in row] for row in header]
    if len(header) == 2:
        return table.set_axis(pd.MultiIndex.from_arrays(header), axis=1).reset_index(drop=True)
    table = cells.under(header[0] if header else [], table)
    return table if header else table.set_axis(range(table.shape[1]), axis=1)


def _is_dated_row(dated: re.Pattern[str], line: str) -> bool:
    date = dated.search(line)
    return bool(date and _NUMBER.search(line[date.end() :].rstrip() or f",{line[: date.start()]}"))


def _beside(row: list[str], day: int) -> list[str]:
    """The cells after the date, which leaves out row numbers; or else those before it."""
    return row[day + 1 :] if any(row[day + 1 :]) else row[:day]


def _has_prices(row: list[str], day: int) -> bool:
    return any(re.fullmatch(r"\D{0,4}\d[\d.,]*\D{0,4}", cell) for cell in _beside(row, day))


def _is_slip(row: list[str], day: int) -> bool:
    """Whether a line with no date is prices with a mistyped one, and so no title or footer."""
    label = row[day] or "".join(row[:day])
    return _has_prices(row, day) and (not label or bool(re.search(r"\d", label)))


def _header(above: list[list[str]], day: int) -> list[list[str]]:
    """No row of labels, one, or a row of fields and one of tickers."""
    # Below two rows of labels, pandas gives the dates' own name a line.
    is_deep = len(above) > 2 and not any(_beside(above[-1], day)) and bool(field_of(above[-1][day]))
    above = above[:-1] if is_deep else above
    if not above or not any(_beside(above[-1], day)):
        return []
    if len(above) > 2 and all(map(field_of, above[-1][day + 1 :] + above[-2][day + 1 :])):
        above, is_deep = [above[-3], above[-1]], True  # each field is named twice
    rows = [cells.padded(row, len(above[-1]))[: len(above[-1])] for row in above[-2:]]
    for fields, tickers in (rows, rows[::-1]) if len(rows) == 2 else ():
        own, theirs = fields[day + 1 :], tickers[day + 1 :]
        closes = [label for label in own if field_of(label) in ("close", "adjusted")]
        is_said = is_deep or field_of(tickers[day]) == "ticker" or not all(own)
        if any(theirs) and closes and (len({*closes}) < len(closes) or (is_said and all(theirs))):
            # A label that spans several columns stands in the first of them.
            spans = (pd.Series(x).replace("", None).ffill() for x in (own, theirs))
            return [[*[""] * day, "date", *span.fillna("")] for span in spans]
    # Of tickers and their names or currencies, the row that says what it is, or else the last.
    said = [x for x in rows if field_of(x[day]) in ("date", "ticker") and all(_beside(x, day))]
    return (said or rows)[-1:]


def _rows_of_data(
    table: pd.DataFrame, is_dated: np.ndarray, day: int, header: list[list[str]], reading: Reading
) -> np.ndarray:
    """The dated rows, and any among them that should have been, so that they raise an error."""
    kept, (others,) = is_dated.copy(), (~is_dated).nonzero()
    last, headings = np.flatnonzero(is_dated).max(initial=0), [[*filter(None, x)] for x in header]
    rows = table.iloc[others].to_numpy(object, na_value="").tolist() if len(others) else []
    after_text, dropped = False, []
    for place, typed in zip(others.tolist(), rows, strict=True):
        row = [str(cell).strip() for cell in typed]
        after_text &= not is_dated[place - 1]
        is_repeat = [*filter(None, row)] in headings
        is_header = field_of(row[day]) == "date" or (
            all(row[day + 1 :]) and not _has_prices(row, day)
        )
        if place < last and (after_text if is_repeat else is_header):
            reading.notes.append(f"{reading.source} holds several tables; only the first was read.")
            return np.flatnonzero(
                kept[:place] & (np.arange(place) <= np.flatnonzero(is_dated[:place]).max())
            )
        if any(row) and not is_repeat:
            after_text = True
            kept[place] = _has_prices(row, day) if place < last else _is_slip(row, day)
            dropped += [row] * (_has_prices(row, day) and not kept[place])
    if dropped:
        start = " ".join(dropped[0]).strip()[:30]
        reading.notes.append(
            f"{reading.source}: left out {counted(len(dropped), 'undated line')}, from {start!r}."
        )
    return np.flatnonzero(kept)


def _check_widths(rows: list[list[str]], header: list[list[str]], width: int, day: int) -> None:
    """A cell lost or gained within a row would hand prices to other tickers."""
    named = max((i + 1 for row in header for i, label in enumerate(row) if label), default=width)
    for row in rows:
        date = cells.padded(row, day + 1)[day]
        if any(row[width:]):
            raise DataError(
                f"The row of {date} has more cells than the header. A number with a comma needs "
                "quotes."
            )
        if len(row) < named and any(row[1:]):
            raise DataError(f"The row of {date} has fewer cells than the header.")
