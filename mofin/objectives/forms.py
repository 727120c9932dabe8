"""The convex shapes that exact solvers know. A risk rises and falls with its form.

A risk's matrix may have one more column than there are assets. That is for a constant weight of 1,
such as a short position in the benchmark.
"""

from dataclasses import dataclass

from mofin.core import Floats


@dataclass(frozen=True)
class Linear:
    """An objective that is exactly c·w + trading·Σ|w − holdings| + constant.

    Attributes:
        coefficients: c, (assets,).
        long_only: Whether the form holds only while w ≥ 0, because shorts count by their size.
        trading: The coefficient of the weight that is bought and sold.
        constant: The part that no weight changes.
    """

    coefficients: Floats
    long_only: bool = False
    trading: float = 0.0
    constant: float = 0.0


@dataclass(frozen=True)
class Quadratic:
    """The risk wᵀQw.

    Attributes:
        matrix: Q, (assets, assets).
    """

    matrix: Floats


@dataclass(frozen=True)
class SquaredShortfall:
    """The risk Σ min(Rw, 0)².

    Attributes:
        matrix: R, (scenarios, assets).
    """

    matrix: Floats


@dataclass(frozen=True)
class TailLoss:
    """The mean of the largest losses −Rw.

    Attributes:
        matrix: R, (scenarios, assets).
        tail: How many of the losses are averaged. It may be fractional.
    """

    matrix: Floats
    tail: float


@dataclass(frozen=True)
class TailDrawdown(TailLoss):
    """The same for losses from the greatest earlier scenario. The first scenario is all zeros."""


Risk = Quadratic | SquaredShortfall | TailLoss
Form = Linear | Risk
