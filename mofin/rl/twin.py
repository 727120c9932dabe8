"""The ledger's differentiable twin, for target weights on bars where every asset has a price.

The ledger holds its targets exactly after each trade, so a bar depends only on the targets at its
two ends, and all bars are computed at once.
"""

import torch

from mofin.backtesting import LedgerParams
from mofin.rl.scoring import Played

_LEAST_GROWTH = 1e-6  # where the ledger would end in ruin
_NEWTON_STEPS = 2


def play(
    targets: torch.Tensor,
    returns: torch.Tensor,
    rates: torch.Tensor,
    terms: LedgerParams,
    delay: int,
    may_hold: torch.Tensor | None = None,
) -> Played[torch.Tensor]:
    """What accounts earn that start in cash, as in a backtest: a value for each bar but the first.

    Args:
        targets: The weights decided at each bar: accounts by assets by bars.
        returns, rates: Of the assets (by bars) and of cash, from each bar to the next.
        may_hold: 0 at the bars where targets become cash, and 1 elsewhere.
    """
    cost_rate = float(terms.cost_rates.max())  # TRANSITIONAL: take a rate for each asset
    bars = targets.shape[-1]
    held = torch.nn.functional.pad(targets, (delay, 0))[..., :bars] if delay else targets
    held = held if may_hold is None else held * may_hold
    before, after = held[..., :-1], held[..., 1:]
    gains, net, gross = before * returns, before.sum(1), before.abs().sum(1)
    gain = gains.sum(1) + (1 - net) * rates
    if terms.short_fee or terms.financing:
        gain = gain - terms.short_fee * (gross - net) / 2
        gain = gain - terms.financing * ((gross + net) / 2 - 1).relu()
    gain = gain.clamp(min=_LEAST_GROWTH - 1)
    traded = _traded((before + gains) / (1 + gain)[:, None], after, cost_rate)
    earned = gain - (1 + gain) * cost_rate * traded
    if cost_rate and not delay:  # the first bar also bears the cost of entry
        entry = cost_rate * _traded(0 * held[..., :1], held[..., :1], cost_rate)
        earned = earned - (1 + earned) * torch.nn.functional.pad(entry, (0, bars - 2))
    return Played(earned, after, traded)


def _traded(drifted: torch.Tensor, target: torch.Tensor, cost_rate: float) -> torch.Tensor:
    """The x with x = Σ|target·(1 − cost rate·x) − drifted|: targets are of what costs leave.

    That is linear once it is known which assets are bought, which Newton's method soon finds.
    """
    change = target - drifted
    if not cost_rate:
        return change.abs().sum(1)

    def given(sides: torch.Tensor) -> torch.Tensor:
        return (sides * change).sum(1) / (1 + cost_rate * (sides * target).sum(1))

    with torch.no_grad():
        sides = change.sign()
        for _ in range(_NEWTON_STEPS):
            sides = (change - cost_rate * given(sides)[:, None] * target).sign()
    return given(sides)
