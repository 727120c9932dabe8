"""A stretch of bars, ready for the ledger's twin."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from mofin.backtesting import BacktestConfig
from mofin.core import Floats, Indices
from mofin.market import closing_bars, rates_on
from mofin.objectives import BaseObjective
from mofin.rl import twin
from mofin.rl.course import Course
from mofin.rl.scoring import Played, Scorer
from mofin.rl.task import nearest_weights


@dataclass(frozen=True, eq=False)
class Tape:
    """Bars on which every asset has a price. A return spans any bars left out between two."""

    course: Course
    bars: Indices
    scorer: Scorer
    returns: torch.Tensor
    rates: torch.Tensor
    may_hold: torch.Tensor | None

    @classmethod
    def of(cls, course: Course, objectives: list[BaseObjective], bars: Indices) -> Self:
        """From positions in the course's market."""
        market = course.market
        prices, dates = market.close.to_numpy()[bars].T, market.dates[bars]
        rates = rates_on(dates[1:], market.risk_free) * np.diff(bars) / market.periods_per_year
        return cls(
            course,
            bars,
            Scorer.of(objectives, market, bars),
            tensor(prices[:, 1:] / prices[:, :-1] - 1),
            tensor(rates),
            tensor(~closing_bars(market.dates)[bars]) if course.flat_at_close else None,
        )

    def play(self, actions: torch.Tensor) -> tuple[Played[torch.Tensor], Played[Floats]]:
        """From actions (accounts by assets by bars): the accounts, and a copy for the scorer."""
        task = self.course.task
        played = twin.play(
            nearest_weights(actions, task.short),
            self.returns,
            self.rates,
            BacktestConfig(self.course.costs).ledger_params(
                self.course.market.close.columns, task.periods_per_year
            ),
            task.delay,
            self.may_hold,
        )
        returns, weights, traded = (part.detach().numpy() for part in vars(played).values())
        return played, Played(returns.astype(float), weights, traded)


def tensor(values: np.ndarray) -> torch.Tensor:
    """In the single precision that training uses."""
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))
