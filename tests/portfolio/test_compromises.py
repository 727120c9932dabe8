"""What Rebalance does on a date when something that it was asked for cannot be had."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import mofin
from mofin import Constraints
from tests.helpers import cvar, random_prices

# The answers here are worked out from the history itself.
Rebalance = partial(mofin.portfolio.Rebalance, estimates="historical")
PRICES = random_prices(assets=5)
RETURNS = PRICES.pct_change().dropna().to_numpy()
MEANS = 252 * RETURNS.mean(axis=0)
TOO_CALM = {"volatility": 0.001}
QUICK = {"points": 12, "effort": 0.1}


def volatility(weights, returns=RETURNS):
    return 252**0.5 * (returns @ weights).std(ddof=1)


def least(function, *at_least_zero, assets=5):
    """SciPy's minimum over long-only, fully invested weights."""
    constraints = [{"type": "eq", "fun": lambda w: w.sum() - 1}]
    constraints += [{"type": "ineq", "fun": each} for each in at_least_zero]
    start = np.full(assets, 1 / assets)
    bounds = [(0, 1)] * assets
    return minimize(function, start, bounds=bounds, constraints=constraints, tol=1e-13).fun


def compromise(*objectives, **keywords):
    free = mofin.Costs.none()
    decision = Rebalance(*objectives, costs=free, **QUICK, **keywords).fit(mofin.Market(PRICES))
    return decision.weights.to_numpy(), decision.reason


@pytest.mark.parametrize(
    "keywords",
    [
        {"choose": "return", "limits": TOO_CALM},
        {"limits": TOO_CALM},
        {"limits": TOO_CALM, "method": "nsga2"},
        {"limits": TOO_CALM, "objectives": "return,volatility,skewness"},
        {"limits": {"return": 5, **TOO_CALM}},
        {"constraints": Constraints(limits=TOO_CALM), "choose": "return"},
        {"constraints": Constraints(limits=TOO_CALM), "method": "exact"},
        {"constraints": Constraints(limits=TOO_CALM), "method": "nsga2"},
        {"constraints": Constraints(limits=TOO_CALM), "objectives": "return,cvar"},
        {"constraints": Constraints(limits={"return": MEANS.mean(), **TOO_CALM})},
        {"goals": {"volatility": (0.001, 0, 0.001, 0.002), "return": 0.5}},
    ],
)
def test_a_risk_out_of_reach_gives_the_least_that_there_is(keywords):
    weights, reason = compromise(**keywords)
    assert weights.sum() == pytest.approx(1)
    assert volatility(weights) == pytest.approx(least(volatility), rel=1e-5)
    assert f"{volatility(weights):.4g}" in reason


@pytest.mark.parametrize("risk_is_a_constraint", [True, False])
def test_a_hope_of_return_gives_way_to_a_limit_on_risk(risk_is_a_constraint):
    risk = {"volatility": 1.1 * least(volatility)}
    hope = {"return": MEANS.max() - 1e-3}
    if risk_is_a_constraint:
        weights, reason = compromise(constraints=Constraints(limits=hope | risk))
    else:
        weights, reason = compromise(choose="return", limits=hope | risk)
    best = -least(lambda w: -MEANS @ w, lambda w: risk["volatility"] - volatility(w))
    assert volatility(weights) <= risk["volatility"] + 1e-8
    assert MEANS @ weights == pytest.approx(best, abs=1e-5)
    assert "return at least" in reason
    assert "volatility" not in reason


def test_a_limit_that_can_be_met_is_kept_while_another_is_missed():
    scores = np.array([1.0, 0, 0, 0, 0])
    esg = mofin.Score("esg", pd.Series(scores, PRICES.columns), "max")
    weights, reason = compromise(constraints=Constraints(limits={**TOO_CALM, esg: 0.7}))
    assert weights[0] == pytest.approx(0.7)
    assert volatility(weights) == pytest.approx(least(volatility, lambda w: w[0] - 0.7), rel=1e-5)
    assert "esg" not in reason


def test_a_searched_limit_is_missed_by_no_more_than_plain_portfolios_miss_it():
    weights, _ = compromise(constraints=Constraints(max_assets=2, limits={"cvar": 1e-4}))
    assert np.count_nonzero(weights) <= 2
    pairs = [np.eye(5)[[i, j]].mean(axis=0) for i in range(5) for j in range(i + 1)]
    assert cvar(RETURNS @ weights) <= min(cvar(RETURNS @ pair) for pair in pairs)


def test_an_empty_segment_gives_the_nearest_point():
    risks = mofin.frontier(PRICES, points=12).scores["volatility"].to_numpy()
    weights, reason = compromise(choose="knee:700/1000")
    wanted = risks.min() + 0.6995 * np.ptp(risks)
    assert volatility(weights) == pytest.approx(risks[np.abs(risks - wanted).argmin()])
    assert "knee:700/1000" in reason


def test_every_date_is_an_event_from_the_first_on_and_orders_say_so():
    strategy = Rebalance(choose="return", limits=TOO_CALM, lookback=60)
    result = mofin.backtest(PRICES, strategy)
    assert result.events["kind"].tolist() == ["compromise"] * 10
    assert result.events["date"].iloc[0] == PRICES.index[60]
    held = result.weights.iloc[1].to_numpy()
    calmest = least(lambda w: volatility(w, RETURNS[:60]))
    assert volatility(held, RETURNS[:60]) == pytest.approx(calmest, rel=1e-4)
    assert any(note.startswith("Compromise (10 in all") for note in result.notes)
    assert mofin.check_lookahead(PRICES, strategy, cuts=2)


@pytest.mark.parametrize("max_turnover", [None, 0.5])
def test_orders_repeat_the_last_compromise(max_turnover):
    constraints = Constraints(limits=TOO_CALM, max_turnover=max_turnover)
    orders = mofin.orders(PRICES, Rebalance(constraints=constraints, lookback=60), cash=1e6)
    assert orders["weight"].sum() == pytest.approx(1, abs=0.01)
    assert sum("Compromise (2020-12-01)" in note for note in orders.attrs["notes"]) == 1


def test_equity_funds_in_october_2020(test_data):
    funds = ["SPY", "QQQ", "IWM", "EFA", "EEM", "XLK", "XLF", "XLE"]
    prices = pd.read_csv(test_data / "etfs.csv.gz", index_col=0, parse_dates=True)
    prices = prices.loc["2018":"2020-10-01", funds]
    strategy = Rebalance(choose="return", limits={"volatility": 0.15}, lookback=252)
    weights = mofin.orders(prices, strategy, cash=1e7)["weight"].reindex(funds, fill_value=0)
    returns = prices.pct_change().to_numpy()[-252:]
    calmest = least(lambda w: volatility(w, returns), assets=8)
    assert volatility(weights.to_numpy(), returns) == pytest.approx(calmest, rel=1e-3)


@pytest.mark.parametrize(
    ("constraints", "invested", "positions"),
    [
        (Constraints(max_weight=0.2), 0.6, 3),
        (Constraints(max_weight=0.2, max_turnover=0.5), 0.6, 3),
        (Constraints(max_weight=0.25, max_assets=4), 0.75, 3),
        (Constraints(min_weight={"S4": 0.3}), 0.7, None),
        (Constraints(min_assets=5), 1, 3),
        (Constraints(groups={"S3": "B", "S4": "B"}, group_limits={"B": (0.4, None)}), 0.6, None),
        (Constraints(groups={"S3": "B"}, group_limits={"B": (1, None)}), 0, 0),
        (
            Constraints(
                min_weight={"S4": 0.3}, groups={"S4": "B"}, group_limits={"B": (0.4, None)}
            ),
            0.6,
            None,
        ),
        (
            Constraints(groups={"S0": "A", "S1": "A", "S2": "A"}, group_limits={"A": (0, 0.45)}),
            0.45,
            None,
        ),
    ],
)
def test_what_late_assets_should_hold_waits_in_cash(constraints, invested, positions):
    prices = PRICES.copy()
    prices.iloc[:80, 3:] = np.nan
    result = mofin.backtest(prices, Rebalance(constraints=constraints, lookback=40, **QUICK))
    first = result.weights.iloc[1]
    assert first.sum() == pytest.approx(invested, abs=1e-3)
    assert positions in (None, np.count_nonzero(first))
    assert result.events["kind"].iloc[0] == "compromise"
    assert result.events["date"].iloc[-1] < pd.Timestamp("2020-09")
    assert result.weights.iloc[-1].sum() == pytest.approx(1, abs=1e-3)


def test_constraints_that_no_date_could_meet_are_an_error():
    strategy = Rebalance(constraints=Constraints(min_weight=0.3), lookback=40)
    with pytest.raises(mofin.InfeasibleError, match=r"5 assets hold 1\.5"):
        mofin.backtest(PRICES, strategy)
