"""Each asset's volatility and typical traded value over its last bars, compiled."""

import numpy as np

from mofin.core import Floats, compiled


@compiled()
def trailing_volatility(close: Floats, window: int, fewest: int) -> Floats:
    """Return the standard deviation of the last returns, at each bar: (assets, bars).

    Args:
        close: (assets, bars). A return needs a price at its bar and at the one before.
        window: How many bars' returns count, the bar's own included.
        fewest: With fewer returns than this the result is NaN.
    """
    assets, bars = close.shape
    volatility = np.full((assets, bars), np.nan)
    returns = np.full(bars, np.nan)
    for asset in range(assets):
        count = 0
        total = squares = 0.0
        for bar in range(1, bars):
            returns[bar] = np.nan
            if close[asset, bar] > 0 and close[asset, bar - 1] > 0:
                returns[bar] = close[asset, bar] / close[asset, bar - 1] - 1
                count += 1
                total += returns[bar]
                squares += returns[bar] ** 2
            if bar >= window and not np.isnan(returns[bar - window]):
                count -= 1
                total -= returns[bar - window]
                squares -= returns[bar - window] ** 2
            if count >= fewest:
                variance = (squares - total * total / count) / (count - 1)
                volatility[asset, bar] = np.sqrt(max(variance, 0.0))
    return volatility


@compiled()
def trailing_traded_value(traded: Floats, window: int) -> Floats:
    """Return the median of the last traded values, at each bar: (assets, bars).

    Where most of them are zero it is their mean, and where all are zero or missing it is NaN.

    Args:
        traded: (assets, bars), NaN where it is not known.
        window: How many bars count, the bar's own included.
    """
    assets, bars = traded.shape
    typical = np.full((assets, bars), np.nan)
    ordered = np.empty(window)
    for asset in range(assets):
        count = 0
        for bar in range(bars):
            # `place` is the free slot of the sorted values: the oldest's, or a new one at the end.
            place = count
            if bar >= window and traded[asset, bar - window] >= 0:
                place = np.searchsorted(ordered[:count], traded[asset, bar - window])
                count -= 1
            newest = traded[asset, bar]
            is_known = newest >= 0
            while place < count and (not is_known or ordered[place + 1] < newest):
                ordered[place] = ordered[place + 1]
                place += 1
            if is_known:
                while place > 0 and ordered[place - 1] > newest:
                    ordered[place] = ordered[place - 1]
                    place -= 1
                ordered[place] = newest
                count += 1
            if count and ordered[count - 1] > 0:
                median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
                typical[asset, bar] = median if median > 0 else ordered[:count].mean()
    return typical
