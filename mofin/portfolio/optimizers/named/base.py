"""What every optimizer of a single portfolio has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, auto
from typing import ClassVar

import pandas as pd

from mofin.core import Floats, InfeasibleError, Parameterised
from mofin.objectives import Need
from mofin.portfolio.constraints.constraints import Constraints
from mofin.portfolio.constraints.polytope import LinearLimit
from mofin.portfolio.problem import Problem

SEARCH_INSTEAD = "mofin.frontier takes it, and you can choose a portfolio from that."


class ConstraintKind(Enum):
    """The constraints that some optimizer cannot take. All take bounds and a limit on leverage."""

    CARDINALITY = auto()
    MARGIN = auto()
    TURNOVER = auto()
    GROUPS = auto()
    EXPOSURES = auto()
    LIMITS = auto()
    NO_NET_LONG = auto()


_MOVING_KINDS = {
    "active_group_limits": ConstraintKind.GROUPS,
    "exposure_limits": ConstraintKind.EXPOSURES,
    "active_exposure_limits": ConstraintKind.EXPOSURES,
}

# What makes a problem other than convex, and so leaves it with no exact answer.
NOT_CONVEX = {
    ConstraintKind.CARDINALITY: f"no exact method can. {SEARCH_INSTEAD}",
    ConstraintKind.MARGIN: (
        "that leaves open how much to invest. Give a budget, such as 1.5 to borrow half."
    ),
}


class NoSuchPortfolioError(InfeasibleError):
    """The constraints can be met, but on this data the optimizer's portfolio does not exist.

    Args:
        reason: Why not.
        fallback: Allowed weights for a strategy that must hold something. (assets,)
        fallback_name: What those are, such as "the portfolio of least volatility".
    """

    def __init__(
        self, reason: str, fallback: Floats | None = None, fallback_name: str = ""
    ) -> None:
        super().__init__(reason)
        self.fallback = fallback
        self.fallback_name = fallback_name


class Optimizer(Parameterised, ABC):
    """A rule that gives one portfolio. To add one, subclass this and list it in `OPTIMIZERS`.

    Attributes:
        name: What `mofin.optimize` calls it.
        needs: What it reads from a sample, beyond means and a covariance.
        refuses: The constraints that it cannot take, each with the reason.
        reads_means: Whether expected returns count in its choice.
        is_exact: Whether its weights are the exact answer to a stated problem.
    """

    name: str
    needs: frozenset[Need] = frozenset()
    refuses: ClassVar[Mapping[ConstraintKind, str]] = NOT_CONVEX
    reads_means: ClassVar[bool] = False
    is_exact: ClassVar[bool] = True

    @abstractmethod
    def weights(self, problem: Problem) -> Floats:
        """Return its portfolio: (assets,).

        Args:
            problem: The data, with the estimates applied, and constraints that have passed
                `check`. Its objectives are not read.

        Raises:
            InfeasibleError: If no portfolio meets the limits. It is a `NoSuchPortfolioError` if
                some do, but this one is undefined.
        """

    @abstractmethod
    def describe(self) -> str:
        """Return what it is in a few words, such as "risk parity"."""

    def notes(self, problem: Problem, weights: Floats) -> list[str]:
        """Return what a reader should know of its portfolio.

        Args:
            problem: What was solved.
            weights: What `weights` gave. (assets,)
        """
        return []

    def check(self, constraints: Constraints, universe: pd.Index | None = None) -> None:
        """Raise a ValueError that names any constraint which it cannot take, and says why.

        Args:
            constraints: What the user asked for.
            universe: All of the market's tickers, if they are known, to check its own settings by.
        """
        for kind, keyword in _kinds_in(constraints).items():
            if kind in self.refuses:
                raise ValueError(f"{self.name} cannot take {keyword}: {self.refuses[kind]}")

    def _linear_limits(self, problem: Problem) -> list[LinearLimit]:
        """Return the limits on objectives, all of which must be linear."""
        for limit in problem.nonlinear_limits():
            raise ValueError(
                f"{self.name} cannot take the limit {limit}, which is not linear in the weights. "
                f"{SEARCH_INSTEAD}"
            )
        return problem.linear_limits()

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"


def _kinds_in(constraints: Constraints) -> dict[ConstraintKind, str]:
    """Return the kinds that are in use, each as the user would call it."""
    kinds = {}
    for keyword in ("min_position", "min_assets", "max_assets"):
        if getattr(constraints, keyword):
            kinds[ConstraintKind.CARDINALITY] = keyword
    if constraints.margin is not None:
        kinds[ConstraintKind.MARGIN] = "margin"
    if constraints.max_turnover is not None:
        kinds[ConstraintKind.TURNOVER] = "max_turnover"
    if constraints.group_limits:
        kinds[ConstraintKind.GROUPS] = "group_limits"
    for keyword in constraints.moving_keywords:
        if keyword in _MOVING_KINDS:
            kinds[_MOVING_KINDS[keyword]] = keyword
    if constraints.limits:
        kinds[ConstraintKind.LIMITS] = "limits on objectives"
    if constraints.budget <= 0:
        kinds[ConstraintKind.NO_NET_LONG] = f"a budget of {constraints.budget:g}"
    return kinds
