"""Pareto multi-task learning."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.balancing.geometry import among, shortest_mixture
from mofin.core.arrays import Floats
from mofin.core.checks import positive


class ParetoMTL(Balancer):
    """MGDA that steers the losses into a sector around a ray, after Lin et al. (2019).

        w = Aᵀ·mgda(AGAᵀ)

    A stacks the identity and, at unit length, each u_k − u_p with (u_k − u_p)·ℓ > 0: one row for
    each rival ray u_k that the losses are nearer to than to their own ray u_p. Such rows can make a
    weight negative.

    The own ray is along 1/p, since a wanted objective should end with a small loss. Objectives
    with no preference are left out. Rival k lies a share `spread` of the way from it to axis k.
    """

    name = "pareto_mtl"
    reads_losses = True

    def __init__(self, spread: float = 0.2) -> None:
        self.spread = positive("spread", spread, most=1)

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        if min(losses.tolist()) < 0:
            raise ValueError(f"pareto_mtl needs losses of zero or above, not {losses.tolist()}.")
        wanted = preference > 0
        rows = self._rows(losses[wanted], preference[wanted])
        weights = np.zeros(len(preference))
        weights[wanted] = shortest_mixture(rows.dot(among(gram, wanted)).dot(rows.T)).dot(rows)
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
