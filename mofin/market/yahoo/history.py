"""One ticker's finished bars, as Yahoo gave them at one moment."""

from dataclasses import dataclass

import pandas as pd

from mofin.market.calendar import in_timezone_of
from mofin.market.panels import PANELS, PanelKind
from mofin.market.yahoo import clock
from mofin.market.yahoo.window import Window

# The panels that Yahoo has, each with the name of its column in yfinance.
YAHOO_COLUMNS = {
    "close": "Adj Close",
    "unadjusted": "Close",
    "volume": "Volume",
    "open": "Open",
    "high": "High",
    "low": "Low",
}
COLUMNS = list(YAHOO_COLUMNS)
PRICES = [name for name in COLUMNS if PANELS[name].kind is PanelKind.PRICE]


@dataclass(frozen=True)
class History:
    """It comes from a single reply, so all of it is adjusted for the same dividends and splits."""

    bars: pd.DataFrame  # COLUMNS by local date, or by zoned time if intraday
    currency: str | None
    since: pd.Timestamp  # the first day asked for, which may be before the listing
    pending: pd.Timestamp  # on the bars' clock: every bar before this is here, and final
    fetched: pd.Timestamp
    expires: pd.Timestamp  # when Yahoo may have another finished bar

    def reaches_back_to(self, window: Window) -> bool:
        return self.since <= window.first_day

    def covers(self, window: Window) -> bool:
        """Whether asking Yahoo again would add no bar to the window."""
        dates = pd.DatetimeIndex(self.bars.index)
        ended = window.last is not None and in_timezone_of(dates, window.last) < self.pending
        return self.reaches_back_to(window) and (ended or clock.now() < self.expires)
