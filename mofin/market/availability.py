"""Whether an asset can trade at a bar. Every part of mofin asks here.

An asset is *priced* at a bar if it has a close there, and only then can it trade. It stays *listed*
through a holiday or a short gap, and is *delisted* once `delist_after` bars in a row had no price,
or at once if its price falls to zero. Each answer for a bar uses only the bars up to it.
"""

import numpy as np

from mofin.core import Floats, Indices, Mask
from mofin.market.calendar import TRADING_DAYS

_DELIST_AFTER_DAYS = 10


def default_delist_after(periods_per_year: float) -> int:
    """Return the bars in two weeks, and at least two.

    Args:
        periods_per_year: Bars in a year.
    """
    return max(round(_DELIST_AFTER_DAYS * periods_per_year / TRADING_DAYS), 2)


def is_priced(close: Floats) -> Mask:
    """Return where an asset has a price, and so can trade, in the shape of `close`.

    Args:
        close: Prices, NaN where there is none. A price of zero is a total loss, and cannot trade.
    """
    return close > 0


def last_priced_bar(close: Floats) -> Indices:
    """Return the bar of each asset's latest price, or −1 before its first: (bars, assets).

    Args:
        close: Prices, (bars, assets).
    """
    bars = np.arange(len(close))[:, None]
    return np.maximum.accumulate(np.where(is_priced(close), bars, -1), axis=0)


def bars_since_price(close: Floats) -> Indices:
    """Return how many bars in a row, up to each, have had no price: (bars, assets).

    Args:
        close: Prices, (bars, assets). Before an asset's first price, bars count from the first row.
    """
    return np.arange(len(close))[:, None] - last_priced_bar(close)


def is_listed(close: Floats, delist_after: int) -> Mask:
    """Return where an asset had a price within the last `delist_after` bars: (bars, assets).

    Args:
        close: Prices, (bars, assets).
        delist_after: The bars in a row without a price that delist an asset.
    """
    return (last_priced_bar(close) >= 0) & ~is_delisted(close, delist_after)


def is_delisted(close: Floats, delist_after: int) -> Mask:
    """Return where an asset is worthless, or has gone too long without a price: (bars, assets).

    Args:
        close: Prices, (bars, assets).
        delist_after: The bars in a row without a price that delist an asset.
    """
    is_worthless = np.logical_or.accumulate(close == 0, axis=0)
    return np.asarray(is_worthless | (bars_since_price(close) >= delist_after))


def listed_at_end(close: Floats, delist_after: int) -> Mask:
    """Return the last row of `is_listed`, without computing the others: (assets,).

    Args:
        close: Prices, (bars, assets).
        delist_after: The bars in a row without a price that delist an asset.
    """
    recent = close[-delist_after:]
    return np.asarray(is_priced(recent).any(axis=0) & (recent != 0).all(axis=0))
