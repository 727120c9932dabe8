"""Places on a frontier, which mean the same on every date whatever its scores are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.core import Floats, Indices
from mofin.objectives import BaseObjective
from mofin.pareto import MinMaxScale, best_in_words, preference_grid
from mofin.reporting import term_of

_POSITION = "position"
_TIE_BREAK = 1e-3  # of the sum of losses, so that the other objectives count among ties


class Places:
    """Some places, spread over any frontier of these objectives.

    With two objectives a place is a position. At 0 the risk is least, at 1 the reward is greatest,
    and between them the reward rises evenly. With more it is a preference, which picks the
    portfolio whose worst weighted objective is least (Tchebycheff's rule).

    Args:
        objectives: Those of the frontier.
        count: How many places.

    Attributes:
        reward: The column of the first objective that is maximised, or else of the last.
    """

    def __init__(self, objectives: Sequence[BaseObjective], count: int) -> None:
        self._names = [objective.name for objective in objectives]
        self._objectives = objectives
        directions = [objective.direction for objective in objectives]
        self.reward = directions.index("max") if "max" in directions else len(objectives) - 1
        self._is_line = len(objectives) == 2
        self._places: Floats
        if self._is_line:
            self._places = np.linspace(0, 1, count)[:, None]
        else:
            preferences = preference_grid(len(objectives), count)
            self._places = preferences[np.argsort(preferences[:, self.reward], kind="stable")]

    def table(self) -> pd.DataFrame:
        """Return a row for each place: its position, or its preference by objective."""
        return pd.DataFrame(self._places, columns=[_POSITION] if self._is_line else self._names)

    def describe(self, place: int | None = None) -> str:
        """Return one place in words, or all of them.

        Args:
            place: Its number, from 0.
        """
        if self._is_line:
            risk, reward = self._objectives[1 - self.reward], self._objectives[self.reward]
            way = f"from {best_in_words(risk)} to {best_in_words(reward)}"
            if place is None:
                return f"evenly spaced {way}"
            return f"{self._places[place, 0]:.0%} of the way {way}"
        if place is None:
            return "each with its own preference among the objectives"
        shares = zip(self._objectives, self._places[place], strict=True)
        return "preferring " + ", ".join(
            f"{term_of(objective).noun} by {share:.0%}" for objective, share in shares
        )

    def rows_of(self, losses: Floats) -> Indices:
        """Return the portfolio that stands at each place: (places,).

        Args:
            losses: Those of one date's efficient portfolios. (portfolios, objectives)
        """
        scaled = MinMaxScale.of(losses)(losses)
        if self._is_line:
            distances = np.abs(1 - scaled[:, self.reward] - self._places)
        else:
            worst = (self._places[:, None] * scaled).max(axis=2)
            distances = worst + _TIE_BREAK * scaled.sum(axis=1)
        return np.asarray(distances.argmin(axis=1))
