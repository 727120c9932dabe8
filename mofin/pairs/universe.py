"""The tickers that baskets may be made of, as log prices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.backtesting import DailyBars
from mofin.core import (
    DataError,
    Floats,
    Indices,
    Mask,
    Note,
    NoteKind,
    bar_size,
    counted,
    groups_by_ticker,
    listing,
)
from mofin.market import (
    TRADING_DAYS,
    Market,
    Unfit,
    bars_since_price,
    complete_prices,
    default_delist_after,
    infer_periods_per_year,
    is_priced,
    listed_at_end,
    opening_bars,
    period_label,
)
from mofin.objectives import Spreads
from mofin.pairs.clusters import cluster_numbers, clusters_asked

Groups = Mapping[str, str] | pd.Series | str
MIN_BARS = 30

_MIN_ROUND_TRIP_COST = 1e-5  # so that duplicates are known as such even at no cost
_MIN_VOLATILITY_IN_ROUND_TRIPS = 2
_MAX_TICKERS_IN_A_NOTE = 100
_FEW_TICKERS = 0.1  # as a share of all: too few to give up dates for

# A price is stale if it is unchanged on a share of bars above BASE + FACTOR * the median ticker's.
_STALE_BASE = 0.2
_STALE_FACTOR = 1.5
_ALWAYS_STALE = 0.9
_STALE_LAST_BARS = DailyBars(10, fewest=10)

# The difference of two twins' returns has less than this share of the variance of one.
_TWIN_VARIANCE_RATIO = 0.1


class TooFewTickersError(DataError):
    """Not even one pair can be formed."""


def min_spread_volatility(round_trip_cost: float) -> float:
    """Return the standard deviation below which a spread is too narrow to trade.

    Args:
        round_trip_cost: Of opening and closing its basket, as a fraction of the gross value.
    """
    return _MIN_VOLATILITY_IN_ROUND_TRIPS * round_trip_cost


@dataclass(frozen=True, eq=False)
class Universe:
    """Tickers with a complete history, in alphabetical order.

    Attributes:
        tickers: Their names.
        dates: The bars that all of them have.
        log_prices: (assets, bars).
        periods_per_year: Bars in a year.
        given_group: A number for each ticker's given group, or 0 for all: (assets,).
        clusters: How many groups to find by clustering instead, as `clusters_asked` gives it.
        round_trip_cost: Of opening and closing a basket, as a fraction of its gross value.
        notes: The market's own, and which tickers were left out.
        dropped_incomplete: Whether some ticker was left out for an incomplete history.
    """

    tickers: pd.Index
    dates: pd.DatetimeIndex
    log_prices: Floats
    periods_per_year: float
    given_group: Indices
    clusters: int | None
    round_trip_cost: float
    notes: tuple[str, ...]
    dropped_incomplete: bool

    @classmethod
    def of(
        cls,
        market: Market,
        groups: Groups | None = None,
        cost_rate: float = 0.0,
        unfit: Unfit | None = None,
    ) -> Self:
        """Return a market's tickers, less those that are incomplete, constant or in no group.

        Args:
            market: The prices.
            groups: The group of each ticker, "clusters" to find them, or None for one of all.
            cost_rate: The cost of trading one way, as a fraction of the value traded.
            unfit: The tickers to leave out besides: the worthless and the stale, unless given.
        """
        unfit = unfit or market.unfit()
        close, notes = complete_prices(_without_holidays_at_ends(market), market.missing, unfit)
        if len(close) < MIN_BARS:
            raise TooFewTickersError(f"Pairs need {MIN_BARS} bars, and there are {len(close)}.")
        alphabetical = close.columns.argsort()
        tickers = close.columns[alphabetical]
        dates = pd.DatetimeIndex(close.index)
        universe = cls(
            tickers=tickers,
            dates=dates,
            log_prices=np.log(close.to_numpy().T[alphabetical]),
            given_group=_group_numbers(tickers, groups),
            clusters=clusters_asked(groups),
            periods_per_year=market.stated_periods_per_year or infer_periods_per_year(dates),
            round_trip_cost=max(2 * cost_rate, _MIN_ROUND_TRIP_COST),
            notes=(*market.notes, *notes),
            dropped_incomplete=len(tickers) + len(unfit.tickers) < len(market.tickers),
        )
        universe = universe._without(universe.given_group < 0, "being in no group")
        is_constant = np.ptp(universe.log_prices, axis=1) == 0
        return universe._without(is_constant, "a constant price")

    @classmethod
    def of_legs(
        cls, market: Market, baskets: Iterable[Iterable[str]], cost_rate: float = 0.0
    ) -> Self:
        """Return just the tickers of some baskets, on the dates that they share.

        Args:
            market: The prices. Tickers that it lacks are passed over.
            baskets: The tickers of each basket.
            cost_rate: The cost of trading one way, as a fraction of the value traded.
        """
        named = {ticker for basket in baskets for ticker in basket}
        present = [ticker for ticker in market.tickers if ticker in named]
        if not present:
            raise TooFewTickersError("No basket's tickers have enough history and a recent price.")
        return cls.of(
            market.select(present).replace(missing="trim"), cost_rate=cost_rate, unfit=Unfit()
        )

    def tradable(self, judged_on: Self | None = None) -> Self:
        """Return it without the tickers that are stale or move like cash.

        Args:
            judged_on: The same tickers on the bars to judge by. All the bars unless given.
        """
        judged = judged_on or self
        # A leg that hardly moves hedges nothing, and leaves a bet on the others.
        is_like_cash = judged.is_too_still(np.diff(judged.log_prices).std(axis=1))
        fresh = self._without(judged.is_stale, "stale prices")
        return fresh._without(is_like_cash[~judged.is_stale], "moving like cash")

    def bars(self, start: int, stop: int | None) -> Self:
        """Return the same tickers on some of the bars.

        Args:
            start: The position of the first bar.
            stop: The position after the last bar, or None for the end.
        """
        log_prices = np.ascontiguousarray(self.log_prices[:, start:stop])
        return replace(self, dates=self.dates[start:stop], log_prices=log_prices)

    def on_dates(self, dates: pd.Index) -> Self:
        """Return the same tickers on some dates only.

        Args:
            dates: Those to keep. Any that it lacks are passed over.
        """
        is_kept = self.dates.isin(dates)
        log_prices = np.ascontiguousarray(self.log_prices[:, is_kept])
        return replace(self, dates=self.dates[is_kept], log_prices=log_prices)

    def sign_flipped(self, rng: np.random.Generator) -> Self:
        """Return a null market, in which each bar's returns, all together, have a random sign.

        Correlations and the path of volatility stay, and nothing is cointegrated any more.

        Args:
            rng: Draws the signs.
        """
        returns = np.diff(self.log_prices, prepend=self.log_prices[:, :1])
        signs = rng.choice([-1, 1], len(self.dates))
        return replace(self, log_prices=np.cumsum(returns * signs, axis=1))

    def has(self, tickers: Iterable[str]) -> bool:
        """Return whether all of some tickers are here.

        Args:
            tickers: Their names.
        """
        return all(ticker in self.rows for ticker in tickers)

    def log_prices_of(self, tickers: Iterable[str]) -> Floats:
        """Return the log prices of a basket's legs: (bars, legs).

        Args:
            tickers: The legs, all of which must be here.
        """
        return self.log_prices[[self.rows[ticker] for ticker in tickers]].T

    def spreads(self, legs: Indices, weights: Floats) -> Spreads:
        """Return the spreads of some baskets, ready to be measured.

        Args:
            legs: Positions among the tickers: (baskets, slots).
            weights: Signed weights, and 0 in unused slots: (baskets, slots).
        """
        return Spreads(self.log_prices, self.periods_per_year, legs, weights)

    @cached_property
    def rows(self) -> dict[str, int]:
        """The position of each ticker."""
        return {ticker: row for row, ticker in enumerate(self.tickers.tolist())}

    @cached_property
    def group(self) -> Indices:
        """A number that a basket's legs must share: (assets,). Clusters use only these bars."""
        if self.clusters is None:
            return self.given_group
        return cluster_numbers(np.diff(self.log_prices), self.clusters)

    @cached_property
    def price_covariance(self) -> Floats:
        """The covariance of log prices: (assets, assets)."""
        return np.cov(self.log_prices)

    @cached_property
    def return_covariance(self) -> Floats:
        """The covariance of log returns: (assets, assets)."""
        return np.cov(np.diff(self.log_prices))

    @cached_property
    def is_stale(self) -> Mask:
        """Whether a price is unchanged so often that it would pass for stationary: (assets,)."""
        is_unchanged = np.diff(self.log_prices) == 0
        unchanged_share = is_unchanged.mean(axis=1)
        median_share = np.quantile(unchanged_share, 0.5, method="lower")
        threshold = min(_STALE_BASE + _STALE_FACTOR * median_share, _ALWAYS_STALE)
        # This is how a delisting looks once it is filled in.
        last_bars = _STALE_LAST_BARS.on_bars_of(self.periods_per_year)
        has_stopped = is_unchanged[:, -last_bars:].all(axis=1)
        return np.asarray(has_stopped | (unchanged_share > threshold))

    @cached_property
    def family(self) -> Indices:
        """A number that twins share, so that they count as one ticker: (assets,).

        Twins are duplicates and share classes: their difference moves too little to trade.
        """
        variances = self.return_covariance.diagonal()
        difference_variance = np.add.outer(variances, variances) - 2 * self.return_covariance
        move = np.sqrt(np.maximum(difference_variance, 0)) / 2
        is_twin = self.is_too_still(move) & (difference_variance < _TWIN_VARIANCE_RATIO * variances)
        is_itself = np.eye(len(variances), dtype=bool)
        return np.asarray((is_twin | is_itself).argmax(axis=1))

    @property
    def min_spread_volatility(self) -> float:
        """The least standard deviation that leaves a spread room to pay for a round trip."""
        return min_spread_volatility(self.round_trip_cost)

    def is_too_still(self, move: Floats) -> Mask:
        """Return whether each spread moves less in a day than a round trip costs.

        Args:
            move: The standard deviation of one bar's change, for each spread.
        """
        daily_move = move * np.sqrt(self.periods_per_year / TRADING_DAYS)
        return np.asarray(daily_move < self.round_trip_cost)

    def is_too_narrow(self, volatility: Floats, move: Floats) -> Mask:
        """Return whether each spread has too little room to pay for a round trip.

        Args:
            volatility: The standard deviation of each spread's level. NaN is too narrow.
            move: The standard deviation of one bar's change, for each spread.
        """
        return self.is_too_still(move) | ~(volatility >= self.min_spread_volatility)

    def describe(self) -> str:
        """Return the data in a line, for a page."""
        length = bar_size(self.periods_per_year).counted(len(self.dates))
        size = f"{counted(len(self.tickers), 'ticker')}, {length}"
        return f"{size} from {period_label(self.dates)}"

    def _without(self, unwanted: Mask, reason: str) -> Self:
        """Return the other tickers, with a note. At least two must be left."""
        remaining = self
        if unwanted.any():
            names = listing(self.tickers[unwanted], most=_MAX_TICKERS_IN_A_NOTE)
            note = Note(f"Left out for {reason}: {names}.", NoteKind.EXCLUSION)
            remaining = replace(
                self,
                tickers=self.tickers[~unwanted],
                log_prices=self.log_prices[~unwanted],
                given_group=self.given_group[~unwanted],
                notes=(*self.notes, note),
            )
        if len(remaining.tickers) < 2:
            sentences = ["Pairs need two tickers.", *remaining.notes]
            if self.dropped_incomplete:
                sentences.append('missing="trim" keeps incomplete ones.')
            raise TooFewTickersError(" ".join(sentences))
        return remaining


def _without_holidays_at_ends(market: Market) -> pd.DataFrame:
    """Return the closes, less any first or last bars on which one of the exchanges was shut.

    Its tickers would otherwise seem to list late or end early. They are known by their other gaps.
    """
    close = market.close.to_numpy()
    unpriced = ~is_priced(close)
    if len(close) < MIN_BARS or not unpriced[[0, -1]].any():
        return market.close
    shut_at_start = opening_bars(unpriced, market.dates)
    shut_at_end = bars_since_price(close)[-1]
    has_holidays = unpriced.sum(axis=0) > unpriced.argmin(axis=0) + shut_at_end
    is_open = has_holidays & listed_at_end(close, default_delist_after(market.periods_per_year))

    def bars_to_cut(shut: Indices) -> int:
        own = shut[is_open & (shut > 0)]
        return int(own.max()) if len(own) >= _FEW_TICKERS * len(shut) else 0

    return market.close.iloc[bars_to_cut(shut_at_start) : len(close) - bars_to_cut(shut_at_end)]


def _group_numbers(tickers: pd.Index, groups: Groups | None) -> Indices:
    """Return a number for each ticker's group, and −1 for a ticker in none."""
    if groups is None or isinstance(groups, str):
        return np.zeros(len(tickers), np.intp)
    return pd.factorize(tickers.map(groups_by_ticker(groups).get))[0]
