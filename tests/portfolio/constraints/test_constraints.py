import re

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mofin
from mofin import Constraints, InfeasibleError, Score
from mofin.portfolio import Rebalance
from tests.helpers import or_library, random_prices, seeds
from tests.portfolio.constraints.random_mandates import Case, tail_mean

CONVEX = (
    "volatility tracking_error downside_risk:0.001 cvar mad worst_loss cdar concentration turnover"
)
OTHERS = ["return,variance", "return,cvar", "return,value_at_risk", "sharpe,skewness,turnover"]


@pytest.mark.parametrize("seed", seeds(36, 300))
def test_linear_constraints_keep_convex_fronts_exact(seed):
    case, risk = Case(seed, sparse=False), CONVEX.split()[seed % 9]
    gain = "net_return:200" if seed % 4 == 0 else "return"
    if not case.is_possible():
        with pytest.raises(InfeasibleError, match="No portfolio meets the constraints"):
            case.frontier([gain, risk])
        return
    front, w = case.frontier([gain, risk], points=4), cp.Variable(case.size)
    case.assert_allowed(front)
    assert front.exact
    (earned, _), (risked, rules) = case.measure(gain, w), case.measure(risk, w)
    rules += case.rules(w)
    most = cp.Problem(cp.Maximize(earned), case.rules(w)).solve(solver="HIGHS")
    assert front.scores[gain].iloc[-1] == pytest.approx(most, abs=1e-7)
    for row, (level, ours) in enumerate(front.scores.to_numpy()[:-1]):
        least = cp.Problem(cp.Minimize(risked), rules + [earned >= level] * bool(row)).solve(
            "CLARABEL"
        )
        assert ours == pytest.approx(least, rel=2e-5, abs=1e-6)


@pytest.mark.parametrize("seed", seeds(32, 300))
def test_every_portfolio_meets_every_constraint(seed):
    case, objectives = Case(seed, sparse=True), OTHERS[seed % 4]
    quick = {"points": 12, "effort": 0.05}
    if not case.is_possible():
        with pytest.raises(InfeasibleError, match=r"(max|min)_|group|[XY] (must|may)"):
            case.frontier(objectives, **quick)
        return
    if case.given.get("budget") == 0 and "sharpe" in objectives:
        objectives = "return,skewness"
    front = case.frontier(objectives, **quick)
    case.assert_allowed(front)
    # A level that some of those portfolios meet, of an objective that they were not chosen for.
    worst = -(front.returns.quantile(0.1, interpolation="lower"))
    limited = case.frontier(objectives, {"value_at_risk:0.9": worst.max()}, **quick)
    case.assert_allowed(limited)
    assert -limited.returns.quantile(0.1, interpolation="lower").min() <= worst.max() + 1e-8


@pytest.mark.parametrize("seed", seeds(12, 100))
def test_projection_under_leverage_and_turnover_is_the_nearest_point(seed):
    case = Case(seed, sparse=False)
    case.given |= {"min_weight": -0.3, "max_leverage": 1.4, "max_turnover": 0.8, "budget": 1}
    case.given.pop("max_weight", None)
    if not case.is_possible():
        del case.given["group_limits"]
    tickers, w = case.market.close.columns, cp.Variable(case.size)
    feasible_set = Constraints(groups=pd.Series(case.groups, tickers), **case.given).compile(
        tickers, None, case.held
    )
    points = np.random.default_rng(seed).normal(0, [[0.05], [0.5], [8]], (3, case.size))
    for point, ours in zip(points, feasible_set.project(points), strict=True):
        reach = cp.Problem(cp.Maximize((point - ours) @ w), case.rules(w)).solve(solver="HIGHS")
        assert (point - ours) @ ours == pytest.approx(reach, abs=1e-7)
        assert feasible_set.violation(ours[None]).item() < 1e-10


@pytest.mark.parametrize(
    "instance", [1, *(pytest.param(x, marks=pytest.mark.slow) for x in (2, 3, 4))]
)
def test_ten_assets_of_the_or_library_match_a_mixed_integer_solver(test_data, instance):
    ten = Constraints(min_assets=10, max_assets=10, min_position=0.01)
    front = mofin.frontier(
        or_library(test_data, instance), "return,variance", points=500, constraints=ten
    )
    published = pd.read_csv(test_data / f"orlib/mip_k10_port{instance}.csv")
    share = published["lambda"].to_numpy()[:, None]
    ours = (
        share * front.scores["variance"].to_numpy()
        - (1 - share) * front.scores["return"].to_numpy()
    ).min(axis=1)
    assert (ours - published["obj"]).max() <= 1e-4 * np.ptp(published["obj"])
    assert (np.count_nonzero(front.solutions, axis=1) == 10).all()
    assert len(front) <= 500
    assert not front.exact


def test_a_search_under_a_limit_comes_near_the_convex_optimum():
    case = Case(5, sparse=False)
    case.given = {}
    front = case.frontier("return,volatility", {"tracking_error": 0.06}, method="nsga2")
    w = cp.Variable(case.size)
    earned, risk, tracking = (
        case.measure(x, w)[0] for x in ("return", "volatility", "tracking_error")
    )
    assert not front.exact
    assert front.details["tracking_error"].max() <= 0.06 + 1e-9
    for level, ours in front.scores[["volatility", "return"]].to_numpy()[[10, 50, -1]]:
        best = cp.Problem(
            cp.Maximize(earned), [*case.rules(w), tracking <= 0.06, risk <= level]
        ).solve()
        assert ours >= best - 0.02 * np.ptp(front.scores["return"])


def test_linear_limits_and_limits_on_the_fronts_own_risk_stay_exact(stocks):
    esg = Score("esg", pd.Series(np.arange(20.0), stocks.tickers))
    limits = Constraints(limits={esg: 12, "volatility": 0.25, "return": (0.2, None)})
    front = mofin.frontier(stocks, constraints=limits, points=9)
    assert front.exact
    assert len(front) == 9
    assert front.scores["volatility"].max() == pytest.approx(0.25)
    assert front.scores["return"].min() == pytest.approx(0.2)
    assert (front.solutions @ np.arange(20)).min() == pytest.approx(12)


@pytest.mark.parametrize("name", ["volatility", "value_at_risk", "return"])
def test_an_unreachable_limit_reports_the_range(stocks, name):
    free = mofin.frontier(stocks, ["return", "cvar" if name == "return" else name])
    with pytest.raises(InfeasibleError, match=f"{name} at") as caught:
        mofin.frontier(
            stocks,
            "return,cvar",
            constraints=Constraints(limits={name: 9 if name == "return" else 1e-3}),
        )
    low, high = map(float, re.findall(r"from (\S+) to (\S+)\.$", str(caught.value))[0])
    assert low == pytest.approx(min(free.scores[name].min(), free.components[name].min()), rel=0.05)
    assert high == pytest.approx(free.components[name].max(), rel=0.02)


def test_limits_that_conflict_give_no_front(stocks):
    with pytest.raises(
        InfeasibleError, match="search found no portfolio with return at least 0.45"
    ):
        mofin.frontier(
            stocks,
            "return,skewness",
            constraints=Constraints(limits={"return": 0.45, "cvar": 0.03}),
        )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"max_assets": 3, "max_weight": 0.3}, "let 3 assets hold only 0.9"),
        ({"min_assets": 5, "min_position": 0.25}, "make 5 assets hold 1.25"),
        ({"min_assets": 7}, "only 6 can be held"),
        ({"min_weight": 0.01, "max_assets": 3}, "use min_position"),
        ({"min_position": 0.4, "max_weight": 0.45}, "min_position cannot be met"),
        ({"max_weight": 0.25, "max_turnover": 0.1}, "max_turnover must be at least 0.5.$"),
        (
            {"max_assets": 1, "max_turnover": 0.1, "max_leverage": 3},
            "max_assets, max_turnover cannot.* 0.5.$",
        ),
        (
            {"min_weight": -0.5, "max_weight": {"S0": -0.2}, "max_leverage": 1.2},
            "max_leverage must be at least 1.4.$",
        ),
    ],
)
def test_conflicts_are_named(given, message):
    with pytest.raises(InfeasibleError, match=message):
        mofin.frontier(
            random_prices(), constraints=Constraints(**given), holdings={"S1": 0.5, "S2": 0.5}
        )


def test_shorts_take_a_front_past_the_best_asset():
    moments = mofin.Moments(pd.Series([-0.2, 0.05]), pd.DataFrame(np.eye(2) / 25))
    front = mofin.frontier(
        moments, "return,variance", constraints=Constraints(min_weight=-1, max_weight=2)
    )
    assert front.scores["return"].max() == pytest.approx(0.3)


def test_weights_and_trades_are_measured_as_by_hand():
    prices, held = random_prices(assets=3), {"S0": 0.5, "S1": 0.5}
    only = Constraints(min_weight={"S0": 0.2, "S1": 0.3, "S2": 0.5})
    carbon = Score("carbon", {"S2": 1, "S1": 10, "S0": 100, "elsewhere": 5}, "min")
    names = ["return", "net_return:10", "turnover", "concentration", carbon]
    for horizon, trades_a_year in ((1, 1), (21, 12)):
        scores = mofin.frontier(
            prices, names, constraints=only, holdings=held, horizon=horizon
        ).scores.iloc[0]
        assert scores["return"] - scores["net_return:10"] == pytest.approx(0.001 * trades_a_year)
        assert scores.iloc[2:].tolist() == pytest.approx([0.5, 0.38, 23.5])
    with pytest.raises(mofin.DataError, match="no carbon for S3"):
        mofin.frontier(random_prices(assets=4), ["return", carbon])
    with pytest.raises(ValueError, match="give holdings"):
        mofin.frontier(prices, "return,turnover")


def test_a_horizon_measures_what_holding_that_long_gave(stocks):
    front = mofin.frontier(
        stocks, "return,cvar,skewness", horizon=21, points=5, effort=0.1, holdout=0.2
    )
    fitted = stocks.close.loc[: front.returns.index[-1]]
    held = fitted.pct_change(21).dropna() @ front.solutions.T
    np.testing.assert_allclose(front.scores["skewness"], stats.skew(held))
    np.testing.assert_allclose(front.scores["return"], 252 * front.returns.mean())
    assert (front.scores["cvar"] > -held.quantile(0.05)).all()
    assert front.objectives[1].unit == "fraction in 21 bars"
    assert mofin.frontier(stocks, "return,cvar", horizon=21).exact
    with pytest.raises(mofin.DataError, match="needs 1,500 returns"):
        mofin.frontier(stocks, horizon=500)


@pytest.mark.parametrize("sparse", [{}, {"max_assets": 4, "min_position": 0.05}])
def test_rebalance_trades_within_its_turnover_from_the_drifted_weights(sparse):
    prices, limits = random_prices(3, 300, 8), Constraints(max_turnover=0.1, **sparse)
    strategy = Rebalance(
        choose="return",
        estimates="historical",
        constraints=limits,
        lookback=60,
        every=40,
        effort=0.05,
    )
    result = mofin.backtest(prices, strategy, costs=mofin.Costs.none(), delay=0)
    traded = (result.accounts["traded"] / result.equity / 2)[lambda x: x > 0]
    assert traded.tolist() == pytest.approx([0.5] + [0.1] * 6, abs=1e-3 if sparse else 1e-8)
    assert traded.iloc[1:].max() <= 0.1 + 1e-8
    assert np.count_nonzero(result.weights, axis=1).max() <= sparse.get("max_assets", 8)
    assert mofin.check_lookahead(prices.iloc[:150], strategy, cuts=1)


def test_drift_that_turnover_cannot_undo_is_undone_in_part():
    prices = random_prices(1, 300, 4).mul(np.exp(np.outer(np.arange(301), [0.01, 0, 0, 0])))
    limits = Constraints(max_weight=0.3, max_turnover=0.02)
    strategy = Rebalance(
        choose="return", estimates="historical", constraints=limits, lookback=60, every=40
    )
    result = mofin.backtest(prices, strategy, costs=mofin.Costs.none(), delay=0)
    assert (result.accounts["traded"] / result.equity / 2).iloc[40::40].tolist() == pytest.approx(
        [0.02] * 6
    )
    assert (result.trades.query("ticker == 'S0'")["shares"].iloc[1:] < 0).all()


def test_a_beta_of_zero_is_a_linear_limit(stocks):
    limits = Constraints(min_weight=-0.5, limits={"beta_gap:0": 0, "variance": 0.25})
    front, index = mofin.frontier(stocks, constraints=limits, points=5), stocks.returns.mean(axis=1)
    assert front.exact
    assert front.scores["volatility"].max() == pytest.approx(0.5)
    np.testing.assert_allclose(front.returns.corrwith(index), 0, atol=1e-8)


def test_limits_that_leave_a_sliver_are_met(stocks):
    returns, w = stocks.returns.to_numpy(), cp.Variable(20, nonneg=True)
    gaps = returns - returns.mean(axis=1, keepdims=True)
    rules = [cp.sum(w) == 1, cp.quad_form(w, cp.psd_wrap(252 * np.cov(gaps.T))) <= 0.04**2]
    least = cp.Problem(cp.Minimize(tail_mean(-returns @ w)), rules).solve("CLARABEL")
    limits = Constraints(limits={"tracking_error": 0.04, "cvar": 1.005 * least})
    assert len(mofin.frontier(stocks, constraints=limits, effort=0.2)) >= 1
    few = mofin.frontier(stocks, "return,tracking_error", constraints=Constraints(max_assets=8))
    limits = Constraints(max_assets=8, limits={"tracking_error": 1.001 * few.scores.iloc[0, 1]})
    assert len(mofin.frontier(stocks, "return,tracking_error", constraints=limits, effort=0.2)) >= 1


def test_baselines_earn_interest_on_their_own_cash_and_track_themselves(stocks):
    market, equal = stocks.replace(risk_free=0.04), pd.Series(0.05, stocks.tickers)
    half = mofin.frontier(market, constraints=Constraints(budget=0.5), holdings=equal)
    whole = 252 * stocks.returns.mean(axis=None)
    assert half.baselines["return"].tolist() == pytest.approx([whole / 2 + 0.02, whole])
    tracking = mofin.frontier(stocks, "return,tracking_error", horizon=21, points=2)
    assert tracking.baselines["tracking_error"].item() < 1e-12
