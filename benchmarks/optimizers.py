"""The five named portfolios against skfolio. Both sides start from prices."""

import warnings

import numpy as np
from skfolio.cluster import HierarchicalClustering
from skfolio.moments import EmpiricalCovariance
from skfolio.optimization import (
    HierarchicalRiskParity,
    MaximumDiversification,
    MeanRisk,
    ObjectiveFunction,
    RiskBudgeting,
)
from skfolio.prior import EmpiricalPrior
from skfolio.seriation import HierarchicalSeriation

import mofin
from benchmarks.harness import duration, heading, ratio, row, timed, universes


def peers():
    """skfolio's models, less two costly steps that change no weight here.

    It need not look for the nearest positive definite covariance, nor for a number of clusters.
    Both sides order the leaves of the tree optimally.
    """
    prior = EmpiricalPrior(covariance_estimator=EmpiricalCovariance(nearest=False))
    clustering = HierarchicalClustering(max_clusters=2)
    seriation = HierarchicalSeriation(hierarchical_clustering_estimator=clustering)
    best_ratio = ObjectiveFunction.MAXIMIZE_RATIO
    return {
        "max_sharpe": MeanRisk(objective_function=best_ratio, prior_estimator=prior),
        "min_volatility": MeanRisk(prior_estimator=prior),
        "risk_parity": RiskBudgeting(prior_estimator=prior),
        "hrp": HierarchicalRiskParity(prior_estimator=prior, seriation_estimator=seriation),
        "max_diversification": MaximumDiversification(prior_estimator=prior),
    }


def run(prices, sizes):
    columns = ("portfolio", "stocks", "mofin", "skfolio", "speed-up", "largest gap in a weight")
    heading("Named portfolios", *columns)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mofin.DataWarning)
        for name, model in peers().items():
            for size, frame in universes(prices, sizes):
                row(name, size, *compare(frame, name, model))


def compare(prices, name, model):
    def fit_peer():
        levels = prices.to_numpy()
        return model.fit(levels[1:] / levels[:-1] - 1).weights_

    mofin.optimize(prices, name)  # a first call may load or compile code
    ours, weights = timed(lambda: mofin.optimize(prices, name))
    theirs, expected = timed(fit_peer)
    gap = np.abs(weights.to_numpy() - expected).max()
    return duration(ours), duration(theirs), ratio(theirs, ours), f"{gap:.0e}"
