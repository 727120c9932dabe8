"""Gradients of a shared policy by trial and error: PPO's clipped objective, on the real ledger.

Noise on each asset's weight would be mostly trading, and would grow with the assets. So the policy
explores in its parameters, and keeps one draw for an episode, as in state-dependent exploration
(Rückstieß et al. 2008). Prices do not react to it, so each episode is played twice, with opposite
noise, and the pair's mean is its baseline. That takes out the market's luck, as no critic could.
For the same reason, draws at right angles share an episode, and episodes take the bars in turn.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from mofin.core import Floats, Indices
from mofin.market import Market
from mofin.rl.algorithms.gradients import SHORTFALL_LIMITS
from mofin.rl.algorithms.shared.simulator import Losses, PolicySpace, Simulator
from mofin.rl.calibration import Calibration, LinearCalibration
from mofin.rl.config import TrainingConfig
from mofin.rl.envs.accounts import Accounts
from mofin.rl.envs.rewards import Reward
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.training.evaluation import evaluation_accounts

_PAIRS = 64
_EPISODE_BARS = 32
_NOISE = 0.08  # in units of the reference policy's risk
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_EPOCHS = 2
_CLIP_RANGE = 0.2
_FEWEST_BLOCKS = 4


class PPOSimulator(Simulator):
    """Each batch is a set of short episodes from all over the bars.

    Args:
        market: The bars, the first of which only decides.
        config: The costs, the delay and the other settings.
        objectives: The rewards.
    """

    steps_per_batch = 2 * _PAIRS * _EPISODE_BARS
    averaged_share = 0.5
    learning_rate = 0.03

    def __init__(
        self, market: Market, config: TrainingConfig, objectives: Sequence[Reward]
    ) -> None:
        super().__init__(market, config, objectives)
        self._exploring: dict[int, Accounts] = {}  # by the number of pairs
        self._judging = self._accounts(max(evaluation_accounts(len(market)), _FEWEST_BLOCKS))

    def scores(self, weights: Floats) -> Floats:
        return np.asarray(self.scores_by_block(weights).mean(axis=0))

    def scores_by_block(self, weights: Floats) -> Floats:
        accounts = self._judging
        length = (accounts.last_bar - accounts.first_bar) // len(accounts)
        starts = accounts.last_bar - length * np.arange(len(accounts), 0, -1)
        return self._play(accounts, starts, weights[starts + np.arange(length)[:, None]])

    def calibration(self, min_risk: Floats, reference: Floats) -> Calibration:
        spans = np.abs(self.scores(reference) - self.scores(min_risk))
        # Profit that is never realised is on the scale of the return.
        earned = np.vecdot(reference[:-1], self.market.returns.to_numpy())
        return LinearCalibration(np.where(spans > 0, spans, abs(earned.mean()) or 1.0))

    def losses(
        self,
        parameters: torch.Tensor,
        space: PolicySpace,
        calibration: Calibration,
        batch: int,
        rng: np.random.Generator,
    ) -> Iterator[Losses]:
        old = parameters.detach().numpy().copy()
        episodes = _PAIRS // len(old)
        rotations, _ = np.linalg.qr(rng.standard_normal((episodes, len(old), len(old))))
        noise = _NOISE * len(old) ** 0.5 * rotations.reshape(-1, len(old))
        starts = np.repeat(self._starts(batch * episodes + np.arange(episodes)), len(old))
        actions = np.stack([old + noise, old - noise])  # (2, pairs, parameters)
        rewards = self._explore(actions @ space.basis.T, space, starts) / calibration.ranges
        advantages = torch.from_numpy((rewards - rewards.mean(axis=0)).reshape(2 * len(noise), -1))
        # A reward's best is about one range above cash's if it seeks return, and cash's if not.
        achieved = rewards.mean(axis=(0, 1))
        shortfalls = np.clip((achieved > 0) - achieved, *SHORTFALL_LIMITS)

        taken = torch.from_numpy(actions.reshape(2 * len(noise), -1))
        old_distances = (taken - torch.from_numpy(old)).square().sum(1)
        for _ in range(_EPOCHS):
            distances = (taken - parameters).square().sum(1)
            ratio = ((old_distances - distances) / (2 * _NOISE**2)).exp()[:, None]
            clipped = ratio.clamp(1 - _CLIP_RANGE, 1 + _CLIP_RANGE)
            surrogates = -torch.min(advantages * ratio, advantages * clipped).mean(0)
            yield Losses(list(surrogates), shortfalls)

    def _starts(self, episodes: Indices) -> Indices:
        """The first bars of some episodes, by number. Each pass plays every bar about once."""
        accounts = self._judging
        latest = accounts.last_bar - self._episode_length
        count = math.ceil((latest - accounts.first_bar) / _EPISODE_BARS) + 1
        in_order = np.linspace(accounts.first_bar, latest, count).round().astype(np.intp)
        scattered = np.argsort(np.arange(count) * _GOLDEN_RATIO % 1)
        return np.asarray(in_order[scattered[episodes % count]])

    @property
    def _episode_length(self) -> int:
        room = self._judging.last_bar - self._judging.first_bar
        return min(_EPISODE_BARS + self._entry_steps, room)

    def _explore(self, coefficients: Floats, space: PolicySpace, starts: Indices) -> Floats:
        """The mean rewards of policies, (2, pairs, tilts), on an episode for each pair."""
        pairs = len(starts)
        if pairs not in self._exploring:
            self._exploring[pairs] = self._accounts(2 * pairs)
        accounts = self._exploring[pairs]
        length = self._episode_length
        bars = starts + np.arange(length)[:, None]  # (steps, pairs)
        tilts = space.tilts[:, bars].transpose(1, 2, 0, 3)  # (steps, pairs, tilts, assets)
        raw = (coefficients.swapaxes(0, 1).astype(np.float32) @ tilts).swapaxes(1, 2)
        tradable = space.tradable[np.tile(bars, 2).ravel()]
        flat = space.limits.project(raw.reshape(tradable.shape), tradable, space.tickers).weights
        means = self._play(accounts, np.tile(starts, 2), flat.reshape(length, 2 * pairs, -1))
        return means.reshape(2, pairs, -1)

    @property
    def _entry_steps(self) -> int:
        """Each episode buys from cash, which a running account would not, so these do not count."""
        return max(self.config.delay, 1)

    def _play(self, accounts: Accounts, starts: Indices, targets: Floats) -> Floats:
        """Mean rewards, (accounts, objectives), of targets that are (steps, accounts, assets)."""
        accounts.reset(np.arange(len(accounts)), starts, starts + len(targets))
        rewards = [accounts.step_to_weights(weights)[0] for weights in targets.astype(float)]
        counted = rewards[min(self._entry_steps, len(rewards) - 1) :]
        return np.asarray(np.mean(counted, axis=0, dtype=float))

    def _accounts(self, count: int) -> Accounts:
        market = self.market
        config = self.config
        spec = EnvSpec(
            len(market.tickers),
            market.periods_per_year,
            self.objectives,
            window=1,
            short=True,
            discrete=False,
            delay=config.delay,
        )
        return Accounts(
            market,
            spec,
            count,
            config.costs,
            capital=config.capital,
            flat_at_close=config.flat_at_close,
        )
