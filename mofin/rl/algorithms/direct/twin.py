"""The ledger's differentiable twin, for target weights on bars where every asset has a price.

The ledger holds its targets exactly after each trade, so a bar depends only on the targets at its
two ends, and all bars are computed at once. A test pins it to the ledger.
"""

from typing import NamedTuple

import torch
from torch.nn.functional import pad

from mofin.backtesting import LedgerParams
from mofin.core import Floats
from mofin.rl.envs.step import LEAST_GROWTH
from mofin.rl.scoring import Trajectories

_NEWTON_STEPS = 2
_MOST_PASSES = 40
_CONVERGED = 10  # in roundings of the precision in use
_LEAST_SLOPE = 0.1


class _Rebalance(NamedTuple):
    """Fractions of the equity before a trade, each (accounts, bars). The cost is rate · charged."""

    traded: torch.Tensor
    charged: torch.Tensor  # with each asset counted at its cost rate over the highest


def simulate(
    targets: torch.Tensor,
    asset_returns: torch.Tensor,
    cash_returns: torch.Tensor,
    params: LedgerParams,
    delay: int,
    may_hold: torch.Tensor | None = None,
) -> Trajectories[torch.Tensor]:
    """Return what accounts do that start in cash, as in a backtest, at each bar but the first.

    Args:
        targets: The weights decided at each bar, (accounts, assets, bars).
        asset_returns: From each bar to the next, (assets, bars − 1).
        cash_returns: From each bar to the next, (bars − 1,).
        params: The costs, on these bars alone and for an account that starts with 1.
        delay: The bars from a decision to its trade.
        may_hold: 0 where a target becomes cash, and 1 elsewhere, (assets, bars).
    """
    bars = targets.shape[-1]
    held = pad(targets, (delay, 0))[..., :bars] if delay else targets
    if may_hold is not None:
        held = held * may_hold
    before = held[..., :-1]
    after = held[..., 1:]

    asset_gains = before * asset_returns
    net_exposure = before.sum(1)
    gross_exposure = before.abs().sum(1)
    gain = asset_gains.sum(1) + (1 - net_exposure) * cash_returns
    if params.short_fees is not None:
        fees = torch.as_tensor(params.short_fees[:, None], dtype=before.dtype)
        gain = gain - (fees * (-before).relu()).sum(1)
    elif params.short_fee:
        gain = gain - params.short_fee * (gross_exposure - net_exposure) / 2
    if params.short_fee or params.financing:
        gain = gain - params.financing * ((gross_exposure + net_exposure) / 2 - 1).relu()
    gain = gain.clamp(min=LEAST_GROWTH - 1)  # where the ledger would end in ruin

    highest_rate = float(params.cost_rates.max())
    drifted = (before + asset_gains) / (1 + gain)[:, None]
    if params.impact is not None:
        return _with_impact(pad(drifted, (1, 0)), held, pad(gain, (1, 0)), params)
    rebalance = _rebalance(drifted, after, params.cost_rates)
    returns = gain - (1 + gain) * highest_rate * rebalance.charged
    if highest_rate and not delay:  # the first bar also bears the cost of entry
        entry = _rebalance(0 * held[..., :1], held[..., :1], params.cost_rates)
        entry_cost = highest_rate * entry.charged
        returns = returns - (1 + returns) * pad(entry_cost, (0, bars - 2))
    return Trajectories(returns, after, rebalance.traded)


def _with_impact(
    drifted: torch.Tensor, target: torch.Tensor, gain: torch.Tensor, params: LedgerParams
) -> Trajectories[torch.Tensor]:
    """Impact grows with equity, and so with all earlier costs. The first bar is included here.

    Each pass takes one Newton step at every bar at once, on the equity that the last pass left.
    """
    assert params.impact is not None
    rates = torch.as_tensor(params.cost_rates[:, None], dtype=target.dtype)
    impact = torch.as_tensor(params.impact.T, dtype=target.dtype)
    log_growth = gain.log1p().cumsum(-1)
    cost = torch.zeros_like(gain)  # of the equity before each bar's trades
    for _ in range(_MOST_PASSES):
        log_equity = log_growth + pad((-cost).log1p().cumsum(-1)[..., :-1], (1, 0))
        coefficients = impact * (log_equity / 2).exp()[:, None]
        trades = target * (1 - cost)[:, None] - drifted
        sizes = trades.abs()
        error = (rates * sizes + coefficients * sizes**1.5).sum(1) - cost
        with torch.no_grad():
            marginal = rates + 1.5 * coefficients * sizes.sqrt()
            slope = (1 + (marginal * trades.sign() * target).sum(1)).clamp(min=_LEAST_SLOPE)
        last_cost = cost
        cost = (cost + error / slope).clamp(0, 1 - LEAST_GROWTH)
        if (cost - last_cost).abs().max() <= _CONVERGED * torch.finfo(cost.dtype).eps:
            break
    returns = (gain - (1 + gain) * cost)[..., 1:]
    entry_cost = pad(cost[..., :1], (0, returns.shape[-1] - 1))
    return Trajectories(
        returns - (1 + returns) * entry_cost, target[..., 1:], sizes.sum(1)[..., 1:]
    )


def _rebalance(drifted: torch.Tensor, target: torch.Tensor, cost_rates: Floats) -> _Rebalance:
    """Solve cost = Σ rate·|target·(1 − cost) − drifted|: weights are of the equity after costs.

    That is linear once it is known which assets are bought, which Newton's method soon finds.
    """
    change = target - drifted
    highest_rate = float(cost_rates.max())
    if not highest_rate:
        traded = change.abs().sum(1)
        return _Rebalance(traded, traded)
    has_one_rate = cost_rates.min() == highest_rate  # which saves several passes over the weights
    relative_rates = torch.as_tensor(cost_rates[:, None] / highest_rate, dtype=target.dtype)

    def charged_given(sides: torch.Tensor) -> torch.Tensor:
        signed_rates = sides if has_one_rate else sides * relative_rates
        return (signed_rates * change).sum(1) / (1 + highest_rate * (signed_rates * target).sum(1))

    def trades_given(charged: torch.Tensor) -> torch.Tensor:
        return change - highest_rate * charged[:, None] * target

    with torch.no_grad():
        sides = change.sign()
        for _ in range(_NEWTON_STEPS):
            sides = trades_given(charged_given(sides)).sign()
    charged = charged_given(sides)
    traded = charged if has_one_rate else (sides * trades_given(charged)).sum(1)
    return _Rebalance(traded, charged)
