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
_IDLE = "The agent has learnt to do nothing: nothing that it tried beat cash on the validation bars."


class Keeper:
    """Utility is `worth` times the mean rewards. Holding cash is always among the candidates."""

    def __init__(self, course: Course, worth: Floats, settings: dict[str, Any], notes: list[str]) -> None:
        self._course, self._worth, self._settings, self._notes = course, worth, settings, notes
        self.rounds: dict[int, dict[str, float]] = {}
        self._candidates: dict[int, tuple[Network, float]] = {}

    def consider(self, network: Network, steps: int, figures: dict[str, float]) -> bool:
        """Record a round, and say whether its network is the best so far."""
        if not self.rounds:
            self._record(network.in_cash(), 0, {})
        shares = {f"weight {name}": figures[f"weight_{name}"] for name in self._settings["objectives"]}
        self._record(network, steps, shares | {"conflict": figures["conflict"]})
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
            self._notes + [_IDLE] * (exposure < IDLE_EXPOSURE),
        )

    def _best(self) -> int:
        return max(self.rounds, key=lambda steps: self.rounds[steps]["validation utility"])

    def _record(self, network: Network, steps: int, row: dict[str, float]) -> None:
        for stretch, episodes in self._course.stretches.items():
            means, exposure = judge(episodes, network)
            pairs = zip(self._settings["objectives"], means.tolist(), strict=True)
            row |= {f"{stretch} {name}": mean for name, mean in pairs}
            row[f"{stretch} utility"] = float(self._worth @ means)
        self._candidates[steps], self.rounds[steps] = (network, exposure), row
