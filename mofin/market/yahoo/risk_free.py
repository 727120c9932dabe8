"""The risk-free rate from a Yahoo ticker: a yield index or a cash fund."""

from dataclasses import replace

import pandas as pd

from mofin.core import DataError
from mofin.market.rates import CashFund, rates_from_quotes
from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.history import History
from mofin.market.yahoo.resampling import resampled
from mofin.market.yahoo.window import Window

# Enough for a cash fund to have monthly returns before the market's first bar.
_LEAD_IN = 100 * DAY


def rate_window(window: Window) -> Window:
    """Return the quotes to make rates from. They start early, so that the first bar has a rate.

    Args:
        window: The bars of the market.
    """
    interval = "1d" if window.intraday else window.interval
    return replace(window, interval=interval, first=window.first_day - _LEAD_IN)


def rates_from_history(
    symbol: str, history: History, window: Window, kind: str | None
) -> "pd.Series | CashFund":
    """Return annual rates or a fund's prices, each dated when it became known.

    Args:
        symbol: A yield index or a cash fund.
        history: Its daily bars, over `rate_window(window)`.
        window: The bars of the market.
        kind: A `risk_free_kind`, or None to go by the ticker.
    """
    wanted = rate_window(window)
    daily_bars = wanted.source.cut(history.bars)
    quotes = resampled(daily_bars, wanted, history.pending)["close"]
    if quotes.empty:
        raise DataError(f"Yahoo has no quotes {window} for {symbol}, the risk-free rate.")
    # A day's close is not known during that day.
    return rates_from_quotes(symbol, quotes.shift(freq=DAY) if window.intraday else quotes, kind)
