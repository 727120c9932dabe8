"""Pareto multi-task learning."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.balancing.geometry import shortest_mixture, submatrix
from mofin.core import Floats, checks

_CANCELLED = 1e-12  # a step's squared length over its parts', below which it counts as zero


class ParetoMTL(Balancer):
    """MGDA that steers the losses into a sector around a ray, after Lin et al. (2019).

        w = Aᵀ·mgda(AGAᵀ)

    A stacks the identity and, at unit length, each u_k − u_p with (u_k − u_p)·ℓ > 0: one row for
    each rival ray u_k that the losses are nearer to than to their own ray u_p. Such rows can make a
    weight negative. Where they leave no step, as with equal gradients, this is plain MGDA.

    The own ray is along 1/p, since a wanted objective should end with a small loss. Objectives
    with no preference are left out.

    Args:
        spread: How wide the sector is. Rival k lies this fraction of the way from the own ray to
            axis k.
    """

    name = "pareto_mtl"
    reads_losses = True

    def __init__(self, spread: float = 0.2) -> None:
        self.spread = checks.positive("spread", spread, most=1)

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        if min(losses.tolist()) < 0:
            raise ValueError(f"pareto_mtl needs losses of zero or above, not {losses.tolist()}.")
        wanted = preference > 0
        rows = self._rows(losses[wanted], preference[wanted])
        gram = submatrix(gram, wanted)
        steered = shortest_mixture(rows.dot(gram).dot(rows.T)).dot(rows)
        stalled = gram.dot(steered).dot(steered) <= _CANCELLED * gram.diagonal().dot(steered**2)
        weights = np.zeros(len(preference))
        weights[wanted] = shortest_mixture(gram) if stalled else steered
        return weights

    def _rows(self, losses: Floats, preference: Floats) -> Floats:
        axes = np.eye(len(losses))
        own_ray = _unit(min(preference) / preference)
        borders = _unit(own_ray + self.spread * (axes - own_ray)) - own_ray
        crossed = borders[borders.dot(losses) > 0]
        return np.concatenate([axes, _unit(crossed)])


def _unit(vectors: Floats) -> Floats:
    lengths: Floats = np.hypot.reduce(vectors, axis=-1, keepdims=True)
    return vectors / lengths
