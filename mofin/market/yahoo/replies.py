"""Make a History of what yfinance returns, whose unfinished last bar comes unmarked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.market.panels import without_bad_prices
from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.history import CLOSES, COLUMNS, PRICES, YAHOO_COLUMNS, History
from mofin.market.yahoo.window import Window

# Many exchanges reach Yahoo 15 or 20 minutes late, and a closing auction takes some more.
_FEED_DELAY = pd.Timedelta(minutes=30)
# How soon to look again for an overdue bar, such as a fund's price that is struck at night.
_RECHECK = pd.Timedelta(hours=1)


@dataclass(frozen=True)
class Listing:
    """What a reply says about its ticker and exchange.

    Attributes:
        currency: The unit of its prices, if stated.
        is_coin: Whether it is a cryptocurrency.
        now: The moment of asking, on the exchange's clock.
        opens: When the current day's trading begins.
        closes: When it ends.
        last_trade: The time of the latest trade that Yahoo has seen, if stated.
    """

    currency: str | None
    is_coin: bool
    now: pd.Timestamp
    opens: pd.Timestamp
    closes: pd.Timestamp
    last_trade: pd.Timestamp | None

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any], now: pd.Timestamp) -> Self:
        """Return the listing that a reply describes.

        Args:
            metadata: The history's metadata, from yfinance.
            now: The moment of asking.
        """
        now = now.tz_convert(metadata["exchangeTimezoneName"])
        # If Yahoo does not state the hours, the whole day is the safe guess.
        hours = metadata.get("currentTradingPeriod", {}).get("regular")
        return cls(
            currency=metadata["currency"],
            is_coin=metadata["instrumentType"] == "CRYPTOCURRENCY",
            now=now,
            opens=hours["start"] if hours else now.normalize(),
            closes=hours["end"] if hours else now.normalize() + DAY,
            last_trade=metadata.get("regularMarketTime"),
        )


class _PendingBar(NamedTuple):
    """The first bar that is not final yet, and how long until it should be."""

    date: pd.Timestamp
    wait: pd.Timedelta


def read_reply(table: pd.DataFrame, listing: Listing, window: Window, now: pd.Timestamp) -> History:
    """Return the bars of a reply that were finished at the moment of asking.

    Args:
        table: The history from yfinance, not adjusted by it.
        listing: What the reply says about the ticker.
        window: What was asked for.
        now: The moment of asking, in UTC.
    """
    bars = _bars(table, listing)
    if window.intraday:
        step = pd.Timedelta(window.interval)
        pending = _pending_intraday_bar(pd.DatetimeIndex(bars.index), step, listing)
    else:
        step = DAY
        bars = bars.tz_localize(None)
        pending = _pending_daily_bar(pd.DatetimeIndex(bars.index), listing)
    is_overdue = pending.wait <= pd.Timedelta(0)
    return History(
        bars=bars[bars.index < pending.date],
        currency=listing.currency,
        since=window.first_day,
        pending=pending.date,
        fetched=now,
        expires=now + (min(step, _RECHECK) if is_overdue else pending.wait),
    )


def empty_reply(window: Window, now: pd.Timestamp) -> History:
    """Return the history of a ticker that Yahoo knows but has no prices for.

    Args:
        window: What was asked for.
        now: The moment of asking, in UTC.
    """
    return History(
        bars=pd.DataFrame(columns=COLUMNS, index=pd.DatetimeIndex([]), dtype=float),
        currency=None,
        since=window.first_day,
        pending=window.first_day,
        fetched=now,
        expires=now,
    )


def _bars(table: pd.DataFrame, listing: Listing) -> pd.DataFrame:
    bars = table[list(YAHOO_COLUMNS.values())].set_axis(COLUMNS, axis=1).astype(float)
    bars = bars.dropna(subset="close").rename_axis(None)
    # Yahoo adjusts only the close.
    quoted = [name for name in PRICES if name not in CLOSES]
    adjustment = bars["close"] / bars["unadjusted"]
    bars[quoted] = without_bad_prices(bars[quoted].mul(adjustment, axis=0))
    if not bars["volume"].any():
        # Funds and currencies report no volume, which is not the same as no trades.
        bars["volume"] = np.nan
    elif listing.is_coin:
        # Yahoo counts a coin's volume in money.
        bars["volume"] /= bars["unadjusted"]
    return bars.set_axis(pd.DatetimeIndex(bars.index).as_unit("s"))


def _pending_daily_bar(dates: pd.DatetimeIndex, listing: Listing) -> _PendingBar:
    opening_day = listing.opens.tz_localize(None).normalize()
    closing_time = listing.closes.tz_localize(None) - opening_day
    reported_until = listing.now.tz_localize(None) - _FEED_DELAY
    unfinished = dates[dates + closing_time > reported_until]
    pending = _first_pending(dates, unfinished, DAY, earliest=reported_until.normalize())
    return _PendingBar(pending, pending + closing_time - reported_until)


def _pending_intraday_bar(
    starts: pd.DatetimeIndex, step: pd.Timedelta, listing: Listing
) -> _PendingBar:
    surely_reported = listing.now - _FEED_DELAY
    # The latest trade shows how far the feed has come, however late it runs.
    reported_until = min(max(surely_reported, listing.last_trade or surely_reported), listing.now)
    unfinished = starts[starts + step > reported_until]
    if listing.closes <= surely_reported:
        # The close cuts a day's last bar short.
        unfinished = unfinished[unfinished >= listing.closes]
    pending = _first_pending(starts, unfinished, step, earliest=reported_until - step)
    return _PendingBar(pending, pending + step - listing.now)


def _first_pending(
    dates: pd.DatetimeIndex,
    unfinished: pd.DatetimeIndex,
    step: pd.Timedelta,
    earliest: pd.Timestamp,
) -> pd.Timestamp:
    """The first unfinished bar, or else the next to come, which is not before `earliest`."""
    if len(unfinished):
        return unfinished[0]
    return max(earliest, dates[-1] + step) if len(dates) else earliest
