"""Testing baskets, with frozen weights, on bars that took no part in choosing them."""

from typing import NamedTuple

import numpy as np

from mofin.core import Floats, Mask
from mofin.market import DateLike, returns_before_holdout
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation.significance import benjamini_hochberg, sign_flip_test
from mofin.pairs.universe import MIN_BARS, Universe

DEFAULT_HOLDOUT = 1 / 3
DEFAULT_FDR = 0.05
# The shortest window whose last third has MIN_BARS returns.
MIN_BARS_TO_TEST = 3 * MIN_BARS + 1


class HoldoutSplit(NamedTuple):
    """The same tickers on two stretches of bars, which meet in one bar.

    Attributes:
        earlier: The bars to choose baskets on.
        later: The bars to test them on.
    """

    earlier: Universe
    later: Universe


class HoldoutTest(NamedTuple):
    """How some baskets did on the later bars.

    Attributes:
        statistics: Dickey-Fuller's, with a constant and no lag: (baskets,).
        p_values: Among sign-flipped copies of each spread: (baskets,).
        q_values: The false discovery rate at which each passes: (baskets,).
        significant: Whether each passes at the rate that was asked for: (baskets,).
    """

    statistics: Floats
    p_values: Floats
    q_values: Floats
    significant: Mask


def split_holdout(universe: Universe, holdout: float | DateLike) -> HoldoutSplit:
    """Return the earlier and the later bars, without the tickers that are stale in the earlier.

    Args:
        universe: All the bars.
        holdout: The fraction of the last bars, or their first date, to keep for the test.
    """
    boundary = returns_before_holdout(universe.dates, holdout, MIN_BARS)
    tradable = universe.tradable(judged_on=universe.bars(0, boundary + 1))
    return HoldoutSplit(tradable.bars(0, boundary + 1), tradable.bars(boundary, None))


def holdout_test(later: Universe, baskets: Baskets, fdr: float, seed: int) -> HoldoutTest:
    """Return which baskets stayed stationary, under false discovery control.

    Args:
        later: The bars to test on.
        baskets: Chosen and weighted before those bars.
        fdr: The share of significant baskets that may be false, on average.
        seed: Of the sign flips.
    """
    spreads = later.spreads(*baskets)
    statistics, p_values = sign_flip_test(spreads.series, np.random.default_rng(seed))

    # A leg that has gone stale, or a spread that has all but closed, passes for the wrong reason.
    has_stale_leg = (later.is_stale[baskets.legs] & (baskets.legs != NO_LEG)).any(axis=1)
    measured = spreads.statistics()
    p_values[has_stale_leg | later.is_too_narrow(measured.volatility, measured.move)] = 1

    q_values = benjamini_hochberg(p_values)
    return HoldoutTest(statistics, p_values, q_values, significant=q_values <= fdr)
