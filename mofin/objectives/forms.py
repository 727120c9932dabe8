"""The convex shapes that exact solvers know.

A risk is a multiple of its form, or of the form's square root, plus a constant.

A risk's matrix may have one more column than there are assets. That is for a constant weight of 1,
such as a short position in the benchmark.
"""

from dataclasses import dataclass

import numpy as np

from mofin.core import Floats
from mofin.objectives.factor_covariance import Covariance, FactorCovariance
from mofin.objectives.sample import Sample

IMPACT_POWER = 1.5


@dataclass(frozen=True)
class Linear:
    """An objective that is exactly c·w + Σ trading·|Δw| + Σ impact·|Δw|^1.5 + constant.

    Δw is the trade from the holdings.

    Attributes:
        coefficients: c, (assets,).
        long_only: Whether the form holds only while w ≥ 0, because shorts count by their size.
        trading: The coefficient of the weight that is bought and sold: one, or (assets,).
        constant: The part that no weight changes.
        impact: The coefficient of square-root impact: one, or (assets,).
    """

    coefficients: Floats
    long_only: bool = False
    trading: float | Floats = 0.0
    constant: float = 0.0
    impact: float | Floats = 0.0

    @property
    def has_impact(self) -> bool:
        """Whether it has a term in the size of trades to the power of 1.5."""
        return _is_any(self.impact)

    @property
    def trades(self) -> bool:
        """Whether it has any term in the trades."""
        return _is_any(self.trading) or self.has_impact

    def of_trades(self, trades: Floats) -> Floats:
        """Return its terms in the trades, (...,).

        Args:
            trades: Changes of weight, (..., assets).
        """
        sizes = np.abs(trades)
        if not (self.has_impact or np.ndim(self.trading)):
            return np.asarray(self.trading * sizes.sum(axis=-1))
        terms = self.trading * sizes + self.impact * sizes**IMPACT_POWER
        return np.asarray(terms.sum(axis=-1), trades.dtype)

    def times(self, multiple: float) -> "Linear":
        """Return a multiple of it.

        Args:
            multiple: Of every term.
        """
        return Linear(
            multiple * self.coefficients,
            self.long_only,
            trading=multiple * self.trading,
            constant=multiple * self.constant,
            impact=multiple * self.impact,
        )


def _is_any(rates: float | Floats) -> bool:
    return bool(rates.any() if isinstance(rates, np.ndarray) else rates)


@dataclass(frozen=True)
class Quadratic:
    """The risk (w − centre)ᵀQ(w − centre).

    Attributes:
        matrix: Q, (assets, assets), perhaps in factor form.
        centre: The weights that have no risk, such as a benchmark's: (assets,). Zero unless given.
    """

    matrix: Covariance
    centre: Floats | None = None

    def dense(self) -> Floats:
        """Return it as one matrix, with a last row and column for the constant if it needs them."""
        matrix = self.matrix.dense() if isinstance(self.matrix, FactorCovariance) else self.matrix
        if self.centre is None:
            return matrix
        assets = len(self.centre)
        at_no_weights = np.append(-self.centre, np.ones(len(matrix) - assets))
        slopes = matrix @ at_no_weights
        corner = np.array([[slopes @ at_no_weights]])
        edge = slopes[:assets, None]
        return np.block([[matrix[:assets, :assets], edge], [edge.T, corner]])


class SampleVariance(Quadratic):
    """The variance of a sample's returns. Its matrix is multiplied out only if it is read.

    Args:
        sample: One with no stated risk.
    """

    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    @property
    def matrix(self) -> Floats:
        """The covariance, (assets, assets)."""
        return self._sample.covariance

    @property
    def centred(self) -> Floats:
        """The returns less their means, (bars, assets)."""
        return self._sample.centred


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
