"""One formation's baskets, followed bar by bar."""

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.pairs.baskets import FormedBasket
from mofin.pairs.trading.spreads import Spread
from mofin.pairs.trading.state import BasketState


@dataclass(eq=False, slots=True)
class TradedBasket:
    """One basket of one formation, and the z-scores that it has been through.

    Attributes:
        tag: Its name, on its orders and in the results.
        basket: Its test and its front, and the weights that its spread started with.
        spread: Gives its z-scores.
        state: Its statistics and its position.
        formation_z: The z-scores of the formation's last bars, or of all of them.
        must_stay_hedged: Whether it may not enter while its weights are mostly on one side.
        impact: Times the root of its gross value in money, it is a round trip's market impact, as
            a fraction of that value.
        size: Its gross value at full size, over equity.
        first_leg_entered: The shares of its first leg in its last entry.
        trading_z: The z-score of each bar since.
    """

    tag: str
    basket: FormedBasket
    spread: Spread
    state: BasketState
    formation_z: Floats
    must_stay_hedged: bool
    impact: float = 0.0
    size: float = 0.0
    first_leg_entered: float = 0.0
    trading_z: "array[float]" = field(default_factory=lambda: array("f"))


class Cohort:
    """The baskets that were formed together.

    Args:
        baskets: Each with its spread fitted.
        formation_dates: The bars that they were formed on.
        places: How many baskets the formation's capital was divided among.

    Attributes:
        followed: Those that can still trade: all at first, and later those with a position.
        trading_dates: The bars since the formation, while any was followed.
        bars: How many times it has been observed.
        later_formations: How many cohorts have started since.
    """

    def __init__(
        self, baskets: Sequence[TradedBasket], formation_dates: pd.DatetimeIndex, places: int
    ) -> None:
        self.baskets = baskets
        self.formation_dates = formation_dates
        self.places = places
        self.followed: Sequence[TradedBasket] = ()
        self.trading_dates: list[pd.Timestamp] = []
        self.bars = 0
        self.later_formations = 0

    def follow(self, baskets: Sequence[TradedBasket], columns: Mapping[str, int]) -> None:
        """Observe these of its baskets from now on.

        Args:
            baskets: Some of its own.
            columns: The position of each of the market's tickers.
        """
        self.followed = baskets
        legs = [[columns[ticker] for ticker in traded.state.tickers] for traded in baskets]
        self._assets = np.array([asset for own in legs for asset in own], np.intp)
        self._bounds = np.cumsum([0, *map(len, legs)])
        self._weights = np.concatenate([[], *(traded.spread.weights for traded in baskets)])

    def observe(
        self, date: pd.Timestamp, log_prices: Floats
    ) -> Iterator[tuple[TradedBasket, float]]:
        """Yield each followed basket with its z-score, which is NaN if a leg cannot trade.

        Args:
            date: The last formation bar, or the next bar not yet observed.
            log_prices: Of the market at that bar, NaN where there is none: (assets,).
        """
        self.bars += 1
        if self.bars == 1 and date == self.formation_dates[-1]:
            yield from ((traded, float(traded.formation_z[-1])) for traded in self.followed)
            return
        self.trading_dates.append(date)
        of_legs = log_prices[self._assets]
        values = np.add.reduceat(of_legs * self._weights, self._bounds[:-1]).tolist()
        reads_legs = self.followed[0].spread.reads_legs
        for row, (traded, value) in enumerate(zip(self.followed, values, strict=True)):
            if math.isnan(value):
                z = math.nan
            elif reads_legs:
                z = traded.spread.update_legs(of_legs[self._bounds[row] : self._bounds[row + 1]])
            else:
                z = traded.spread.update(value)
            if type(z) is not float or math.isinf(z):
                z = _as_z_score(z, traded.spread)
            traded.trading_z.append(z)
            yield traded, z


def _as_z_score(given: object, spread: Spread) -> float:
    """What a user's spread returned. An infinite score comes of no deviation, and so is none."""
    if not isinstance(given, Real):
        raise TypeError(f"{type(spread).__name__}.update must return one z-score, not {given!r}.")
    return math.nan if math.isinf(given) else float(given)
