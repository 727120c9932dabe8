"""A walk-forward strategy that holds one point of a frontier."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting.decisions import Decision, Hold
from mofin.backtesting.schedule import Schedule
from mofin.backtesting.strategy import Strategy
from mofin.core import checks
from mofin.core import limits as sizes
from mofin.core.arrays import Floats
from mofin.core.errors import InfeasibleError
from mofin.core.text import listing
from mofin.market import Market
from mofin.market.gaps import TooFewDatesError
from mofin.objectives import Batch, Objective, ObjectiveLike, Sample, get, needs, score
from mofin.objectives.forms import Linear, Risk
from mofin.pareto import axes_of
from mofin.pareto.choosing import Choice, Limits
from mofin.pareto.indicators import undominated
from mofin.portfolio.constraints import Constraints
from mofin.portfolio.exact import convex_problem
from mofin.portfolio.frontiers import (
    DEFAULT_OBJECTIVES,
    checked_constraints,
    frontier_objectives,
    solve,
)
from mofin.portfolio.region import Region

_EXPANDING_HISTORY = 252


class Rebalance(Strategy):
    """At each date, find the frontier of the recent past and trade to one point of it.

    On a date when the constraints or limits cannot be met, it holds and records why.

    Args:
        objectives, constraints, points, method, effort, seed: As in `frontier`.
        choose, limits, preference: As in `Front.choose`. The best of one objective is solved
            directly where an exact method exists, without the rest of the frontier.
        lookback: The returns that each fit uses, or None for all so far.
        min_history: The returns that an asset needs. It is `lookback`, or else 252, unless given.
        every: "day", "week", "month", "quarter", "year", "never" or a number of bars.
    """

    def __init__(
        self,
        objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
        *,
        choose: str | None = None,
        limits: Limits | None = None,
        preference: Mapping[str, float] | None = None,
        constraints: Constraints | None = None,
        lookback: int | None = 756,
        min_history: int | None = None,
        every: str | int = "month",
        points: int = 100,
        method: Any = "auto",
        effort: float = 1.0,
        seed: int = 0,
    ) -> None:
        if lookback is None and min_history is None:
            min_history = _EXPANDING_HISTORY
        super().__init__(every=every, lookback=lookback, min_history=min_history)
        checks.whole_number(
            "lookback" if min_history is None else "min_history", Schedule.of(self).history, 2
        )
        self.objectives = frontier_objectives(objectives)
        self.constraints = checked_constraints(constraints)
        self._choice = Choice(axes_of(self.objectives), choose, limits, preference)
        self._choosing = {"choose": choose, "limits": limits, "preference": preference}
        self._solving: dict[str, Any] = {
            "method": method,
            "points": checks.whole_number("points", points, 2, sizes.MAX_POINTS),
            "effort": checks.positive("effort", effort, sizes.MAX_EFFORT),
            "seed": checks.whole_number("seed", seed, 0),
        }

    def prepare(self, tickers: pd.Index) -> None:
        self._universe = tickers

    def fit(self, past: Market) -> Decision:
        try:
            sample = Sample.of_market(past, needs(self.objectives), missing="trim")
            region = self.constraints.compile(sample.tickers, getattr(self, "_universe", None))
            weights = self._candidates(sample, region)
            scores = score(self.objectives, Batch(sample, weights))
            kept = undominated(scores * [objective.sign for objective in self.objectives])
            return pd.Series(weights[kept][self._choice.pick(scores[kept])], sample.tickers)
        except (InfeasibleError, TooFewDatesError) as error:
            return Hold(str(error))

    def _candidates(self, sample: Sample, region: Region) -> Floats:
        """Portfolios among which the choice is sure to be."""
        best, limits = self._choice.objective, self._choice.limits
        if best is not None and self._solving["method"] in ("auto", "exact"):
            wanted = self.objectives[best]
            if problem := convex_problem(self.objectives, sample, region):
                if limits:
                    optima = [problem.safest, problem.boldest]
                    for column, *levels in limits:
                        measured = partial(self.objectives[column].of, sample)
                        optima += [
                            o for x in levels if np.isfinite(x) for o in problem.where(measured, x)
                        ]
                else:
                    optima = [
                        problem.boldest
                        if isinstance(wanted.form(sample), Linear)
                        else problem.safest
                    ]
                return region.tidy(np.array([optimum.weights for optimum in optima]))
            # Among more objectives, the least of a convex risk is still one exact solve.
            if (
                not limits
                and isinstance(wanted.form(sample), Risk)
                and self._solving["method"] == "auto"
            ):
                problem = convex_problem([get("return"), wanted], sample, region)
                assert problem is not None
                return region.tidy(problem.safest.weights[None])
        return solve(self.objectives, sample, region, **self._solving).weights

    def describe(self) -> str:
        names = listing(objective.name for objective in self.objectives)
        rule = self._choice.rule if self._choice.objective is None else f"best {self._choice.rule}"
        return f"{rule} of {names}{' within limits' if self._choice.limits else ''}"

    def recipe(self) -> dict[str, Any] | None:
        own_code = any(isinstance(objective, Objective) for objective in self.objectives)
        if own_code or not isinstance(self._solving["method"], str):
            return None
        schedule = {name: getattr(self, name) for name in ("every", "lookback", "min_history")}
        return {
            "objectives": [objective.name for objective in self.objectives],
            "constraints": vars(self.constraints),
            **self._choosing,
            **schedule,
            **self._solving,
        }
