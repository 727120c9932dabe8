"""Notes on trades that are large against volume, and on costs that may not be what was meant."""

import numpy as np
import pandas as pd

from mofin.backtesting.by_asset import levels_of
from mofin.backtesting.costs import Costs
from mofin.backtesting.liquidity import liquidity_window
from mofin.core import Floats, Indices, Note, NoteKind, bars_in_words, listing
from mofin.market import Market, date_label

_LARGE = 0.05  # of a bar's usual traded value
# The search for a large trade must not slow a backtest down, so in a big one it reads only the bars
# with the most trading. The trades that are largest against their own bar's volume are then
# measured against the usual volume.
_MOST_CELLS = 20_000
_FEWEST_BARS = 8
_MOST_CANDIDATES = 20
_CANDIDATE = _LARGE / 5


def notes_on_named_tickers(tickers: pd.Index, costs: Costs) -> list[str]:
    """Return a note if costs are given for assets that are absent, while others go without.

    Args:
        tickers: All of the market's.
        costs: Those of the run.
    """
    named = set(costs.named_tickers)
    if not named:
        return []
    absent = sorted(named.difference(tickers))
    if not absent or named.issuperset(tickers):
        return []
    return [Note(f"The costs name {listing(absent)}, not among the assets.", NoteKind.DATA)]


def notes_on_trade_sizes(market: Market, costs: Costs, shares: Floats, traded: Floats) -> list[str]:
    """Return notes on a backtest's trades that are large against volume, or have none to go by.

    Args:
        market: The prices.
        costs: Those of the run.
        shares: The holdings after each of the market's bars: (bars, assets).
        traded: The value traded at each: (bars,).
    """
    if market.volume is None:
        return []
    bars = np.flatnonzero(traded)
    most = max(_MOST_CELLS // shares.shape[1], _FEWEST_BARS)
    if len(bars) > most:
        bars = bars[np.argpartition(-traded[bars], most)[:most]]
    bought = shares[bars] - np.where(bars[:, None] > 0, shares[bars - 1], 0)
    values = np.abs(bought) * market.close.to_numpy()[bars]
    held = shares.any(axis=0) if costs.has_impact else None
    return [
        *_on_large_trades(market, costs, bars, values),
        *([] if held is None else _on_missing_volumes(market, costs, np.flatnonzero(held))),
    ]


def notes_on_order_sizes(market: Market, costs: Costs, values: Floats) -> list[str]:
    """Return the same notes for orders at a market's last bar.

    Args:
        market: The prices.
        costs: Those that money is set aside for.
        values: The money to buy, or to sell if negative: (assets,).
    """
    if market.volume is None:
        return []
    notes = _on_large_trades(market, costs, np.array([len(market) - 1]), np.abs(values)[None])
    if costs.has_impact:
        notes += _on_missing_volumes(market, costs, np.flatnonzero(values))
    return notes


def _on_large_trades(market: Market, costs: Costs, bars: Indices, values: Floats) -> list[str]:
    assert market.volume is not None
    volume = market.volume.to_numpy()
    quoted = market.quoted.to_numpy()
    of_own_bar = np.nan_to_num(volume[bars] * quoted[bars])
    rows, assets = np.nonzero(values > _CANDIDATE * of_own_bar)
    if not len(rows):
        return []
    # A bar without volume says nothing of the usual one, so those trades have places of their own.
    sizes = values[rows, assets]
    own = of_own_bar[rows, assets]
    is_known = own > 0
    ranks = sizes / np.where(is_known, own, 1)
    candidates = [
        place
        for among in (np.flatnonzero(is_known), np.flatnonzero(~is_known))
        for place in among[np.argsort(-ranks[among])[:_MOST_CANDIDATES]]
    ]
    window = liquidity_window(market)
    largest = (0.0, 0, 0)
    for place in candidates:
        bar = int(bars[rows[place]])
        asset = int(assets[place])
        recent = slice(max(bar + 1 - window, 0), bar + 1)
        known = volume[recent, asset] * quoted[recent, asset]
        known = known[known >= 0]
        if known.any():
            usual = np.median(known) or known.mean()
            largest = max(largest, (float(sizes[place] / usual), bar, asset))
    share, bar, asset = largest
    if share <= _LARGE:
        return []
    size = f"{share:.0%} of" if share < 2 else f"{share:,.0f} times"
    text = (
        f"Some trades are large against volume: one in {market.tickers[asset]} on "
        f"{date_label(market.dates[bar])} is {size} what usually trades in "
        f"{bars_in_words(1, market.periods_per_year)}."
    )
    if not costs.has_impact:
        text += " No market impact is charged: impact=1 in Costs, or --impact 1, charges it."
    return [Note(text, NoteKind.METHOD)]


def _on_missing_volumes(market: Market, costs: Costs, assets: Indices) -> list[str]:
    assert market.volume is not None
    tickers = market.close.columns[assets]
    has_volume = (market.volume.to_numpy()[:, assets] > 0).any(axis=0)
    guessed = tickers[~has_volume & (levels_of(costs.impact, tickers) > 0)]
    if not len(guessed):
        return []
    text = f"For want of volumes, the impact of {listing(guessed)} is as in the least traded asset."
    return [Note(text, NoteKind.DATA)]
