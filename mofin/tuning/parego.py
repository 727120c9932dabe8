"""ParEGO: the expected improvement of one Tchebycheff function, with new weights at each trial."""

import numpy as np

from mofin.core import Floats
from mofin.pareto import MinMaxScale, non_dominated, tchebycheff
from mofin.tuning.acquisition import Acquisition, log_expected_improvement

_NORMAL_DRAWS = 16  # each is used with both signs
_RAYS_COMPARED = 8
_LATTICE_STEPS = 10
_LATTICE_OFFSET = 1.5  # keeps rays off the edges, where one would ignore every loss but one
_LEAST_RANGE = 0.01  # between the ideal point and the reference, in scaled losses
_LEAST_DEVIATION = 1e-12
_LEAST_DISTANCE = 1e-9  # gives a direction to a point that lies at the rays' origin


class ParEGO(Acquisition):
    """The expected improvement of the Tchebycheff function along a ray through a gap in the front.

    The expectation is over the models of the losses, since a model of the function itself would
    miss its kinks.

    Args:
        losses: Those of the trials so far: (trials, objectives).
        reference: The losses beyond which a trial is of no interest: (objectives,).
        rng: Draws the ray, and the normal sample that stands for the predictions.
        from_reference: Start the ray at the reference and not at the ideal point, which keeps the
            search within a reference that the user gave.
    """

    def __init__(
        self, losses: Floats, reference: Floats, rng: np.random.Generator, *, from_reference: bool
    ) -> None:
        ideal = np.minimum(losses.min(axis=0), reference - _LEAST_RANGE)
        origin = reference if from_reference else ideal
        self._scale = MinMaxScale(origin, reference - ideal)
        scaled = self._scale(losses)
        on_front = non_dominated(losses) & (losses < reference).all(axis=1)
        ray = _ray_through_gap(np.abs(scaled[on_front]), rng)
        self._weights = _normalised(1 / ray)
        self._best_so_far = tchebycheff(scaled, self._weights).min()
        draws = rng.standard_normal((_NORMAL_DRAWS, 1, len(ray)))
        self._draws = np.vstack([draws, -draws])

    def log_value(self, means: Floats, deviations: Floats) -> Floats:
        sampled_losses = self._scale(means + deviations * self._draws)
        values = tchebycheff(sampled_losses, self._weights)
        # A normal fitted to the draws still ranks candidates when no draw improves.
        deviation = values.std(axis=0) + _LEAST_DEVIATION
        return log_expected_improvement(self._best_so_far, values.mean(axis=0), deviation)


def _ray_through_gap(front: Floats, rng: np.random.Generator) -> Floats:
    """Return, of a few directions from a simplex lattice, the farthest from the front's own."""
    probabilities = rng.dirichlet(np.ones(front.shape[1]), _RAYS_COMPARED)
    rays = _normalised(rng.multinomial(_LATTICE_STEPS, probabilities) + _LATTICE_OFFSET)
    front_directions = _normalised(front + _LEAST_DISTANCE)
    distances = np.linalg.norm(rays[:, None] - front_directions, axis=2)
    return np.asarray(rays[distances.min(axis=1, initial=np.inf).argmax()])


def _normalised(vectors: Floats) -> Floats:
    """Return each vector scaled to sum to 1."""
    return np.asarray(vectors / vectors.sum(axis=-1, keepdims=True))
