"""Make a History of what yfinance returns, whose unfinished last bar comes unmarked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.market.panels import without_bad_prices
from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.exchange_closes import closes_are_opens, with_true_closes
from mofin.market.yahoo.history import CLOSES, COLUMNS, PRICES, YAHOO_COLUMNS, History
from mofin.market.yahoo.repairs import without_slips_of_unit
from mofin.market.yahoo.window import Window

# Many exchanges reach Yahoo 15 or 20 minutes late, and a closing auction takes some more.
_FEED_DELAY = pd.Timedelta(minutes=30)
# How soon to look again for an overdue bar, such as a fund's price that is struck at night.
_RECHECK = pd.Timedelta(hours=1)
# The same for a latest bar that came without prices, which orders are waiting for.
_RECHECK_IF_LATE = pd.Timedelta(minutes=5)
# A bar that has been without prices for longer than this is a holiday or a hole.
_LONGEST_WAIT = 7 * DAY
# Changes of unit and back, within yfinance's repair, leave errors far smaller than this.
_ARITHMETIC_ERROR = 1e-9


@dataclass(frozen=True)
class Listing:
    """What a reply says about its ticker and exchange.

    Attributes:
        currency: The unit of its prices, if stated.
        is_coin: Whether it is a cryptocurrency.
        is_exchange_rate: Whether it is the price of one currency in another.
        now: The moment of asking, on the exchange's clock.
        opens: When the current day's trading begins.
        closes: When it ends.
        last_trade: The time of the latest trade that Yahoo has seen, if stated.
    """

    currency: str | None
    is_coin: bool
    is_exchange_rate: bool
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
            is_exchange_rate=metadata["instrumentType"] == "CURRENCY",
            now=now,
            opens=hours["start"] if hours else now.normalize(),
            closes=hours["end"] if hours else now.normalize() + DAY,
            last_trade=metadata.get("regularMarketTime"),
        )


class Reply(NamedTuple):
    """What yfinance made of Yahoo's answer for one ticker.

    Attributes:
        table: The history, neither adjusted nor repaired by yfinance.
        repaired: The same after its repair, or None if that failed.
        listing: What the answer says about the ticker.
    """

    table: pd.DataFrame
    repaired: pd.DataFrame | None
    listing: Listing


class _PendingBar(NamedTuple):
    """The first bar that is not final yet, and how long until it should be."""

    date: pd.Timestamp
    wait: pd.Timedelta


def read_reply(reply: Reply, window: Window, now: pd.Timestamp) -> History:
    """Return the bars of a reply that were finished at the moment of asking.

    Args:
        reply: What yfinance returned.
        window: What was asked for.
        now: The moment of asking, in UTC.
    """
    read = _intraday_history if window.intraday else _daily_history
    return read(reply, window, now)


def _intraday_history(reply: Reply, window: Window, now: pd.Timestamp) -> History:
    bars = _bars(reply.table, reply.listing).dropna(subset="close")
    step = pd.Timedelta(window.interval)
    pending = _pending_intraday_bar(pd.DatetimeIndex(bars.index), step, reply.listing)
    bars = bars[bars.index < pending.date]
    return History(
        sent=bars,
        repaired=bars,
        currency=reply.listing.currency,
        since=window.first_day,
        pending=pending.date,
        awaited=(),
        fetched=now,
        expires=now + (pending.wait if pending.wait > pd.Timedelta(0) else min(step, _RECHECK)),
    )


def _daily_history(reply: Reply, window: Window, now: pd.Timestamp) -> History:
    listing = reply.listing
    rows = _bars(reply.table, listing).tz_localize(None)
    bars = rows.dropna(subset="close")
    pending = _pending_daily_bar(pd.DatetimeIndex(bars.index), listing)
    sent = bars[bars.index < pending.date]

    repaired = None
    if listing.is_exchange_rate:
        repaired = _changed(sent, with_true_closes(bars))
    elif reply.repaired is not None:
        adjusted = _changed(sent, _bars(reply.repaired, listing).tz_localize(None))
        repaired = without_slips_of_unit(adjusted)

    awaited = _awaited_dates(rows, listing)
    if listing.is_exchange_rate and 0 < len(sent) == len(bars) and closes_are_opens(bars).iloc[-1]:
        awaited = sorted([*awaited, sent.index[-1]])  # until the next open gives its close
    # A week is not over while its last prices are still to come.
    late = [date for date in awaited if sent.empty or date > sent.index[-1]]
    wait = pending.wait if pending.wait > pd.Timedelta(0) else _RECHECK
    if awaited:
        wait = min(wait, _RECHECK_IF_LATE if late else _RECHECK)
    return History(
        sent=sent,
        repaired=repaired,
        currency=listing.currency,
        since=window.first_day,
        pending=min([pending.date, *late]),
        awaited=tuple(awaited),
        fetched=now,
        expires=now + wait,
    )


def _changed(sent: pd.DataFrame, repaired: pd.DataFrame) -> pd.DataFrame:
    """The bars with those values that the repair really changed, or else `sent` itself."""
    repaired = repaired.reindex(sent.index)
    is_same = np.isclose(sent, repaired, rtol=_ARITHMETIC_ERROR, atol=0, equal_nan=True)
    is_same |= repaired[["close"]].isna().to_numpy()
    return sent if is_same.all() else sent.where(is_same, repaired)


def _awaited_dates(rows: pd.DataFrame, listing: Listing) -> list[pd.Timestamp]:
    """The recent days that are over and have no prices. Yahoo often fills them in later."""
    today = listing.now.tz_localize(None).normalize()
    dates = set(rows.index[rows["close"].isna()])
    if listing.last_trade is not None and len(rows):
        # Yahoo may also leave the row out, while it reports a trade on that day.
        traded = listing.last_trade.tz_localize(None).normalize()
        if rows.index[-1] < traded < today and np.is_busday(traded.date()):
            dates.add(traded)
    last_finished = _reported_until(listing) - _closing_time(listing)
    return sorted(date for date in dates if today - _LONGEST_WAIT < date <= last_finished)


def empty_reply(window: Window, now: pd.Timestamp) -> History:
    """Return the history of a ticker that Yahoo knows but has no prices for.

    Args:
        window: What was asked for.
        now: The moment of asking, in UTC.
    """
    bars = pd.DataFrame(columns=COLUMNS, index=pd.DatetimeIndex([]), dtype=float)
    return History(
        sent=bars,
        repaired=bars,
        currency=None,
        since=window.first_day,
        pending=window.first_day,
        awaited=(),
        fetched=now,
        expires=now,
    )


def _bars(table: pd.DataFrame, listing: Listing) -> pd.DataFrame:
    bars = table[list(YAHOO_COLUMNS.values())].set_axis(COLUMNS, axis=1).astype(float)
    bars = bars.rename_axis(None)
    # Yahoo adjusts only the close.
    quoted = [name for name in PRICES if name not in CLOSES]
    adjustment = bars["close"] / bars["unadjusted"]
    bars[quoted] = without_bad_prices(bars[quoted].mul(adjustment, axis=0))
    if not bars["volume"][bars["close"].notna()].any():
        # Funds and currencies report no volume, which is not the same as no trades.
        bars["volume"] = np.nan
    elif listing.is_coin:
        # Yahoo counts a coin's volume in money.
        bars["volume"] /= bars["unadjusted"]
    return bars.set_axis(pd.DatetimeIndex(bars.index).as_unit("s"))


def _closing_time(listing: Listing) -> pd.Timedelta:
    """From the start of a bar's date to its close."""
    return listing.closes.tz_localize(None) - listing.opens.tz_localize(None).normalize()


def _reported_until(listing: Listing) -> pd.Timestamp:
    return listing.now.tz_localize(None) - _FEED_DELAY


def _pending_daily_bar(dates: pd.DatetimeIndex, listing: Listing) -> _PendingBar:
    closing_time = _closing_time(listing)
    reported_until = _reported_until(listing)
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
