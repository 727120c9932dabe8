"""The five portfolios, from the same returns as skfolio."""

import numpy as np
import pytest
from skfolio.cluster import HierarchicalClustering, LinkageMethod
from skfolio.optimization import (
    HierarchicalRiskParity,
    MaximumDiversification,
    MeanRisk,
    ObjectiveFunction,
    RiskBudgeting,
)
from skfolio.seriation import HierarchicalSeriation

import mofin
from mofin.portfolio import OPTIMIZERS
from mofin.portfolio.optimizers.named.hierarchical import LINKAGES

pytestmark = pytest.mark.filterwarnings("ignore::mofin.DataWarning")

# At its default tolerances, skfolio's solver stops up to 2e-4 short in a weight.
TIGHT = {"solver_params": {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-13, "tol_feas": 1e-13}}


def peer(name, linkage="ward", **settings):
    if name == "hrp":
        clustering = HierarchicalClustering(max_clusters=2, linkage_method=LinkageMethod(linkage))
        seriation = HierarchicalSeriation(hierarchical_clustering_estimator=clustering)
        return HierarchicalRiskParity(seriation_estimator=seriation, **settings)
    if name == "max_sharpe":
        settings["objective_function"] = ObjectiveFunction.MAXIMIZE_RATIO
    if name == "risk_parity":
        # With full steps its solver now and then stalls 1e-5 short, by the last bits of the data.
        short_steps = TIGHT["solver_params"] | {"max_step_fraction": 0.5}
        return RiskBudgeting(solver_params=short_steps, **settings)
    kind = MaximumDiversification if name == "max_diversification" else MeanRisk
    return kind(**TIGHT, **settings)


def assert_agree(weights, model, prices):
    expected = model.fit(prices.pct_change().iloc[1:]).weights_
    assert weights.index.equals(prices.columns)
    np.testing.assert_allclose(weights, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize(("least", "most"), [(0, 1), (0.035, 0.06)])
def test_within_bounds(stocks, name, least, most):
    constraints = mofin.Constraints(min_weight=least, max_weight=most)
    weights = mofin.optimize(stocks, name, constraints=constraints)
    assert_agree(weights, peer(name, min_weights=least, max_weights=most), stocks.close)


@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "hrp"])
def test_with_groups(stocks, name):
    groups = {ticker: "ab"[place % 2] for place, ticker in enumerate(stocks.tickers)}
    constraints = mofin.Constraints(groups=groups, group_limits={"a": (None, 0.2)})
    labels = [list(groups.values())]
    model = peer(name, groups=labels, linear_constraints=["a <= 0.2"])
    assert_agree(mofin.optimize(stocks, name, constraints=constraints), model, stocks.close)


@pytest.mark.parametrize("name", ["max_sharpe", "min_volatility", "max_diversification"])
def test_with_shorts_and_a_limit_on_leverage(stocks, name):
    constraints = mofin.Constraints(min_weight=-0.1, max_leverage=1.2)
    model = peer(name, min_weights=-0.1, max_short=0.1)
    assert_agree(mofin.optimize(stocks, name, constraints=constraints), model, stocks.close)


def test_with_a_risk_free_rate(stocks):
    market = mofin.load(stocks.close, risk_free=0.08)
    weights = mofin.optimize(market, "max_sharpe")
    rate = weights.attrs["risk_free"]
    assert rate == pytest.approx(0.08, abs=0.004)
    assert_agree(weights, peer("max_sharpe", risk_free_rate=rate / 252), stocks.close)


def test_with_risk_budgets(stocks):
    budgets = dict(zip(stocks.tickers, np.linspace(1, 9, 20), strict=True))
    weights = mofin.optimize(stocks, "risk_parity", budgets=budgets)
    assert_agree(weights, peer("risk_parity", risk_budget=budgets), stocks.close)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_with_each_linkage(stocks, linkage):
    weights = mofin.optimize(stocks, "hrp", linkage=linkage)
    assert_agree(weights, peer("hrp", linkage), stocks.close)


@pytest.mark.slow
@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize(("file", "size"), [("sp500", 100), ("sp500", 490), ("ff49", 49)])
def test_on_real_markets(test_data, name, file, size):
    close = mofin.load(test_data / f"{file}.csv.gz").close
    prices = close.iloc[-1261:].dropna(axis=1).iloc[:, :size]
    assert_agree(mofin.optimize(prices, name), peer(name), prices)
