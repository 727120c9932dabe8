"""Early stopping: judge each round's network, and keep the best on the validation bars."""

from typing import NamedTuple

import pandas as pd

from mofin.rl.agent import Agent
from mofin.rl.method import Actor, Method
from mofin.rl.network import Family
from mofin.rl.preferences import condition_of
from mofin.rl.results import IDLE_EXPOSURE

_CONSTANT = "The agent holds a constant mix: nothing that it learnt beat that on validation bars."
_IDLE = (
    "The agent has learnt to do nothing: nothing that it tried beat cash on the validation bars."
)


class _Round(NamedTuple):
    steps: int
    actor: Actor
    row: dict[str, float]
    exposure: float

    @property
    def utility(self) -> float:
        return self.row["validation utility"]


class Keeper:
    """The method's plain actors, such as cash, are candidates too, as the round of 0 steps."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self.rounds: dict[int, dict[str, float]] = {}

    def consider(self, actor: Actor, steps: int, figures: dict[str, float]) -> bool:
        """Record a round, and say whether there is a new best."""
        if is_first := not self.rounds:
            plain = [self._judged(0, x, {}) for x in self._method.plain(actor)]
            self._best = max(plain, key=lambda found: found.utility)
            self.rounds[0] = self._best.row
        latest = self._judged(steps, actor, figures)
        self.rounds[steps] = latest.row
        if latest.utility > self._best.utility:
            self._best = latest
        return is_first or self._best is latest

    @property
    def stalled(self) -> bool:
        """Whether it is long since a round beat the earlier rounds."""
        utilities = [row["validation utility"] for steps, row in self.rounds.items() if steps]
        since = len(utilities) - 1 - utilities.index(max(utilities)) if utilities else 0
        return since >= self._method.patience

    def agent(self) -> Agent:
        """The best so far."""
        course, brief, (steps, actor, _, exposure) = (
            self._method.course,
            self._method.brief,
            self._best,
        )
        idle = exposure < IDLE_EXPOSURE and not brief.conditioned
        return Agent(
            course.training.tickers,
            course.task,
            course.scaler,
            actor.at(condition_of(brief.settings)) if isinstance(actor, Family) else actor,
            course.features,
            course.periods,
            brief.settings,
            pd.DataFrame.from_dict(self.rounds, orient="index").sort_index().rename_axis("steps"),
            brief.notes + ([_IDLE] if idle or not exposure else [_CONSTANT] * (not steps)),
            actor if isinstance(actor, Family) else None,
        )

    def _judged(self, steps: int, actor: Actor, figures: dict[str, float]) -> _Round:
        row, names = dict(figures), self._method.brief.settings["objectives"]
        for stretch in ("training", "validation"):
            scores, utility, exposure = self._method.judge(actor, stretch)
            row |= {f"{stretch} {x}": y for x, y in zip(names, scores.tolist(), strict=True)}
            row[f"{stretch} utility"] = utility
        return _Round(steps, actor, row, exposure)
