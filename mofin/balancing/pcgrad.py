"""Projecting conflicting gradients."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.core import Floats, checks


class PCGrad(Balancer):
    """Strips from each gradient its conflicts with the others in turn, after Yu et al. (2020).

        c = e_i;  for each j ≠ i in random order, if (Gc)_j < 0 then c_j −= (Gc)_j/G_jj

    w is the sum of the m vectors c. A preference p weighs the i-th by m·p_i, as UPGrad weighs its
    projections, so a wanted objective keeps more of its own direction.

    Args:
        seed: Seeds the random orders.
    """

    name = "pcgrad"

    def __init__(self, seed: int = 0) -> None:
        self.seed = checks.whole_number("seed", seed, least=0)
        self._generator = np.random.default_rng(self.seed)

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        count = len(gram)
        orders = self._generator.random((count, count)).argsort().tolist()
        projections = np.eye(count)
        for own, (projection, order) in enumerate(zip(projections, orders, strict=True)):
            for other in order:
                if other == own:
                    continue
                overlap = gram[other].dot(projection)
                if overlap < 0 and gram[other, other] > 0:
                    projection[other] -= overlap / gram[other, other]
        return count * preference @ projections
