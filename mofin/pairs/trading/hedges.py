"""Hedge ratios: how much of each other leg offsets one unit of the first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks

_MIN_BARS_PER_LEG = 3
_RANK_TOLERANCE = 1e-9
_MAX_KALMAN_DELTA = 0.5
_WITH_CONSTANT = 0  # statsmodels' det_order
_FIVE_PERCENT = 1  # the column of its critical values


class DependentLegsError(DataError):
    """One of the legs is constant, or a linear combination of others."""


class Johansen(NamedTuple):
    """The outcome of Johansen's test.

    Attributes:
        trace: The trace statistics for ranks 0, 1, ...: (legs,).
        critical: Their 5% critical values: (legs,).
        vectors: The cointegrating vectors as columns, strongest first, with a row per leg.
    """

    trace: Floats
    critical: Floats
    vectors: pd.DataFrame


def ols_weights(values: Floats) -> Floats:
    """Return weights, the first of them 1, from regressing the first leg on the others: (legs,).

    Args:
        values: (bars, legs).
    """
    centred = values - values.mean(axis=0)
    slopes, *_ = np.linalg.lstsq(centred[:, 1:], centred[:, 0])
    return np.append(1.0, -slopes)


def tls_weights(values: Floats) -> Floats:
    """Return weights, the first of them 1, by total least squares: (legs,).

    Args:
        values: (bars, legs).
    """
    _check_independent(values)
    centred = values - values.mean(axis=0)
    least_varying = np.linalg.svd(centred, full_matrices=False).Vh[-1]
    return np.asarray(least_varying / least_varying[0])


def johansen_weights(values: Floats) -> Floats:
    """Return Johansen's first cointegrating vector, scaled to start with 1: (legs,).

    Args:
        values: (bars, legs).
    """
    vector = johansen(pd.DataFrame(values)).vectors[0].to_numpy()
    return np.asarray(vector / vector[0])


HedgeEstimator = Callable[[Floats], Floats]
STATIC_HEDGES: dict[str, HedgeEstimator] = {
    "ols": ols_weights,
    "tls": tls_weights,
    "johansen": johansen_weights,
}


def hedge_ratios(series: pd.DataFrame, method: str = "ols") -> pd.Series:
    """Return weights, the first of them 1, that make the columns' sum stationary if any do.

    Args:
        series: A column per leg, used as given. Pass log prices for weights in money, as baskets
            have, or prices for weights in shares.
        method: "ols" regresses the first column on the others, "tls" (total least squares) treats
            all alike, and "johansen" takes the first cointegrating vector.
    """
    estimator = STATIC_HEDGES[checks.one_of("method", method, STATIC_HEDGES)]
    return pd.Series(estimator(_checked_values(series)), series.columns, name=method)


def johansen(series: pd.DataFrame, lags: int = 1) -> Johansen:
    """Return Johansen's test of cointegration, with a constant, by statsmodels.

    Args:
        series: A column per leg, used as given.
        lags: Lagged changes in the error-correction model. At least 1, since statsmodels
            misaligns its regressions when there is none.
    """
    from statsmodels.tsa.vector_ar.vecm import coint_johansen

    values = _checked_values(series)
    _check_independent(values)
    test = coint_johansen(values, _WITH_CONSTANT, checks.whole_number("lags", lags, 1))
    return Johansen(
        trace=test.lr1.real,
        critical=test.cvt[:, _FIVE_PERCENT],
        vectors=pd.DataFrame(test.evec.real, series.columns),
    )


class KalmanHedge:
    """A Kalman filter for a regression whose coefficients follow a random walk.

    Args:
        coefficients: The first estimate of each other leg's ratio, and then the intercept: (legs,).
        covariance: Of that estimate's error: (legs, legs).
        process_noise: The covariance of the coefficients' steps: (legs, legs).
        observation_noise: The variance of what the regression does not explain.
    """

    def __init__(
        self,
        coefficients: Floats,
        covariance: Floats,
        process_noise: Floats,
        observation_noise: float,
    ) -> None:
        self.coefficients = coefficients
        self._covariance = covariance
        self._process_noise = process_noise
        self._observation_noise = observation_noise

    def update(self, values: Floats) -> tuple[float, float]:
        """Take in one bar.

        Args:
            values: The first leg, and then those that explain it: (legs,).

        Returns:
            The error of the forecast made before this bar, and that error's standard deviation.
        """
        regressors = np.append(values[1:], 1.0)
        error = float(values[0] - regressors @ self.coefficients)
        cross_covariance = self._covariance @ regressors
        variance = float(regressors @ cross_covariance) + self._observation_noise
        self.coefficients = self.coefficients + cross_covariance * error / variance
        explained = np.outer(cross_covariance, cross_covariance) / variance
        self._covariance = self._covariance - explained + self._process_noise
        return error, variance**0.5


def kalman(series: pd.DataFrame, delta: float = 1e-4, noise: float = 1e-3) -> pd.DataFrame:
    """Track the first column as a changing mix of the others, starting from zero.

    Args:
        series: A column per leg, used as given.
        delta: Each coefficient's step has variance delta / (1 − delta).
        noise: The variance of what the mix does not explain.

    Returns:
        By date, each other leg's ratio and the `intercept` after that bar, and the `error` and
        `deviation` of the forecast made before it.
    """
    values = _checked_values(series)
    legs = values.shape[1]
    step_variance = checks.positive("delta", delta, _MAX_KALMAN_DELTA) / (1 - delta)
    hedge = KalmanHedge(
        coefficients=np.zeros(legs),
        covariance=np.zeros((legs, legs)),
        process_noise=step_variance * np.eye(legs),
        observation_noise=checks.positive("noise", noise),
    )
    rows = []
    for bar in values:
        error, deviation = hedge.update(bar)
        rows.append([*hedge.coefficients, error, deviation])
    columns = [*series.columns[1:], "intercept", "error", "deviation"]
    return pd.DataFrame(rows, series.index, columns)


def _check_independent(values: Floats) -> None:
    rank = np.linalg.matrix_rank(np.diff(values, axis=0), rtol=_RANK_TOLERANCE)
    if rank < values.shape[1]:
        raise DependentLegsError("One of the legs is constant, or a copy of others.")


def _checked_values(series: pd.DataFrame) -> Floats:
    if not isinstance(series, pd.DataFrame) or series.shape[1] < 2:
        raise TypeError("Give a DataFrame with a column for each of two or more legs.")
    values = series.to_numpy(float)
    bars, legs = values.shape
    if not np.isfinite(values).all() or bars < _MIN_BARS_PER_LEG * legs:
        raise DataError("A hedge needs three bars per leg, and no missing values.")
    return values
