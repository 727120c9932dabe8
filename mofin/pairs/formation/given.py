"""Reading a user's own baskets, in whichever form they come."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mofin.core import checks, listing
from mofin.objectives import MOST_LEGS
from mofin.pareto import Front

# Weights by ticker, or just tickers, whose weights are then fitted in each formation window.
GivenBasket = dict[str, float] | list[str]

# Rows of a scan may have been through a CSV file, which leaves nothing else to know them by.
_SCAN_COLUMNS = {"a", "b", "hedge_ratio"}


def as_baskets(baskets: Any) -> list[GivenBasket]:
    """Return a user's baskets as plain dicts of weights or lists of tickers, checked.

    Args:
        baskets: A Front, a table of weights, rows of a scan, or one basket or a list of them. A
            basket is weights by ticker, a list of tickers, or text such as "KO,PEP".
    """
    parsed = [_as_basket(entry) for entry in _entries(baskets)]
    unordered = [sorted(basket) if isinstance(basket, list) else basket for basket in parsed]
    if any(unordered.count(basket) > 1 for basket in unordered):
        raise ValueError("A basket is listed twice.")
    return parsed


def _entries(baskets: Any) -> list[Any]:
    """Return a list with an entry for each basket."""
    if isinstance(baskets, Front):
        baskets = baskets.solutions
    if isinstance(baskets, pd.Series):
        baskets = baskets.to_frame().T
    if isinstance(baskets, pd.DataFrame):
        baskets = _rows(baskets)
    if not isinstance(baskets, Iterable):
        raise TypeError("baskets is a list such as [('KO', 'PEP'), {'XOM': 0.5, 'CVX': -0.5}].")
    entries = [baskets] if isinstance(baskets, Mapping | str) else list(baskets)
    if not entries:
        raise ValueError("baskets is empty.")
    are_tickers = all(isinstance(entry, str) and "," not in entry for entry in entries)
    return [entries] if are_tickers else entries


def _rows(table: pd.DataFrame) -> list[Any]:
    """Return the two tickers of each row of a scan, or else each row's weights."""
    if _SCAN_COLUMNS.issubset(table.columns):
        return list(table[["a", "b"]].to_numpy())
    return [row.dropna() for _, row in table.iterrows()]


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
