"""Random weights."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.balancing.learning import softmax
from mofin.core import Floats, checks


class Random(Balancer):
    """New weights at every step, after Lin et al. (2022).

        w = softmax(z),  z standard normal

    A preference p multiplies them by m·p.

    Args:
        seed: Seeds the normal draws.
    """

    name = "random"
    reads_gram = False

    def __init__(self, seed: int = 0) -> None:
        self.seed = checks.whole_number("seed", seed, least=0)
        self._generator = np.random.default_rng(self.seed)

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        count = len(preference)
        return softmax(self._generator.standard_normal(count)) * preference * count
