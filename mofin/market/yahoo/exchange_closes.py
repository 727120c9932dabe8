"""Yahoo's daily close of an exchange rate is often the day's open, so each move comes late."""

import pandas as pd

from mofin.market.yahoo.clock import DAY
from mofin.market.yahoo.history import CLOSES

# Yahoo's habit has changed over the years, so each bar is judged with this many around it.
_NEARBY_BARS = 21


def closes_are_opens(bars: pd.DataFrame) -> pd.Series:
    """Return where the closes lie nearer to their own day's open than to the next day's.

    Currencies trade round the clock, so a true close is all but the next open. A bar whose high is
    its low shows nothing either way.

    Args:
        bars: Daily bars of an exchange rate.
    """
    to_own_open = (bars["close"] - bars["open"]).abs()
    to_next_open = (bars["close"] - bars["open"].shift(-1)).abs()
    is_telling = (bars["high"] > bars["low"]) & to_own_open.notna() & to_next_open.notna()
    votes = (to_own_open < to_next_open).astype(float).where(is_telling)
    return votes.rolling(_NEARBY_BARS, center=True, min_periods=1).mean() > 0.5


def with_true_closes(bars: pd.DataFrame) -> pd.DataFrame:
    """Return the bars with the next open in place of each close that is really an open.

    Args:
        bars: Daily bars of an exchange rate, with the unfinished one if there is one.
    """
    next_open = bars["open"].shift(-1)
    # Monday's open also holds the weekend's news, and Friday cannot have closed outside its range.
    is_before_a_break = bars.index.to_series().diff().shift(-1) > DAY
    next_open = next_open.mask(is_before_a_break, next_open.clip(bars["low"], bars["high"]))
    is_replaced = closes_are_opens(bars) & next_open.notna()
    closes = next_open.where(is_replaced)
    return bars.assign(
        **{name: closes.fillna(bars[name]) for name in CLOSES},
        high=bars["high"].mask(closes > bars["high"], closes),
        low=bars["low"].mask(closes < bars["low"], closes),
    )
