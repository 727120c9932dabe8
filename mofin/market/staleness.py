"""Assets that no estimate can judge: those that are worthless, and those with a stale price.

A stale price looks riskless, so whatever minimises risk would buy it. Cash is not stale, however
little it moves. Each answer for a bar uses only the bars up to it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices, Mask, Note, NoteKind, listing
from mofin.market.availability import is_priced
from mofin.market.calendar import local_days

# A price is frozen once it has stood for this many calendar days, and on this many with a bar.
_FROZEN_DAYS = 21
_FROZEN_INTRADAY_DAYS = 7
_FEWEST_FROZEN_DAYS = 3
_FEWEST_INTRADAY_BARS_A_DAY = 3
# Fewer days than this cannot show that a price is usually unchanged.
_FEWEST_DAYS = 20
# Cash never falls this far from its peak, nor gains this much in a bar.
_RISKY_DRAWDOWN = 0.01
_RISKY_GAIN = 0.02
# Most assets show their risk within this many bars.
_FIRST_LOOK = 64
_MOST_LISTED = 40


@dataclass(frozen=True)
class Unfit:
    """The assets to leave out of whatever chooses among assets. With no arguments, there are none.

    Attributes:
        worthless: The tickers whose price has fallen to zero.
        stale: The tickers whose price has frozen, or is unchanged on most days.
        outsiders: The tickers that are not among the market's members.
    """

    worthless: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    outsiders: tuple[str, ...] = ()

    @property
    def tickers(self) -> tuple[str, ...]:
        """All of them."""
        return self.worthless + self.stale + self.outsiders

    @property
    def notes(self) -> list[str]:
        """A note for each reason that applies, which names the tickers."""
        reasons = {
            "as worthless": self.worthless,
            "for a price that has frozen, or is unchanged on most days": self.stale,
            "for not being members on the last date": self.outsiders,
        }
        return [
            Note(f"Left out {reason}: {listing(tickers, most=_MOST_LISTED)}.", NoteKind.EXCLUSION)
            for reason, tickers in reasons.items()
            if tickers
        ]


@dataclass(frozen=True)
class Milestones:
    """What a part of a market must know of the bars before it.

    Attributes:
        first_risk: When each ticker first moved as cash does not.
        total_loss: When each ticker's price fell to zero.
    """

    first_risk: Mapping[str, pd.Timestamp] = field(default_factory=dict)
    total_loss: Mapping[str, pd.Timestamp] = field(default_factory=dict)

    @classmethod
    def of(cls, close: pd.DataFrame) -> Self:
        """Return the milestones within some prices.

        Args:
            close: Prices, dates by tickers.
        """
        values = close.to_numpy()
        if not len(values):
            return cls()

        def dated(assets: Indices, bars: Indices) -> dict[str, pd.Timestamp]:
            return dict(zip(close.columns[assets].tolist(), close.index[bars], strict=True))

        risk_bars = _first_risky_bars(values)
        risky = np.flatnonzero(risk_bars < len(values))
        lost = np.flatnonzero(np.fmin.reduce(values, axis=0) == 0)
        loss_bars = (values[:, lost] == 0).argmax(axis=0)
        return cls(dated(risky, risk_bars[risky]), dated(lost, loss_bars))

    def before(self, date: pd.Timestamp) -> Self:
        """Return those that had been passed by a date.

        Args:
            date: The date, which is included.
        """
        return type(self)(_up_to(self.first_risk, date), _up_to(self.total_loss, date))

    def followed_by(self, later: "Milestones") -> Self:
        """Return these, and later ones for the tickers that have none.

        Args:
            later: The milestones of later bars.
        """
        return type(self)(
            {**later.first_risk, **self.first_risk}, {**later.total_loss, **self.total_loss}
        )


class Staleness:
    """Judges any window of some prices. Most windows pass a quick look, and need no more.

    Args:
        close: Prices, dates by tickers.
        earlier: What happened before the first bar.
    """

    def __init__(self, close: pd.DataFrame, earlier: Milestones | None = None) -> None:
        self._close = close
        self._earlier = earlier or Milestones()
        self._days = local_days(pd.DatetimeIndex(close.index)).astype(np.int64)
        self._values = close.to_numpy()
        self._is_complete = bool(self._values.size and self._values.min() > 0)

    def unfit(self, first: int = 0, last: int = -1) -> Unfit:
        """Return the assets that a window of bars cannot judge.

        Args:
            first: The position of its first bar.
            last: The position of its last bar.
        """
        if self._is_complete and self._all_move(first, last):
            return Unfit()
        return self._counts.unfit(first, last)

    def _all_move(self, first: int, last: int) -> bool:
        """Whether every price has moved lately, and has too few repeats to be mostly unchanged."""
        values = self._values
        stop = last % len(values) + 1
        recent = values[max(stop - _FEWEST_FROZEN_DAYS - 1, 0) : stop]
        if (recent == recent[-1]).all(axis=0).any():
            return False
        window = values[first:stop]
        is_repeat = window[1:] == window[:-1]
        half_the_days = np.count_nonzero(np.diff(self._days[first:stop])) / 2
        # Those of all tickers together are far quicker to count, and are often few enough.
        if np.count_nonzero(is_repeat) <= half_the_days:
            return True
        return bool(is_repeat.sum(axis=0, dtype=np.int32).max() <= half_the_days)

    @cached_property
    def _counts(self) -> "_RunningCounts":
        return _RunningCounts(self._close, self._days, self._earlier)


class _RunningCounts:
    """How often prices have moved by each bar, so that any window is judged at once.

    Moves are counted by day: coarse ticks leave most intraday bars of a lively price unchanged.
    """

    def __init__(self, close: pd.DataFrame, days: Indices, earlier: Milestones) -> None:
        self._dates = pd.DatetimeIndex(close.index)
        self._days = days
        values = close.to_numpy()
        lowest = values.min(axis=0, initial=np.inf)
        filled = close.ffill().to_numpy() if np.isnan(lowest).any() else values
        is_same = filled[1:] == filled[:-1]
        # Any stale price is the same on three bars in a row, and few others ever are.
        is_watched = (is_same[1:] & is_same[:-1]).any(axis=0) | ~(lowest > 0)
        watched = np.flatnonzero(is_watched)
        self._tickers = close.columns[watched]
        self._milestones = earlier.followed_by(Milestones.of(close.iloc[:, watched]))

        filled = filled[:, watched]
        is_step = is_priced(values[:, watched])
        is_step[:1] = False
        is_step[1:] &= ~np.isnan(filled[:-1])
        is_move = is_step.copy()
        is_move[1:] &= ~is_same[:, watched]
        self._last_price = _latest(is_priced(values[:, watched]))
        self._last_move = np.maximum(_latest(is_move), np.isnan(filled).sum(axis=0))
        self._steps = is_step.cumsum(axis=0, dtype=np.int32)
        self._days_priced = self._count_days(is_step)
        self._days_moved = self._count_days(is_move)

    def _count_days(self, happens: Mask) -> Indices:
        """On how many days, up to each bar, something has happened: (bars, assets)."""
        is_first_of_day = happens.copy()
        if (self._days[1:] == self._days[:-1]).any():
            previous = _latest(happens)[:-1]
            is_first_of_day[1:] &= (previous < 0) | (self._days[previous] != self._days[1:, None])
        return np.asarray(is_first_of_day.cumsum(axis=0, dtype=np.int32))

    def unfit(self, first: int = 0, last: int = -1) -> Unfit:
        if not len(self._tickers) or not len(self._dates):
            return Unfit()
        date = self._dates[last]
        lost = _up_to(self._milestones.total_loss, date)
        worthless = tuple(ticker for ticker in lost if ticker in self._tickers)
        is_still = self._is_frozen(last) | self._is_mostly_unchanged(first, last)
        if not is_still.any():
            return Unfit(worthless)
        first_risk = self._milestones.first_risk
        stale = tuple(
            ticker
            for ticker in self._tickers[is_still].tolist()
            if ticker in first_risk and first_risk[ticker] <= date and ticker not in lost
        )
        return Unfit(worthless, stale)

    def _is_frozen(self, bar: int) -> Mask:
        assets = np.arange(len(self._tickers))
        until = np.maximum(self._last_price[bar], 0)
        since = np.minimum(self._last_move[bar], until)
        days = self._days_priced[until, assets] - self._days_priced[since, assets]
        bars = self._steps[until, assets] - self._steps[since, assets]
        is_intraday = bars >= _FEWEST_INTRADAY_BARS_A_DAY * days
        longest_rest = np.where(is_intraday, _FROZEN_INTRADAY_DAYS, _FROZEN_DAYS)
        is_long = self._days[until] - self._days[since] >= longest_rest
        return np.asarray(is_long & (days >= _FEWEST_FROZEN_DAYS))

    def _is_mostly_unchanged(self, first: int, last: int) -> Mask:
        days = self._days_priced[last] - self._days_priced[first]
        days_moved = self._days_moved[last] - self._days_moved[first]
        return np.asarray((days >= _FEWEST_DAYS) & (days - days_moved > days_moved + 1))


def _latest(happens: Mask) -> Indices:
    """The latest bar, up to each, at which something happened, or −1: (bars, assets)."""
    bars = np.arange(len(happens), dtype=np.int32)[:, None]
    return np.maximum.accumulate(np.where(happens, bars, -1), axis=0)


def _up_to(dates: Mapping[str, pd.Timestamp], last: pd.Timestamp) -> dict[str, pd.Timestamp]:
    return {ticker: date for ticker, date in dates.items() if date <= last}


def _first_risky_bars(values: Floats) -> Indices:
    """The first bar at which each asset moved as cash does not, or else the number of bars."""
    first = np.full(values.shape[1], len(values))
    for stop in (_FIRST_LOOK, len(values)):
        assets = np.flatnonzero(first == len(values))
        prices = values[:stop, assets]
        peaks = np.fmax.accumulate(prices, axis=0)
        is_risky = prices < peaks * (1 - _RISKY_DRAWDOWN)
        is_risky[1:] |= prices[1:] > peaks[:-1] * (1 + _RISKY_GAIN)
        first[assets] = np.where(is_risky.any(axis=0), is_risky.argmax(axis=0), len(values))
    return first
