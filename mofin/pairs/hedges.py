"""Hedge ratios: how much of each other leg offsets one unit of the first."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks

STATIC_HEDGES = ("ols", "tls", "johansen")


class Johansen(NamedTuple):
    """Trace statistics for ranks 0, 1, ..., their 5% critical values, and vectors as columns."""

    trace: Floats
    critical: Floats
    vectors: pd.DataFrame


def hedge_ratios(series: pd.DataFrame, method: str = "ols") -> pd.Series:
    """Weights, the first of them 1, that make the columns' sum stationary if anything does.

    Args:
        series: A column per leg, used as given. Pass log prices for weights in money, as baskets
            have, or prices for weights in shares.
        method: "ols" regresses the first column on the others, "tls" (total least squares) treats
            all alike, and "johansen" takes the first cointegrating vector.
    """
    checks.one_of("method", method, STATIC_HEDGES)
    return pd.Series(static_weights(_values(series), method), series.columns, name=method)


def static_weights(values: Floats, method: str) -> Floats:
    """`hedge_ratios` on an array of bars by legs."""
    centred = values - values.mean(axis=0)
    if method == "ols":
        return np.append(1.0, -np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0])
    if method == "tls":
        _independent(values)
        vector = np.linalg.svd(centred, full_matrices=False).Vh[-1]
    else:
        vector = johansen(pd.DataFrame(values)).vectors[0].to_numpy()
    return np.asarray(vector / vector[0])


def johansen(series: pd.DataFrame, lags: int = 1) -> Johansen:
    """Johansen's test, with a constant, by statsmodels."""
    from statsmodels.tsa.vector_ar.vecm import coint_johansen

    # statsmodels misaligns its regressions when there is no lag.
    found = coint_johansen(_independent(_values(series)), 0, checks.whole_number("lags", lags, 1))
    return Johansen(found.lr1.real, found.cvt[:, 1], pd.DataFrame(found.evec.real, series.columns))


class KalmanHedge:
    """A regression, with an intercept last, whose coefficients follow a random walk."""

    def __init__(self, state: Floats, uncertainty: Floats, drift: Floats, noise: float) -> None:
        self.state, self._uncertainty, self._drift, self._noise = state, uncertainty, drift, noise

    def update(self, first: float, others: Floats) -> tuple[float, float]:
        """Take in one bar. Return the error of the forecast made before it, and its deviation."""
        inputs = np.append(others, 1.0)
        error, link = float(first - inputs @ self.state), self._uncertainty @ inputs
        variance = float(inputs @ link) + self._noise
        self.state = self.state + link * error / variance
        self._uncertainty = self._uncertainty - np.outer(link, link) / variance + self._drift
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
    values, size = _values(series), series.shape[1]
    drift = checks.positive("delta", delta, 0.5) / (1 - delta) * np.eye(size)
    hedge = KalmanHedge(np.zeros(size), 0 * drift, drift, checks.positive("noise", noise))
    rows = []
    for bar in values:
        forecast = hedge.update(bar[0], bar[1:])
        rows.append([*hedge.state, *forecast])
    return pd.DataFrame(
        rows, series.index, [*series.columns[1:], "intercept", "error", "deviation"]
    )


def _independent(values: Floats) -> Floats:
    if np.linalg.matrix_rank(np.diff(values, axis=0), rtol=1e-9) < values.shape[1]:
        raise DataError("One of the legs is constant, or a copy of others.")
    return values


def _values(series: pd.DataFrame) -> Floats:
    if not isinstance(series, pd.DataFrame) or series.shape[1] < 2:
        raise TypeError("Give a DataFrame with a column for each of two or more legs.")
    values = series.to_numpy(float)
    if not np.isfinite(values).all() or len(values) < 3 * values.shape[1]:
        raise DataError("A hedge needs three bars per leg, and no missing values.")
    return values
