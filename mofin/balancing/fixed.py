"""Constant weights."""

from mofin.balancing.balancer import Balancer
from mofin.core import Floats


class Fixed(Balancer):
    """The weighted mean of the gradients: w = p, the preference.

    With a well-searched preference this is the baseline to beat (Royer et al. 2023).
    """

    name = "fixed"
    reads_gram = False

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        return preference
