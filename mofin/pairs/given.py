"""A user's own baskets, in whichever form they come."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import checks, listing
from mofin.objectives import MOST_LEGS
from mofin.pareto import Front

# Weights by ticker, or just tickers, whose weights are then fitted in each formation window.
Given = dict[str, float] | list[str]


def as_baskets(baskets: Any) -> list[Given]:
    """From a Front, a table of weights, rows of a scan, or a list of weights or of tickers."""
    if isinstance(baskets, Front):
        baskets = baskets.solutions
    if isinstance(baskets, pd.Series):
        baskets = baskets.to_frame().T
    if isinstance(baskets, pd.DataFrame):
        if {"a", "b", "hedge_ratio"} <= set(baskets.columns):
            baskets = baskets[["a", "b"]].to_numpy().tolist()
        else:
            baskets = [row.dropna() for _, row in baskets.iterrows()]
    if not isinstance(baskets, Iterable):
        raise TypeError("baskets is a list such as [('KO', 'PEP'), {'XOM': 0.5, 'CVX': -0.5}].")
    listed = [baskets] if isinstance(baskets, Mapping | str) else list(baskets)
    if not listed:
        raise ValueError("baskets is empty.")
    is_one_basket = all(isinstance(entry, str) and "," not in entry for entry in listed)
    found = [_as_basket(basket) for basket in ([listed] if is_one_basket else listed)]
    unordered = [sorted(basket) if isinstance(basket, list) else basket for basket in found]
    if any(unordered.count(basket) > 1 for basket in unordered):
        raise ValueError("A basket is listed twice.")
    return found


def _as_basket(basket: Any) -> Given:
    legs: Given
    if hasattr(basket, "items"):
        legs = {
            str(t): x for t, w in basket.items() if (x := checks.number(f"The weight of {t}", w))
        }
        if len(legs) > 1 and abs(np.sign(list(legs.values())).sum()) == len(legs):
            raise ValueError(f"The basket {listing(legs)} needs both long and short legs.")
    else:
        legs = (
            [ticker.strip() for ticker in basket.split(",")]
            if isinstance(basket, str)
            else [*map(str, basket)]
        )
    if not 2 <= len(set(legs)) == len(legs) <= MOST_LEGS:
        raise ValueError(f"A basket has 2 to {MOST_LEGS} different tickers, not {listing(legs)}.")
    return legs
