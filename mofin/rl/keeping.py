"""Early stopping: judge each round's network, and keep the best on the validation bars."""

from typing import Any

import pandas as pd

from mofin.core.arrays import Floats
from mofin.rl.agent import Agent
from mofin.rl.course import Course
from mofin.rl.judging import judge
from mofin.rl.network import Network
from mofin.rl.results import IDLE_EXPOSURE

_PATIENCE = 30  # rounds
_CONSTANT = "The agent holds a constant mix: nothing that it learnt beat that on validation bars."
_IDLE = (
    "The agent has learnt to do nothing: nothing that it tried beat cash on the validation bars."
)


class Keeper:
    """Utility is `worth` times the mean rewards. Cash and a constant mix are candidates too."""

    def __init__(
        self, course: Course, worth: Floats, base: float, settings: dict[str, Any], notes: list[str]
    ) -> None:
        self._course, self._worth, self._settings, self._notes = course, worth, settings, notes
        self._base = 1.0 if course.task.discrete else base
        self.rounds: dict[int, dict[str, float]] = {}
        self._candidates: dict[int, tuple[Network, float]] = {}

    def consider(self, network: Network, steps: int, figures: dict[str, float]) -> bool:
        """Record a round, and say whether its network is the best so far."""
        if not self.rounds:
            plain = [self._judged(network.scaled(0, weight), {}) for weight in (0, self._base)]
            self._keep(0, *max(plain, key=lambda found: found[0]["validation utility"]))
        shares = {
            f"weight {name}": figures[f"weight_{name}"] for name in self._settings["objectives"]
        }
        self._keep(steps, *self._judged(network, shares | {"conflict": figures["conflict"]}))
        return self._best() == steps

    @property
    def stalled(self) -> bool:
        """Whether it is long since a round beat the earlier rounds."""
        utilities = [row["validation utility"] for steps, row in self.rounds.items() if steps]
        return len(utilities) - 1 - utilities.index(max(utilities)) >= _PATIENCE

    def agent(self) -> Agent:
        """The best so far."""
        course, (network, exposure) = self._course, self._candidates[self._best()]
        return Agent(
            course.training.tickers,
            course.task,
            course.scaler,
            network,
            course.features,
            course.periods,
            self._settings,
            pd.DataFrame.from_dict(self.rounds, orient="index").sort_index().rename_axis("steps"),
            self._notes
            + ([_IDLE] if exposure < IDLE_EXPOSURE else [_CONSTANT] * (not self._best())),
        )

    def _best(self) -> int:
        return max(self.rounds, key=lambda steps: self.rounds[steps]["validation utility"])

    def _keep(self, steps: int, row: dict[str, float], network: Network, exposure: float) -> None:
        self.rounds[steps], self._candidates[steps] = row, (network, exposure)

    def _judged(
        self, network: Network, row: dict[str, float]
    ) -> tuple[dict[str, float], Network, float]:
        for stretch, episodes in self._course.stretches.items():
            means, exposure, _ = judge(episodes, network)
            pairs = zip(self._settings["objectives"], means.tolist(), strict=True)
            row |= {f"{stretch} {name}": mean for name, mean in pairs}
            row[f"{stretch} utility"] = float(self._worth @ means)
        return row, network, exposure
