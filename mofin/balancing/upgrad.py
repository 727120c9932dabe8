"""Unconflicting projection of gradients."""

from mofin.balancing.balancer import Balancer
from mofin.balancing.geometry import Directions, submatrix
from mofin.core import Floats


class UPGrad(Balancer):
    """Averages the gradients' nearest conflict-free steps, after Quinton and Rey (2024).

        w = Σ_i argmin{vᵀGv : v ≥ p_i e_i}

    Each term projects p_i g_i onto the cone of steps that raise no loss, so their sum raises none.
    """

    name = "upgrad"

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        live = gram.diagonal() > 0
        if min(gram.ravel().tolist()) >= 0 or not live.any():
            return preference
        directions = Directions(submatrix(gram, live))
        sizes = preference[live] * directions.lengths
        corrections = sum(
            size * directions.shortest_step(-cosines)
            for size, cosines in zip(sizes, directions.cosines, strict=True)
        )
        weights = preference.copy()
        weights[live] += corrections / directions.lengths
        return weights
