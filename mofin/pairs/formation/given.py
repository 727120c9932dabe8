"""Reading a user's own baskets, in whichever form they come, and when they were chosen."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from mofin.core import DataError, checks, listing
from mofin.market import DateLike, as_dates
from mofin.objectives import MOST_LEGS
from mofin.pareto import CHOSEN_UNTIL, Front

# Weights by ticker, or just tickers, whose weights are then fitted in each formation window.
GivenBasket = dict[str, float] | list[str]

_SCAN_LEGS = ["a", "b"]
_SCAN_COLUMNS = {*_SCAN_LEGS, "hedge_ratio"}


class Given(NamedTuple):
    """A user's baskets, checked.

    Attributes:
        baskets: Plain dicts of weights, or lists of tickers.
        chosen_until: The last bar that helped to choose any of them, if that is known.
    """

    baskets: list[GivenBasket]
    chosen_until: pd.Timestamp | None


def read_baskets(baskets: Any, chosen_until: DateLike | None = None) -> Given:
    """Return a user's baskets, and the latest date that they or the user state.

    Args:
        baskets: A Front, a table of weights, rows of a scan, one basket, or a list of any of those.
            A basket is weights by ticker, a list of tickers, or text such as "KO,PEP".
        chosen_until: The last bar that chose them, as far as the user knows.
    """
    sources = _sources(baskets)
    parsed = [_as_basket(entry) for source in sources for entry in _entries(source)]
    if not parsed:
        raise ValueError("baskets is empty.")
    unordered = [sorted(basket) if isinstance(basket, list) else basket for basket in parsed]
    if any(unordered.count(basket) > 1 for basket in unordered):
        raise ValueError("A basket is listed twice.")
    stated = [date for source in sources for date in _dates_in(source)]
    if chosen_until is not None:
        stated.append(chosen_until)
    return Given(parsed, max(map(_as_moment, stated), default=None))


def _sources(baskets: Any) -> list[Any]:
    """Return a list of tables and single baskets."""
    if isinstance(baskets, Front | pd.DataFrame | pd.Series | Mapping | str):
        sources = [baskets]
    elif isinstance(baskets, Iterable):
        sources = list(baskets)
    else:
        raise TypeError("baskets is a list such as [('KO', 'PEP'), {'XOM': 0.5, 'CVX': -0.5}].")
    are_tickers = all(isinstance(source, str) and "," not in source for source in sources)
    if sources and are_tickers:
        return [sources]
    return [_as_table(source) for source in sources]


def _as_table(source: Any) -> Any:
    """Return a front or a row as a table, and anything else as it is."""
    if isinstance(source, Front):
        return source.solutions
    if isinstance(source, Mapping) and _SCAN_COLUMNS.issubset(source):
        return pd.DataFrame([source])
    if isinstance(source, tuple) and _SCAN_COLUMNS.issubset(getattr(source, "_fields", ())):
        return pd.DataFrame([source])  # from `itertuples`
    if isinstance(source, pd.Series):
        return source.to_frame().T
    return source


def _entries(source: Any) -> list[Any]:
    """Return the two tickers of each row of a scan, each row's weights, or the one basket."""
    if not isinstance(source, pd.DataFrame):
        return [source]
    if _is_scan(source):
        return list(source[_SCAN_LEGS].to_numpy())
    return [row.dropna() for _, row in source.iterrows()]


def _is_scan(table: pd.DataFrame) -> bool:
    """Rows of a scan may have been through a CSV file, and lost their `attrs` or some columns."""
    if _SCAN_COLUMNS.issubset(table.columns):
        return True
    has_legs = set(_SCAN_LEGS).issubset(table.columns)
    return has_legs and all(isinstance(cell, str) for cell in table[_SCAN_LEGS].to_numpy().flat)


def _dates_in(source: Any) -> Iterator[Any]:
    if not isinstance(source, pd.DataFrame):
        return
    if CHOSEN_UNTIL in source.columns:  # a scan's, which outlives a CSV file as `attrs` do not
        yield from source[CHOSEN_UNTIL].dropna().unique()
    elif CHOSEN_UNTIL in source.attrs:
        yield source.attrs[CHOSEN_UNTIL]


def _as_moment(date: Any) -> pd.Timestamp:
    try:
        return as_dates(pd.Index([date]))[0]
    except DataError as error:
        raise ValueError(f"chosen_until is a date such as 2021-12-31, not {date!r}.") from error


def _as_basket(entry: Any) -> GivenBasket:
    basket: GivenBasket
    if hasattr(entry, "items"):
        basket = _as_weights(entry)
    elif isinstance(entry, str):
        basket = [ticker.strip() for ticker in entry.split(",")]
    else:
        basket = [str(ticker) for ticker in entry]
    has_repeats = len(set(basket)) < len(basket)
    if has_repeats or not 2 <= len(basket) <= MOST_LEGS:
        raise ValueError(f"A basket has 2 to {MOST_LEGS} different tickers, not {listing(basket)}.")
    return basket


def _as_weights(entry: Mapping[Any, Any]) -> dict[str, float]:
    """Return the weights that are not zero, which must have both signs."""
    weights = {}
    for ticker, given in entry.items():
        weight = checks.number(f"The weight of {ticker}", given)
        if weight != 0:
            weights[str(ticker)] = weight
    sides = {weight > 0 for weight in weights.values()}
    if len(weights) > 1 and len(sides) == 1:
        raise ValueError(f"The basket {listing(weights)} needs both long and short legs.")
    return weights
