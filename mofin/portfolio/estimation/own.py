"""A user's own estimator: one of scikit-learn's, or a function of the past returns."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.market import Moments, as_tickers
from mofin.objectives import NO_RISK, Sample
from mofin.portfolio.estimation.base import positions_of
from mofin.portfolio.estimation.units import WrongUnitError

# No estimate of one bar is this many times the window's, as one of a year's bars is.
_SHARE_OF_A_YEAR = 1 / 3
_LEAST_IMPLAUSIBLE_RATIO = 10
_LARGEST_MEAN = 2  # in one bar's standard deviations, for the median asset


def is_own_estimator(given: object) -> bool:
    """Return whether something is a function, or has scikit-learn's `fit`.

    Args:
        given: What a user gave as `covariance` or `mean`.
    """
    if isinstance(given, str | pd.DataFrame | pd.Series):  # a ticker may be called "fit"
        return False
    if isinstance(given, type):
        raise TypeError(f"Give an estimator and not its class: {given.__name__}().")
    return callable(given) or hasattr(given, "fit")


def name_of(estimator: Any) -> str:
    """Return what to call a user's estimator on a page.

    Args:
        estimator: A function, or an object with `fit`.
    """
    name = str(getattr(estimator, "__name__", type(estimator).__name__))
    return name if name.isidentifier() else "your function"


def own_covariance(estimator: Any, sample: Sample) -> Floats:
    """Return the checked covariance of one bar that a user's estimator gives, (assets, assets).

    Args:
        estimator: A function of the returns, or an object whose `fit` sets `covariance_`.
        sample: The bars to fit on.
    """
    what = f"The covariance from {name_of(estimator)}"
    values = _aligned(_fitted(estimator, sample, "covariance_"), sample.tickers, 2, what)
    table = pd.DataFrame(values, sample.tickers, sample.tickers)
    try:
        covariance = Moments(pd.Series(0.0, sample.tickers), table).covariance.to_numpy()
    except DataError as error:
        raise DataError(f"{what} cannot be used. {error}") from None
    ratio = _median_ratio(np.sqrt(covariance.diagonal().clip(min=0)), sample) ** 2
    if ratio > max(_SHARE_OF_A_YEAR * sample.periods_per_year, _LEAST_IMPLAUSIBLE_RATIO):
        raise WrongUnitError(
            f"{what} has variances {ratio:.3g} times those of the returns. Give that of one bar, "
            "as returns.cov() does, and do not annualise it."
        )
    return covariance


def own_mean(estimator: Any, sample: Sample) -> Floats:
    """Return the checked expected returns of one bar that a user's estimator gives, (assets,).

    Args:
        estimator: A function of the returns, or an object whose `fit` sets `location_`.
        sample: The bars to fit on.
    """
    what = f"The mean from {name_of(estimator)}"
    mean = _aligned(_fitted(estimator, sample, "location_"), sample.tickers, 1, what)
    annual = sample.periods_per_year * sample.mean
    is_annual = sample.periods_per_year > 1 and annual.any() and np.allclose(mean, annual, 0.05, 0)
    if is_annual or _median_ratio(np.abs(mean), sample) > _LARGEST_MEAN:
        raise WrongUnitError(
            f"{what} reaches {np.abs(mean).max():.1%} a bar. Give that of one bar, as "
            "returns.mean() does, and do not annualise it."
        )
    return mean


def _fitted(estimator: Any, sample: Sample, attribute: str) -> Any:
    """Return its answer on a copy of the returns, in order of date. It is left as it was."""
    returns = pd.DataFrame(sample.returns, sample.dates, sample.tickers, copy=True)
    returns = returns.sort_index(kind="stable")
    if not hasattr(estimator, "fit"):
        return estimator(returns)
    fitted = copy.deepcopy(estimator)
    if getattr(fitted, "random_state", 0) is None:
        fitted.random_state = 0  # the same data must give the same portfolio
    fitted.fit(returns)
    if not hasattr(fitted, attribute):
        raise TypeError(f"{name_of(estimator)} has no {attribute} after its fit.")
    return getattr(fitted, attribute)


def _aligned(answer: Any, tickers: pd.Index, dimensions: int, what: str) -> Floats:
    """Return an answer in the order of the tickers: by its labels, if it has any."""
    if isinstance(answer, dict):
        answer = pd.Series(answer) if dimensions == 1 else pd.DataFrame(answer)
    if isinstance(answer, pd.Series | pd.DataFrame) and answer.ndim == dimensions:
        labels = [pd.Index(as_tickers(axis)) for axis in answer.axes]
        answer = answer.to_numpy()[np.ix_(*(positions_of(tickers, each, what) for each in labels))]
    shape = (len(tickers),) * dimensions
    if np.shape(answer) != shape:
        raise DataError(f"{what} has the shape {np.shape(answer)}, and must have {shape}.")
    values = np.array(answer, dtype=float)
    is_finite = np.isfinite(values).reshape(len(tickers), -1).all(axis=1)
    if not is_finite.all():
        raise DataError(f"{what} is not a finite number for {listing(tickers[~is_finite])}.")
    return values


def _median_ratio(sizes: Floats, sample: Sample) -> float:
    """Return the median of some sizes over the assets' standard deviations, cash funds aside."""
    deviations = sample.returns.std(axis=0)
    compared = (deviations > NO_RISK) & (deviations >= np.median(deviations))
    return float(np.median(sizes[compared] / deviations[compared])) if compared.any() else 0.0
