import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import from_saved
from mofin.portfolio import Rebalance
from mofin.portfolio.optimizers.convex.tail import TailSolver
from tests.helpers import RISKS, random_prices


@pytest.mark.parametrize(
    ("objectives", "rule"),
    [
        ("return,cvar", "knee"),
        ("return,cvar", "cvar"),
        ("return,semideviation", "return"),
        ("volatility,return", "volatility"),
        ("return,skewness", "knee"),
    ],
)
@pytest.mark.parametrize("estimates", ["historical", "forward"])
def test_it_trades_to_the_chosen_point_of_the_trailing_frontier(
    stocks, objectives, rule, estimates
):
    limits = {"constraints": mofin.Constraints(max_weight=0.3), "points": 15, "effort": 0.1}
    limits["estimates"] = estimates
    strategy = Rebalance(objectives, choose=rule, lookback=200, every="year", **limits)
    result = mofin.backtest(stocks, strategy, start="2021")
    window = stocks.close.loc[:"2022-01-03"].iloc[-201:]
    expected = mofin.frontier(window, objectives, **limits).choose(rule)
    np.testing.assert_allclose(result.weights.loc["2022-01-04"], expected, atol=1e-4)


@pytest.mark.parametrize("objectives", ["return,cvar", "return,cvar,skewness"])
def test_a_rule_that_needs_one_point_solves_no_frontier(stocks, monkeypatch, objectives):
    solves, solve = [], TailSolver.solve
    monkeypatch.setattr(TailSolver, "solve", lambda *given: solves.append(1) or solve(*given))
    weights = Rebalance(objectives, choose="cvar", estimates="historical").fit(stocks)
    assert len(solves) == 1
    least = mofin.frontier(stocks, "return,cvar", points=2).scores["cvar"].min()
    assert RISKS["cvar"](stocks.returns.to_numpy() @ weights.to_numpy()) == pytest.approx(least)


@pytest.mark.parametrize(
    ("rule", "limited", "level"), [("return", "volatility", 0.25), ("volatility", "return", 0.3)]
)
def test_a_limit_is_met_exactly(stocks, rule, limited, level):
    strategy = Rebalance(choose=rule, limits={limited: level}, estimates="historical")
    x = stocks.returns @ strategy.fit(stocks)
    scores = {"return": 252 * x.mean(), "volatility": 252**0.5 * x.std()}
    front = mofin.frontier(stocks, points=2000).scores
    assert scores[limited] == pytest.approx(level, rel=1e-7)
    assert scores[rule] == pytest.approx(np.interp(level, front[limited], front[rule]), rel=1e-5)


def test_after_a_delisting_it_keeps_to_the_caps_and_says_why():
    prices = random_prices(assets=4)
    prices.iloc[120:, 3] = np.nan
    limits = mofin.Constraints(max_weight={"S0": 0.3, "S1": 0.3, "S2": 0.3, "S3": 0.3})
    result = mofin.backtest(prices, Rebalance(constraints=limits, lookback=40))
    events = result.events[result.events["kind"] == "compromise"]
    assert events["date"].iloc[0] == pd.Timestamp("2020-07-01")
    assert "3 assets hold only 0.9" in events["reason"].iloc[0]
    np.testing.assert_allclose(result.weights.loc["2020-12-02"], [0.3, 0.3, 0.3, 0], atol=1e-4)
    assert "Compromise (6 in all" in " ".join(result.notes)


def test_mistakes_are_errors_and_not_holds():
    with pytest.raises(ValueError, match="Unknown rule"):
        Rebalance(choose="nearest")
    with pytest.raises(ValueError, match="lookback must be at least 2"):
        Rebalance(lookback=1)
    with pytest.raises(ValueError, match="S9, not in the data"):
        mofin.backtest(
            random_prices(),
            Rebalance(constraints=mofin.Constraints(max_weight={"S9": 0.1}), lookback=60),
        )


@pytest.mark.parametrize("holdout", [0.2, "2020-10-08"])
def test_a_holdout_is_scored_but_never_fitted(holdout):
    prices = random_prices()
    front = mofin.frontier(prices, "return,cvar", holdout=holdout, points=8)
    pd.testing.assert_frame_equal(
        front.scores, mofin.frontier(prices[:201], "return,cvar", points=8).scores
    )
    later = prices.pct_change().to_numpy()[201:]
    expected = [
        [252 * (later @ w).mean(), RISKS["cvar"](later @ w)] for w in front.solutions.to_numpy()
    ]
    np.testing.assert_allclose(front.holdout, expected)
    assert front.holdout_baselines["return"].item() == pytest.approx(252 * later.mean())


def test_an_asset_that_ends_in_the_holdout_is_not_dropped_with_hindsight():
    prices = random_prices(assets=3)
    prices.iloc[220:, 2] = np.nan
    front = mofin.frontier(prices, holdout=0.2, missing="drop")
    later = prices.ffill().pct_change().iloc[201:]
    np.testing.assert_allclose(front.holdout["return"], 252 * front.solutions @ later.mean())
    assert "Held as cash after the last price: S2" in front.notes[-1]


@pytest.mark.parametrize(
    ("holdout", "error"),
    [(25, ValueError), (0, ValueError), (0.001, mofin.DataError), ("2019", mofin.DataError)],
)
def test_bad_holdouts(holdout, error):
    with pytest.raises(error, match="holdout"):
        mofin.frontier(random_prices(), holdout=holdout)


def test_it_plans_with_the_costs_of_its_run_unless_it_has_its_own():
    rng = np.random.default_rng(0)
    returns = rng.normal(0, 0.002, (130, 2))
    returns += 0.10 / 252 - returns[1:101].mean(axis=0)  # both earn 10% a year in the fit
    prices = pd.DataFrame((1 + returns).cumprod(axis=0), pd.bdate_range("2020", periods=130))
    prices.columns = ["A", "B"]
    dear = mofin.Costs(0, 0, financing_spread=0.5)

    def strategy(**own):
        borrowing = mofin.Constraints(margin=mofin.Margin())
        options = {"lookback": 100, "every": "never", "points": 5, "effort": 0.1}
        options["estimates"] = "historical"
        return Rebalance(choose="return", constraints=borrowing, **options, **own)

    def exposure(result):
        return result.weights.iloc[1].sum()

    # Borrowing to earn 10% pays at 1.5%, and does not at 50%.
    assert exposure(mofin.backtest(prices, strategy())) == pytest.approx(2, abs=0.02)
    result = mofin.backtest(prices, strategy(), costs=dear)
    assert exposure(result) == pytest.approx(1, abs=0.02)
    assert from_saved(result.saved_strategy).costs == dear
    trades = mofin.orders(prices.iloc[:101], strategy(), cash=1e6, costs=dear)
    assert trades["weight"].sum() == pytest.approx(1, abs=0.02)

    mistaken = mofin.backtest(prices, strategy(costs=mofin.Costs()), costs=dear)
    assert exposure(mistaken) == pytest.approx(2, abs=0.02)
    assert any("other costs" in note for note in mistaken.notes)


@pytest.mark.parametrize("rule", ["cvar", "sortino"])
def test_a_choice_by_another_objective_measures_it_over_the_horizon(stocks, rule):
    window = stocks.bars(-500, None)
    settings = {"estimates": "historical", "points": 20}
    expected = mofin.frontier(window, horizon=21, **settings).choose(rule)
    weights = Rebalance(choose=rule, horizon=21, **settings).fit(window)
    np.testing.assert_allclose(weights, expected, atol=1e-6)
