"""Tell one ticker's fields from several tickers, and find its closes. In doubt, it is an error."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing, suggestion
from mofin.market.headers import field_of, fields_in, plain
from mofin.market.hints import Hints
from mofin.market.numerals import numerals

_IN_ORDER = ["open", "high", "low", "close", "volume"]
_MOST_FIELDS = 30
_ADJUSTED = re.compile(
    r"(?i)^(?!.*(open|high|low|vol|fact|unadj|不)).*(adj|ajus|berein|수정|調整|复权)"
)
_NO_PRICE = re.compile(
    r"(?i)change|%|\bvar|dividend|split|volume|cap\b|_cap|turnover|amount|trades|vwap|shrout|<|"
    r"nderung|대비|前日比|涨跌|增长"
)


def wanted_columns(labels: pd.Index, hints: Hints) -> dict[str, int]:
    """Where the close, unadjusted close and volume are, or nothing if there is no close."""
    given = labels.tolist()
    known, names = fields_in(given), [*map(str, given)]
    if hints.column == "*":
        return {}
    if hints.column is not None:
        folded = [name.casefold() for name in names]
        if hints.column.casefold() not in folded:
            raise DataError(
                f"There is no column {hints.column!r}. {suggestion(hints.column, names)}"
            )
        found = {"close": folded.index(hints.column.casefold())}
    elif hints.kind != "prices":
        place = known.get("return", known.get("close"))
        return {} if place is None else {"close": place}
    elif "adjusted" in known:
        found = {"close": known["adjusted"]}
        found |= {"unadjusted": known["close"]} if "close" in known else {}
    elif "close" not in known:
        return {}
    elif doubtful := [*filter(_ADJUSTED.match, names)]:
        raise DataError(f'If {doubtful[0]} holds the adjusted closes, pass column="{doubtful[0]}".')
    else:
        found = {"close": known["close"]}
    return found | ({"volume": known["volume"]} if "volume" in known else {})


def holds_bars(table: pd.DataFrame, places: dict[str, int], hints: Hints) -> bool:
    """Whether the columns are one ticker's fields, given its `wanted_columns`."""
    if hints.column or table.shape[1] > _MOST_FIELDS:
        return bool(hints.column and places)
    # OPEN and LOW are tickers, so it takes all three of these to make a table of bars.
    has_range = fields_in(table.columns).keys() >= {"open", "high", "low"}
    if not places:
        if has_range:
            raise no_close(table.columns)
        if hints.kind == "prices" and _move_as_bars(_first_four(table)):
            raise DataError(f'{no_close(table.columns)} If they are tickers, pass column="*".')
        return False
    label, names = str(table.columns[places["close"]]), [*map(str, table.columns)]
    if sum(plain(name) == plain(label) for name in names) > 1:
        raise DataError(f"Several columns are called {label}, and no header names their tickers.")
    numeric = compress(names, numerals(table.head(50)).unread.sum(axis=0) == 0)
    others = [name for name in numeric if not (field_of(name) or _NO_PRICE.search(name))]
    if has_range or not others:
        return True
    if label.isupper() or (hints.kind != "prices" and field_of(label) != "return"):
        return False  # a ticker among others, or a factor such as Value
    raise DataError(
        f"{label} could be one ticker's closes, or a ticker beside {listing(others)}. Pass "
        f'column="{label}" for the first, or column="*" for the second.'
    )


def named_by_shape(table: pd.DataFrame) -> pd.DataFrame:
    """Name the columns of a table with no header: closes alone, or bars in the usual order."""
    if table.shape[1] == 1:
        return table.set_axis(["close"], axis=1)
    values = _first_four(table)
    if not (len(values) and (values[:, 1:3] == np.sort(values)[:, [3, 0]]).all()):
        raise DataError("The columns need a header line that names them.")
    return table.iloc[:, :5].set_axis(_IN_ORDER[: table.shape[1]], axis=1)


def no_close(labels: pd.Index) -> DataError:
    """The error for fields with no close among them."""
    return DataError(
        f"The columns {listing(labels)} look like bars, but none is called Close. Name the one "
        'to use, as in column="Settle".'
    )


def _first_four(table: pd.DataFrame) -> Floats:
    """Some complete rows of the first four columns."""
    if table.shape[1] < 4:
        return np.empty((0, 4))
    values = numerals(table.iloc[:200, :4]).values
    return np.asarray(values[(values > 0).all(axis=1)])


def _move_as_bars(values: Floats) -> bool:
    """Whether two columns are always the high and low, a few moves apart, around two that swap."""
    if len(values) < 10:
        return False
    ends = np.sort(values)[:, [0, 3]]
    lows, highs = ((values == ends[:, [end]]).all(axis=0) for end in (0, 1))
    if highs.sum() != 1 or lows.sum() != 1:
        return False
    one, other = values[:, ~(highs | lows)].T
    # A bar's range is about two of its moves. Tickers that keep their order lie further apart.
    is_narrow = np.median(np.diff(ends)) < 3.5 * np.abs(np.diff(ends, axis=0)).mean()
    return bool(is_narrow and np.diff(one > other).mean() > 0.25)
