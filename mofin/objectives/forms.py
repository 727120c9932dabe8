"""The convex shapes that exact solvers know. A risk rises and falls with its form.

A risk's matrix may have one more column than there are assets. That is for a constant weight of 1,
such as a short position in the benchmark.
"""

from dataclasses import dataclass

from mofin.core import Floats


@dataclass(frozen=True)
class Linear:
    """Exactly c·w + trading·Σ|w − holdings| + constant; with `long_only`, just while w ≥ 0."""

    coefficients: Floats
    long_only: bool = False
    trading: float = 0.0
    constant: float = 0.0


@dataclass(frozen=True)
class Quadratic:
    """wᵀQw."""

    matrix: Floats


@dataclass(frozen=True)
class SquaredShortfall:
    """Σ min(Rw, 0)² over the scenarios R."""

    matrix: Floats


@dataclass(frozen=True)
class TailLoss:
    """The mean of the `tail` largest losses −Rw over the scenarios R; `tail` may be fractional."""

    matrix: Floats
    tail: float


@dataclass(frozen=True)
class TailDrawdown(TailLoss):
    """The same for losses from the greatest earlier scenario. The first scenario is all zeros."""


Risk = Quadratic | SquaredShortfall | TailLoss
Form = Linear | Risk
