import numpy as np
import pytest
from scipy.optimize import minimize

from mofin.rl.envs.actions import projected_weights


@pytest.mark.parametrize("short", [False, True])
def test_outputs_become_the_nearest_weights_within_the_budget(short):
    outputs = np.random.default_rng(1).normal(0, [[0.1], [0.5], [1], [5]], (4, 5))
    for row, weights in zip(outputs, projected_weights(outputs, short), strict=True):
        sides = np.sign(row) if short else 1
        best = minimize(
            lambda x, row=row, sides=sides: np.square(x * sides - row).sum(),
            np.zeros(5),
            bounds=[(0, 1)] * 5,
            constraints={"type": "ineq", "fun": lambda x: 1 - x.sum()},
            tol=1e-12,
        )
        np.testing.assert_allclose(weights, best.x * sides, atol=1e-5)
