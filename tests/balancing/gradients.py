"""Sets of gradients, a row for each objective."""

import numpy as np

AWKWARD = {
    "all zero": [[0, 0], [0, 0]],
    "equal": [[1, 2], [1, 2], [1, 2]],
    "opposite": [[1, 2], [-1, -2]],
    "opposite and unequal": [[1, 2], [-3, -6]],
    "opposite beside a third": [[1, 0], [-1, 0], [0.3, 1]],
    "surrounding zero": [[1, 0], [-1, 1], [-1, -2]],
    "one zero": [[1, 2], [0, 0], [-2, 0.5]],
    "one tiny": [[1, 2], [-1e-9, 0]],
    "single": [[3, 4]],
    "single zero": [[0, 0]],
}


def random_gradients(seed):
    """Two to five independent gradients of unequal lengths, often in conflict."""
    rng = np.random.default_rng(seed)
    count = 2 + seed % 4
    return rng.normal(size=(count, count + 2)) * rng.uniform(0.3, 3, (count, 1))


def random_preference(seed):
    return np.random.default_rng([seed, 1]).dirichlet(np.full(2 + seed % 4, 2.0))


def gram_of(gradients):
    gradients = np.asarray(gradients, dtype=float)
    return gradients @ gradients.T
