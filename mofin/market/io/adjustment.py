"""Put a bar's other prices, such as its open, on the same footing as its adjusted close."""

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np
import pandas as pd

from mofin.core import Floats, Mask
from mofin.market.availability import is_priced
from mofin.market.panels import without_bad_prices

# Prices fit the closes if this share of closes lies between the low and the high, to rounding.
_LEAST_WITHIN_RANGE = 0.99
_ROUNDING = 1e-4


class Basis(Enum):
    """How a bar's other prices stand to the column that is read as its close.

    Attributes:
        SAME: They are quoted as it is.
        QUOTED: It is adjusted, and they go with the quoted close beside it.
        UNKNOWN: The labels do not say, so they are kept only for tickers whose closes they fit.
    """

    SAME = auto()
    QUOTED = auto()
    UNKNOWN = auto()


def adjusted_like_close(
    prices: Mapping[str, pd.DataFrame],
    close: pd.DataFrame,
    quoted: pd.DataFrame | None,
    basis: Basis,
) -> dict[str, pd.DataFrame]:
    """Return prices adjusted by the same factor as the close; NaN where bad or without a close.

    Args:
        prices: Panels such as "open" by name, with the dates and tickers of `close`.
        close: The closes.
        quoted: The closes as quoted, likewise, or None if unknown.
        basis: How `prices` stand to the closes.
    """
    closes = close.to_numpy()
    factor = np.where(is_priced(closes), 1.0, np.nan)
    if basis is Basis.QUOTED:
        with np.errstate(divide="ignore", invalid="ignore"):  # a total loss is 0 in both
            factor *= np.nan if quoted is None else closes / quoted.to_numpy()
    elif basis is Basis.UNKNOWN:
        factor[:, ~_fit_closes(prices, closes)] = np.nan
    return {
        name: without_bad_prices(
            pd.DataFrame(table.to_numpy() * factor, close.index, close.columns)
        )
        for name, table in prices.items()
    }


def _fit_closes(prices: Mapping[str, pd.DataFrame], closes: Floats) -> Mask:
    """Which tickers close between their lows and highs: (assets,)."""
    if not {"low", "high"} <= prices.keys():
        return np.zeros(closes.shape[1], dtype=bool)
    lows = without_bad_prices(prices["low"]).to_numpy()
    highs = without_bad_prices(prices["high"]).to_numpy()
    compared = (is_priced(closes) & is_priced(lows) & is_priced(highs)).sum(axis=0)
    is_within = (closes >= lows * (1 - _ROUNDING)) & (closes <= highs * (1 + _ROUNDING))
    return np.asarray((compared > 0) & (is_within.sum(axis=0) >= _LEAST_WITHIN_RANGE * compared))
