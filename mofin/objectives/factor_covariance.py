"""A covariance that is kept as its factors, so that it needs no matrix of assets by assets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mofin.core import Floats, Indices


@dataclass(frozen=True, eq=False)
class FactorCovariance:
    """The covariance Σ = BFBᵀ + D of one bar's returns, where D is diagonal.

    Like a matrix it takes `@` from either side, and has a `shape` and a `diagonal()`.

    Attributes:
        loadings: B, each asset's exposure to each factor: (assets, factors).
        factor_covariance: F, (factors, factors).
        specific: The diagonal of D, the variance that the factors leave: (assets,).
        names: What the factors are called.
    """

    loadings: Floats
    factor_covariance: Floats
    specific: Floats
    names: tuple[str, ...] = ()

    __array_ufunc__ = None  # so that NumPy leaves `weights @ model` to this class

    @property
    def shape(self) -> tuple[int, int]:
        """That of Σ: (assets, assets)."""
        return len(self.specific), len(self.specific)

    def dense(self) -> Floats:
        """Return Σ as a matrix, (assets, assets)."""
        root = self.root()
        matrix = root @ root.T
        matrix[np.diag_indices_from(matrix)] += self.specific
        return matrix

    def root(self) -> Floats:
        """Return loadings L on uncorrelated factors of variance 1, so that Σ = LLᵀ + D."""
        return self._root

    @cached_property
    def _root(self) -> Floats:
        variances, directions = np.linalg.eigh(self.factor_covariance)
        return np.asfortranarray(self.loadings @ (directions * np.sqrt(variances.clip(min=0))))

    def times(self, weights: Floats) -> Floats:
        """Return the covariance of portfolios with each asset, in the shape of their weights.

        Args:
            weights: (assets,) or (portfolios, assets).
        """
        common = weights @ self.loadings @ self.factor_covariance @ self.loadings.T
        return np.asarray(common + weights * self.specific)

    def solve(self, values: Floats) -> Floats:
        """Return Σ⁻¹ times some values, by Woodbury's identity. D must be above zero.

        Args:
            values: (assets,)
        """
        root = self.root()
        scaled = root / self.specific[:, None]
        inner = np.eye(root.shape[1]) + root.T @ scaled
        return np.asarray(values / self.specific - scaled @ np.linalg.solve(inner, values @ scaled))

    def variances(self) -> Floats:
        """Return each asset's variance, (assets,)."""
        common = np.vecdot(self.loadings @ self.factor_covariance, self.loadings)
        return np.asarray(common + self.specific)

    def diagonal(self) -> Floats:
        """Return `variances()`, as a matrix would."""
        return self.variances()

    def among(self, assets: Indices) -> Self:
        """Return the model of some of the assets.

        Args:
            assets: Their positions.
        """
        return replace(self, loadings=self.loadings[assets], specific=self.specific[assets])

    def scaled(self, multiple: float) -> Self:
        """Return a multiple of Σ.

        Args:
            multiple: Such as the bars in a year.
        """
        return replace(
            self,
            factor_covariance=self.factor_covariance * multiple,
            specific=self.specific * multiple,
        )

    def in_single_precision(self) -> Self:
        """Return a copy that is quicker to search on."""
        return replace(
            self,
            loadings=self.loadings.astype(np.float32),
            factor_covariance=self.factor_covariance.astype(np.float32),
            specific=self.specific.astype(np.float32),
        )

    def __matmul__(self, columns: Floats) -> Floats:
        return self.times(columns.T).T

    def __rmatmul__(self, rows: Floats) -> Floats:
        return self.times(rows)


# (assets, assets), in either form.
Covariance = Floats | FactorCovariance
