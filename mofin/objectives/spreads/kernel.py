"""Every statistic of many spreads in one compiled pass, the ADF test included."""

import numpy as np

from mofin.core import Floats, Indices, compiled

_VECTORISED = {"reassoc", "contract", "nsz"}
_STATISTICS = 8
_ALL_BUT_THE_SIGN = 0x7FFFFFFFFFFFFFFF


@compiled(error_model="numpy", fastmath=_VECTORISED)
def statistics(levels: Floats, legs: Indices, weights: Floats, lags: int, by_aic: bool) -> Floats:
    """Return the fields of `SpreadStatistics` in their order, as (statistics, baskets).

    Args:
        levels: Log prices, (assets, bars).
        legs: The rows of `levels` in each basket, (baskets, legs).
        weights: Their weights, (baskets, legs). A spread is the weighted sum, less its mean.
        lags: How many lagged changes the ADF regression has. It has no constant.
        by_aic: Whether to take the best number by AIC, up to `lags`.
    """
    bars = levels.shape[1]
    out = np.empty((_STATISTICS, len(legs)))
    spread = np.empty(bars)
    change = np.empty(bars - 1)
    gram = np.empty((lags + 2, lags + 2))
    factor = np.empty((lags + 2, lags + 2))
    for row in range(len(legs)):
        spread[:] = 0
        for leg in range(legs.shape[1]):
            weight = weights[row, leg]
            if weight != 0:
                level = levels[legs[row, leg]]
                for t in range(bars):
                    spread[t] += weight * level[t]
        total = 0.0
        for t in range(bars):
            total += spread[t]
        for t in range(bars):
            spread[t] -= total / bars

        crossings = 0.0
        level_squares = 0.0
        change_squares = 0.0
        products = 0.0
        for t in range(bars - 1):
            change[t] = spread[t + 1] - spread[t]
            crossings += 1.0 if (spread[t + 1] > 0) != (spread[t] > 0) else 0.0
            level_squares += spread[t] * spread[t]
            change_squares += change[t] * change[t]
            products += spread[t] * change[t]

        # Δs = c + λs, from those sums; the earlier levels add up to minus the last.
        last = spread[-1]
        drift = spread[-1] - spread[0]
        steps = bars - 1
        level_variation = level_squares - last * last / steps
        covariation = products + last * drift / steps
        change_variation = change_squares - drift * drift / steps
        reversion = covariation / level_variation
        noise = (change_variation - reversion * covariation) / (steps - 2)

        lag = _best_lag(spread, change, lags, gram, factor) if by_aic else lags
        out[0, row] = np.sqrt((level_squares + last * last) / steps)  # volatility
        out[1, row] = crossings
        out[2, row] = _largest_size(spread)  # magnitude
        out[3, row] = np.sqrt(max(change_variation, 0) / (steps - 1))  # move
        out[4, row] = reversion
        out[5, row] = reversion / np.sqrt(noise / level_variation)  # dickey_fuller
        out[6, row] = _adf(spread, change, lag, gram, factor)
        out[7, row] = lag
    return out


@compiled()
def _largest_size(values: Floats) -> float:
    # Without its sign bit a float orders as an integer does, and integer maxima vectorise.
    bits = values.view(np.int64)
    most = np.int64(0)
    for t in range(len(bits)):
        most = max(most, bits[t] & _ALL_BUT_THE_SIGN)
    return float(np.int64(most).view(np.float64))


@compiled(error_model="numpy", fastmath=_VECTORISED)
def _best_lag(spread: Floats, change: Floats, most: int, gram: Floats, factor: Floats) -> int:
    """All lags are fitted on the same rows, so one factorisation gives every residual sum."""
    _cross_products(spread, change, most, gram)
    _factorise(gram, most + 2, factor)
    residual = gram[most + 1, most + 1]
    best = 0
    least = np.inf
    penalty = 1.0
    penalty_per_lag = np.exp(2 / (len(change) - most))
    for lag in range(most + 1):
        residual -= factor[lag, most + 1] ** 2
        if residual * penalty < least:  # exp(AIC / rows), up to a constant
            best = lag
            least = residual * penalty
        penalty *= penalty_per_lag
    return best


@compiled(error_model="numpy", fastmath=_VECTORISED)
def _adf(spread: Floats, change: Floats, lags: int, gram: Floats, factor: Floats) -> float:
    """The level's t statistic, on all the rows that this many lags leave."""
    _cross_products(spread, change, lags, gram)
    # With the level as the last regressor, its t statistic can be read off the factor.
    for other in range(lags + 2):
        gram[0, other], gram[lags, other] = gram[lags, other], gram[0, other]
    for other in range(lags + 2):
        gram[other, 0], gram[other, lags] = gram[other, lags], gram[other, 0]
    _factorise(gram, lags + 2, factor)
    degrees_of_freedom = len(change) - 2 * lags - 1
    return float(factor[lags, lags + 1] / factor[lags + 1, lags + 1] * np.sqrt(degrees_of_freedom))


@compiled(fastmath=_VECTORISED)
def _cross_products(spread: Floats, change: Floats, lags: int, gram: Floats) -> None:
    """Fill `gram` with the products of the level, the lagged changes and, last, the change y.

    Only the products with the change need a pass over the bars. Each other is a neighbour's, with
    one row gained and one lost.
    """
    end = len(change)
    y = lags + 1
    now = change[lags:]
    level = spread[lags:end]
    yy = level_y = level_level = 0.0
    for t in range(len(now)):
        yy += now[t] * now[t]
        level_y += level[t] * now[t]
        level_level += level[t] * level[t]
    gram[y, y] = yy
    gram[0, y] = gram[y, 0] = level_y
    gram[0, 0] = level_level
    for lag in range(1, lags + 1, 3):  # three at a time, to load `now` once for them
        second = min(lag + 1, lags)
        third = min(lag + 2, lags)
        lagged_1 = change[lags - lag :]
        lagged_2 = change[lags - second :]
        lagged_3 = change[lags - third :]
        product_1 = product_2 = product_3 = 0.0
        for t in range(len(now)):
            product_1 += now[t] * lagged_1[t]
            product_2 += now[t] * lagged_2[t]
            product_3 += now[t] * lagged_3[t]
        gram[y, lag] = product_1
        gram[y, second] = product_2
        gram[y, third] = product_3
    for i in range(1, lags + 1):
        gram[i, y] = gram[y, i]
        for j in range(i, lags + 1):
            neighbour = gram[i - 1 if i > 1 else y, j - 1 if j > 1 else y]
            gram[i, j] = gram[j, i] = (
                neighbour + change[lags - i] * change[lags - j] - change[end - i] * change[end - j]
            )
    for j in range(1, lags + 1):
        edges = spread[lags - 1] * change[lags - j] - spread[end - 1] * change[end - j]
        gram[0, j] = gram[j, 0] = gram[0, j - 1 if j > 1 else y] + edges + gram[1, j]


@compiled(error_model="numpy", fastmath=_VECTORISED)
def _factorise(gram: Floats, size: int, factor: Floats) -> None:
    """Fill `factor` with the upper Cholesky factor of the first `size` rows and columns."""
    for i in range(size):
        scale = 0.0
        for j in range(i, size):
            value = gram[i, j]
            for k in range(i):
                value -= factor[k, i] * factor[k, j]
            if j == i:
                scale = 1 / np.sqrt(value)
            factor[i, j] = value * scale
