"""Ways to fold several costs into one. Costs lie along the last axis, and smaller is better."""

import numpy as np

from mofin.core import Floats

_AUGMENTATION = 0.05


def weighted_sum(costs: Floats, weights: Floats) -> Floats:
    """Σ λ_j f_j."""
    return np.asarray((costs * weights).sum(axis=-1))


def tchebycheff(costs: Floats, weights: Floats) -> Floats:
    """max λ_j f_j + 0.05 Σ λ_j f_j, which also reaches the hollows that a weighted sum skips."""
    return np.asarray((costs * weights).max(axis=-1) + _AUGMENTATION * weighted_sum(costs, weights))


def generalized_gini(costs: Floats, weights: Floats | None = None) -> Floats:
    """Falling weights, 1, ½, ¼... unless given, times the costs sorted from the worst down."""
    if weights is None:
        weights = 0.5 ** np.arange(costs.shape[-1])
    return weighted_sum(np.sort(costs, axis=-1)[..., ::-1], weights)


def gini_gradient(costs: Floats, weights: Floats) -> Floats:
    """A subgradient of `generalized_gini`: each cost gets the weight of its rank."""
    return weights[np.argsort(np.argsort(-costs, axis=-1), axis=-1)]


def lorenz(costs: Floats) -> Floats:
    """The worst cost, the sum of the two worst, and so on. Gini is Σ (w_d − w_{d+1}) L_d."""
    return np.cumsum(np.sort(costs, axis=-1)[..., ::-1], axis=-1)


def smooth_maximum(costs: Floats, temperature: float) -> tuple[Floats, Floats]:
    """t·ln Σ exp(f_j/t), a differentiable Tchebycheff function, and its gradient."""
    worst = costs.max(axis=-1, keepdims=True)
    shares = np.exp((costs - worst) / temperature)
    total = shares.sum(axis=-1, keepdims=True)
    return (worst + temperature * np.log(total))[..., 0], shares / total
