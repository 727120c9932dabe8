"""Assets that a fit leaves out for a stale price, and what that means for the ledger."""

from collections.abc import Mapping

import numpy as np

from mofin.backtesting.strategy.schedule import Schedule
from mofin.core import Indices, Mask, Note, NoteKind, counted, listing
from mofin.market import Market, date_label

StaleByBar = Mapping[int, tuple[str, ...]]


def stale_by_bar(schedule: Schedule, market: Market, bars: Indices) -> StaleByBar:
    """Return the tickers that look stale in the window of each fit that has any.

    Args:
        schedule: The strategy's.
        market: All the prices.
        bars: When it is fitted.
    """
    if not (schedule.fits and schedule.picks_assets):
        return {}
    found = {}
    for bar in bars.tolist():
        first = 0 if schedule.lookback is None else max(bar - schedule.lookback, 0)
        if stale := market.unfit(first, bar).stale:
            found[bar] = stale
    return found


def frozen_prices(market: Market, stale_at: StaleByBar) -> Mask | None:
    """Return where a price has stood since a fit found it stale: (bars, assets), or None.

    Nothing trades at such a price. It may be a halt that was filled forward, and a sale there
    would escape the move with which the halt ends.

    Args:
        market: All the prices.
        stale_at: The stale tickers, by the bar of each fit.
    """
    if not stale_at:
        return None
    is_frozen = np.zeros(market.close.shape, bool)
    for ticker in _tickers_among(stale_at):
        prices = market.close[ticker].ffill().to_numpy()
        moves = np.append(np.flatnonzero(prices[1:] != prices[:-1]) + 1, len(prices))
        asset = market.close.columns.get_loc(ticker)
        for bar, stale in stale_at.items():
            if ticker in stale:
                is_frozen[bar : moves[np.searchsorted(moves, bar)], asset] = True
    return is_frozen


def notes_on_stale_prices(market: Market, stale_at: StaleByBar, fits: int) -> list[str]:
    """Return one note that names the assets which some fit left out for a stale price, if any.

    Args:
        market: All the prices.
        stale_at: The stale tickers, by the bar of each fit.
        fits: How many fits there were.
    """
    if not stale_at:
        return []
    text = (
        "Left out for a price that had frozen, or was unchanged on most dates: "
        f"{listing(_tickers_among(stale_at), most=40)} ({len(stale_at):,} of "
        f"{counted(fits, 'fit')}, from {date_label(market.dates[min(stale_at)])})."
    )
    return [Note(text, NoteKind.EXCLUSION)]


def _tickers_among(stale_at: StaleByBar) -> list[str]:
    return list(dict.fromkeys(ticker for stale in stale_at.values() for ticker in stale))
