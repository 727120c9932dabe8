"""The multiple-gradient descent algorithm."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.balancing.geometry import lengths_of, shortest_mixture
from mofin.core import Floats


class MGDA(Balancer):
    """The shortest mixture of the gradients, after Désidéri (2012) and Sener and Koltun (2018).

        w = argmin wᵀGw on the simplex

    Its step lowers every loss, and is zero where no step can.

    A preference p shrinks the simplex: corner i moves to r_i e_i + (1 − r_i) p, with
    r_i = p_i/max(p). A less wanted objective thus has less power to stop the descent, and one with
    no preference has none. Multiplying the gradients by p would do the reverse.

    Args:
        unit: Scale the gradients to one length first, so that the shortest does not decide
            the step.
    """

    name = "mgda"

    def __init__(self, unit: bool = False) -> None:
        if not isinstance(unit, bool):
            raise TypeError(f"unit must be True or False, not {unit!r}.")
        self.unit = unit

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        if not self.unit:
            return _preferred_mixture(gram, preference)
        lengths = lengths_of(gram)
        # A zero gradient has no direction, so it takes no part.
        live_preference = preference * (lengths > 0)
        if not live_preference.any():
            return preference
        lengths[lengths == 0] = 1
        cosines = gram / lengths / lengths[:, None]
        weights = _preferred_mixture(cosines, live_preference / live_preference.sum()) / lengths
        return weights / float(weights.sum())


def _preferred_mixture(gram: Floats, preference: Floats) -> Floats:
    reach = preference / max(preference.tolist())
    if min(reach.tolist()) == 1:
        return shortest_mixture(gram)
    corners: Floats = (np.diag(reach) + (1 - reach)[:, None] * preference)[reach > 0]
    return shortest_mixture(corners @ gram @ corners.T) @ corners
