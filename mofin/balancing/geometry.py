"""Gradients as lengths and directions, and the one quadratic programme that the rules need."""

import daqp
import numpy as np

from mofin.core import Floats, Mask

# Raising eigenvalues to this breaks ties between parallel gradients evenly, and repairs a matrix
# that rounding has left indefinite.
_LEAST_EIGENVALUE = 1e-9
_PRIMAL_TOLERANCE = 1e-13


def lengths_of(gram: Floats) -> Floats:
    """Return the length of each gradient: (objectives,).

    Args:
        gram: The dot products of the gradients: (objectives, objectives).
    """
    return np.sqrt(np.maximum(gram.diagonal(), 0))


def submatrix(gram: Floats, kept: Mask) -> Floats:
    """Return the Gram matrix of some of the gradients: (kept, kept).

    Args:
        gram: The dot products of all the gradients: (objectives, objectives).
        kept: Which gradients to keep: (objectives,).
    """
    return gram.compress(kept, axis=0).compress(kept, axis=1)


class Directions:
    """The unit vectors a_i of gradients, none of which is zero.

    Working on these keeps a solve accurate when one gradient is far shorter than another.

    Args:
        gram: The dot products of the gradients: (objectives, objectives).

    Attributes:
        lengths: Each gradient's length: (objectives,).
        cosines: The dot products of the unit vectors: (objectives, objectives).
    """

    def __init__(self, gram: Floats) -> None:
        self.lengths = lengths_of(gram)
        eigenvalues, eigenvectors = np.linalg.eigh(gram / self.lengths / self.lengths[:, None])
        self._vectors = eigenvectors * np.sqrt(np.maximum(eigenvalues, _LEAST_EIGENVALUE))
        self.cosines: Floats = self._vectors.dot(self._vectors.T)

    def shortest_step(self, gains: Floats) -> Floats:
        """Return x ≥ 0 such that d = Σ x_i a_i is the shortest step with every a_i·d ≥ gain_i.

        Args:
            gains: The least progress along each unit vector: (objectives,).
        """
        count = len(gains)
        # Solving for −d makes the gains upper bounds, whose multipliers are x.
        _, _, status, info = daqp.solve(
            np.eye(count), np.zeros(count), self._vectors, -gains, primal_tol=_PRIMAL_TOLERANCE
        )
        if status < 0:
            raise ArithmeticError(f"No step found for cosines {self.cosines.tolist()}.")
        multipliers: Floats = np.maximum(info["lam"], 0)
        return multipliers


def shortest_mixture(gram: Floats) -> Floats:
    """Return argmin wᵀGw over the simplex: (objectives,).

    Up to scale, that mixture is the shortest step that lowers every loss by the same amount.

    Args:
        gram: G, the dot products of the gradients: (objectives, objectives).
    """
    weights: Floats = (gram.diagonal() <= 0).astype(float)
    if not np.count_nonzero(weights):
        directions = Directions(gram)
        inverse_lengths = min(directions.lengths) / directions.lengths
        weights = directions.shortest_step(inverse_lengths) * inverse_lengths
    return weights / float(sum(weights.tolist()))
