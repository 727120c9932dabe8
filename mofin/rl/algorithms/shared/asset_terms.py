"""Terms by ticker, shrunk towards the shared ones by empirical Bayes.

Each asset's next standardised return is regressed on the last ones. Most of those coefficients are
noise, so each is replaced by its posterior mean, under a prior that is fitted to all of them: zero
with some probability, and otherwise normal.
"""

import numpy as np
import pandas as pd

from mofin.core import Floats
from mofin.rl.algorithms.shared.stretch import Stretch
from mofin.rl.inputs.statistics import INPUT_LIMIT
from mofin.rl.inputs.tilts import AssetTermsTilt

MOST_LEADERS = 50  # past this many assets, each is regressed on its own past alone
_FEWEST_BARS_PER_TERM = 10
_FOLDS = 8
_RIDGE = 0.02  # on a correlation matrix
_LEAST_EVIDENCE = 4.5  # the log-likelihood ratio against all terms being zero
_DENSITIES = np.geomspace(1e-3, 1, 16)  # the fraction of terms that are not zero
_DEVIATIONS = np.geomspace(0.3, 100, 24)  # of those terms, in standard errors


def fit_asset_terms(stretch: Stretch, has_shared_terms: bool) -> AssetTermsTilt | None:
    """Return the terms by ticker, or None if the bars show none.

    So many terms flatter the bars that they are fitted on. There, the statistics are therefore made
    to give the tilt's cross-fitted weights: each fold's come from the other folds.

    Args:
        stretch: The bars to fit on.
        has_shared_terms: Whether shared inputs already carry what the assets have in common.
    """
    statistics = stretch.statistics
    tickers = statistics.market.close.columns
    if len(tickers) == 1:
        return None
    latest = stretch.held(statistics.of_assets.standardised * statistics.seasoned)
    volatility = stretch.held(np.where(statistics.seasoned, statistics.of_assets.volatility, 0))
    outcomes = np.divide(
        stretch.excess_returns, volatility, out=np.zeros_like(volatility), where=volatility > 0
    ).clip(-INPUT_LIMIT, INPUT_LIMIT)
    outcomes -= outcomes.mean(axis=0) * (volatility > 0)

    has_leaders = len(tickers) <= min(MOST_LEADERS, len(latest) / _FEWEST_BARS_PER_TERM)
    tilt = _fitted(latest, outcomes, tickers, has_leaders, has_shared_terms)
    if tilt is None:
        return None
    for fold in np.array_split(np.arange(len(latest)), _FOLDS):
        other_latest = np.delete(latest, fold, axis=0)
        other_outcomes = np.delete(outcomes, fold, axis=0)
        blind = _fitted(other_latest, other_outcomes, tickers, has_leaders, has_shared_terms)
        decided_at = stretch.bars[np.maximum(fold - stretch.delay, 0)]
        weights = 0 * statistics.equal_weights if blind is None else blind.weights(statistics)
        statistics.overrule(tilt, decided_at, weights[decided_at])
    return tilt


def _fitted(
    latest: Floats, outcomes: Floats, tickers: pd.Index, has_leaders: bool, has_shared_terms: bool
) -> AssetTermsTilt | None:
    if not has_leaders:
        no_cross = pd.DataFrame(index=tickers[:0], columns=tickers[:0], dtype=float)
        sizes = np.square(latest).sum(axis=0) + 1
        products = latest * outcomes
        errors = np.linalg.norm(products, axis=0) / sizes
        own = _posterior(products.sum(axis=0) / sizes, errors, has_shared_terms)
        return AssetTermsTilt(pd.Series(own, tickers), no_cross) if own.any() else None

    terms = _lead_lag_terms(latest, outcomes, has_shared_terms)
    if not terms.any():
        return None
    # From forecasts to the positions with the best Sharpe ratio, which hedge each other.
    positions = terms @ np.linalg.inv(_regularised(outcomes.T @ outcomes / len(outcomes)))
    return AssetTermsTilt(pd.Series(0.0, tickers), pd.DataFrame(positions, tickers, tickers))


def _lead_lag_terms(latest: Floats, outcomes: Floats, has_shared_terms: bool) -> Floats:
    """The posterior of a regression of each outcome on all the last returns: (leaders, assets)."""
    influence = latest @ np.linalg.inv(_regularised(latest.T @ latest))  # (bars, leaders)
    estimates = influence.T @ outcomes
    residuals = outcomes - latest @ estimates
    errors = np.sqrt(np.square(influence).T @ np.square(residuals))  # White's, as volatility varies
    terms = np.zeros_like(estimates)
    is_own = np.eye(len(estimates), dtype=bool)
    for group in (is_own, ~is_own):
        terms[group] = _posterior(estimates[group], errors[group], has_shared_terms)
    return terms


def _regularised(moments: Floats) -> Floats:
    return np.asarray(moments + _RIDGE * np.diag(np.maximum(moments.diagonal(), 1)))


def _posterior(estimates: Floats, errors: Floats, is_centred: bool) -> Floats:
    """Each term's posterior mean, and all zeros unless they are far likelier than noise."""
    is_known = errors > 0
    if is_centred and is_known.any():
        estimates = estimates - np.average(estimates[is_known], weights=errors[is_known] ** -2)
    scores = np.divide(estimates, errors, out=np.zeros_like(errors), where=is_known)
    # How much likelier each score is for a term that is not zero: (deviations, terms).
    reliability = _DEVIATIONS[:, None] ** 2 / (1 + _DEVIATIONS[:, None] ** 2)
    log_ratios = (np.log1p(-reliability) + reliability * scores**2) / 2
    densities = _DENSITIES[:, None, None]
    if_present = np.log(densities) + log_ratios
    either = np.logaddexp(if_present, np.log1p(1e-12 - densities))  # (densities, deviations, terms)
    evidence = either[..., is_known].sum(axis=-1)
    density, deviation = np.unravel_index(evidence.argmax(), evidence.shape)
    if evidence[density, deviation] < _LEAST_EVIDENCE:
        return np.zeros_like(estimates)
    presence = np.exp(if_present[density, deviation] - either[density, deviation])
    return np.asarray(presence * reliability[deviation] * estimates * is_known)
