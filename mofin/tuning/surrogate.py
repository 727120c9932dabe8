"""A Gaussian process that predicts one loss."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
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
_JITTER = 1e-10
_LEAST_VARIANCE = 1e-12


class Kernel(NamedTuple):
    """A Matérn 5/2 kernel and noise, for values with a variance of 1.

    Attributes:
        signal_variance: Of the function.
        length_scales: One for each feature: (features,).
        noise_variance: Of a trial around the function.
    """

    signal_variance: float
    length_scales: Floats
    noise_variance: float

    @classmethod
    def fitted(cls, features: Floats, values: Floats) -> Self:
        """Return the most probable kernel.

        A few dozen trials cannot fix it alone, so its logarithms have normal priors.

        Args:
            features: Where the trials were: (trials, features).
            values: What was seen there: (trials,).
        """
        count = features.shape[1]
        length_scales = np.full(count, _LENGTH_SCALE * math.sqrt(count))
        amplitude = ConstantKernel(_SIGNAL_VARIANCE, _SIGNAL_BOUNDS)
        signal = amplitude * Matern(length_scales, _LENGTH_BOUNDS, nu=2.5)
        noise = WhiteKernel(_NOISE_VARIANCE, _NOISE_BOUNDS)
        process = GaussianProcessRegressor(
            signal + noise, alpha=_JITTER, optimizer=_maximum_a_posteriori
        )
        with warnings.catch_warnings():
            # A parameter at its bound is no fault: a function may have no noise.
            warnings.simplefilter("ignore", ConvergenceWarning)
            process.fit(features, (values - values.max()) / (values.std() or 1.0))
        found = np.exp(process.kernel_.theta)
        return cls(float(found[0]), found[1:-1], float(found[-1]))

    def covariances(self, these: Floats, those: Floats) -> Floats:
        """Return the covariances of the function, without the noise: (these, those).

        Args:
            these: (points, features).
            those: (points, features).
        """
        stretch = math.sqrt(5) / self.length_scales
        distances = cdist(these * stretch, those * stretch)
        # σ²(1 + d + d²/3)·exp(−d), in place, since a long search spends much of its time here.
        covariances = distances + 3
        covariances *= distances
        covariances += 3
        np.subtract(math.log(self.signal_variance / 3), distances, out=distances)
        covariances *= np.exp(distances, out=distances)
        return np.asarray(covariances)


class Surrogate:
    """What a Gaussian process expects, given some trials.

    Far from any trial it expects the largest value seen, or a search would spend itself on corners.

    Args:
        features: Where the trials were: (trials, features).
        values: What was seen there: (trials,).
        kernel: Fitted on these trials, or on earlier ones.
    """

    def __init__(self, features: Floats, values: Floats, kernel: Kernel) -> None:
        self._features = features
        self._kernel = kernel
        self._prior_mean = values.max()
        self._scale = values.std() or 1.0
        self._noise = kernel.noise_variance + _JITTER
        covariances = kernel.covariances(features, features) + self._noise * np.eye(len(values))
        # It turns the trials into independent ones, with a variance of 1.
        self._whitening = dtrtri(cholesky(covariances, lower=True), lower=True)[0]
        self._surprises = self._whitening @ ((values - self._prior_mean) / self._scale)

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation, without the noise. Each is (points,).

        Args:
            features: Where to predict: (points, features).
        """
        loadings = self._loadings(features)
        deviation = np.sqrt(self._variances(loadings))
        mean = loadings @ self._surprises
        return self._prior_mean + self._scale * mean, self._scale * deviation

    def believe(self, point: Floats) -> float:
        """Take the prediction at a point as seen (Kriging believer), to spread a batch out.

        Args:
            point: The features of what is about to be tried: (features,).

        Returns:
            The predicted mean.
        """
        loadings = self._loadings(point[None])
        mean = self._prior_mean + self._scale * (loadings[0] @ self._surprises)
        deviation = np.sqrt(self._variances(loadings) + self._noise)
        last_row = np.append(-loadings @ self._whitening, 1) / deviation
        self._whitening = np.asfortranarray(np.pad(self._whitening, (0, 1)))
        self._whitening[-1] = last_row
        self._surprises = np.append(self._surprises, 0)
        self._features = np.vstack([self._features, point])
        return float(mean)

    def _loadings(self, features: Floats) -> Floats:
        """Return each point's covariance with each whitened trial: (points, trials)."""
        covariances = self._kernel.covariances(features, self._features)
        return np.asarray(dtrmm(1.0, self._whitening, covariances.T, lower=1, overwrite_b=1).T)

    def _variances(self, loadings: Floats) -> Floats:
        unexplained = self._kernel.signal_variance - np.vecdot(loadings, loadings)
        return np.asarray(np.maximum(unexplained, _LEAST_VARIANCE))


def _maximum_a_posteriori(
    negative_log_likelihood: Callable[[Floats], tuple[float, Floats]],
    prior_means: Floats,
    bounds: Floats,
) -> tuple[Floats, float]:
    """Return the most probable log hyperparameters, as scikit-learn's `optimizer` must."""
    prior_deviations = np.full(len(prior_means), _LENGTH_LOG_DEVIATION)
    prior_deviations[[0, -1]] = _SIGNAL_LOG_DEVIATION, _NOISE_LOG_DEVIATION

    def negative_log_posterior(log_parameters: Any) -> tuple[float, Any]:
        value, gradient = negative_log_likelihood(log_parameters)
        z = (log_parameters - prior_means) / prior_deviations
        return value + float(z @ z) / 2, gradient + z / prior_deviations

    optimum = minimize(
        negative_log_posterior,
        prior_means.astype(np.float64),
        method="L-BFGS-B",
        jac=True,
        bounds=bounds.tolist(),
        options={"maxiter": _MOST_STEPS, "ftol": _TOLERANCE},
    )
    return optimum.x, float(optimum.fun)
