"""Random mandates, each stated once for mofin and once, independently, for cvxpy."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pandas as pd

import mofin
from mofin.objectives import Sample, sample_of
from tests.helpers import prices_from

ESTIMATES = mofin.Estimates(covariance="factor", factors=3)
TIGHT = {"solver": "CLARABEL", "tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}
KINDS = ("groups", "active", "active groups", "exposure", "active exposure", "turnover", "shorts")


@dataclass
class RandomMandate:
    market: mofin.Market
    keywords: dict
    holdings: pd.Series
    benchmark: np.ndarray
    sample: Sample
    weights: cp.Variable
    region: list

    @property
    def constraints(self):
        return mofin.Constraints(**self.keywords)

    def feasible_set(self):
        tickers = self.sample.tickers
        return self.constraints.compile(tickers, None, self.holdings.to_numpy(), sample=self.sample)

    def worst_breach(self, portfolios):
        worst = 0.0
        for weights in portfolios:
            self.weights.value = weights
            worst = max(worst, *(np.max(limit.violation()) for limit in self.region))
        return worst


def random_mandate(seed, kinds=None, assets=None):
    """The benchmark meets every limit, so some portfolio does."""
    rng = np.random.default_rng(seed)
    assets = assets or int(rng.choice([12, 25, 40]))
    kinds = kinds or [kind for kind in KINDS if rng.random() < 0.55] or ["groups"]
    betas = rng.normal([1, 0, 0], [0.3, 0.6, 0.6], (assets, 3))
    returns = rng.normal(0, 0.007, (200, 3)) @ betas.T + rng.standard_t(5, (200, assets)) * 0.009
    prices = prices_from(returns + rng.normal(5e-4, 3e-4, assets))
    tickers = prices.columns
    benchmark = rng.dirichlet(np.full(assets, 2))
    market = mofin.Market(prices, benchmark_weights=dict(zip(tickers, benchmark, strict=True)))
    sample = ESTIMATES.apply(sample_of(market), tickers)
    holdings = 0.9 * benchmark + 0.1 * rng.dirichlet(np.ones(assets))
    groups = pd.DataFrame(
        {
            "sector": rng.permutation(np.resize(list("ABCD"), assets)),
            "country": rng.permutation(np.resize(list("XYZ"), assets)),
        },
        tickers,
    )
    members = {name: groups.eq(name).any(axis=1).to_numpy(float) for name in "ABCDXYZ"}
    loadings = sample.factor_model.loadings

    w = cp.Variable(assets)
    active = w - benchmark
    keywords = {"groups": groups, "min_weight": -0.1 if "shorts" in kinds else 0.0}
    region = [cp.sum(w) == 1, w >= keywords["min_weight"], w <= 1]
    if "groups" in kinds:
        keywords["group_limits"] = {}
        for name in "ABXY":
            below, above = rng.choice([0, 0.02, 0.1], 2)
            least = members[name] @ benchmark - below
            most = members[name] @ benchmark + above
            keywords["group_limits"][name] = (least, most)
            region += [members[name] @ w >= least, members[name] @ w <= most]
    if "active" in kinds:
        keywords["max_active_weight"] = size = rng.uniform(0.01, 0.08)
        region.append(cp.abs(active) <= size)
    if "active groups" in kinds:
        size = rng.choice([0, 0.02, 0.06])
        keywords["active_group_limits"] = {"sector": size, "*": (-0.03, 0.05)}
        region += [cp.abs(members[name] @ active) <= size for name in "ABCD"]
        region += [members[name] @ active >= -0.03 for name in "XYZ"]
        region += [members[name] @ active <= 0.05 for name in "XYZ"]
    if "exposure" in kinds:
        most = loadings[:, 0] @ benchmark + rng.uniform(0, 0.2) * loadings[:, 0].std()
        keywords["exposure_limits"] = {"PC1": (None, most)}
        region.append(loadings[:, 0] @ w <= most)
    if "active exposure" in kinds:
        keywords["active_exposure_limits"] = size = rng.uniform(0.02, 0.2) * loadings[:, 1].std()
        region.append(cp.abs(loadings.T @ active) <= size)
    if "turnover" in kinds:
        keywords["max_turnover"] = most = rng.uniform(0.1, 0.3)
        region.append(cp.norm1(w - holdings) <= 2 * most)
    if "shorts" in kinds:
        keywords["max_leverage"] = most = rng.uniform(1.05, 1.6)
        region.append(cp.norm1(w) <= most)
    return RandomMandate(
        market, keywords, pd.Series(holdings, tickers), benchmark, sample, w, region
    )
