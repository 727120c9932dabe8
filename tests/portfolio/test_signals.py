"""A market's signals as objectives, limits, expected returns and a forecaster's inputs."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import mofin
from mofin.objectives import sample_of
from mofin.portfolio import Rebalance
from mofin.portfolio.optimizers import exact
from mofin.workflows import SavedRun

TICKERS = list("ABCDEF")
INDEX = dict(zip(TICKERS, [0.3, 0.25, 0.15, 0.1, 0.1, 0.1], strict=True))


@pytest.fixture(scope="module")
def market():
    """Each period of 21 bars has a new signal, and a drift that follows it."""
    rng = np.random.default_rng(0)
    dates = pd.bdate_range("2015-01-01", periods=21 * 30)
    value = pd.DataFrame(rng.normal(size=(30, 6)), dates[::21], TICKERS)
    drift = 0.002 * value.reindex(dates).ffill().shift().fillna(0)
    returns = drift + rng.normal(0, 0.01, drift.shape) + rng.normal(0, 0.005, (len(dates), 1))
    close = 100 * (1 + returns).cumprod()
    return mofin.load(close, signals={"Value": value, "value": value}, benchmark_weights=INDEX)


def with_gaps(market):
    value = market.signals["value"] + 50
    value["A"] = np.nan
    return market.replace(signals={"value": value})


@pytest.mark.parametrize(("name", "pick"), [("max:value", "idxmax"), ("min:Value", "idxmin")])
def test_a_signal_is_an_exact_objective(market, name, pick):
    front = mofin.frontier(market, [name, "tracking_error"], points=5)
    latest = market.signals["value"].iloc[-1]
    assert front.exact
    np.testing.assert_allclose(front.scores[name[4:]], front.solutions @ latest)
    assert front.choose(name[4:]).idxmax() == getattr(latest, pick)()


@pytest.mark.parametrize(
    ("limits", "least", "most"),
    [
        ({"value": 0.5}, 0.5, None),
        ({"min:value": -0.5}, None, -0.5),
        ({"value": (-0.1, 0.1)}, -0.1, 0.1),
        ({"active:value": 0.4}, 0.4, None),
    ],
)
def test_a_limit_on_a_signal_is_exact(market, limits, least, most):
    front = mofin.frontier(market, constraints=mofin.Constraints(limits=limits), points=5)
    weights = front.solutions - pd.Series(INDEX) if "active:value" in limits else front.solutions
    exposures = weights @ market.signals["value"].iloc[-1]
    assert front.exact
    assert exposures.between((least or -9) - 1e-8, (most or 9) + 1e-8).all()
    assert min(abs(exposures - level).min() for level in (least, most) if level) < 1e-8


def test_a_missing_value_is_the_others_mean(market):
    gappy = with_gaps(market)
    front = mofin.frontier(gappy, ["min:value", "volatility"], points=3)
    assert front.components.loc["A", "value"] == pytest.approx(
        gappy.signals["value"].iloc[-1].mean()
    )
    assert any("no value on the last date for A" in note for note in front.notes)
    result = mofin.backtest(gappy, Rebalance("max:value,volatility", lookback=500))
    assert any("the signal value had no value for some assets" in note for note in result.notes)


def test_a_backtest_waits_for_a_signal_to_begin(market):
    late = market.replace(signals={"value": market.signals["value"].iloc[560:]})
    result = mofin.backtest(late, Rebalance("max:value,volatility", lookback=500))
    assert result.trades["date"].min() >= market.dates[560]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"objectives": ["value", "volatility"]}, 'needs a direction: "max:value"'),
        ({"objectives": ["max:size", "volatility"]}, "no signal size, only Value, value"),
        ({"constraints": mofin.Constraints(limits={"volatilty": 1})}, "Did you mean 'volatility'"),
        ({"estimates": mofin.Estimates(mean="signal:size")}, "--signal size=FILE"),
        ({"forecast": mofin.Forecast(signals="size")}, "no signal size"),
    ],
)
def test_mistakes_are_named(market, keywords, message):
    with pytest.raises((ValueError, mofin.DataError), match=message):
        mofin.frontier(market, **keywords)


@pytest.mark.parametrize("mean", ["signal:", "signal:value:5", "signal:value:often"])
def test_a_bad_rule_for_means_is_refused(mean):
    with pytest.raises(ValueError, match="information coefficient from -1 to 1"):
        mofin.Estimates(mean=mean)


def test_a_score_becomes_a_return_by_grinolds_rule(market):
    sample = sample_of(market)
    index = market.returns @ pd.Series(INDEX)
    betas = market.returns.apply(index.cov) / index.var()
    residuals = (market.returns - np.outer(index, betas)).std() * 252**0.5
    value = market.signals["value"].iloc[-1]
    alphas = -0.1 * residuals * (value - value.mean()) / value.std(ddof=0)
    expected = alphas + betas * (0.4 * index.std() * 252**0.5 - alphas @ pd.Series(INDEX))
    found = mofin.Estimates(mean="signal:value:-0.1").apply(sample)
    np.testing.assert_allclose(252 * found.mean, expected)

    small = market.replace(signals={"value": 0.08 + market.signals["value"] / 20})
    found = mofin.Estimates(mean="signal:value:annual").apply(sample_of(small))
    np.testing.assert_allclose(252 * found.mean, 0.08 + value / 20)


def test_a_forecast_learns_from_a_signal_only_what_it_knew(market):
    def skill(market, signals):
        forecast = mofin.Forecast(periods=1, step=5, pooled=True, signals=signals)
        return forecast.outlook(sample_of(market)).skill.item()

    assert skill(market, ["value"]) > skill(market, []) + 0.05
    # The last bar's return says next to nothing of the five after it, and the next one's a fifth.
    last = market.replace(signals={"last": market.returns})
    assert skill(last, ["last"]) < skill(last, []) + 0.01
    assert np.isfinite(skill(with_gaps(market), ["value"]))


@pytest.mark.parametrize("as_constraint", [False, True])
def test_the_best_signal_within_a_tracking_limit_is_solved_for_alone(
    market, as_constraint, monkeypatch
):
    monkeypatch.setattr(exact, "relaxed_front", None)
    limits = {"tracking_error": 0.03}
    given = (
        {"constraints": mofin.Constraints(limits=limits)} if as_constraint else {"limits": limits}
    )
    strategy = Rebalance(
        "max:value,tracking_error", choose="value", estimates="historical", **given
    )
    weights = strategy.fit(market)

    index = np.array(list(INDEX.values()))
    covariance = 252 * market.returns.cov().to_numpy()
    value = market.signals["value"].iloc[-1].to_numpy()
    rows = [
        {"type": "eq", "fun": lambda w: w.sum() - 1},
        {"type": "ineq", "fun": lambda w: 1 - (w - index) @ covariance @ (w - index) / 0.03**2},
    ]
    peer = minimize(lambda w: -value @ w, index, bounds=[(0, 1)] * 6, constraints=rows, tol=1e-10)
    np.testing.assert_allclose(weights, peer.x, atol=1e-5)


def test_a_saved_run_gives_the_same_orders_and_asks_for_its_signal(market, tmp_path):
    strategy = Rebalance(
        ["max:value", "tracking_error"],
        choose="value",
        limits={"tracking_error": 0.03},
        constraints=mofin.Constraints(limits={"active:Value": (0, None)}),
        estimates=mofin.Estimates(mean="signal:value"),
        lookback=500,
    )
    mofin.backtest(market, strategy).save(tmp_path / "run")
    run = SavedRun.open(tmp_path / "run")
    pd.testing.assert_frame_equal(
        run.orders(market, cash=1e6), mofin.orders(market, strategy, cash=1e6)
    )
    with pytest.raises(mofin.DataError, match="--signal value=FILE"):
        run.orders(market.replace(signals=None), cash=1e6)


@pytest.mark.parametrize(
    ("rule", "pick"),
    [("max:value", "idxmax"), ("min:Value", "idxmin"), ("max:active:value", "idxmax")],
)
def test_a_signal_that_is_no_axis_chooses_a_row(market, tmp_path, rule, pick):
    front = mofin.frontier(market, points=6)
    exposures = front.solutions @ market.signals["value"].iloc[-1]
    front.save(tmp_path / "front")
    assert front.choose(rule).name == getattr(exposures, pick)()
    assert mofin.Front.load(tmp_path / "front").choose(rule).name == getattr(exposures, pick)()


def test_a_strategy_chooses_by_a_signal_that_is_no_axis(market):
    strategy = Rebalance(choose="min:value", estimates="historical", lookback=600, points=6)
    result = mofin.backtest(with_gaps(market), strategy, delay=0, costs=mofin.Costs(0, 0))
    past = with_gaps(market).between(None, result.weights.index[0])
    expected = mofin.frontier(past, points=6).choose("min:value")
    np.testing.assert_allclose(result.weights.iloc[0], expected, atol=1e-9)
    assert any("the signal value had no value" in note for note in result.notes)
    assert strategy.get_params()["choose"] == "min:value"


def test_a_signal_that_is_an_axis_may_be_chosen_with_its_direction(market):
    front = mofin.frontier(market, ["max:value", "tracking_error"], points=3)
    assert front.choice("max:value").objective == 0
    assert front.choose("min:value").name == front.scores["value"].idxmin()


def test_a_choice_says_how_to_name_a_signal_and_where_other_limits_go(market):
    with pytest.raises(ValueError, match="needs a direction"):
        Rebalance(choose="value")
    with pytest.raises(mofin.DataError, match="no signal growth"):
        mofin.frontier(market, points=3).choose("max:growth")
    with pytest.raises(ValueError, match=r"Constraints\(limits="):
        Rebalance(limits={"tracking_error": 0.03})
