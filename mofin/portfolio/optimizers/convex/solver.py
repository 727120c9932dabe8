"""What the exact solvers have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from mofin.core import Floats
from mofin.portfolio.constraints.polytope import Program

# A point is proven when its risk is this close to a lower bound from duality. Solvers scale risk
# so that a typical asset's is near 1, which gives the absolute part its meaning.
_RELATIVE_GAP = 2e-7
_ABSOLUTE_GAP = 1e-12


class Optimum(NamedTuple):
    """The least risk at one target."""

    weights: Floats
    risk: float
    proven: bool


class RiskSolver(ABC):
    """Minimises a risk subject to gain·w ≥ target, starting each solve where the last ended.

    Its "weights" and "assets" are the program's variables.

    Attributes:
        top: Allowed weights with the greatest gain, so they meet every target.
        matrix, low, high: The program's linear limits, with the target as the last of them.
    """

    def __init__(self, program: Program, gain: Floats, top: Floats) -> None:
        self.program, self.top = program, top
        matrix, low, high = program.rows
        self.matrix = np.vstack([matrix, gain])
        self.low, self.high = np.append(low, -np.inf), np.append(high, np.inf)

    @abstractmethod
    def solve(self, target: float, guess: Floats | None = None) -> Optimum:
        """The optimum at a target, or with no target if that is −inf. `guess` may be infeasible."""

    @abstractmethod
    def risk(self, weights: Floats) -> float:
        """The scaled risk of any weights."""

    def shortfalls(self, weights: Floats, reduced_gradient: Floats) -> Floats:
        """What moving each weight to its better bound could gain. The sum is the duality gap."""
        better = np.where(reduced_gradient > 0, self.program.lower, self.program.upper)
        return np.asarray(reduced_gradient * (weights - better))


def allowed_gap(risk: float) -> float:
    """The largest duality gap that counts as a proof."""
    return _RELATIVE_GAP * abs(risk) + _ABSOLUTE_GAP
