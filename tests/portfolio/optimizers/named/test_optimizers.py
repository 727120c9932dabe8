"""The named optimizers on hand-worked cases, and on inputs that strain them."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import mofin
from mofin import Constraints
from mofin.core import from_saved
from mofin.portfolio import OPTIMIZERS, HierarchicalRiskParity, RiskParity
from mofin.portfolio.optimizers.named.base import NoSuchPortfolioError
from mofin.portfolio.optimizers.named.hierarchical import LINKAGES
from mofin.portfolio.optimizers.named.leaf_order import ordered_leaves

RATIOS = ["max_sharpe", "max_diversification"]
LONG_ONLY = ["risk_parity", "hrp"]
QUADRATIC = [*RATIOS, "min_volatility"]


def moments(means, covariance, risk_free=0.0):
    tickers = list("ABCDEFGH"[: len(means)])
    table = pd.DataFrame(covariance, tickers, tickers, dtype=float)
    return mofin.Moments(pd.Series(means, tickers, dtype=float), table, risk_free=risk_free)


INDEPENDENT = moments([0.03, 0.1, 0.1], np.diag([0.01, 0.04, 0.16]), risk_free=0.02)


def shares_of_risk(weights, prices):
    contributions = weights * (prices.pct_change().cov() @ weights)
    return contributions / contributions.sum()


def has_note(weights, words):
    return any(words in note for note in weights.attrs["notes"])


@pytest.mark.parametrize(
    ("name", "proportions"),
    [
        ("max_sharpe", [2, 4, 1]),  # excess return over variance
        ("min_volatility", [16, 4, 1]),
        ("hrp", [16, 4, 1]),
        ("risk_parity", [4, 2, 1]),
        ("max_diversification", [4, 2, 1]),
    ],
)
@pytest.mark.parametrize("budget", [1, 0.5, 1.2])
def test_independent_assets_have_closed_forms(name, proportions, budget):
    weights = mofin.optimize(INDEPENDENT, name, constraints=Constraints(budget=budget))
    expected = budget * np.array(proportions) / sum(proportions)
    np.testing.assert_allclose(weights, expected, atol=1e-7)


def test_a_peak_at_a_corner_is_exactly_that_corner():
    market = moments([0.2, 0.01], [[0.04, 0.018], [0.018, 0.01]])
    assert mofin.optimize(market, "max_sharpe").tolist() == [1, 0]


def test_a_neutral_portfolio_is_as_large_as_its_bounds_allow():
    constraints = Constraints(budget=0, min_weight=-0.3, max_weight=0.3)
    weights = mofin.optimize(moments([0.1, 0.02], np.eye(2)), "max_sharpe", constraints=constraints)
    np.testing.assert_allclose(weights, [0.3, -0.3], atol=1e-8)


def test_with_nothing_above_the_rate_there_is_no_best_sharpe_ratio():
    market = moments([0.01, 0.02], np.diag([0.01, 0.04]), risk_free=0.05)
    with pytest.raises(NoSuchPortfolioError, match=r"risk-free rate of 5\.00%") as caught:
        mofin.optimize(market, "max_sharpe")
    np.testing.assert_allclose(caught.value.fallback, [0.8, 0.2], atol=1e-7)


def test_shares_of_risk_equal_their_budgets(stocks):
    weights = mofin.optimize(stocks, "risk_parity", budgets={"KO": 81, "AMD": 1e-4, "*": 1})
    expected = pd.Series(1.0, weights.index)
    expected[["KO", "AMD"]] = [81, 1e-4]
    np.testing.assert_allclose(shares_of_risk(weights, stocks.close), expected / expected.sum())
    assert not has_note(weights, "from their budgets")


def test_a_note_says_when_constraints_move_the_shares_of_risk(stocks):
    weights = mofin.optimize(stocks, "risk_parity", constraints=Constraints(max_weight=0.055))
    assert weights.max() == pytest.approx(0.055)
    assert has_note(weights, "from their budgets")


@pytest.mark.parametrize(
    ("budgets", "words"),
    [
        ({"A": 1, "B": 1}, "no share for C"),
        ({"AA": 2, "*": 1}, "names AA, not in the data"),
        ({"A": 0, "*": 1}, "above zero"),
        ({"A": np.nan, "*": 1}, "risk budget of A"),
    ],
)
def test_bad_budgets_are_named(budgets, words):
    with pytest.raises(ValueError, match=words):
        mofin.optimize(INDEPENDENT, "risk_parity", budgets=budgets)


@pytest.mark.parametrize("name", LONG_ONLY)
def test_a_cap_of_zero_is_the_same_as_leaving_the_asset_out(stocks, name):
    capped = mofin.optimize(stocks, name, constraints=Constraints(max_weight={"KO": 0}))
    assert capped.pop("KO") == 0
    np.testing.assert_allclose(capped, mofin.optimize(stocks.close.drop(columns="KO"), name))


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        (Constraints(min_weight={"A": 0.5, "B": 0.5}), [0.5, 0.5, 0]),
        (Constraints(max_weight=1 / 3), [1 / 3] * 3),
        (Constraints(groups={"B": "x", "C": "x"}, group_limits={"x": (1, 1)}), [0, 2 / 3, 1 / 3]),
        (Constraints(groups={"B": "x"}, group_limits={"x": (0, 0)}), [0.8, 0, 0.2]),
    ],
    ids=["floors", "caps", "a full group", "a closed group"],
)
def test_risk_parity_where_constraints_leave_no_room(constraints, expected):
    weights = mofin.optimize(INDEPENDENT, "risk_parity", constraints=constraints)
    np.testing.assert_allclose(weights, expected, atol=1e-9)


@pytest.mark.parametrize("name", LONG_ONLY)
def test_shorts_may_be_allowed_but_not_demanded(name):
    weights = mofin.optimize(INDEPENDENT, name, constraints=Constraints(min_weight=-0.5))
    np.testing.assert_allclose(weights, mofin.optimize(INDEPENDENT, name))
    assert has_note(weights, "takes none")
    short = Constraints(min_weight=-0.5, max_weight={"B": -0.1})
    with pytest.raises(ValueError, match="cannot be short of B"):
        mofin.optimize(INDEPENDENT, name, constraints=short)


@pytest.mark.parametrize(
    ("names", "settings", "words"),
    [
        (OPTIMIZERS, {"max_assets": 5}, "max_assets"),
        (OPTIMIZERS, {"min_assets": 5}, "min_assets"),
        (OPTIMIZERS, {"min_position": 0.05}, "min_position"),
        (OPTIMIZERS, {"margin": mofin.Margin()}, "margin"),
        (["risk_parity"], {"limits": {"cvar": 0.5}}, "the limit cvar"),
        (QUADRATIC, {"limits": {"value_at_risk": 0.5}}, "the limit value_at_risk"),
        (LONG_ONLY, {"max_turnover": 0.1}, "max_turnover"),
        (LONG_ONLY, {"budget": 0, "min_weight": -1}, "a budget of 0"),
        (["hrp"], {"limits": {"return": 0.1}}, "limits"),
        (["hrp"], {"groups": {"KO": "x"}, "group_limits": {"x": (0, 0.1)}}, "group_limits"),
    ],
)
def test_what_cannot_be_kept_to_is_refused(stocks, names, settings, words):
    for name in names:
        with pytest.raises(ValueError, match=f"{name} cannot take {words}"):
            mofin.optimize(stocks, name, constraints=Constraints(**settings))


@pytest.mark.parametrize("name", [*QUADRATIC, "risk_parity"])
def test_a_least_return_binds_or_is_out_of_reach(name):
    weights = mofin.optimize(INDEPENDENT, name, constraints=Constraints(limits={"return": 0.09}))
    assert weights @ INDEPENDENT.mean == pytest.approx(0.09)
    with pytest.raises(mofin.InfeasibleError, match=r"return at least 0\.5"):
        mofin.optimize(INDEPENDENT, name, constraints=Constraints(limits={"return": 0.5}))


@pytest.mark.parametrize("name", QUADRATIC)
def test_turnover_counts_from_the_holdings(name):
    constraints = Constraints(max_turnover=0.1)
    weights = mofin.optimize(INDEPENDENT, name, constraints=constraints, holdings={"C": 1})
    assert weights["C"] == pytest.approx(0.9)


@pytest.mark.parametrize("name", [*RATIOS, *LONG_ONLY])
def test_a_riskless_asset_is_held_only_as_asked(name):
    market = moments([0.03, 0.1, 0.1, 0.03], np.diag([0.01, 0.04, 0.16, 0]), risk_free=0.02)
    risky = mofin.optimize(INDEPENDENT, name)
    weights = mofin.optimize(market, name)
    np.testing.assert_allclose(weights, [*risky, 0], atol=1e-7)
    assert has_note(weights, "Without risk")
    floored = mofin.optimize(market, name, constraints=Constraints(min_weight={"D": 0.3}))
    assert floored["D"] == 0.3
    assert floored.sum() == pytest.approx(1)
    with pytest.raises(mofin.InfeasibleError, match="without D"):
        mofin.optimize(market, name, constraints=Constraints(max_weight=0.3))


@pytest.mark.parametrize("name", QUADRATIC)
def test_a_duplicate_shares_the_weight_of_its_twin(stocks, name):
    alone = mofin.optimize(stocks, name)
    twinned = mofin.optimize(stocks.close.assign(TWIN=stocks.close["MRK"]), name)
    twinned["MRK"] += twinned.pop("TWIN")
    np.testing.assert_allclose(twinned, alone, atol=1e-6)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_more_assets_than_bars(stocks, name):
    prices = stocks.close.loc["2022-10-01":].iloc[:16]
    weights = mofin.optimize(prices, name)
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 0
    assert has_note(weights, "too few")
    if name == "risk_parity":
        np.testing.assert_allclose(shares_of_risk(weights, prices), 0.05)


@pytest.mark.parametrize("name", [*RATIOS, "risk_parity"])
def test_a_perfect_hedge_is_refused(name):
    market = moments([0.1, 0.05, 0.1], [[0.04, -0.02, 0], [-0.02, 0.01, 0], [0, 0, 0.09]])
    with pytest.raises(NoSuchPortfolioError, match="no risk at all"):
        mofin.optimize(market, name)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_one_asset_takes_it_all(stocks, name):
    assert mofin.optimize(stocks.close[["KO"]], name).tolist() == [1]


@pytest.mark.slow
@pytest.mark.parametrize("linkage", LINKAGES)
def test_leaves_are_ordered_as_scipy_orders_them(linkage):
    rng = np.random.default_rng(5)
    for leaves in (2, 3, 7, 40, 90):
        distances = pdist(rng.normal(size=(leaves, 4)))
        tree = hierarchy.linkage(distances, linkage)
        listed = hierarchy.leaves_list(tree).astype(np.int64)
        square = squareform(distances)[np.ix_(listed, listed)]
        expected = hierarchy.leaves_list(hierarchy.optimal_leaf_ordering(tree, distances))
        assert ordered_leaves(tree[:, :2].astype(np.int64), square, listed).tolist() == [*expected]


@pytest.mark.parametrize(
    "optimizer",
    [*OPTIMIZERS.values(), RiskParity({"A": 2, "*": 1}), HierarchicalRiskParity("single")],
    ids=repr,
)
def test_a_saved_optimizer_is_the_same(optimizer):
    assert repr(from_saved(optimizer.to_saved())) == repr(optimizer)
