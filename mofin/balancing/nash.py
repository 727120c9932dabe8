"""Nash bargaining between objectives."""

import numpy as np

from mofin.balancing.balancer import Balancer
from mofin.balancing.geometry import Directions, submatrix
from mofin.core import Floats

_MOST_STEPS = 100
_TOLERANCE = 1e-4  # Newton's method leaves an error near the square of its last step
_RUNAWAY = 1e3  # weights on unit gradients pass this only when the gradients cancel
_MOST_REMOVED = 0.9  # no step removes more of a part than this, which keeps them all positive


class Nash(Balancer):
    """The step that maximises the product of the objectives' gains, after Navon et al. (2022).

        w > 0 with Gw = m·p/w

    The direction does not depend on any gradient's length. Zero gradients and objectives with no
    preference take no part. Opposite gradients leave nothing to agree on, and then w = p.
    """

    name = "nash"

    def weigh(self, gram: Floats, losses: Floats, preference: Floats) -> Floats:
        players = gram.diagonal() * preference > 0
        if not np.count_nonzero(players):
            return preference
        directions = Directions(submatrix(gram, players))
        bargain = _bargain(directions.cosines, powers=len(gram) * preference[players])
        if bargain is None:
            return preference
        weights = np.zeros(len(gram))
        weights[players] = bargain / directions.lengths
        return weights


def _bargain(cosines: Floats, powers: Floats) -> Floats | None:
    """Minimise ½xᵀCx − Σ powers_i ln x_i by Newton's method, or return None if it has no floor."""
    parts = np.sqrt(powers)
    parts *= np.sqrt(parts.dot(parts) / cosines.dot(parts).dot(parts))
    barrier = np.diag(powers)
    for _ in range(_MOST_STEPS):
        if max(parts.tolist()) > _RUNAWAY:
            return None
        products = cosines * parts * parts[:, None]
        growth = np.linalg.solve(products + barrier, powers - cosines.dot(parts) * parts)
        steps = growth.tolist()
        parts += parts * growth * (_MOST_REMOVED / max(_MOST_REMOVED, -min(steps)))
        if max(map(abs, steps)) < _TOLERANCE:
            break
    return parts
