"""Observations for a batch of accounts, in one compiled pass."""

import numpy as np

from mofin.core import Floats, Indices, compiled, compiled_part

OBSERVATION_LIMIT = 10.0  # every value is clipped to this size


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
    size = (window + 1 + len(pending_orders)) * assets + features + len(reward_state)
    observations = np.empty((accounts, size), np.float32)
    _fill(
        observations, inputs.ravel(), features, window, bars, weights, pending_orders, reward_state
    )
    return observations


@compiled(_nrt=False)
def _fill(
    observations: Floats,
    inputs: Floats,
    features: int,
    window: int,
    bars: Indices,
    weights: Floats,
    pending_orders: Floats,
    reward_state: Floats,
) -> None:
    """`inputs` are flat. The loop over accounts is innermost where the other may be very short."""
    accounts, assets = weights.shape
    width = assets + features
    # Without features between them, the returns of a whole window lie in one run.
    runs = window if features else 1
    for run in range(runs):
        length = (assets if run < runs - 1 else width) if features else window * assets
        for account in range(accounts):
            source = np.uintp((bars[account] - window + 1 + run) * width)
            destination = np.uintp(run * assets)  # unsigned, so never counted from the end
            for step in range(np.uintp(length)):
                observations[account, destination + step] = inputs[source + step]
    place = window * assets + features
    for asset in range(assets):
        for account in range(accounts):
            observations[account, place] = _clipped(weights[account, asset])
        place += 1
    for order in range(len(pending_orders)):
        for account in range(accounts):
            for asset in range(assets):
                observations[account, place + asset] = pending_orders[order, account, asset]
        place += assets
    for value in range(len(reward_state)):
        for account in range(accounts):
            observations[account, place] = _clipped(reward_state[value, account])
        place += 1


@compiled_part()
def _clipped(value: float) -> float:
    return min(max(value, -OBSERVATION_LIMIT), OBSERVATION_LIMIT)
