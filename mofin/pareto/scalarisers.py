"""Ways to fold several losses f into one. They lie along the last axis, and smaller is better."""

import numpy as np

from mofin.core import Floats

_AUGMENTATION = 0.05


def weighted_sum(losses: Floats, weights: Floats) -> Floats:
    """Return Σ λ_j f_j.

    Args:
        losses: f, (..., objectives).
        weights: λ, (objectives,) or in the shape of the losses.
    """
    return np.asarray((losses * weights).sum(axis=-1))


def tchebycheff(losses: Floats, weights: Floats) -> Floats:
    """Return max λ_j f_j + 0.05 Σ λ_j f_j, which also reaches the hollows that a sum skips.

    Args:
        losses: f, (..., objectives), measured from the ideal point.
        weights: λ, (objectives,) or in the shape of the losses.
    """
    worst = (losses * weights).max(axis=-1)
    return np.asarray(worst + _AUGMENTATION * weighted_sum(losses, weights))


def generalized_gini(losses: Floats, weights: Floats | None = None) -> Floats:
    """Return the sum of falling weights times the losses sorted from the worst down.

    Args:
        losses: (..., objectives).
        weights: The weight of each rank, (objectives,). 1, ½, ¼ and so on unless given.
    """
    if weights is None:
        weights = 0.5 ** np.arange(losses.shape[-1])
    return weighted_sum(_worst_first(losses), weights)


def gini_gradient(losses: Floats, weights: Floats) -> Floats:
    """Return a subgradient of `generalized_gini`: each loss gets the weight of its rank.

    Args:
        losses: (..., objectives).
        weights: The weight of each rank, (objectives,).
    """
    ranks = np.argsort(np.argsort(-losses, axis=-1), axis=-1)
    return weights[ranks]


def lorenz(losses: Floats) -> Floats:
    """Return L: the worst loss, the sum of the two worst, and so on.

    The generalized Gini index with weights w is Σ (w_d − w_{d+1}) L_d.

    Args:
        losses: (..., objectives).
    """
    return np.cumsum(_worst_first(losses), axis=-1)


def smooth_maximum(losses: Floats, temperature: float) -> tuple[Floats, Floats]:
    """Return t·ln Σ exp(f_j/t), a differentiable Tchebycheff function, and its gradient by f.

    Args:
        losses: f, (..., objectives).
        temperature: t. The result nears the plain maximum as it falls to 0.
    """
    worst = losses.max(axis=-1, keepdims=True)
    exponentials = np.exp((losses - worst) / temperature)
    total = exponentials.sum(axis=-1, keepdims=True)
    return (worst + temperature * np.log(total))[..., 0], exponentials / total


def _worst_first(losses: Floats) -> Floats:
    return np.sort(losses, axis=-1)[..., ::-1]
