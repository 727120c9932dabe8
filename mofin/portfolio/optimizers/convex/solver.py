"""What the exact solvers have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple, TypeVar

import numpy as np

from mofin.core import Floats
from mofin.portfolio.constraints.polytope import GAIN_TOLERANCE, Polytope

# A point is proven when its risk is this close to a lower bound from duality. Solvers scale risk
# so that a typical asset's is near 1, which gives the absolute part its meaning.
_RELATIVE_GAP = 2e-7
_ABSOLUTE_GAP = 1e-12

NO_TARGET = -np.inf

_Risks = TypeVar("_Risks", float, Floats)


class Optimum(NamedTuple):
    """The least risk at one target of gain.

    Attributes:
        point: The polytope's variables, from which it gives the weights. (variables,)
        risk: On the solver's own scale.
        proven: Whether duality shows that no allowed point has less.
        unique: Whether it is known that every other has more.
    """

    point: Floats
    risk: float
    proven: bool
    unique: bool = False


class Ties(NamedTuple):
    """What a solver cannot tell apart.

    Attributes:
        gain: Gains that differ by no more than this.
        risk: Risks that differ by no more than this share.
        probe: How far above the least risk to look for a tie, as a share of the range of gains.
            It is zero if there can be none.
        rounding: Risks that differ by no more than this, however small they are.
    """

    gain: float
    risk: float
    probe: float
    rounding: float = 1e-17


class RiskSolver(ABC):
    """Minimises a risk over a polytope, subject to gain·z ≥ target.

    Each solve starts where the last one ended. Without limits on leverage or trading, the
    polytope's variables z are the assets' weights.

    Args:
        polytope: The allowed z.
        gain: (variables,)
        top: An allowed z with the greatest gain, which so meets every target. (variables,)

    Attributes:
        matrix: The polytope's rows, with the gain as the last. (rows + 1, variables)
        low: The least value of each of those. (rows + 1,)
        high: The greatest value of each. (rows + 1,)
        ties: What it cannot tell apart.
        top_is_proven: Whether no allowed point has more gain than `top`.
    """

    ties = Ties(gain=GAIN_TOLERANCE, risk=1e-10, probe=1e-4)
    top_is_proven = True

    def __init__(self, polytope: Polytope, gain: Floats, top: Floats) -> None:
        self.polytope = polytope
        self.top = top
        self.matrix = np.vstack([polytope.rows.matrix, gain])
        self.low = np.append(polytope.rows.low, NO_TARGET)
        self.high = np.append(polytope.rows.high, np.inf)

    def gain(self, point: Floats) -> float:
        """Return the gain of any point.

        Args:
            point: (variables,)
        """
        return float(self.matrix[-1] @ point)

    @abstractmethod
    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        """Return the optimum at a target.

        Args:
            target: The least gain·z, or NO_TARGET.
            guess: A point that is likely to be near it, and need not be allowed. (variables,)
        """

    def solve_along(self, targets: Floats, first: Optimum) -> list[Optimum]:
        """Return an optimum, and after it those at evenly spaced targets.

        Args:
            targets: The first is one such space from `first`. (targets,)
            first: Where they start from.
        """
        optima = [first]
        while len(optima) <= len(targets):
            optima += self._solve_next(targets[len(optima) - 1 :], optima)
        return optima

    def _solve_next(self, targets: Floats, earlier: list[Optimum]) -> list[Optimum]:
        """Return the optima at the first of some targets, and at any more that come cheaply."""
        extrapolated = 2 * earlier[-1].point - earlier[-2].point if len(earlier) > 1 else None
        return [self.solve(targets[0], extrapolated)]

    @abstractmethod
    def risk(self, point: Floats) -> float:
        """Return the risk of any point, on the solver's own scale.

        Args:
            point: (variables,)
        """


def allowed_gap(risk: _Risks) -> _Risks:
    """Return the largest duality gap that counts as a proof.

    Args:
        risk: That of the point, or of each of several, on its solver's scale.
    """
    return _RELATIVE_GAP * abs(risk) + _ABSOLUTE_GAP
