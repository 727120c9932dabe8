"""Every statistic of many spreads in one compiled pass, the ADF test included."""

import math

import numpy as np

from mofin.core import Floats, Indices, compiled

_VECTORISED = {"reassoc", "contract", "nsz"}
_MEASURES = 8
_ALL_BUT_THE_SIGN = 0x7FFFFFFFFFFFFFFF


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
    spread = np.empty(bars)
    gram, factor = np.empty((2, lags + 2, lags + 2))
    scratch = (spread, spread.view(np.int64), np.empty(bars - 1), gram, factor)
    measures = np.empty((_MEASURES, len(legs)))
    magnitude = np.empty(len(legs))
    _measure(levels, legs, weights, lags, by_aic, *scratch, measures, magnitude.view(np.int64))
    first, last, crossings, level_squares, change_squares, products, adf, lag = measures

    # Δs = c + λs, from those sums; the earlier levels add up to minus the last.
    with np.errstate(all="ignore"):  # a constant spread has no such figures
        drift = last - first
        steps = bars - 1
        level_variation = level_squares - last * last / steps
        covariation = products + last * drift / steps
        change_variation = change_squares - drift * drift / steps
        reversion = covariation / level_variation
        noise = (change_variation - reversion * covariation) / (steps - 2)
        volatility = np.sqrt((level_squares + last * last) / steps)
        move = np.sqrt(np.maximum(change_variation, 0) / (steps - 1))
        dickey_fuller = reversion / np.sqrt(noise / level_variation)
    return np.array([volatility, crossings, magnitude, move, reversion, dickey_fuller, adf, lag])


@compiled(error_model="numpy", fastmath=_VECTORISED)
def _measure(
    levels: Floats,
    legs: Indices,
    weights: Floats,
    lags: int,
    by_aic: bool,
    spread: Floats,
    spread_bits: Indices,
    change: Floats,
    gram: Floats,
    factor: Floats,
    measures: Floats,
    magnitude_bits: Indices,
) -> None:
    """Write what takes a pass over the bars. From `spread` to `factor` is scratch space."""
    bars = len(spread)
    for row in range(len(legs)):
        for t in range(bars):
            spread[t] = 0.0
        for leg in range(legs.shape[1]):
            weight = weights[row, leg]
            if weight != 0:
                asset = legs[row, leg]
                for t in range(bars):
                    spread[t] += weight * levels[asset, t]
        total = 0.0
        for t in range(bars):
            total += spread[t]
        for t in range(bars):
            spread[t] -= total / bars

        # Without its sign bit a float orders as an integer does, and integer maxima vectorise.
        most = 0
        for t in range(bars):
            most = max(most, spread_bits[t] & _ALL_BUT_THE_SIGN)
        magnitude_bits[row] = most

        crossings = level_squares = change_squares = products = 0.0
        for t in range(bars - 1):
            change[t] = spread[t + 1] - spread[t]
            crossings += (spread[t + 1] > 0) != (spread[t] > 0)
            level_squares += spread[t] * spread[t]
            change_squares += change[t] * change[t]
            products += spread[t] * change[t]

        # The ADF regression is fitted to choose its lags, if it must, and then with that many.
        lag = lags
        is_chosen = not by_aic
        while True:
            _cross_products(spread, change, lag, gram)
            # With the level as the last regressor, its t statistic can be read off the factor.
            _factorise(gram, lag + 2, lag if is_chosen else 0, factor)
            if is_chosen:
                break
            lag = _best_lag(gram, factor, lags, bars - 1 - lags)
            is_chosen = True
        degrees_of_freedom = bars - 2 * lag - 2
        adf = factor[lag, lag + 1] / factor[lag + 1, lag + 1] * math.sqrt(degrees_of_freedom)

        measures[0, row] = spread[0]
        measures[1, row] = spread[-1]
        measures[2, row] = crossings
        measures[3, row] = level_squares
        measures[4, row] = change_squares
        measures[5, row] = products
        measures[6, row] = adf
        measures[7, row] = lag


@compiled(inline="always")
def _best_lag(gram: Floats, factor: Floats, most: int, rows: int) -> int:
    """All lags are fitted on the same rows, so one factorisation gives every residual sum."""
    residual = gram[most + 1, most + 1]
    best = 0
    least = np.inf
    penalty = 1.0
    penalty_per_lag = math.exp(2 / rows)
    for lag in range(most + 1):
        residual -= factor[lag, most + 1] * factor[lag, most + 1]
        if residual * penalty < least:  # exp(AIC / rows), up to a constant
            best = lag
            least = residual * penalty
        penalty *= penalty_per_lag
    return best


@compiled(inline="always")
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


@compiled(inline="always")
def _factorise(gram: Floats, size: int, swapped: int, factor: Floats) -> None:
    """Fill `factor` with the upper Cholesky factor of the first `size` rows and columns.

    The first row and column change places with those at `swapped` before that.
    """
    for other in range(size):
        gram[0, other], gram[swapped, other] = gram[swapped, other], gram[0, other]
    for other in range(size):
        gram[other, 0], gram[other, swapped] = gram[other, swapped], gram[other, 0]
    for i in range(size):
        scale = 0.0
        for j in range(i, size):
            value = gram[i, j]
            for k in range(i):
                value -= factor[k, i] * factor[k, j]
            if j == i:
                scale = 1 / math.sqrt(value)
            factor[i, j] = value * scale
