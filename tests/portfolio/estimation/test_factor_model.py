import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import from_saved
from mofin.objectives import sample_of
from mofin.portfolio import Rebalance


def planted(assets=12, bars=600, seed=0):
    """Prices driven by two known factors, with those factors' returns and the loadings."""
    rng = np.random.default_rng(seed)
    dates = pd.bdate_range("2015-01-02", periods=bars + 1)
    factors = pd.DataFrame(rng.normal(0, [0.01, 0.007], (bars, 2)), dates[1:], ["MKT", "VAL"])
    loadings = np.column_stack([rng.uniform(0.5, 1.5, assets), rng.normal(0, 1, assets)])
    returns = factors.to_numpy() @ loadings.T + rng.normal(0, 0.005, (bars, assets))
    growth = np.vstack([np.ones(assets), 1 + returns]).cumprod(axis=0)
    return pd.DataFrame(growth, dates, [f"A{i}" for i in range(assets)]), factors, loadings


def fitted(prices, factors=None, signals=None, **keywords):
    sample = sample_of(mofin.load(prices, signals=signals))
    return mofin.Estimates(covariance="factor", factors=factors, **keywords).apply(sample)


def test_loadings_are_those_of_least_squares():
    prices, factors, planted_loadings = planted()
    model = fitted(prices, factors).factor_model
    design = np.column_stack([np.ones(len(factors)), factors])
    slopes, squares, *_ = np.linalg.lstsq(design, prices.pct_change().iloc[1:])
    assert model.names == ("MKT", "VAL")
    assert model.loadings == pytest.approx(slopes[1:].T)
    assert model.specific == pytest.approx(squares / (len(factors) - 3))
    assert model.factor_covariance == pytest.approx(factors.cov().to_numpy())
    assert model.loadings == pytest.approx(planted_loadings, abs=0.1)


@pytest.mark.parametrize(("assets", "bars"), [(12, 600), (200, 300), (400, 200)])
def test_components_are_those_of_probabilistic_pca(assets, bars):
    prices, *_ = planted(assets, bars)
    returns = prices.pct_change().iloc[1:]
    values, vectors = np.linalg.eigh(returns.corr())
    common = vectors[:, -2:] * (values[-2:] - values[:-2].mean()) @ vectors[:, -2:].T
    np.fill_diagonal(common, 1)
    model = fitted(prices).factor_model
    assert model.names == ("PC1", "PC2")
    assert model.dense() == pytest.approx(common * np.outer(returns.std(), returns.std()))


def test_a_file_in_percent_with_a_risk_free_column_gives_the_same_model(tmp_path):
    prices, factors, _ = planted()
    (100 * factors).assign(RF=0.01).to_csv(tmp_path / "factors.csv", index_label="Date")
    sample = fitted(prices, tmp_path / "factors.csv")
    assert sample.factor_model.loadings == pytest.approx(
        fitted(prices, factors).factor_model.loadings
    )
    assert "The factor returns are read as percent." in sample.notes


def test_daily_factors_are_compounded_to_weekly_bars():
    prices, factors, _ = planted()
    weekly = prices.iloc[::5]
    by_week = (1 + factors).groupby(np.arange(len(factors)) // 5).prod() - 1
    expected = fitted(weekly, by_week.set_axis(weekly.index[1:])).factor_model
    assert fitted(weekly, factors).factor_model.loadings == pytest.approx(expected.loadings)


def test_later_factor_returns_are_never_read():
    prices, factors, _ = planted()
    changed = factors.copy()
    changed.iloc[300:] *= -500
    first, second = (fitted(prices.iloc[:301], each).factor_model for each in (factors, changed))
    assert np.array_equal(first.dense(), second.dense())


def test_signals_give_the_same_model_and_pass_the_lookahead_check():
    prices, factors, _ = planted(5, 200)
    factors = factors.drop(factors.index[50])  # which must not be filled from the day before
    signals = dict(factors.items())
    by_name = fitted(prices, ["MKT", "VAL"], signals).factor_model
    assert by_name.dense() == pytest.approx(fitted(prices, factors).factor_model.dense())
    estimates = mofin.Estimates(covariance="factor", factors=["MKT", "VAL"])
    strategy = Rebalance(estimates=estimates, lookback=100, choose="volatility")
    mofin.check_lookahead(mofin.load(prices, signals=signals), strategy)


def test_backtests_and_orders_say_when_the_factor_returns_have_ended():
    prices, factors, _ = planted(5, 200)
    for table, has_ended in ((factors, False), (factors.iloc[:-20], True)):
        estimates = mofin.Estimates(covariance="factor", factors=table)
        strategy = Rebalance(estimates=estimates, lookback=100, choose="volatility")
        orders = mofin.orders(prices, strategy, cash=1000)
        for notes in (mofin.backtest(prices, strategy).notes, orders.attrs["notes"]):
            assert any("factor returns end" in note for note in notes) == has_ended


def test_factor_returns_are_saved_with_the_estimates():
    _, factors, _ = planted()
    saved = json.dumps(mofin.Estimates(covariance="factor", factors=factors).to_saved())
    again = from_saved(json.loads(saved)).factors
    assert (again.index == factors.index).all()
    assert np.array_equal(again, factors)


@pytest.mark.parametrize("scenarios", ["matched", "filtered"])
def test_scenarios_have_the_models_covariance_and_the_posterior_means(scenarios):
    prices, factors, _ = planted()
    sample = fitted(prices, factors, mean="posterior", scenarios=scenarios)
    assert np.cov(sample.returns.T) == pytest.approx(sample.factor_model.dense(), rel=1e-8)
    assert sample.returns.mean(axis=0) == pytest.approx(sample.stated_mean)


def test_posterior_means_are_the_same_as_on_the_whole_matrix():
    prices, factors, _ = planted()
    sample = fitted(prices, factors, mean="posterior")
    table = pd.DataFrame(
        sample.covariance * sample.periods_per_year, prices.columns, prices.columns
    )
    whole = mofin.Estimates(covariance=table, mean="posterior").apply(sample.observed)
    assert sample.mean == pytest.approx(whole.mean, rel=1e-9)


def test_views_move_the_means_and_keep_the_factor_form():
    prices, *_ = planted()
    sample = fitted(prices, 2, views=["A0 = 9% @ 100%"])
    assert sample.mean[0] * sample.periods_per_year == pytest.approx(0.09)
    assert sample.stated_covariance is None


def test_no_matrix_of_assets_by_assets_is_made():
    assets = 3000
    prices, *_ = planted(assets, 100)
    sample = sample_of(mofin.load(prices))
    tracemalloc.start()
    rows = mofin.Estimates(covariance="factor", factors=5, mean="posterior").apply(sample).returns
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert rows.shape == (100, assets)
    assert peak < assets**2 * 8 / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda factors: factors.iloc[:100], "cover only 100 of"),
        (lambda factors: factors.iloc[::5], "no longer than the prices"),
        (lambda factors: (1 + factors).cumprod(), "Give returns"),
        (lambda factors: factors.assign(TWICE=factors["MKT"]), "MKT, TWICE repeats"),
        (lambda factors: factors.assign(FLAT=0.0), "FLAT never moves"),
        (lambda factors: ["MKT"], "no signal MKT"),
        (lambda factors: "nowhere.csv", "no file"),
    ],
    ids=["short", "coarse", "prices", "repeated", "still", "signal", "file"],
)
def test_unusable_factors_are_refused(change, message):
    prices, factors, _ = planted()
    with pytest.raises(mofin.DataError, match=message):
        fitted(prices, change(factors))


def test_factors_go_with_the_factor_covariance():
    with pytest.raises(ValueError, match="goes with"):
        mofin.Estimates(factors=3)
