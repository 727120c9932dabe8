"""How far a trade moves each asset's price, from what was known at each bar's close."""

import numpy as np

from mofin.core import DataError, Floats
from mofin.market import TRADING_DAYS, Market, date_label

_MOST_BARS = 63
_FEWEST_BARS = 12
_FEWEST_RETURNS = 10
_USUAL_DAILY_VOLATILITY = 0.02  # of an asset that has too few returns to tell


def liquidity_window(market: Market) -> int:
    """Return how many bars volatility and traded value are measured over: about a quarter.

    Args:
        market: Its size of bar decides.
    """
    return int(np.clip(round(_periods_per_year(market) / 4), _FEWEST_BARS, _MOST_BARS))


def typical_traded_values(market: Market, first: int = 0) -> Floats:
    """Return each asset's trailing median traded value, or NaN: (bars from `first`, assets).

    Args:
        market: The prices and volumes, history included.
        first: The first bar that is wanted.

    Raises:
        DataError: If the market has no volumes.
    """
    from mofin.backtesting.engine.trailing import trailing_traded_value  # numba is slow to import

    if market.volume is None:
        raise DataError(
            "Market impact needs volumes, and these prices have none. Load prices with volumes, "
            "or leave impact out."
        )
    window = liquidity_window(market)
    start = max(first - window, 0)
    traded = market.quoted.to_numpy()[start:] * market.volume.to_numpy()[start:]
    return np.asarray(trailing_traded_value(_by_asset(traded), window).T[first - start :])


def unit_impact(market: Market, first: int = 0) -> Floats:
    """Return σ / √V, which times |q|^1.5 is the impact of a trade: (bars from `first`, assets).

    An asset with no recent volume counts as the market's least traded one.

    Args:
        market: The prices and volumes, history included.
        first: The first bar that is wanted.

    Raises:
        DataError: If at some bar no asset has a recent volume.
    """
    from mofin.backtesting.engine.trailing import trailing_volatility

    traded = typical_traded_values(market, first)
    window = liquidity_window(market)
    thinnest = np.fmin.reduce(traded, axis=1)
    if np.isnan(thinnest).any():
        date = market.dates[first + int(np.isnan(thinnest).argmax())]
        raise DataError(
            f"Market impact needs volumes, and no asset has one in the {window} bars to "
            f"{date_label(date)}. Use dates that have volumes, or leave impact out."
        )
    traded = np.where(np.isnan(traded), thinnest[:, None], traded)

    start = max(first - window, 0)
    close = _by_asset(market.close.to_numpy()[start:])
    volatility = trailing_volatility(close, window, _FEWEST_RETURNS).T[first - start :]
    usual = _USUAL_DAILY_VOLATILITY * np.sqrt(TRADING_DAYS / _periods_per_year(market))
    return np.asarray(np.where(np.isnan(volatility), usual, volatility) / np.sqrt(traded))


def _periods_per_year(market: Market) -> float:
    return market.periods_per_year if len(market) > 1 else TRADING_DAYS


def _by_asset(panel: Floats) -> Floats:
    """One layout, so that numba compiles once: (assets, bars)."""
    return np.array(panel.T, float, order="C")
