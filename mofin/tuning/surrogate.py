"""A Gaussian process that predicts one loss."""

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

# Each hyperparameter's prior median, its bounds, and the prior deviation of its logarithm.
_SIGNAL_VARIANCE = 1.0
_SIGNAL_BOUNDS = (1e-2, 1e3)
_SIGNAL_LOG_DEVIATION = 2.0
_LENGTH_SCALE = 0.4  # as a fraction of the unit cube's diagonal
_LENGTH_BOUNDS = (1e-2, 1e2)
_LENGTH_LOG_DEVIATION = 1.0
_NOISE_VARIANCE = 1e-4
_NOISE_BOUNDS = (1e-8, 1.0)
_NOISE_LOG_DEVIATION = 4.0

_MOST_STEPS = 30
_TOLERANCE = 1e-4
_LEAST_VARIANCE = 1e-12


class Surrogate:
    """A Matérn 5/2 kernel with a length scale for each feature, and noise.

    A few dozen trials cannot fix the kernel alone, so its logarithms have normal priors. Far
    from any trial it expects the largest value seen, or a search would spend itself on corners.

    Args:
        features: Where the trials were: (trials, features).
        values: What was seen there: (trials,).
    """

    def __init__(self, features: Floats, values: Floats) -> None:
        self._features = features
        self._prior_mean = values.max()
        self._scale = values.std() or 1.0
        self._targets = self._standardised(values)

        feature_count = features.shape[1]
        length_scales = np.full(feature_count, _LENGTH_SCALE * math.sqrt(feature_count))
        amplitude = ConstantKernel(_SIGNAL_VARIANCE, _SIGNAL_BOUNDS)
        signal = amplitude * Matern(length_scales, _LENGTH_BOUNDS, nu=2.5)
        noise = WhiteKernel(_NOISE_VARIANCE, _NOISE_BOUNDS)
        self._prior_deviations = np.hstack(
            [
                _SIGNAL_LOG_DEVIATION,
                np.full(feature_count, _LENGTH_LOG_DEVIATION),
                _NOISE_LOG_DEVIATION,
            ]
        )
        self._fit(signal + noise, optimizer=self._maximum_a_posteriori)

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation, without the noise. Each is (points,).

        Args:
            features: Where to predict: (points, features).
        """
        signal = self._process.kernel_.k1
        covariances = signal(self._features, features)
        explained = solve_triangular(self._process.L_, covariances, lower=True, check_finite=False)
        variance = signal.k1.constant_value - (explained**2).sum(axis=0)
        deviation = np.sqrt(np.maximum(variance, _LEAST_VARIANCE))
        mean = self._process.alpha_ @ covariances
        return self._prior_mean + self._scale * mean, self._scale * deviation

    def believe(self, features: Floats) -> Floats:
        """Take the predictions at some points as seen (Kriging believer), to spread a batch out.

        Args:
            features: The points that are about to be tried: (points, features).

        Returns:
            The predicted means: (points,).
        """
        mean, _ = self.predict(features)
        self._features = np.vstack([self._features, features])
        self._targets = np.append(self._targets, self._standardised(mean))
        self._fit(self._process.kernel_, optimizer=None)
        return mean

    def _standardised(self, values: Floats) -> Floats:
        return np.asarray((values - self._prior_mean) / self._scale)

    def _fit(self, kernel: Any, optimizer: Callable[..., Any] | None) -> None:
        with warnings.catch_warnings():
            # A parameter at its bound is no fault: a function may have no noise.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._process = GaussianProcessRegressor(kernel, optimizer=optimizer)
            self._process.fit(self._features, self._targets)

    def _maximum_a_posteriori(
        self,
        negative_log_likelihood: Callable[[Floats], tuple[float, Floats]],
        prior_means: Floats,
        bounds: Floats,
    ) -> tuple[Floats, float]:
        """Return the most probable log hyperparameters, as scikit-learn's `optimizer` must."""

        def negative_log_posterior(log_parameters: Any) -> tuple[float, Any]:
            value, gradient = negative_log_likelihood(log_parameters)
            z = (log_parameters - prior_means) / self._prior_deviations
            return value + float(z @ z) / 2, gradient + z / self._prior_deviations

        optimum = minimize(
            negative_log_posterior,
            prior_means.astype(np.float64),
            method="L-BFGS-B",
            jac=True,
            bounds=bounds.tolist(),
            options={"maxiter": _MOST_STEPS, "ftol": _TOLERANCE},
        )
        return optimum.x, float(optimum.fun)
