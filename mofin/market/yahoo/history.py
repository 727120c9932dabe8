"""One ticker's finished bars, as Yahoo gave them at one moment."""

from dataclasses import dataclass, replace
from typing import Self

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
CLOSES = ["close", "unadjusted"]


@dataclass(frozen=True)
class History:
    """One ticker's bars from a single reply, so all adjusted for the same dividends and splits.

    Attributes:
        sent: `COLUMNS` as Yahoo sent them, by local date, or by time with its zone if intraday.
        repaired: The same bars after repair, which are `sent` itself if it changed nothing. None
            if they were never checked.
        currency: The unit of its prices as Yahoo spells it, such as "USD" or "GBp", if stated.
        since: The first day that was asked for, which may be before the listing.
        pending: On the bars' clock: every bar before this is finished.
        awaited: The dates of finished bars that Yahoo may yet fill in or correct.
        fetched: When Yahoo was asked.
        expires: When Yahoo may have another finished bar.
    """

    sent: pd.DataFrame
    repaired: pd.DataFrame | None
    currency: str | None
    since: pd.Timestamp
    pending: pd.Timestamp
    awaited: tuple[pd.Timestamp, ...]
    fetched: pd.Timestamp
    expires: pd.Timestamp

    @property
    def bars(self) -> pd.DataFrame:
        """The best that is known: the repaired bars, or else those that were sent."""
        return self.sent if self.repaired is None else self.repaired

    @property
    def is_late(self) -> bool:
        """Whether Yahoo has yet to give the prices of its latest finished bar."""
        return bool(self.awaited) and (self.sent.empty or self.awaited[-1] > self.sent.index[-1])

    def unrepaired(self) -> Self:
        """Return the history with Yahoo's own bars taken as right."""
        return replace(self, repaired=self.sent)

    def reaches_back_to(self, window: Window) -> bool:
        """Return whether the history starts early enough.

        Args:
            window: The bars that are wanted.
        """
        return self.since <= window.first_day

    def covers(self, window: Window) -> bool:
        """Return whether asking Yahoo again would add no bar.

        Args:
            window: The bars that are wanted.
        """
        dates = pd.DatetimeIndex(self.bars.index)
        final_until = min([self.pending, *self.awaited])
        has_ended = window.last is not None and in_timezone_of(dates, window.last) < final_until
        return self.reaches_back_to(window) and (has_ended or clock.now() < self.expires)
