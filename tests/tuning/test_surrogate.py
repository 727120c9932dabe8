import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from mofin.tuning.surrogate import Kernel, Surrogate


def test_predictions_equal_scikit_learns_before_and_after_believing():
    rng = np.random.default_rng(0)
    features, elsewhere = rng.random((30, 3)), rng.random((20, 3))
    values = np.sin(4 * features).sum(axis=1)
    highest, scale = values.max(), values.std()
    kernel = Kernel(2.0, np.array([0.3, 0.5, 1.0]), 1e-3)
    surrogate = Surrogate(features, values, kernel)
    for point in rng.random((3, 3)):
        peer = GaussianProcessRegressor(
            2.0 * Matern(kernel.length_scales, nu=2.5), alpha=1e-3 + 1e-10, optimizer=None
        ).fit(features, (values - highest) / scale)
        mean, deviation = peer.predict(elsewhere, return_std=True)
        expected = [highest + scale * mean, scale * deviation]
        np.testing.assert_allclose(surrogate.predict(elsewhere), expected, rtol=1e-8)
        values = np.append(values, surrogate.believe(point))
        features = np.vstack([features, point])


def test_a_fitted_kernel_finds_the_noise_and_the_feature_that_does_not_matter():
    rng = np.random.default_rng(0)
    features = rng.random((80, 2))
    values = np.sin(6 * features[:, 0]) + rng.normal(0, 0.1, 80)
    kernel = Kernel.fitted(features, values)
    assert kernel.length_scales[1] > 5 * kernel.length_scales[0]
    assert 0.07 < np.sqrt(kernel.noise_variance) * values.std() < 0.14
