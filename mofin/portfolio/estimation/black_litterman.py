"""The Black-Litterman blend of prior returns with views (He and Litterman 1999).

With prior means π, a covariance Σ, and views P·μ = q whose errors have the variances Ω:

    K = τΣPᵀ·(PτΣPᵀ + Ω)⁻¹
    mean = π + K·(q − Pπ)
    covariance = Σ + τ·(Σ − KPΣ)

A view p with confidence c has the variance τ·pΣpᵀ·(1 − c)/c. So τ cancels from K, and alone the
view moves the expected return of p a fraction c of the way from the prior. A factor model
would lose its form by the second formula, so it stays as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.objectives import FactorCovariance, Sample
from mofin.portfolio.estimation.views import View

_CERTAIN_TOLERANCE = 1e-7


def black_litterman(prior: Sample, views: Sequence[View], tau: float) -> Sample:
    """Return a sample with the means and the covariance that hold after some views.

    Args:
        prior: The sample, whose means and covariance are π and Σ.
        views: On annual returns of the sample's assets.
        tau: The uncertainty of π, as a multiple of Σ.

    Raises:
        DataError: If a view that is held for certain cannot be met.
    """
    year = prior.periods_per_year
    prior_mean = prior.mean * year
    model = prior.risk_model
    covariance = model.scaled(year) if isinstance(model, FactorCovariance) else model * year
    coefficients = [view.coefficients for view in views]
    # P: (views, assets)
    picks = pd.DataFrame(coefficients, columns=prior.tickers, dtype=float).fillna(0.0).to_numpy()

    surprises = np.array([view.value for view in views]) - picks @ prior_mean
    with_views = covariance @ picks.T  # (assets, views)
    of_views = picks @ with_views  # (views, views)
    of_views[np.diag_indices_from(of_views)] /= [view.confidence for view in views]  # adds Ω/τ
    gain = with_views @ np.linalg.pinv(of_views, rcond=1e-12, hermitian=True)
    mean = prior_mean + gain @ surprises
    for view, pick in zip(views, picks, strict=True):
        holds = math.isclose(pick @ mean, view.value, abs_tol=_CERTAIN_TOLERANCE)
        if view.confidence == 1 and not holds:
            raise DataError(
                f"The view {view.text!r} cannot hold for certain: it contradicts another, or its "
                "assets have no risk. Lower its confidence."
            )

    if isinstance(covariance, FactorCovariance):
        return replace(prior, stated_mean=mean / year)
    explained = gain @ with_views.T
    posterior = covariance + tau * (covariance - (explained + explained.T) / 2)
    return replace(prior, stated_mean=mean / year, stated_covariance=posterior / year)
