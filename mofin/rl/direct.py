"""The method "direct": backpropagation through the ledger's twin, on the objectives themselves."""

import copy
from dataclasses import replace
from typing import Self

import numpy as np
import torch

from mofin.balancing import Balancer
from mofin.core import DataError, Floats, limits
from mofin.rl.course import FEWEST_BARS, Course
from mofin.rl.gradients import balanced_backward
from mofin.rl.method import Actor, Brief, Method, Verdict
from mofin.rl.network import WARM_UP, Network
from mofin.rl.policies import DirectPolicy
from mofin.rl.preferences import Compromise, spread
from mofin.rl.scoring import Played, part_read_by
from mofin.rl.tape import Tape, tensor
from mofin.rl.task import inputs_of

_BATCH_BARS = 2048
_UPDATES_A_ROUND, _PILOT_UPDATES = 10, 12
_PREFERENCES_A_BATCH = 6
_LEARNING_RATE, _PILOT_RATE, _WEIGHT_DECAY = 0.01, 0.05, 0.1
# Noise alone moves an input's weights by about 1.3 times the learning rate in an update.
_PRUNING = 1.75
_SIZES = np.array([1, 1 / 2, 1 / 4, 1 / 8, 0])


class DirectMethod(Method):
    """Utility is a `Compromise` between the objectives."""

    default_steps = 400_000
    patience = 6

    def __init__(self, course: Course, brief: Brief) -> None:
        super().__init__(course, brief)
        market, task, count = course.market, course.task, len(brief.objectives)
        priced = np.flatnonzero(market.close.notna().all(axis=1))
        last = len(course.training) - 1
        bars = {
            "training": priced[(priced >= task.window) & (priced <= last)],
            "validation": priced[priced >= last],
        }
        if (fewest := min(map(len, bars.values()))) < FEWEST_BARS + task.delay:
            raise DataError(
                f"The training or validation bars have only {fewest} on which every asset has a "
                f"price, and each needs {FEWEST_BARS + task.delay}."
            )
        self._tapes = {name: Tape.of(course, brief.objectives, x) for name, x in bars.items()}
        pieces = np.array_split(bars["training"], max(len(bars["training"]) // _BATCH_BARS, 1))
        self.batches = [Tape.of(course, brief.objectives, piece) for piece in pieces]
        self._view = _view_of(course)
        self._recurrent = brief.network != "mlp"
        self.patience *= 1 + 2 * self._recurrent  # an LSTM is slow to find its first signal
        self._signs = np.array([objective.sign for objective in brief.objectives])
        self._judged_at = np.vstack(
            [brief.shares, *spread(count, 2 * count + 1)[: None if brief.conditioned else 0]]
        )
        self._measure()

    def learner(self, balancer: Balancer, seed: int) -> "_Learner":
        return _Learner(self, balancer, seed)

    def plain(self, actor: Actor) -> list[Actor]:
        inputs, assets = self._view.shape[1], self.course.task.assets
        if self.brief.conditioned:
            starts = (np.full(len(self._gate), size) for size in (0.0, 1.0))
            return [DirectPolicy(inputs, assets, x, self._gate, False).family() for x in starts]
        blind = Network([np.zeros((inputs + 1, 1)), np.zeros((2, assets))], False)
        return [blind.scaled(0, size / assets) for size in _SIZES[::-1]]

    def judge(self, actor: Actor, stretch: str) -> Verdict:
        networks = [actor] if isinstance(actor, Network) else [*map(actor.at, self._judged_at)]
        played = self._played(networks, stretch)
        scores = self._tapes[stretch].scorer.values(played)
        utility = float(self.compromise.utility(scores, self._judged_at).mean())
        return Verdict(scores[0], utility, float(np.abs(played.weights).sum(axis=1).mean()))

    def policy(self, seed: int) -> DirectPolicy:
        """A new network."""
        torch.manual_seed(seed)
        inputs, assets = self._view.shape[1], self.course.task.assets
        policy = DirectPolicy(inputs, assets, self._sizes, self._gate, self._recurrent)
        if self.brief.network == "autoencoder":
            policy.pretrain(torch.cat([self.seen(tape) for tape in self.batches[-8:]]))
        return policy

    def seen(self, tape: Tape) -> torch.Tensor:
        """What a policy reads to decide on these bars."""
        earlier = np.arange(tape.bars[0] - WARM_UP * self._recurrent, tape.bars[0]).clip(min=0)
        return tensor(self._view[np.append(earlier, tape.bars)])

    def _measure(self) -> None:
        """Find each objective's best and worst: in cash, equal weight, or seeking one alone."""
        task, tape = self.course.task, self._tapes["training"]
        mixes = np.broadcast_to(_SIZES[:, None, None], (len(_SIZES), task.assets, len(tape.bars)))
        constant = tape.scorer.values(tape.play(tensor(mixes / task.assets))[1])
        costs = np.nan_to_num(constant * self._signs, nan=np.inf)
        # Size is nothing to a ratio, and then the largest will do.
        nearly_best = costs <= costs.min(axis=0) + 1e-3 * np.abs(costs.min(axis=0))
        sizes = _SIZES[nearly_best.argmax(axis=0)]
        self._gate = ((sizes > 0) | (self._signs < 0)).astype(float)
        self._sizes = np.where(self._gate, sizes, sizes.max())
        pilot, alone = self.policy(self.brief.seed), np.eye(len(self._signs))
        optimiser = torch.optim.Adam(pilot.parameters(), _PILOT_RATE)
        for update in range(_PILOT_UPDATES):
            batch = self.batches[update % len(self.batches)]
            played, copied = batch.play(pilot(self.seen(batch), tensor(alone)))
            slopes = batch.scorer.slopes(copied)
            norms = [np.sqrt(np.square(x[i]).sum()) or 1 for i, x in enumerate(slopes)]
            optimiser.zero_grad()
            losses = self.losses(played, slopes, alone * self._signs / norms)
            torch.stack(losses).sum().backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        sought = tape.scorer.values(self._played([*map(pilot.family().at, alone)], "training"))
        self.compromise = Compromise.spanning(np.vstack([constant, sought]), self._signs)
        self.brief.settings.update(self.compromise.settings())

    def losses(
        self, played: Played[torch.Tensor], slopes: list[Floats], factors: Floats
    ) -> list[torch.Tensor]:
        """For each objective, a loss with the gradient of Σ factor·objective over the accounts."""
        return [
            (getattr(played, part_read_by(objective)) * tensor((slope.T * factor).T)).sum()
            for objective, slope, factor in zip(
                self.brief.objectives, slopes, factors.T, strict=True
            )
        ]

    def _played(self, networks: list[Network], stretch: str) -> Played[Floats]:
        """Networks that differ only in their last layer, run as a backtest runs them."""
        tape, task = self._tapes[stretch], self.course.task
        first = max(tape.bars[0] - WARM_UP * self._recurrent, task.window)
        quick = replace(networks[0], layers=[x.astype(np.float32) for x in networks[0].layers])
        hidden = quick.hidden(self._view[first : tape.bars[-1] + 1])
        last = np.array([network.layers[-1].T for network in networks], hidden.dtype)
        return tape.play(
            tensor((last[..., :-1] @ hidden.T + last[..., -1:])[..., tape.bars - first])
        )[1]


def _view_of(course: Course) -> Floats:
    """What a network sees at each bar, and zeros until there is a window."""
    market, task = course.market, course.task
    if len(market) * task.window * task.assets > limits.MAX_INPUTS:
        raise ValueError(
            f"Bars times assets times the window may be at most {limits.MAX_INPUTS:,}, and is "
            f"{len(market) * task.window * task.assets:,}."
        )
    scaled = course.scaler(inputs_of(market, course.features, course.task))
    view = task.view(scaled, np.arange(task.window, len(market)))
    return np.pad(view, [(task.window, 0), (0, 0)])


class _Learner:
    def __init__(self, method: DirectMethod, balancer: Balancer, seed: int) -> None:
        self._method, self._balancer, self._rng = method, balancer, np.random.default_rng(seed)
        self._policy, self.steps, self.emphasis = method.policy(seed), 0, method.brief.shares
        self._optimiser = torch.optim.AdamW(
            self._policy.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
        )

    def advance(self) -> dict[str, float]:
        names = self._method.brief.settings["objectives"]
        figures = np.mean([self._update() for _ in range(_UPDATES_A_ROUND)], axis=0).tolist()
        return dict(zip([*(f"weight {x}" for x in names), "conflict"], figures, strict=True))

    def actor(self) -> Actor:
        family, brief = self._policy.family(), self._method.brief
        return family if brief.conditioned else family.at(brief.shares)

    def imitate(self, other: Self) -> None:
        self._policy.load_state_dict(other._policy.state_dict())
        self._optimiser.load_state_dict(copy.deepcopy(other._optimiser.state_dict()))

    def _update(self) -> Floats:
        method, brief = self._method, self._method.brief
        tape = method.batches[self.steps // _BATCH_BARS % len(method.batches)]
        shown, followed = brief.shares[None], self.emphasis[None]
        if brief.conditioned:
            drawn = self._rng.dirichlet(np.full(len(brief.shares), 0.7), _PREFERENCES_A_BATCH)
            shown = followed = drawn
        played, copied = tape.play(self._policy(method.seen(tape), tensor(shown)))
        losses, pulls = method.compromise.losses(tape.scorer.values(copied))
        # Each objective's loss is a mean over the accounts, weighted by how much they care for it.
        caring = (followed + 1e-12) / (followed + 1e-12).sum(axis=0)
        self._optimiser.zero_grad()
        balanced = balanced_backward(
            method.losses(played, tape.scorer.slopes(copied), caring * pulls),
            self._policy.parameters(),
            self._balancer,
            followed.mean(axis=0),
            values=np.maximum((caring * losses).sum(axis=0), 1e-3),
            anchored=brief.anchored,
        )
        torch.nn.utils.clip_grad_norm_(self._policy.parameters(), 1.0)
        rate = _LEARNING_RATE * max(1 - self.steps / brief.steps, 0.1)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self._policy.prune(_PRUNING * rate)
        self.steps += _BATCH_BARS
        return np.append(balanced.shares, balanced.conflict)
