"""The bars and objectives of a direct training, as rollouts and observations."""

from dataclasses import replace

import numpy as np
import torch

from mofin.core import DataError, Floats
from mofin.market import is_priced
from mofin.objectives import BaseObjective
from mofin.rl.agent.networks import WARM_UP, Network
from mofin.rl.algorithms.direct.policy import DirectPolicy, InitialExposure
from mofin.rl.algorithms.direct.rollout import Rollout, as_tensor, is_worthless
from mofin.rl.envs.features import market_inputs
from mofin.rl.history import TRAINING, VALIDATION
from mofin.rl.scoring import Trajectories
from mofin.rl.training.data_split import FEWEST_BARS, DataSplit

BATCH_BARS = 2048
_PRETRAINING_BATCHES = 8  # the latest


class DirectProblem:
    """What calibration, learning and evaluation share.

    Args:
        split: The bars, and the settings of the training.
        objectives: From `account_objectives`.

    Attributes:
        rollouts: For TRAINING and for VALIDATION, one over all of its bars.
        batches: The training bars in stretches, each of which makes one update.
        signs: 1 for what is minimised and −1 for what is maximised, (objectives,).
        inputs: The size of an observation.
        assets: How many assets there are.
    """

    def __init__(self, split: DataSplit, objectives: list[BaseObjective]) -> None:
        self._config = split.config
        self._warm_up = WARM_UP if split.config.network.recurrent else 0
        bars = _bars_with_all_prices(split)
        self.rollouts = {
            period: Rollout(split.market, split.config, objectives, positions)
            for period, positions in bars.items()
        }
        pieces = np.array_split(bars[TRAINING], max(len(bars[TRAINING]) // BATCH_BARS, 1))
        self.batches = [Rollout(split.market, split.config, objectives, piece) for piece in pieces]
        self.signs = np.array([objective.sign for objective in objectives])
        self._observations = _observations_of(split)
        self.inputs = self._observations.shape[1]
        self.assets = split.env_spec.assets

    def make_policy(self, exposure: InitialExposure, seed: int) -> DirectPolicy:
        """Return a new network.

        Args:
            exposure: What it holds before it has learnt anything.
            seed: The seed of its first weights.
        """
        torch.manual_seed(seed)
        network = self._config.network
        policy = DirectPolicy(self.inputs, self.assets, exposure, network.recurrent)
        if network.pretrained:
            latest = self.batches[-_PRETRAINING_BATCHES:]
            policy.pretrain(torch.cat([self.observations(batch) for batch in latest]))
        return policy

    def observations(self, rollout: Rollout) -> torch.Tensor:
        """Return what a policy reads to decide on some bars, (warm-up + bars, inputs).

        Args:
            rollout: It has the bars.
        """
        first = rollout.bars[0]
        earlier = np.arange(first - self._warm_up, first).clip(min=0)
        return as_tensor(self._observations[np.append(earlier, rollout.bars)])

    def run_networks(self, networks: list[Network], period: str) -> Trajectories[Floats]:
        """Return what some networks do, run as a backtest runs them.

        Args:
            networks: They differ only in their last layer, and have an account each.
            period: TRAINING or VALIDATION.
        """
        rollout = self.rollouts[period]
        first = max(rollout.bars[0] - self._warm_up, self._config.window)
        single_precision = [layer.astype(np.float32) for layer in networks[0].layers]
        shared = replace(networks[0], layers=single_precision)
        hidden = shared.hidden(self._observations[first : rollout.bars[-1] + 1])
        last_layers = np.array([network.layers[-1].T for network in networks], hidden.dtype)
        actions = last_layers[..., :-1] @ hidden.T + last_layers[..., -1:]
        return rollout.run(as_tensor(actions[..., rollout.bars - first])).arrays


def _bars_with_all_prices(split: DataSplit) -> dict[str, np.ndarray]:
    """Their positions, by period. The last training bar decides the first validation return."""
    close = split.market.close.to_numpy()
    priced = np.flatnonzero((is_priced(close) | is_worthless(close)).all(axis=1))
    last_training_bar = len(split.training) - 1
    bars = {
        TRAINING: priced[(priced >= split.config.window) & (priced <= last_training_bar)],
        VALIDATION: priced[priced >= last_training_bar],
    }
    fewest = min(map(len, bars.values()))
    needed = FEWEST_BARS + split.config.delay
    if fewest < needed:
        raise DataError(
            f"The training or validation bars have only {fewest} on which every asset has a "
            f"price, and each needs {needed}."
        )
    return bars


def _observations_of(split: DataSplit) -> Floats:
    """What a network sees at each bar, and zeros until there is a window: (bars, inputs)."""
    market = split.market
    spec = split.env_spec
    inputs = split.scaler(market_inputs(market, split.features, spec.delist_after))
    features = inputs.shape[1] - spec.assets
    observations = np.zeros((len(market), spec.window * spec.assets + features), np.float32)
    filled = spec.window
    for piece in spec.observe_market(inputs, np.arange(spec.window, len(market))):
        observations[filled : filled + len(piece)] = piece
        filled += len(piece)
    return observations
