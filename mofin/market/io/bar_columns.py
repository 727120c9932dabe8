"""Tell one ticker's fields from several tickers, and find its closes. In doubt, it is an error."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.market.calendar import date_label
from mofin.market.io.adjustment import Basis
from mofin.market.io.headers import Field, field_of, fields_in, named_column, plain
from mofin.market.io.numbers import read_cells
from mofin.market.io.options import ALL_TICKERS, ReadOptions
from mofin.market.panels import PANELS

_USUAL_ORDER = ["open", "high", "low", "close", "volume"]
_ACTIONS = (Field.SPLIT, Field.DIVIDEND, Field.SPLIT_FACTOR, Field.DIVIDEND_FACTOR)
_MOST_FIELDS = 30
_ROWS_THAT_SHOW_NUMBERS = 50
_ROWS_THAT_SHOW_BARS = 200
_FEWEST_ROWS_OF_BARS = 10
# A bar's range is about two of its moves. Tickers that keep their order lie further apart.
_MOST_MOVES_IN_A_RANGE = 3.5
# The share of bars on which the open and close change places, at least.
_LEAST_SWAPS = 0.25
_ADJUSTED_CLOSE = re.compile(
    r"(?i)^(?!.*(open|high|low|vol|fact|unadj|不)).*(adj|ajus|berein|수정|調整|复权)"
)
_NO_PRICE = re.compile(
    r"(?i)change|%|\bvar|dividend|split|volume|cap\b|_cap|turnover|amount|trades|vwap|shrout|<|"
    r"nderung|대비|前日比|涨跌|增长"
)


@dataclass(frozen=True)
class BarColumns:
    """The position of each panel's column among a bar's fields.

    Attributes:
        strict: The close first, and the other panels in which a bad value is an error.
        lenient: The panels in which a bad value is missing. It has "unadjusted" too, if that is
            needed only to adjust them, and any splits and dividends of a plain close.
        basis: How the bar's other prices stand to the close.
    """

    strict: Mapping[str, int]
    lenient: Mapping[str, int] = field(default_factory=dict)
    basis: Basis = Basis.SAME

    @property
    def close(self) -> int:
        """The position of the closes."""
        return self.strict["close"]


def find_bar_columns(labels: pd.Index, options: ReadOptions) -> BarColumns | None:
    """Return where each panel is, or None if no column holds closes.

    Args:
        labels: The label of each column.
        options: Any column that the user named, and whether the table holds returns.
    """
    if options.column == ALL_TICKERS:
        return None
    given = labels.tolist()
    names = [str(label) for label in given]
    fields = fields_in(given)
    close = _close_column(names, fields, options)
    if close is None:
        return None
    if options.kind.is_return and options.column is None:
        return BarColumns({"close": close})

    strict = {"close": close}
    lenient: dict[str, int] = {}
    quoted = fields.get(Field.CLOSE)
    basis = _basis(names, close, quoted)
    if basis is Basis.QUOTED and quoted is not None:
        # A column that the user names stands alone: the quoted closes then only adjust others.
        (strict if options.column is None else lenient)["unadjusted"] = quoted
    for name, place in _other_panels(given, fields).items():
        (lenient if PANELS[name].lenient else strict)[name] = place
    if options.kind.is_return:
        return BarColumns(strict)
    if basis is Basis.SAME and Field.ADJUSTED not in fields and options.adjust.applies:
        lenient |= {name: fields[name] for name in _ACTIONS if name in fields}
    return BarColumns(strict, lenient, basis)


def holds_bars(table: pd.DataFrame, columns: BarColumns | None, options: ReadOptions) -> bool:
    """Return whether the columns are one ticker's fields, or raise if that cannot be told.

    Args:
        table: Cells by date.
        columns: What `find_bar_columns` found in it.
        options: Any column that the user named, and whether the table holds returns.
    """
    if options.column:
        return columns is not None
    if table.shape[1] > _MOST_FIELDS:
        return False
    # OPEN and LOW are tickers, so it takes all three of these to make a table of bars.
    has_range = fields_in(table.columns).keys() >= {Field.OPEN, Field.HIGH, Field.LOW}
    if columns is None:
        if has_range:
            raise _no_close_error(table.columns)
        if not options.kind.is_return and _move_as_bars(_first_four_columns(table)):
            error = _no_close_error(table.columns)
            raise DataError(f'{error} If they are tickers, pass column="*".')
        return False

    names = [str(label) for label in table.columns]
    label = names[columns.close]
    if sum(plain(name) == plain(label) for name in names) > 1:
        raise DataError(f"Several columns are called {label}, and no header names their tickers.")
    has_words = np.asarray(read_cells(table.head(_ROWS_THAT_SHOW_NUMBERS)).unread.any(axis=0))
    possible_tickers = [
        name
        for name in compress(names, ~has_words)
        if not (field_of(name) or _NO_PRICE.search(name))
    ]
    if has_range or not possible_tickers:
        return True
    if label.isupper() or (options.kind.is_return and field_of(label) is not Field.RETURN):
        return False  # a ticker among others, or a factor such as Value
    if 2 * table.index.nunique() <= len(table):
        raise unknown_layout_error(table, "Dates repeat, and no column is called Ticker.")
    raise DataError(
        f"{label} could be one ticker's closes, or a ticker beside {listing(possible_tickers)}. "
        f'Pass column="{label}" for the first, or column="*" for the second.'
    )


def named_by_shape(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table with its columns named: closes alone, or bars in the usual order.

    Args:
        table: Cells by date, from a file with no header.
    """
    if table.shape[1] == 1:
        return table.set_axis(["close"], axis=1)
    prices = _first_four_columns(table)
    second_is_high = (prices[:, 1] == prices.max(axis=1)).all()
    third_is_low = (prices[:, 2] == prices.min(axis=1)).all()
    if not (len(prices) and second_is_high and third_is_low):
        raise DataError("The columns need a header line that names them.")
    names = _USUAL_ORDER[: table.shape[1]]
    return table.iloc[:, : len(names)].set_axis(names, axis=1)


def _no_close_error(labels: pd.Index) -> DataError:
    return DataError(
        f"The columns {listing(labels)} look like bars, but none is called Close. Name the one "
        'to use, as in column="Settle".'
    )


def unknown_layout_error(table: pd.DataFrame, doubt: str) -> DataError:
    """Return an error that shows a table's columns, and the options that say which is which.

    Args:
        table: Cells by date.
        doubt: A sentence that says why it cannot be read.
    """
    first_row = zip(table.columns, table.iloc[0].fillna(""), strict=True)
    found = listing((f"{label} ({cell})" for label, cell in first_row), _MOST_FIELDS)
    return DataError(
        f"{doubt} Beside {date_label(table.index[0])} it has {found}. Say which column is "
        'which, with ticker_column="NAME", date_column="NAME" and column="NAME" for the prices.'
    )


def _close_column(names: list[str], fields: Mapping[str, int], options: ReadOptions) -> int | None:
    """The column that the user named, or else that of the returns, adjusted closes or closes."""
    if options.column is not None:
        return named_column(names, options.column)
    if options.kind.is_return:
        return fields.get(Field.RETURN, fields.get(Field.CLOSE))
    if Field.ADJUSTED in fields:
        return fields[Field.ADJUSTED]
    if Field.CLOSE not in fields:
        return None
    if doubtful := next(filter(_ADJUSTED_CLOSE.match, names), None):
        raise DataError(f'If {doubtful} holds the adjusted closes, pass column="{doubtful}".')
    return fields[Field.CLOSE]


def _basis(names: list[str], close: int, quoted: int | None) -> Basis:
    """How the other prices stand to column `close`, given any column of quoted closes."""
    if close == quoted:
        return Basis.SAME
    is_adjusted = field_of(names[close]) is Field.ADJUSTED or _ADJUSTED_CLOSE.match(names[close])
    return Basis.QUOTED if is_adjusted and quoted is not None else Basis.UNKNOWN


def _other_panels(labels: list[object], fields: Mapping[str, int]) -> dict[str, int]:
    """The column of each panel but the two closes: that of its field, or else of its name."""
    by_name = {plain(label): place for place, label in enumerate(labels)}
    places = {}
    for name in PANELS:
        place = fields.get(name, by_name.get(plain(name)))
        if place is not None and name not in ("close", "unadjusted"):
            places[name] = place
    return places


def _first_four_columns(table: pd.DataFrame) -> Floats:
    """Some rows in which each of the first four columns has a price: (rows, 4)."""
    if table.shape[1] < 4:
        return np.empty((0, 4))
    if all(dtype == np.float64 for dtype in table.dtypes.tolist()):  # pandas is slow to cut a table
        values = table.to_numpy()[:_ROWS_THAT_SHOW_BARS, :4]
    else:
        values = read_cells(table.iloc[:_ROWS_THAT_SHOW_BARS, :4]).values
    return np.asarray(values[(values > 0).all(axis=1)])


def _move_as_bars(prices: Floats) -> bool:
    """Whether two columns are always the high and low, a few moves apart, around two that swap."""
    if len(prices) < _FEWEST_ROWS_OF_BARS:
        return False
    lows = prices.min(axis=1, keepdims=True)
    highs = prices.max(axis=1, keepdims=True)
    is_low = (prices == lows).all(axis=0)
    is_high = (prices == highs).all(axis=0)
    if is_high.sum() != 1 or is_low.sum() != 1:
        return False
    usual_move = np.abs(np.diff(np.hstack([lows, highs]), axis=0)).mean()
    is_narrow = np.median(highs - lows) < _MOST_MOVES_IN_A_RANGE * usual_move
    one, other = prices[:, ~(is_high | is_low)].T
    return bool(is_narrow and np.diff(one > other).mean() > _LEAST_SWAPS)
