"""Observations for a batch of accounts, in one compiled pass."""

import numpy as np

from mofin.core import Floats, Indices, compiled

OBSERVATION_LIMIT = 10.0  # every value is clipped to this size


@compiled()
def build_observations(
    inputs: Floats,
    window: int,
    bars: Indices,
    weights: Floats,
    pending_orders: Floats,
    reward_state: Floats,
) -> Floats:
    """Return what each account sees, in the layout that `EnvSpec` describes: (accounts, values).

    Args:
        inputs: Scaled returns and then features, (bars, assets + features).
        window: How many past returns are observed.
        bars: Each account's row of `inputs`, (accounts,).
        weights: Those held, (accounts, assets).
        pending_orders: Target weights not yet traded, oldest first, (orders, accounts, assets).
        reward_state: The rewards' states, (values, accounts).
    """
    accounts, assets = weights.shape
    features = inputs.shape[1] - assets
    orders = len(pending_orders)
    size = (window + 1 + orders) * assets + features + len(reward_state)
    observations = np.empty((accounts, size), np.float32)
    for account in range(accounts):
        place = 0
        latest = bars[account]
        for bar in range(latest - window + 1, latest + 1):
            for column in range(assets + features if bar == latest else assets):
                observations[account, place] = inputs[bar, column]
                place += 1
        for asset in range(assets):
            observations[account, place + asset] = _clipped(weights[account, asset])
            for order in range(orders):
                target = pending_orders[order, account, asset]
                observations[account, place + (1 + order) * assets + asset] = target
        place += (1 + orders) * assets
        for value in range(len(reward_state)):
            observations[account, place + value] = _clipped(reward_state[value, account])
    return observations


@compiled(inline="always")
def _clipped(value: float) -> float:
    return min(max(value, -OBSERVATION_LIMIT), OBSERVATION_LIMIT)
