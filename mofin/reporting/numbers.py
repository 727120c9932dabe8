"""Numbers as people read them, in terminals and on pages."""

import math

import numpy as np
import pandas as pd

from mofin.core import and_listing
from mofin.market import date_label
from mofin.objectives import NO_UNIT, Notation, Unit

SMALLEST_SHOWN = 5e-5  # a weight that rounds to 0.01%
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_MOST_NAMED = 3  # positions in a sentence
_ROUNDING_NOISE = 1e-8
_SMALL_FRACTION = 1e-3  # below this, two decimals of a percentage would leave one digit


def format_value(value: object, unit: Unit = NO_UNIT) -> str:
    """Return a value as text, with a number to about four digits.

    Args:
        value: A number, a date, a bool, None or anything that has a string.
        unit: The unit, which says how a float is written.
    """
    if value is None:
        return ""
    if isinstance(value, pd.Timestamp):
        return date_label(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if type(value) is int:
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    return _WRITERS[unit.notation](value)


def _as_percentage(value: float) -> str:
    if _ROUNDING_NOISE < abs(value) < _SMALL_FRACTION:
        return f"{value * 100:z.3g}%"
    return f"{value:z,.2%}"


def _as_money(value: float) -> str:
    return f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.2f}"


def _as_price(value: float) -> str:
    return _to_four_digits(value, fewest_decimals=2)


def _as_shares(value: float) -> str:
    return _to_four_digits(value, fewest_decimals=0)


def _to_four_digits(value: float, fewest_decimals: int) -> str:
    """With no exponent, and no zeros at the end beyond the fewest decimals."""
    leading_place = math.floor(math.log10(abs(value))) if value else 0
    whole, _, decimals = f"{value:z,.{max(2, 3 - leading_place)}f}".partition(".")
    decimals = decimals.rstrip("0").ljust(fewest_decimals, "0")
    return f"{whole}.{decimals}" if decimals else whole


def _as_number(value: float) -> str:
    for size, suffix in _SUFFIXES:
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:z#.4g}"


_WRITERS = {
    Notation.PERCENT: _as_percentage,
    Notation.MONEY: _as_money,
    Notation.PRICE: _as_price,
    Notation.SHARES: _as_shares,
    Notation.NUMBER: _as_number,
}


def weights_in_words(weights: pd.Series) -> str:
    """Return the biggest positions for a sentence: "KO 40%, PEP 25%, XOM 9% and 2 more", or "cash".

    Args:
        weights: Weights by ticker.
    """
    held = largest_weights(weights, len(weights))
    named = [f"{ticker} {weight:z.0%}" for ticker, weight in held.iloc[:_MOST_NAMED].items()]
    if len(held) > _MOST_NAMED:
        named.append(f"{len(held) - _MOST_NAMED:,} more")
    return and_listing(named) if named else "cash"


def largest_weights(weights: pd.Series, most: int) -> pd.Series:
    """Return the biggest positions by size, without those that round to nothing.

    Args:
        weights: Weights by ticker.
        most: How many to keep at most.
    """
    sizes = np.abs(weights.to_numpy(float))
    (held,) = np.nonzero(sizes >= SMALLEST_SHOWN)
    return weights.take(held[np.argsort(-sizes[held], kind="stable")[:most]])
