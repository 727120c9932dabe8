"""The best levels at which to trade an Ornstein-Uhlenbeck spread, after Bertram (2010).

With speed θ, going from −a deviations to +a and back takes (2π/θ)·erfi(a/√2) on average, and each
way earns 2a less the cost. So the best a maximises (2a − cost) / erfi(a/√2), whatever θ is.
"""

import math
from functools import lru_cache

from mofin.core import checks

_FARTHEST = 10  # deviations beyond the level at which a trade just pays


@lru_cache(maxsize=16_384)
def optimal_threshold(cost: float) -> float:
    """Return the |z| at which to turn a position round, for the most profit in a given time.

    Args:
        cost: Of a round trip, in standard deviations of the spread.
    """
    from scipy.optimize import brentq
    from scipy.special import dawsn

    if not checks.number("cost", cost, 0):
        return 0.0

    def slope(level: float) -> float:
        # The derivative of the rate of profit, less a factor that is above zero and can overflow.
        return float(2 * math.sqrt(2) * dawsn(level / math.sqrt(2)) - (2 * level - cost))

    return float(brentq(slope, cost / 2, cost / 2 + _FARTHEST))
