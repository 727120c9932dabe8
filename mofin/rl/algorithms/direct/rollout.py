"""A differentiable rollout: a stretch of bars, ready for the ledger's twin."""

from typing import NamedTuple

import numpy as np
import torch

from mofin.backtesting import BacktestConfig
from mofin.core import Floats, Indices, Mask
from mofin.market import Market, closing_bars
from mofin.objectives import BaseObjective
from mofin.rl.algorithms.direct import twin
from mofin.rl.config import TrainingConfig
from mofin.rl.envs.actions import projected_weights
from mofin.rl.scoring import Scorer, Trajectories


class RolloutResult(NamedTuple):
    """What some accounts did, as tensors and also as arrays, since the objectives use NumPy.

    Attributes:
        tensors: To backpropagate through.
        arrays: For the scorer.
    """

    tensors: Trajectories[torch.Tensor]
    arrays: Trajectories[Floats]


class Rollout:
    """Bars on which every asset has a price, or is worthless.

    A return spans any bars left out between two, so a position is held through a halt.

    Args:
        market: The prices.
        config: The settings of the training.
        objectives: From `account_objectives`.
        bars: Positions in the market, in order.

    Attributes:
        scorer: Of the objectives, on these bars.
    """

    def __init__(
        self, market: Market, config: TrainingConfig, objectives: list[BaseObjective], bars: Indices
    ) -> None:
        self.bars = bars
        self.scorer = Scorer.for_bars(objectives, market, bars)
        self._config = config
        close = market.close.to_numpy()
        is_alive = ~is_worthless(close)[bars].T
        prices = np.where(is_alive, close[bars].T, 0)
        growth = np.ones_like(prices[:, 1:])
        np.divide(prices[:, 1:], prices[:, :-1], out=growth, where=is_alive[:, :-1])
        self._asset_returns = as_tensor(growth - 1)
        annual_rates = market.cash_rates(market.dates[bars[0] : bars[-1] + 1])
        rates_by_step = np.add.reduceat(annual_rates, bars[:-1] - bars[0])
        self._cash_returns = as_tensor(rates_by_step / market.periods_per_year)
        params = BacktestConfig(config.costs).ledger_params(
            market.bars(0, bars[-1] + 1), market.periods_per_year, bars[0]
        )
        self._ledger_params = params.on_bars(bars).in_units_of(config.capital)
        may_hold = is_alive
        if config.flat_at_close:
            may_hold = is_alive & ~closing_bars(market.dates)[bars]
        self._is_member = None
        if market.members is not None:
            self._is_member = as_tensor(market.members.to_numpy()[bars].T)
        self._may_hold = None if may_hold.all() else as_tensor(may_hold)

    def run(self, actions: torch.Tensor) -> RolloutResult:
        """Return what accounts do that start in cash.

        Args:
            actions: A network's outputs, (accounts, assets, bars).
        """
        return self.run_weights(projected_weights(actions, self._config.short))

    def run_weights(self, targets: torch.Tensor) -> RolloutResult:
        """Return what accounts do that start in cash, and follow some weights as they are.

        Args:
            targets: Decided at each bar, (accounts, assets, bars).
        """
        if self._is_member is not None:
            targets = targets * self._is_member
        tensors = twin.simulate(
            targets,
            self._asset_returns,
            self._cash_returns,
            self._ledger_params,
            self._config.delay,
            self._may_hold,
        )
        arrays = Trajectories(
            returns=tensors.returns.detach().numpy().astype(float),
            weights=tensors.weights.detach().numpy(),
            turnover=tensors.turnover.detach().numpy(),
        )
        return RolloutResult(tensors, arrays)

    def surrogate_losses(
        self, result: RolloutResult, gradients: list[Floats], factors: Floats
    ) -> list[torch.Tensor]:
        """Return for each objective a scalar with the gradient of Σ factor·score over the accounts.

        Args:
            result: From `run`.
            gradients: From `scorer.gradients`.
            factors: (accounts, objectives).
        """
        losses = []
        parts = zip(self.scorer.objectives, gradients, factors.T, strict=True)
        for objective, gradient, by_account in parts:
            weighted = (gradient.T * by_account).T
            losses.append((result.tensors.read_by(objective) * as_tensor(weighted)).sum())
        return losses


def is_worthless(close: Floats) -> Mask:
    """Return where an asset's price has fallen to zero: (bars, assets).

    Args:
        close: Prices, (bars, assets).
    """
    return np.logical_or.accumulate(close == 0, axis=0)


def as_tensor(values: np.ndarray) -> torch.Tensor:
    """Return an array in the single precision that training uses.

    Args:
        values: Of any shape.
    """
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))
