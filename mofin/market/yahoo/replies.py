"""Make a History of what yfinance returns, whose unfinished last bar comes unmarked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mofin.market.panels import without_bad_prices
from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.history import COLUMNS, PRICES, YAHOO_COLUMNS, History
from mofin.market.yahoo.window import Window

# Many exchanges reach Yahoo 15 or 20 minutes late, and a closing auction takes some more.
_DELAY = pd.Timedelta(minutes=30)
# How soon to look again for an overdue bar, such as a fund's price that is struck at night.
_RECHECK = pd.Timedelta(hours=1)

Metadata = Mapping[str, Any]


def read_reply(table: pd.DataFrame, meta: Metadata, window: Window, now: pd.Timestamp) -> History:
    """The bars that were finished at `now`, the moment of asking."""
    bars = _bars(table, meta)
    if not window.intraday:
        bars = bars.tz_localize(None)
    frontier = _intraday_frontier if window.intraday else _daily_frontier
    step = pd.Timedelta(window.interval) if window.intraday else DAY
    local_now = now.tz_convert(meta["exchangeTimezoneName"])
    pending, wait = frontier(pd.DatetimeIndex(bars.index), step, meta, local_now)
    expires = now + (wait if wait > pd.Timedelta(0) else min(step, _RECHECK))
    finished = bars[bars.index < pending]
    return History(finished, meta["currency"], window.first_day, pending, now, expires)


def empty_reply(window: Window, now: pd.Timestamp) -> History:
    """The history of a ticker that Yahoo knows but has no prices for."""
    bars = pd.DataFrame(columns=COLUMNS, index=pd.DatetimeIndex([]), dtype=float)
    return History(bars, None, window.first_day, window.first_day, now, now)


def _bars(table: pd.DataFrame, meta: Metadata) -> pd.DataFrame:
    bars = table[list(YAHOO_COLUMNS.values())].set_axis(COLUMNS, axis=1).astype(float)
    bars = bars.dropna(subset="close").rename_axis(None)
    # Yahoo adjusts only the close.
    quoted = [name for name in PRICES if name not in ("close", "unadjusted")]
    adjustment = bars["close"] / bars["unadjusted"]
    bars[quoted] = without_bad_prices(bars[quoted].mul(adjustment, axis=0))
    if not bars["volume"].any():
        # Funds and currencies report no volume, which is not the same as no trades.
        bars["volume"] = np.nan
    elif meta["instrumentType"] == "CRYPTOCURRENCY":
        # Yahoo counts a coin's volume in money.
        bars["volume"] /= bars["unadjusted"]
    return bars.set_axis(pd.DatetimeIndex(bars.index).as_unit("s"))


def _trading_hours(meta: Metadata, now: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The current day's open and close. If Yahoo does not say, the whole day is the safe guess."""
    if hours := meta.get("currentTradingPeriod", {}).get("regular"):
        return hours["start"], hours["end"]
    return now.normalize(), now.normalize() + DAY


def _daily_frontier(
    dates: pd.DatetimeIndex, step: pd.Timedelta, meta: Metadata, now: pd.Timestamp
) -> tuple[pd.Timestamp, pd.Timedelta]:
    """The first date that has no final bar yet, and how long until it should have."""
    opening, closing = (moment.tz_localize(None) for moment in _trading_hours(meta, now))
    closing_time = closing - opening.normalize()
    seen = now.tz_localize(None) - _DELAY
    unfinished = dates[dates + closing_time > seen]
    pending = unfinished[0] if len(unfinished) else max([seen.normalize(), *(dates[-1:] + step)])
    return pending, pending + closing_time - seen


def _intraday_frontier(
    starts: pd.DatetimeIndex, step: pd.Timedelta, meta: Metadata, now: pd.Timestamp
) -> tuple[pd.Timestamp, pd.Timedelta]:
    """The start of the first bar that is not final yet, and how long until it should be."""
    # The latest trade shows how far the feed has come, however late it runs.
    seen = min(max(now - _DELAY, meta.get("regularMarketTime") or now - _DELAY), now)
    unfinished = starts[starts + step > seen]
    closing = _trading_hours(meta, now)[1]
    if closing <= now - _DELAY:
        # The close cuts a day's last bar short.
        unfinished = unfinished[unfinished >= closing]
    pending = unfinished[0] if len(unfinished) else max([seen - step, *(starts[-1:] + step)])
    return pending, pending + step - now
