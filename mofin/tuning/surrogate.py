"""A Gaussian process that predicts one cost."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from mofin.core import Floats

_MOST_STEPS = 30


class Surrogate:
    """Matérn 5/2 with a length for each feature, and noise.

    A few dozen trials cannot fix the kernel alone, so its logarithms have normal priors. Far
    from any trial it expects the largest value seen, or a search would spend itself on corners.
    """

    def __init__(self, features: Floats, costs: Floats) -> None:
        self.features, self.centre, self.spread = features, costs.max(), costs.std() or 1.0
        self.targets = (costs - self.centre) / self.spread
        width = features.shape[1]
        lengths = np.full(width, 0.4 * math.sqrt(width))
        kernel = ConstantKernel(1.0, (1e-2, 1e3)) * Matern(lengths, (1e-2, 1e2), nu=2.5)
        self._doubt = np.array([2.0, *[1.0] * width, 4.0])
        self._fit(kernel + WhiteKernel(1e-4, (1e-8, 1.0)), self._most_probable)

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation, without the noise."""
        signal = self.process.kernel_.k1
        cross = signal(self.features, features)
        explained = solve_triangular(self.process.L_, cross, lower=True, check_finite=False)
        variance = np.maximum(signal.k1.constant_value - (explained**2).sum(axis=0), 1e-12)
        mean = self.process.alpha_ @ cross
        return self.centre + self.spread * mean, self.spread * np.sqrt(variance)

    def believe(self, features: Floats) -> Floats:
        """Take the predictions at these points as seen, so that a batch spreads out."""
        mean = self.predict(features)[0]
        self.features = np.vstack([self.features, features])
        self.targets = np.append(self.targets, (mean - self.centre) / self.spread)
        self._fit(self.process.kernel_, None)
        return mean

    def _fit(self, kernel: Any, optimizer: Callable[..., Any] | None) -> None:
        with warnings.catch_warnings():
            # A parameter at its bound is no fault: a function may have no noise.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.process = GaussianProcessRegressor(kernel, optimizer=optimizer)
            self.process.fit(self.features, self.targets)

    def _most_probable(
        self, misfit: Callable[[Floats], tuple[float, Floats]], prior: Floats, bounds: Floats
    ) -> tuple[Floats, float]:
        def penalised(logs: Any) -> tuple[float, Any]:
            value, gradient = misfit(logs)
            z = (logs - prior) / self._doubt
            return value + float(z @ z) / 2, gradient + z / self._doubt

        found = minimize(
            penalised,
            prior.astype(np.float64),
            method="L-BFGS-B",
            jac=True,
            bounds=bounds.tolist(),
            options={"maxiter": _MOST_STEPS, "ftol": 1e-4},
        )
        return found.x, float(found.fun)
