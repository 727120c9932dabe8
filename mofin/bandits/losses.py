"""Each arm's three losses at each bar: return forgone, downside and its own trading costs.

They are in one unit, so that the Gini index can rank them: times the bars in a year, each is an
annual fraction of capital.
"""

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.market import bars_since_price, is_listed, is_priced

OBJECTIVES = ("return", "downside", "cost")
ROUNDING = 1e-9  # smaller differences between the losses of arms mean nothing


def bar_losses(
    close: pd.DataFrame, own_costs: pd.DataFrame | None, periods_per_year: float, delist_after: int
) -> Floats:
    """Return the losses, NaN where an arm is not listed: (bars, arms, objectives).

    As in an account, an arm keeps its last price through a weekend or a halt, and its whole move
    counts when its price resumes.

    Args:
        close: The arms' prices, net of their own costs: (bars, arms).
        own_costs: What each arm paid to trade, as a fraction of its value, by date and arm. What
            it leaves out counts as nothing, and so does None.
        periods_per_year: Bars in a year.
        delist_after: The bars without a price after which an arm is no longer listed.
    """
    prices = close.to_numpy()
    listed = is_listed(prices, delist_after)
    last_prices = close.where(is_priced(prices)).ffill()
    marks = close.fillna(last_prices.where(listed))
    net_returns = (marks / last_prices.shift() - 1).to_numpy()
    paid = np.where(np.isnan(net_returns), np.nan, _aligned(own_costs, close))
    # Moves within a short gap partly cancel, which would flatter an arm that is priced less often.
    bars_spanned = np.roll(np.where(listed, bars_since_price(prices), 0), 1, axis=0) + 1
    # A normal return loses σ/√(2π) on average, so this reads as a volatility.
    downside = np.maximum(-net_returns, 0) * np.sqrt(2 * np.pi / periods_per_year * bars_spanned)
    return np.stack([-(net_returns + paid), downside, paid], axis=-1)


def equal_weight_losses(losses: Floats, members: pd.DataFrame | None) -> Floats:
    """Return the mean over the arms that have a return and could be held: (bars, objectives).

    Args:
        losses: What `bar_losses` gave: (bars, arms, objectives).
        members: Which arms may be held after each of those bars, or None if all may.
    """
    if members is not None:
        were_members = members.shift(fill_value=False).to_numpy()
        # Before there are members, the arms are still learnt from, against each other.
        counts = were_members | ~were_members.any(axis=1, keepdims=True)
        losses = np.where(counts[:, :, None], losses, np.nan)
    arms_with_return = (~np.isnan(losses)).sum(axis=1)
    return np.asarray(np.nansum(losses, axis=1) / np.maximum(arms_with_return, 1))


def excess_losses(losses: Floats, members: pd.DataFrame | None) -> Floats:
    """Return the losses less equal weight's, which puts the three on one level, in the same shape.

    Args:
        losses: What `bar_losses` gave: (bars, arms, objectives).
        members: Which arms may be held after each of those bars, or None if all may.
    """
    return losses - equal_weight_losses(losses, members)[:, None]


def _aligned(own_costs: pd.DataFrame | None, close: pd.DataFrame) -> Floats:
    if own_costs is None:
        return np.zeros(close.shape)
    return own_costs.reindex(index=close.index, columns=close.columns).fillna(0).to_numpy()
