"""How much of each of a strategy's tagged positions a real account holds.

Holdings are net, so with more positions than tickers many answers fit them. The one taken is the
simplest: every position at the account's common scale, with as few exceptions as the holdings
demand. An exception is one position of another size, a change of size for all the positions opened
before some date (a late start, a deposit), or a holding that is no part of the strategy.
"""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Indices, Mask

FEW_POSITIONS = 20
_LESS_THAN_A_SHARE = 0.5
_WORST_CONDITION = 100.0  # beyond it, the holdings cannot tell the positions apart
_DRIFT = 0.01  # how far a follower's equity may part from the strategy's while a position is open
# The fall in squared error that earns an exception. Errors are in units of what rounding and drift
# can leave, and so have a variance of about a third.
_SIGNIFICANT = 4.0
_MOST_EXCEPTIONS = 100
_TIE = 1e-9
_FAR_SIMPLER = 0.5  # as a share of the misfit. The misfits of a muddled account differ by chance.
_COMMON = -1  # the group of the positions that keep the common scale


class Match(NamedTuple):
    """A real account, as the strategy's positions.

    Attributes:
        scales: What to multiply each position by: (positions,). Zero if it is not held.
        strays: The shares that no position explains: (assets,).
        is_netted: Whether the positions are too many, or too alike, to be measured one by one.
    """

    scales: Floats
    strays: Floats
    is_netted: bool


class _Explanation(NamedTuple):
    scales: Floats  # (positions,)
    misfit: float  # the squared error that is left, and `_SIGNIFICANT` for each exception


def match(positions: Floats, held: Floats, prices: Floats, units: Floats, common: float) -> Match:
    """Return the size at which an account holds each position.

    Args:
        positions: The strategy's shares, with the oldest position first: (positions, assets).
        held: The account's shares: (assets,).
        prices: The last prices: (assets,).
        units: The adjusted shares in one real share: (assets,).
        common: The account's equity over the strategy's.
    """
    if not len(positions):
        return Match(np.empty(0), held, is_netted=False)
    is_used = positions.any(axis=0)
    legs = positions[:, is_used]
    own = held[is_used]
    is_netted = len(legs) > FEW_POSITIONS or _are_alike(legs * prices[is_used])
    scales: Floats
    if not own.any() and (np.abs(common * legs.sum(axis=0)) > 1e-9 * units[is_used]).any():
        scales = np.zeros(len(legs))
    elif (np.abs(own - common * legs.sum(axis=0)) < units[is_used]).all():
        scales = np.full(len(legs), common)
    elif is_netted:
        noise = _noise(common * legs, units[is_used])
        scales = common * _with_fewest_exceptions(common * legs / noise, own / noise).scales
    else:
        scales = _least_squares(legs * prices[is_used], own * prices[is_used])
        scales[np.abs(legs).max(axis=1) * scales < _LESS_THAN_A_SHARE] = 0
    return Match(scales, held - scales @ positions, is_netted)


def has_filled(
    entries: Floats, positions: Floats, is_closed: Mask, held: Floats, units: Floats
) -> bool:
    """Return whether holdings are far simpler to explain if some orders have already filled.

    Args:
        entries: The net shares of those that open or resize a position: (assets,).
        positions: The strategy's shares before the orders, at the account's scale, with the oldest
            first: (positions, assets).
        is_closed: The positions that the other orders close: (positions,).
        held: The account's shares: (assets,).
        units: The adjusted shares in one real share: (assets,).
    """
    noise = _noise(np.vstack([positions, entries]), units)
    before = _with_fewest_exceptions(positions / noise, held / noise).misfit
    after = _with_fewest_exceptions(positions[~is_closed] / noise, (held - entries) / noise).misfit
    return after < min(_FAR_SIMPLER * before, before - _SIGNIFICANT)


def _noise(positions: Floats, units: Floats) -> Floats:
    """How far rounding and drift can part a follower's shares from the strategy's: (assets,)."""
    return np.asarray(units + _DRIFT * np.linalg.norm(positions, axis=0))


def _are_alike(values: Floats) -> bool:
    """Whether some position is nearly a mix of the others. `values` is (positions, assets)."""
    directions = values / np.linalg.norm(values, axis=1, keepdims=True)
    return bool(np.linalg.matrix_rank(directions, tol=1 / _WORST_CONDITION) < len(values))


def _least_squares(positions: Floats, held: Floats) -> Floats:
    from scipy.optimize import nnls

    scales, _ = nnls(positions.T, held, maxiter=30 * len(positions))
    return np.asarray(scales)


def _with_fewest_exceptions(positions: Floats, held: Floats) -> _Explanation:
    """Scales near 1, found by adding the best exception in turn: orthogonal matching pursuit."""
    count, assets = positions.shape
    era_ends = np.zeros(count, bool)  # a position that is the last before a change of size
    is_single = np.zeros(count, bool)
    is_stray = np.zeros(assets, bool)
    scales: Floats = np.ones(count)
    for _ in range(_MOST_EXCEPTIONS):
        errors = np.where(is_stray, 0, held - scales @ positions)
        legs = positions * ~is_stray
        eras = np.cumsum(legs * ~is_single[:, None], axis=0)
        candidates = [
            (is_single, _gains(legs, errors, scales)),
            (era_ends, _gains(eras, errors, np.maximum.accumulate(scales))),
            (is_stray, errors**2),
        ]
        chosen, gains = max(candidates, key=lambda each: (each[1] * ~each[0]).max(initial=0))
        gains = gains * ~chosen
        if gains.max(initial=0) < _SIGNIFICANT:
            break
        chosen[gains.argmax()] = True
        scales = _fitted(positions[:, ~is_stray], held[~is_stray], _groups(era_ends, is_single))
    errors = (held - scales @ positions)[~is_stray]
    exceptions = era_ends.sum() + is_single.sum() + is_stray.sum()
    return _Explanation(scales, float(errors @ errors + _SIGNIFICANT * exceptions))


def _gains(directions: Floats, errors: Floats, scales: Floats) -> Floats:
    """How far the squared error can fall along each row, with no scale going below zero."""
    overlaps = directions @ errors
    sizes = np.maximum((directions**2).sum(axis=1), np.finfo(float).eps)
    steps = np.maximum(overlaps / sizes, -scales)
    # Two opposite baskets of the same legs tie. A missed one is likelier than a doubled one.
    return np.asarray(steps * (2 * overlaps - steps * sizes) * np.where(steps > 0, 1 - _TIE, 1))


def _groups(era_ends: Mask, is_single: Mask) -> Indices:
    """A number for each position, which is the same for those that share a scale."""
    count = len(era_ends)
    eras = np.cumsum(era_ends[::-1])[::-1] + _COMMON
    return np.where(is_single, count + np.arange(count), eras)


def _fitted(positions: Floats, held: Floats, groups: Indices) -> Floats:
    """The best scale for each group. One that is lost in the rounding is put at 0 or 1."""
    scales = np.ones(len(positions))
    is_free = groups != _COMMON
    if not is_free.any() or not len(held):
        return scales
    names, members = np.unique(groups[is_free], return_inverse=True)
    totals = np.zeros((len(names), len(held)))
    np.add.at(totals, members, positions[is_free])
    found = _least_squares(totals, held - positions[~is_free].sum(axis=0))
    plain = np.minimum(np.round(found), 1)
    is_plain = (found - plain) ** 2 * (totals**2).sum(axis=1) < _SIGNIFICANT
    scales[is_free] = np.where(is_plain, plain, found)[members]
    return scales
