"""How much of some share orders the initial margin lets through."""

from math import inf, isfinite

import numpy as np

from mofin.backtesting.config import LedgerParams
from mofin.backtesting.margin import Requirement
from mofin.core import Floats, largest_fraction

_MOST_SECANTS = 30
_CONVERGED = 1e-14  # of equity
_DUST = 1e-9  # a smaller fraction is none


def allowed_fraction(
    requirement: Requirement,
    params: LedgerParams,
    equity: float,
    held: Floats,
    prices: Floats,
    others: Floats,
    openings: Floats,
) -> float:
    """Return the largest fraction of some orders that keeps within the initial margin.

    Args:
        requirement: The initial margin.
        params: The costs, of this bar alone.
        equity: The account's value before any of the orders.
        held: The shares held now: (assets,).
        prices: (assets,).
        others: The shares held after the orders that are never cut: (assets,).
        openings: The sum of the orders that may be: (assets,).
    """
    from mofin.backtesting.engine.ledger import trade_cost

    assets = np.arange(len(held))

    def use_and_equity(fraction: float) -> tuple[float, float]:
        shares = others + fraction * openings
        left = equity - trade_cost((shares - held) * prices, assets, 0, params).sum()
        return (requirement.use(shares * prices / left) if left > 0 else inf), left

    most = max(use_and_equity(0)[0], 1)  # an account that has drifted past it may not go further

    def shortfall(fraction: float) -> float:
        use, left = use_and_equity(fraction)
        return 0.0 if use == most else (use - most) * abs(left)

    fraction = 1.0
    short = shortfall(fraction)
    if short <= 0:
        return fraction
    # The shortfall is convex, and piecewise linear without impact, so secants from above
    # land on its last root.
    above = 2.0
    short_above = shortfall(above)
    for _ in range(_MOST_SECANTS):
        if not (isfinite(short_above) and short_above > short):
            break
        step = short * (above - fraction) / (short_above - short)
        above = fraction
        short_above = short
        fraction -= step
        if fraction < _DUST:
            return 0.0
        short = shortfall(fraction)
        if short <= _CONVERGED * equity:
            return float(fraction)
    return largest_fraction(lambda part: shortfall(part) <= 0)
