from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.neighbors import KNeighborsRegressor

import mofin
from mofin import Constraints, Costs, Forecast
from mofin.market.synthetic import autoregressive, trending
from mofin.objectives import Batch, Sample, TradeCosts, get_objective, sample_of
from mofin.portfolio import Rebalance, path_of
from mofin.portfolio.mandate import Mandate
from tests.helpers import with_volumes

QUICK = {"points": 20, "effort": 0.2}
SWINGING = autoregressive(1500, (0.6, -0.6, -0.8))


@pytest.mark.parametrize("model", ["ridge", "lstm", BayesianRidge()], ids=str)
def test_forecasters_find_a_planted_signal_and_their_skill_is_its_share_of_the_variance(model):
    market = autoregressive(3000, (-0.6, -0.6))
    outlook = Forecast(model, periods=2, step=1, lags=2).outlook(sample_of(market))
    last = market.returns.iloc[-1].to_numpy()
    np.testing.assert_allclose(outlook.means, [-0.6 * last, 0.36 * last], atol=0.0015)
    np.testing.assert_allclose(outlook.skill, [0.6**2, 0.6**4], atol=0.06)
    assert outlook.errors[0].std() == pytest.approx(0.01, rel=0.05)


def test_a_model_that_memorises_has_no_skill_on_noise():
    noise = sample_of(autoregressive(1000, (0, 0)))
    assert (Forecast(KNeighborsRegressor(1), step=10, lags=8).outlook(noise).skill < -0.3).all()


def test_the_risk_of_a_path_on_noise_is_near_the_truth():
    ratios = []
    for seed in range(6):
        noise = autoregressive(757, [0] * 8, seed=seed)
        front = mofin.frontier(noise, forecast=Forecast(), **QUICK)
        min_risk = front.choose("volatility")
        true = 0.01 * 252**0.5 * np.linalg.norm(path_of(front, min_risk), axis=1).mean()
        ratios.append(front.scores.loc[min_risk.name, "volatility"] / true)
    assert front.scores.columns[0] == "wealth"
    assert 0.8 < np.mean(ratios) < 1.1


def test_one_period_at_no_cost_is_the_ordinary_frontier(stocks):
    once = Forecast("mean", periods=1, step=1)
    planned = mofin.frontier(stocks, "wealth,variance", forecast=once, costs=Costs.none())
    ordinary = mofin.frontier(stocks, "return,variance")
    assert planned.exact
    np.testing.assert_allclose(planned.solutions, ordinary.solutions, atol=1e-7)
    np.testing.assert_allclose(planned.scores["wealth"], 1 + ordinary.scores["return"] / 252)


def test_wealth_is_as_by_hand_and_every_period_keeps_the_constraints(tmp_path):
    forecast, held = Forecast(periods=3, step=1), np.array([0.5, 0.5, 0])
    limits = Constraints(
        max_assets=2, min_position=0.1, max_turnover=0.6, limits={"concentration": 0.7}
    )
    given = {
        "forecast": forecast,
        "constraints": limits,
        "costs": Costs(10, 0),
        "holdings": {"S1": 0.5, "S2": 0.5},
    }
    mofin.frontier(SWINGING, "wealth,variance,skewness,kurtosis", **given, **QUICK).save(tmp_path)
    front, means = mofin.Front.load(tmp_path), forecast.outlook(sample_of(SWINGING)).means
    for row, wealth in front.scores["wealth"].items():
        path = path_of(front, row).to_numpy()
        traded = np.abs(np.diff([held, *path], axis=0)).sum(axis=1)
        assert wealth == pytest.approx(np.prod(1 + (path * means).sum(axis=1) - 0.001 * traded))
        assert traded[0] <= 1.2 + 1e-8
        assert (np.count_nonzero(path, axis=1) == 2).all()
        assert np.square(path).sum(axis=1).max() <= 0.7 + 1e-8
    assert "no change" in front.report(tmp_path / "page.html").read_text()


@pytest.mark.parametrize("periods", [1, 2])
def test_wealth_pays_each_assets_rate_and_impact(periods):
    market = with_volumes(SWINGING.close)
    forecast = Forecast(periods=periods, step=1)
    costs = Costs(0, {"S1": 30, "*": 5}, impact=1)
    front = mofin.frontier(
        market, forecast=forecast, costs=costs, capital=1e8, holdings={"S1": 1}, **QUICK
    )
    means = forecast.outlook(sample_of(market)).means
    sigma = market.returns.iloc[-63:].std().to_numpy()
    usual = market.traded_value.iloc[-63:].median().to_numpy()
    for row, wealth in front.scores["wealth"].items():
        path = path_of(front, row).to_numpy()
        traded = np.abs(np.diff([[1, 0, 0], *path], axis=0))
        paid = traded * (np.array([0.003, 0.0005, 0.0005]) + sigma * np.sqrt(traded * 1e8 / usual))
        assert wealth == pytest.approx(np.prod(1 + (path * means - paid).sum(axis=1)))


@pytest.mark.parametrize(
    "by_asset", [None, TradeCosts(np.array([0.001, 0.02, 0]), np.array([0.03, 0, 0.01]))]
)
@pytest.mark.parametrize("name", ["wealth", "variance", "skewness"])
def test_gradients_along_a_path(name, by_asset):
    mandate = Mandate([name, "kurtosis"], forecast=Forecast(step=2), costs=Costs(50, 0))
    history = replace(sample_of(SWINGING), trade_costs=by_asset)
    problem = mandate.problem(history, None, {"S1": 1})
    objective = problem.objectives[0]
    sample = problem.sample
    batch = Batch(sample, np.random.default_rng(0).random((1, 9)))
    up, down = (
        objective.value(Batch(sample, batch.weights + x * np.eye(9))) for x in (1e-6, -1e-6)
    )
    np.testing.assert_allclose(
        objective.gradient(batch).in_weights(batch)[0], (up - down) / 2e-6, atol=1e-7
    )


def test_higher_costs_give_a_path_with_less_turnover():
    def turnover(bps):
        held, forecast = pd.Series(1 / 3, SWINGING.tickers), Forecast(step=1)
        front = mofin.frontier(
            SWINGING, "wealth,variance", forecast=forecast, costs=Costs(bps, 0), holdings=held
        )
        return front.details.loc[front.choose("wealth").name, ["turnover", "later_turnover"]].sum()

    free, usual, dear = map(turnover, (0, 100, 400))
    assert free > usual > dear
    assert dear < 0.02


def test_on_a_planted_signal_the_predictive_strategy_beats_the_static_one():
    market, shared = (
        trending(1500, 4, persistence=0.99, drift=0.003),
        {"lookback": 600, "every": 20},
    )
    forecast = Forecast(periods=2, step=20, lags=2, pooled=True)
    strategies = {
        "predictive": Rebalance(
            "wealth,variance", forecast=forecast, points=10, effort=0.02, **shared
        ),
        "static": Rebalance("return,variance", **shared),
    }
    predictive, static = (mofin.backtest(market, x) for x in strategies.values())
    gap = predictive.returns - static.returns
    assert gap.mean() / gap.sem() > 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: mofin.frontier(m, forecast=Forecast(step=500)), "needs 6,060 returns"),
        (lambda m: mofin.frontier(m, forecast=Forecast(), horizon=5), "leave out horizon"),
        (lambda m: mofin.frontier(m, forecast=Forecast(), holdout=0.2), "with a backtest"),
        (lambda m: mofin.frontier(m, "wealth,cdar", forecast=Forecast()), "bars in order"),
        (lambda m: Rebalance(forecast=Forecast(step=21), lookback=100), "lookback of 312"),
        (lambda m: mofin.backtest(m, Rebalance(forecast=Forecast(), lookback=100)), "of 312"),
        (lambda m: Forecast("arima"), "Unknown model"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises((ValueError, mofin.DataError), match=message):
        call(SWINGING)


def test_later_steps_open_without_a_version_and_not_from_a_newer_one():
    front = mofin.frontier(SWINGING, forecast=Forecast(periods=2, step=1), **QUICK)
    path = path_of(front, 0)
    assert path.shape == (2, 3)
    del front.attachments["version"]
    pd.testing.assert_frame_equal(path_of(front, 0), path)
    front.attachments["version"] = 2
    with pytest.raises(mofin.DataError, match="Upgrade mofin"):
        path_of(front, 0)
    with pytest.raises(mofin.DataError, match="without a forecast"):
        path_of(mofin.frontier(SWINGING, points=2), 0)


@pytest.mark.parametrize("periods", [1, 3])
def test_ridge_gives_what_scikit_learn_does(periods):
    sample = sample_of(SWINGING, set(), None)
    own, peer = (
        Forecast(model, periods=periods, step=2).outlook(sample) for model in ("ridge", Ridge(40))
    )
    np.testing.assert_allclose(own.means, peer.means, rtol=1e-9)
    np.testing.assert_allclose(own.skill, peer.skill, rtol=1e-9)


def test_a_long_sample_is_searched_on_its_covariance_with_the_same_slopes():
    rng = np.random.default_rng(0)
    sample = Sample(pd.RangeIndex(60), 252, rng.normal(0, 0.01, (2000, 60)))
    stated = sample.with_stated_covariance()
    assert stated.has_stated_risk
    weights = rng.dirichlet(np.ones(60), 4)
    volatility = get_objective("volatility")
    slopes = [
        volatility.gradient(batch).in_weights(batch)
        for batch in (Batch(sample, weights), Batch(stated, weights))
    ]
    np.testing.assert_allclose(*slopes, atol=1e-12)


@pytest.mark.parametrize("periods", [1, 2])
def test_a_path_has_the_baselines_and_the_groups_of_any_frontier(stocks, periods):
    market = stocks.select(["AAPL", "KO", "XOM"]).replace(benchmark_weights={"KO": 1})
    limits = Constraints(budget=0.5, groups={"AAPL": "Tech", "KO": "Food", "XOM": "Oil"})
    settings = {"constraints": limits, "costs": Costs.none(), **QUICK}
    forecast = Forecast("mean", periods=periods, step=1)
    planned = mofin.frontier(market, "return,volatility", forecast=forecast, **settings)
    ordinary = mofin.frontier(market, "return,volatility", **settings)
    pd.testing.assert_frame_equal(planned.baselines, ordinary.baselines)
    assert planned.groups == ordinary.groups != {}


def test_a_path_says_that_it_borrows_and_what_the_holdings_leave(stocks):
    market = stocks.select(["AAPL", "KO", "XOM"])
    front = mofin.frontier(
        market,
        forecast=Forecast("mean", periods=1),
        constraints=Constraints(margin=mofin.Margin(), max_weight=2),
        holdings={"KO": 0.3},
        **QUICK,
    )
    notes = " ".join(front.notes)
    assert "Long plus short positions reach 2.00 times the capital." in notes
    assert "hides margin calls" in notes
    assert "holdings among these assets sum to 30.0%" in notes
