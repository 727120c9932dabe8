"""The moves that are large enough to be a split, a change of unit or a bad price."""

import math
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Mask
from mofin.market.availability import is_priced

# A 3 for 2 split on a good day.
_LEAST_RATIO = 1.4
_NEARBY_BARS = 20
_CELLS_IN_CACHE = 1 << 16


class Move(NamedTuple):
    """A large change between two of a ticker's prices in a row.

    Attributes:
        ticker: Whose prices they are.
        bar: The position of the later one.
        date: Its date.
        before: The earlier price.
        after: The later price.
        usual: The median size of the ticker's log returns nearby; infinite if it has no others.
    """

    ticker: str
    bar: int
    date: pd.Timestamp
    before: float
    after: float
    usual: float

    @property
    def falls(self) -> bool:
        """Whether the price went down."""
        return self.after < self.before

    @property
    def size(self) -> float:
        """The absolute log return."""
        return abs(math.log(self.after / self.before))

    def distance_from(self, ratio: float) -> float:
        """Return the size of the log return that is left, if a ratio explains the move.

        Args:
            ratio: The higher price over the lower.
        """
        return abs(self.size - math.log(ratio))


def large_moves(close: pd.DataFrame) -> list[Move]:
    """Return every move by a factor of 1.4 or more, by ticker and then by date.

    Args:
        close: Prices, dates by tickers. A fall to zero is not among the moves.
    """
    values = close.to_numpy()
    assets: list[int] = []
    found: list[tuple[int, float, float, float]] = []
    for asset in _assets_to_search(values):
        prices = values[:, asset]
        (bars,) = is_priced(prices).nonzero()
        if len(bars) < len(prices):
            prices = prices[bars]
        ratios = prices[1:] / prices[:-1]
        for step in _is_large(ratios).nonzero()[0].tolist():
            before, after = prices[step : step + 2].tolist()
            assets.append(asset)
            found.append((int(bars[step + 1]), before, after, _usual_move(ratios, step)))
    if not found:
        return []
    tickers = close.columns.tolist()
    dates = close.index.take([bar for bar, *_ in found])
    return [
        Move(tickers[asset], bar, date, *sizes)
        for asset, date, (bar, *sizes) in zip(assets, dates, found, strict=True)
    ]


def _assets_to_search(values: Floats) -> Iterator[int]:
    """The assets with a large move or a hole, in one pass that stays in the processor's cache."""
    if len(values) < 2:
        return
    width = max(_CELLS_IN_CACHE // len(values), 1)
    for first in range(0, values.shape[1], width):
        block = values[:, first : first + width]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = block[1:] / block[:-1]
        highest = ratios.max(axis=0)
        if np.isnan(highest).any():
            is_missing = np.isnan(block)
            beginnings = (is_missing[:-1] & ~is_missing[1:]).sum(axis=0) + ~is_missing[0]
            is_suspect = _is_large(ratios).any(axis=0) | (beginnings > 1)
        else:
            is_suspect = _is_large(highest) | _is_large(ratios.min(axis=0))
        yield from (first + np.flatnonzero(is_suspect)).tolist()


def _is_large(ratios: Floats) -> Mask:
    return (ratios >= _LEAST_RATIO) | (ratios <= 1 / _LEAST_RATIO)


def _usual_move(ratios: Floats, step: int) -> float:
    before = ratios[max(step - _NEARBY_BARS, 0) : step]
    after = ratios[step + 1 : step + 1 + _NEARBY_BARS]
    nearby = np.abs(np.log(np.concatenate([before, after]))).tolist()
    return float(median(nearby)) if nearby else np.inf
