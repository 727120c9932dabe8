"""The convex shapes that exact solvers know. An objective rises and falls with its form."""

from dataclasses import dataclass

from mofin.core.arrays import Floats


@dataclass(frozen=True)
class Linear:
    """c·w; with `long_only`, just while no weight is negative."""

    coefficients: Floats
    long_only: bool = False


@dataclass(frozen=True)
class Quadratic:
    """wᵀQw."""

    matrix: Floats


@dataclass(frozen=True)
class SquaredShortfall:
    """Σ min(Rw − threshold, 0)² over the scenarios R."""

    scenarios: Floats
    threshold: float = 0.0


@dataclass(frozen=True)
class TailLoss:
    """The mean of the `tail` largest losses −Rw over the scenarios R; `tail` may be fractional."""

    scenarios: Floats
    tail: float


Risk = Quadratic | SquaredShortfall | TailLoss
Form = Linear | Risk
