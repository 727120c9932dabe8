"""Euclidean projection onto a convex region, for many portfolios at once."""

from typing import NamedTuple

import numpy as np
from numba import njit

from mofin.core import Floats, Indices

_ON_THE_LIMIT = 1e-11
_FIRST_PRICE, _HOPELESS_PRICE, _MOST_TRIES = 0.01, 1e5, 80


class Shape(NamedTuple):
    """What a region has besides its bounds. A limit that is not there is infinite."""

    budget: float
    spare: float  # how much more the weights may sum to
    members: Indices  # the assets of the first group, then the second's, and so on
    starts: Indices  # where each group begins among those, and where the last ends
    group_lower: Floats
    group_upper: Floats
    leverage: float  # the most Σ|w|
    trading: float  # the most Σ|w − holdings|
    holdings: Floats


@njit(cache=True, nogil=True)
def project(points: Floats, lower: Floats, upper: Floats, shape: Shape) -> Floats:
    """The nearest allowed weights to each row, within that row's bounds or the only ones given.

    Leverage and trading are met by finding the least price of each at which they hold. Where the
    bounds leave nothing allowed, the result breaks some limit.
    """
    count, size = points.shape
    result, work = np.empty((count, size)), np.empty((7, size))
    of_trading, of_leverage = np.empty(5), np.empty(5)
    for row in range(count):
        point, out, own = points[row], result[row], row if len(lower) > 1 else 0
        trading_price = _opened(of_trading)
        for _ in range(_MOST_TRIES):
            leverage_price = _opened(of_leverage)
            for _ in range(_MOST_TRIES):
                prices = leverage_price, trading_price
                _settle(point, lower[own], upper[own], shape, prices, work, out)
                gross = 0.0
                for i in range(size if shape.leverage < np.inf else 0):
                    gross += abs(out[i])
                leverage_price = _next_price(of_leverage, leverage_price, gross - shape.leverage)
                if leverage_price < 0:
                    break
            traded = 0.0
            for i in range(size if shape.trading < np.inf else 0):
                traded += abs(out[i] - shape.holdings[i])
            trading_price = _next_price(of_trading, trading_price, traded - shape.trading)
            if trading_price < 0:
                break
    return result


@njit(cache=True, nogil=True)
def _opened(bracket: Floats) -> float:
    bracket[:] = 0
    bracket[2] = np.inf
    return 0.0


@njit(cache=True, nogil=True)
def _next_price(bracket: Floats, price: float, excess: float) -> float:
    """A step of the Illinois method on a falling function, or −1 when it is over.

    `bracket` is a price too low and its excess, one too high and its excess, and the last side.
    """
    if abs(excess) <= _ON_THE_LIMIT or (price == 0 and excess < 0) or price > _HOPELESS_PRICE:
        return -1.0
    side = 0 if excess > 0 else 2
    if bracket[4] == side:
        bracket[3 - side] /= 2
    bracket[side], bracket[side + 1], bracket[4] = price, excess, side
    low, over, high, under = bracket[0], bracket[1], bracket[2], bracket[3]
    if high == np.inf:
        return max(6 * price, _FIRST_PRICE)
    return float(low + (high - low) * over / (over - under))


@njit(cache=True, nogil=True)
def _settle(
    point: Floats,
    lower: Floats,
    upper: Floats,
    shape: Shape,
    prices: tuple[float, float],
    work: Floats,
    out: Floats,
) -> None:
    """The answer at these prices, where one shift meets the budget.

    A group at a limit has a shift of its own, so its limits become bounds on its members.
    """
    if not len(shape.group_lower):
        _meet_budget(point, lower, upper, shape, prices, out)
        return
    floor, ceiling = work[5], work[6]
    for asset in range(len(point)):
        floor[asset], ceiling[asset] = lower[asset], upper[asset]
    for group in range(len(shape.group_lower)):
        members = shape.members[shape.starts[group] : shape.starts[group + 1]]
        n = len(members)
        for place, asset in enumerate(members):
            work[0, place], work[1, place] = point[asset], lower[asset]
            work[2, place], work[3, place] = upper[asset], shape.holdings[asset]
        for total, bound in (
            (shape.group_lower[group], floor),
            (shape.group_upper[group], ceiling),
        ):
            _shift_to_sum(
                work[0, :n], work[1, :n], work[2, :n], work[3, :n], prices, total, work[4]
            )
            for place, asset in enumerate(members):
                bound[asset] = work[4, place]
    _meet_budget(point, floor, ceiling, shape, prices, out)


@njit(cache=True, nogil=True)
def _meet_budget(
    point: Floats,
    lower: Floats,
    upper: Floats,
    shape: Shape,
    prices: tuple[float, float],
    out: Floats,
) -> None:
    unshifted = 0.0
    for i in range(len(point) if shape.spare else 0):
        unshifted += min(max(_shrunk(point[i], shape.holdings[i], prices), lower[i]), upper[i])
    total = min(max(unshifted, shape.budget), shape.budget + shape.spare)
    _shift_to_sum(point, lower, upper, shape.holdings, prices, total, out)


@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def _shift_to_sum(
    point: Floats,
    lower: Floats,
    upper: Floats,
    held: Floats,
    prices: tuple[float, float],
    total: float,
    out: Floats,
) -> None:
    """Write clip(shrink(point − shift)), for the shift that brings its sum nearest to `total`."""
    low, high, least, most, both = np.inf, -np.inf, 0.0, 0.0, prices[0] + prices[1]
    for i in range(len(point)):
        low, high = min(low, point[i] - upper[i] - both), max(high, point[i] - lower[i] + both)
        least, most = least + lower[i], most + upper[i]
    shift = np.inf if total <= least else -np.inf if total >= most else min(max(0.0, low), high)
    # The sum is piecewise linear in the shift: Newton's method, kept within a bracket.
    for _ in range(200 if least < total < most else 0):
        excess, free = -total, 0.0
        for i in range(len(point)):
            value = _shrunk(point[i] - shift, held[i], prices) if both else point[i] - shift
            excess += min(max(value, lower[i]), upper[i])
            stuck = ((value == 0) & (prices[0] > 0)) | ((value == held[i]) & (prices[1] > 0))
            free += (value > lower[i]) & (value < upper[i]) & (not stuck)
        if abs(excess) < 1e-13:
            break
        if excess > 0:
            low = shift
        else:
            high = shift
        newton = shift + excess / free if free else np.inf
        if newton == shift:
            break
        shift = newton if low < newton < high else (low + high) / 2
    for i in range(len(point)):
        out[i] = min(max(_shrunk(point[i] - shift, held[i], prices), lower[i]), upper[i])


@njit(cache=True, nogil=True, inline="always")
def _shrunk(value: float, held: float, prices: tuple[float, float]) -> float:
    """The w with the least ½(w − value)² + a·|w| + b·|w − held|, for the prices a and b."""
    both, between = prices[0] + prices[1], prices[0] - prices[1]
    middle = min(max(value - (between if held > 0 else -between), min(held, 0.0)), max(held, 0.0))
    return min(value + both, max(value - both, middle))
