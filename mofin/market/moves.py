"""The moves that are large enough to be a split, a change of unit or a bad price."""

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
        return abs(float(np.log(self.after / self.before)))

    def distance_from(self, ratio: float) -> float:
        """Return the size of the log return that is left, if a ratio explains the move.

        Args:
            ratio: The higher price over the lower.
        """
        return abs(self.size - float(np.log(ratio)))


def large_moves(close: pd.DataFrame) -> list[Move]:
    """Return every move by a factor of 1.4 or more, by ticker and then by date.

    Args:
        close: Prices, dates by tickers. A fall to zero is not among the moves.
    """
    values = close.to_numpy()
    moves = []
    for asset in _assets_to_search(values):
        bars = np.flatnonzero(is_priced(values[:, asset]))
        prices = values[bars, asset]
        ratios = prices[1:] / prices[:-1]
        for step in np.flatnonzero(_is_large(ratios)).tolist():
            bar = int(bars[step + 1])
            before, after = prices[step : step + 2].tolist()
            usual = _usual_move(ratios, step)
            moves.append(Move(close.columns[asset], bar, close.index[bar], before, after, usual))
    return moves


def _assets_to_search(values: Floats) -> Iterator[int]:
    """The assets with a large move or a hole, in one pass that stays in the processor's cache."""
    if len(values) < 2:
        return
    width = max(_CELLS_IN_CACHE // len(values), 1)
    for first in range(0, values.shape[1], width):
        block = values[:, first : first + width]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = block[1:] / block[:-1]
        if ratios.max() < _LEAST_RATIO and ratios.min() > 1 / _LEAST_RATIO:
            continue
        is_missing = np.isnan(block)
        beginnings = (is_missing[:-1] & ~is_missing[1:]).sum(axis=0) + ~is_missing[0]
        is_suspect = _is_large(ratios).any(axis=0) | (beginnings > 1)
        yield from (first + np.flatnonzero(is_suspect)).tolist()


def _is_large(ratios: Floats) -> Mask:
    return (ratios >= _LEAST_RATIO) | (ratios <= 1 / _LEAST_RATIO)


def _usual_move(ratios: Floats, step: int) -> float:
    before = ratios[max(step - _NEARBY_BARS, 0) : step]
    after = ratios[step + 1 : step + 1 + _NEARBY_BARS]
    nearby = np.abs(np.log(np.concatenate([before, after]))).tolist()
    return float(median(nearby)) if nearby else np.inf
