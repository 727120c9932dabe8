"""Every statistic of many spreads in one compiled pass, the ADF test included."""

import numpy as np
from numba import njit

from mofin.core import Floats, Indices

_VECTORISED = {"reassoc", "contract", "nsz"}
_STATISTICS = 8


@njit(cache=True, nogil=True, error_model="numpy", fastmath=_VECTORISED)
def statistics(levels: Floats, legs: Indices, weights: Floats, lags: int, by_aic: bool) -> Floats:
    """The fields of `SpreadStatistics` by spreads, for Σ weights·levels[legs] less its mean.

    The ADF regression has no constant, and `lags` lagged changes or the best by AIC up to that.
    """
    bars = levels.shape[1]
    out = np.empty((_STATISTICS, len(legs)))
    spread, change = np.empty(bars), np.empty(bars - 1)
    gram, factor = np.empty((lags + 2, lags + 2)), np.empty((lags + 2, lags + 2))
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
        crossings, squares, moves, pull = 0.0, 0.0, 0.0, 0.0
        for t in range(bars - 1):
            change[t] = spread[t + 1] - spread[t]
            crossings += 1.0 if (spread[t + 1] > 0) != (spread[t] > 0) else 0.0
            squares += spread[t] * spread[t]
            moves += change[t] * change[t]
            pull += spread[t] * change[t]
        # Δs = c + λs, from those sums; the earlier levels add up to minus the last.
        last, drift, steps = spread[-1], spread[-1] - spread[0], bars - 1
        level_variation, pull = squares - last * last / steps, pull + last * drift / steps
        moves -= drift * drift / steps
        reversion = pull / level_variation
        noise = (moves - reversion * pull) / (steps - 2)
        lag = _best_lag(spread, change, lags, gram, factor) if by_aic else lags
        out[0, row] = np.sqrt((squares + last * last) / steps)
        out[1, row] = crossings
        out[2, row] = _largest(spread)
        out[3, row] = np.sqrt(max(moves, 0) / (steps - 1))
        out[4, row] = reversion
        out[5, row] = reversion / np.sqrt(noise / level_variation)
        out[6, row] = _adf(spread, change, lag, gram, factor)
        out[7, row] = lag
    return out


@njit(cache=True, nogil=True)
def _largest(values: Floats) -> float:
    # Without its sign bit a float orders as an integer does, and integer maxima vectorise.
    bits, most = values.view(np.int64), np.int64(0)
    for t in range(len(bits)):
        most = max(most, bits[t] & 0x7FFFFFFFFFFFFFFF)
    return float(np.int64(most).view(np.float64))


@njit(cache=True, nogil=True, error_model="numpy", fastmath=_VECTORISED)
def _best_lag(spread: Floats, change: Floats, most: int, gram: Floats, factor: Floats) -> int:
    """All lags are fitted on the same rows, so one factorisation gives every residual sum."""
    _cross_products(spread, change, most, gram)
    _factorise(gram, most + 2, factor)
    residual, best, least = gram[most + 1, most + 1], 0, np.inf
    penalty, growth = 1.0, np.exp(2 / (len(change) - most))
    for lag in range(most + 1):
        residual -= factor[lag, most + 1] ** 2
        if residual * penalty < least:  # exp(AIC / rows), up to a constant
            best, least = lag, residual * penalty
        penalty *= growth
    return best


@njit(cache=True, nogil=True, error_model="numpy", fastmath=_VECTORISED)
def _adf(spread: Floats, change: Floats, lags: int, gram: Floats, factor: Floats) -> float:
    """The level's t statistic, on all the rows that this many lags leave."""
    _cross_products(spread, change, lags, gram)
    # With the level as the last regressor, its t statistic can be read off the factor.
    for other in range(lags + 2):
        gram[0, other], gram[lags, other] = gram[lags, other], gram[0, other]
    for other in range(lags + 2):
        gram[other, 0], gram[other, lags] = gram[other, lags], gram[other, 0]
    _factorise(gram, lags + 2, factor)
    freedom = len(change) - 2 * lags - 1
    return float(factor[lags, lags + 1] / factor[lags + 1, lags + 1] * np.sqrt(freedom))


@njit(cache=True, nogil=True, fastmath=_VECTORISED)
def _cross_products(spread: Floats, change: Floats, lags: int, gram: Floats) -> None:
    """Of the level, the lagged changes and, last, the change itself.

    Only the products with the change need a pass over the bars. Each other is a neighbour's, with
    one row gained and one lost.
    """
    end, y = len(change), lags + 1
    now, level = change[lags:], spread[lags:end]
    yy = level_y = level_level = 0.0
    for t in range(len(now)):
        yy += now[t] * now[t]
        level_y += level[t] * now[t]
        level_level += level[t] * level[t]
    gram[y, y], gram[0, y], gram[y, 0], gram[0, 0] = yy, level_y, level_y, level_level
    for lag in range(1, lags + 1, 3):  # three at a time, to load `now` once for them
        second, third = min(lag + 1, lags), min(lag + 2, lags)
        a, b, c = change[lags - lag :], change[lags - second :], change[lags - third :]
        with_a = with_b = with_c = 0.0
        for t in range(len(now)):
            with_a += now[t] * a[t]
            with_b += now[t] * b[t]
            with_c += now[t] * c[t]
        gram[y, lag], gram[y, second], gram[y, third] = with_a, with_b, with_c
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


@njit(cache=True, nogil=True, error_model="numpy", fastmath=_VECTORISED)
def _factorise(gram: Floats, size: int, factor: Floats) -> None:
    """The upper Cholesky factor."""
    for i in range(size):
        scale = 0.0
        for j in range(i, size):
            value = gram[i, j]
            for k in range(i):
                value -= factor[k, i] * factor[k, j]
            if j == i:
                scale = 1 / np.sqrt(value)
            factor[i, j] = value * scale
