"""The tickers that baskets may be made of, as log prices."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, Mask, counted, listing
from mofin.market import TRADING_DAYS, Market, complete_prices, infer_periods_per_year, period_label
from mofin.objectives import Spreads

Groups = Mapping[str, str] | pd.Series
FEWEST_BARS = 30
_STALE_SHARE, _STALE_ENDING = 0.2, 10
_LEAST_ROUND_TRIP = 1e-5  # so that duplicates are known as such even at no cost


class TooFewTickersError(DataError):
    """Not even one pair can be formed."""


@dataclass(frozen=True, eq=False)
class Universe:
    """Tickers with a complete history, in alphabetical order.

    Attributes:
        levels: Log prices, assets by bars.
        group: Legs must share a number here.
        round_trip: The cost of opening and closing a basket, as a fraction of its gross value.
    """

    tickers: pd.Index
    dates: pd.DatetimeIndex
    levels: Floats
    periods_per_year: float
    group: Indices
    round_trip: float
    notes: tuple[str, ...]

    @classmethod
    def of(cls, market: Market, groups: Groups | None = None, cost_rate: float = 0.0) -> Self:
        """Leave out the tickers that are incomplete, constant or in no group, and say so."""
        close, notes = complete_prices(market.close, market.missing)
        if len(close) < FEWEST_BARS:
            raise TooFewTickersError(f"Pairs need {FEWEST_BARS} bars, and there are {len(close)}.")
        order = close.columns.argsort()
        tickers, dates = close.columns[order], pd.DatetimeIndex(close.index)
        if groups is not None and not hasattr(groups, "items"):
            raise TypeError("groups gives each ticker's group, as in {'AAPL': 'Tech'}.")
        named = None if groups is None else {str(ticker): x for ticker, x in groups.items()}
        universe = cls(
            tickers,
            dates,
            np.log(close.to_numpy().T[order]),
            market.stated_periods_per_year or infer_periods_per_year(dates),
            np.zeros(len(order), np.intp) if named is None else pd.factorize(tickers.map(named))[0],
            max(2 * cost_rate, _LEAST_ROUND_TRIP),
            (*market.notes, *notes),
        )
        universe = universe.without(universe.group < 0, "being in no group")
        return universe.without(np.ptp(universe.levels, axis=1) == 0, "a constant price")

    def without(self, unwanted: Mask, reason: str) -> Self:
        """The other tickers, with a note."""
        left = self
        if unwanted.any():
            note = f"Left out for {reason}: {listing(self.tickers[unwanted], most=100)}."
            parts = {
                name: getattr(self, name)[~unwanted] for name in ("tickers", "levels", "group")
            }
            left = replace(self, **parts, notes=(*self.notes, note))
        if len(left.tickers) < 2:
            hint = ['missing="trim" keeps incomplete ones.'] * (
                "incomplete" in " ".join(left.notes)
            )
            raise TooFewTickersError(" ".join(["Pairs need two tickers.", *left.notes, *hint]))
        return left

    def bars(self, start: int, stop: int | None) -> Self:
        """The same tickers on some of the bars."""
        levels = np.ascontiguousarray(self.levels[:, start:stop])
        return replace(self, dates=self.dates[start:stop], levels=levels)

    def flipped(self, rng: np.random.Generator) -> Self:
        """Each bar's returns, all together, with a random sign.

        Correlations and the path of volatility stay, and nothing is cointegrated any more.
        """
        changes = np.diff(self.levels, prepend=self.levels[:, :1])
        return replace(
            self, levels=np.cumsum(changes * rng.choice([-1, 1], len(self.dates)), axis=1)
        )

    def spreads(self, legs: Indices, weights: Floats) -> Spreads:
        """These baskets, to be measured."""
        return Spreads(self.levels, self.periods_per_year, legs, weights)

    @cached_property
    def level_covariance(self) -> Floats:
        """The covariance of log prices."""
        return np.cov(self.levels)

    @cached_property
    def change_covariance(self) -> Floats:
        """The covariance of log returns."""
        return np.cov(np.diff(self.levels))

    @cached_property
    def stale(self) -> Mask:
        """Tickers whose price is unchanged so often that it would pass for stationary."""
        still = np.diff(self.levels) == 0
        unchanged = still.mean(axis=1)
        ended = still[:, -_STALE_ENDING:].all(axis=1)  # as a delisting looks once it is filled in
        usual = np.quantile(unchanged, 0.5, method="lower")
        return np.asarray(ended | (unchanged > min(_STALE_SHARE + 1.5 * usual, 0.9)))

    @cached_property
    def family(self) -> Indices:
        """Duplicates and share classes have the same number here, and count as one ticker."""
        covariance, own = self.change_covariance, self.change_covariance.diagonal()
        apart = np.add.outer(own, own) - 2 * covariance
        twins = self.too_still(np.sqrt(np.maximum(apart, 0)) / 2) & (apart < 0.1 * own)
        return np.asarray((twins | np.eye(len(own), dtype=bool)).argmax(axis=1))

    def too_still(self, move: Floats) -> Mask:
        """Whether a spread with this deviation per bar moves less in a day than a round trip."""
        return np.asarray(move * np.sqrt(self.periods_per_year / TRADING_DAYS) < self.round_trip)

    def too_narrow(self, volatility: Floats, move: Floats) -> Mask:
        """Whether a spread has too little room to pay for a round trip."""
        return self.too_still(move) | ~(volatility >= 2 * self.round_trip)

    def describe(self) -> str:
        """The data in a line, for a page."""
        size = f"{counted(len(self.tickers), 'ticker')}, {counted(len(self.dates), 'bar')}"
        return f"{size} from {period_label(self.dates)}"
