"""Estimates, against skfolio, pandas and a case worked by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from skfolio import moments, prior

import mofin
from mofin import DataError
from mofin.cli.options.estimates import EstimateOptions
from mofin.core import from_saved
from mofin.objectives import Sample, resolve_objectives
from mofin.portfolio.estimation.estimates import Estimates
from mofin.portfolio.estimation.views import View

TICKERS = pd.Index(["A", "B", "C", "D", "E"])


def sample_of(bars=200, tickers=TICKERS, **more):
    rng = np.random.default_rng(0)
    own = rng.normal(0.001, rng.uniform(0.01, 0.03, len(tickers)), (bars, len(tickers)))
    dates = pd.bdate_range("2020", periods=bars)
    return Sample(tickers, 252, own + rng.normal(0, 0.01, (bars, 1)), dates, **more)


@pytest.fixture
def sample():
    return sample_of(risk_free=0.03)


def test_the_default_is_the_sample_itself(sample):
    assert Estimates().apply(sample) is sample


@pytest.mark.parametrize("assets", [5, 60])
def test_shrinkage_matches_skfolio_even_with_more_assets_than_bars(assets):
    sample = sample_of(40, pd.Index(map(str, range(assets))))
    found = Estimates(covariance="ledoit_wolf", mean="shrunk").apply(sample)
    shrunk = moments.LedoitWolf(nearest=False)
    np.testing.assert_allclose(found.covariance, shrunk.fit(sample.returns).covariance_)
    theirs = moments.ShrunkMu(shrunk, method=moments.ShrunkMuMethods.BAYES_STEIN)
    np.testing.assert_allclose(found.mean, theirs.fit(sample.returns).mu_)
    assert 0 < found.mean.std() < sample.mean.std()


def test_shrinkage_gives_cash_neither_the_risk_nor_the_return_of_stocks(sample):
    sample.returns[:, 0] = 1e-4 + sample.returns[:, 0] / 1e4
    found = Estimates(covariance="ledoit_wolf", mean="shrunk").apply(sample)
    assert found.mean[0] == pytest.approx(sample.mean[0])
    assert found.covariance[0, 0] == pytest.approx(sample.returns[:, 0].var())
    assert np.linalg.eigvalsh(found.covariance)[0] > 0


def test_ewma_matches_pandas_and_follows_dates_not_positions(sample):
    estimates = Estimates(covariance="ewma", half_life=20)
    theirs = pd.DataFrame(sample.returns).ewm(halflife=20).cov().iloc[-5:]
    np.testing.assert_allclose(estimates.apply(sample).covariance, theirs)
    order = np.random.default_rng(0).permutation(200)
    shuffled = Sample(TICKERS, 252, sample.returns[order], sample.dates[order])
    np.testing.assert_allclose(estimates.apply(shuffled).covariance, theirs)


def test_own_numbers_are_annual_aligned_by_ticker_and_copied(sample):
    mean = pd.Series([0.05, 0.04, 0.03, 0.02, 0.01], TICKERS[::-1])
    table = pd.DataFrame(sample.covariance * 252, TICKERS, TICKERS).iloc[::-1, [1, 0, 4, 3, 2]]
    estimates = Estimates(mean=mean, covariance=table)
    mean[:], table[:] = 0.0, 0.0
    found = estimates.apply(sample)
    np.testing.assert_allclose(found.mean * 252, [0.01, 0.02, 0.03, 0.04, 0.05])
    np.testing.assert_allclose(found.covariance, sample.covariance)
    assert not found.notes
    daily = Estimates(covariance=pd.DataFrame(sample.covariance, TICKERS, TICKERS))
    with pytest.raises(mofin.DataError, match="not annual"):
        daily.apply(sample)
    stressed = Estimates(covariance=pd.DataFrame(sample.covariance * 252 * 16, TICKERS, TICKERS))
    assert "should be annual" in stressed.apply(sample).notes[0]


def test_black_litterman_matches_skfolio(sample):
    caps = pd.Series([50, 20, 15, 10, 5], TICKERS)
    found = Estimates(views=["A - B = 2% @ 80%", "C = 0.08"], market_weights=caps[::-1])
    found = found.apply(sample)
    equilibrium = moments.EquilibriumMu(risk_aversion=2.5, weights=caps.to_numpy() / 100)
    theirs = prior.BlackLitterman(
        [f"A - B = {0.02 / 252:.20f}", f"C = {(0.08 - 0.03) / 252:.20f}"],
        prior_estimator=prior.EmpiricalPrior(mu_estimator=equilibrium),
        view_confidences=[0.8, 0.5],
        risk_free_rate=0.03 / 252,
    ).fit(pd.DataFrame(sample.returns, columns=TICKERS))
    np.testing.assert_allclose(found.mean, theirs.return_distribution_.mu)
    np.testing.assert_allclose(found.covariance, theirs.return_distribution_.covariance)


def test_a_view_on_moments_worked_by_hand():
    # The prior is 1% + 2.5·Σ·(½, ½) = (7.25%, 13.5%). A moves halfway to 11.25%, and B by its beta.
    table = pd.DataFrame([[0.04, 0.01], [0.01, 0.09]], ["A", "B"], ["A", "B"])
    given = Sample.of_moments(mofin.Moments(pd.Series({"A": 0.1, "B": 0.2}), table, 0.01))
    found = Estimates(views={"A": 0.1125}, tau=0).apply(given)
    np.testing.assert_allclose(found.mean, [0.0925, 0.14])
    np.testing.assert_allclose(found.covariance, table)
    certain = Estimates(views="A = 14%", confidence=1, mean="sample").apply(given)
    np.testing.assert_allclose(certain.mean, [0.14, 0.21])
    with pytest.raises(DataError, match="Moments are not enough for ledoit_wolf"):
        Estimates(covariance="ledoit_wolf").apply(given)


@pytest.mark.parametrize(
    ("text", "coefficients", "value"),
    [
        ("BRK-B - ^GSPC = 2%", {"BRK-B": 1, "^GSPC": -1}, 0.02),
        ("0.5*005930.KS + 50% * 7203 == -0.01", {"005930.KS": 0.5, "7203": 0.5}, -0.01),
        ("-GC=F + EURUSD=X=3 %", {"GC=F": -1, "EURUSD=X": 1}, 0.03),
    ],
)
def test_views_take_any_ticker(text, coefficients, value):
    view = View.parse(text, 0.5)
    assert (view.coefficients, view.value) == (coefficients, value)


def test_a_view_waits_for_an_asset_that_is_not_listed_yet(sample):
    known, caps = TICKERS.append(pd.Index(["NEW"])), dict.fromkeys([*TICKERS, "NEW"], 1)
    found = Estimates(views=["NEW - A = 5%", "B = 9%"], market_weights=caps).apply(sample, known)
    np.testing.assert_allclose(found.mean, Estimates(views="B = 9%").apply(sample).mean)
    assert "NEW - A" in found.notes[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"covariance": "ledoit"}, "Did you mean 'ledoit_wolf'"),
        ({"covariance": np.eye(5)}, "tickers on both axes"),
        ({"covariance": {"A": {"A": 1, "B": 2}, "B": {"A": 2, "B": 1}}}, "semidefinite"),
        ({"covariance": {"A": {"A": 1, "B": 0}}}, "B on only one"),
        ({"half_life": 10}, "goes with"),
        ({"mean": [0.1] * 5}, "by ticker"),
        ({"mean": {"A": np.nan}}, "mean of A must be finite"),
        ({"mean": {"A": 0.1}}, "nothing for B, C, D, E"),
        ({"mean": dict.fromkeys("ABCDE", 8)}, "800% a year"),
        ({"mean": "shrunk", "market_weights": {"A": 1}}, "not both"),
        ({"market_weights": {"A": -1}}, "negative"),
        ({"market_weights": dict.fromkeys("ABCDE", 0)}, "zero for all"),
        ({"views": "A > 2%"}, "Cannot read"),
        ({"views": "A = nan"}, "Cannot read"),
        ({"views": "A - A = 1%"}, "cancel"),
        ({"views": "A = 8"}, "Write 8% or 0.08"),
        ({"views": "A = 8% @ 75"}, "confidence"),
        ({"views": "A-B = 2%"}, "spaces around"),
        ({"views": ["A = 2%", "A = 3%"], "confidence": 1}, "contradicts"),
    ],
)
def test_mistakes_are_named(sample, keywords, message):
    with pytest.raises((ValueError, TypeError, DataError), match=message):
        Estimates(**keywords).apply(sample)


def test_its_parameters_rebuild_it_through_json(sample):
    table = pd.DataFrame(sample.covariance * 252, TICKERS, TICKERS)
    for estimates in (
        Estimates(covariance=table, views={"A - B": "2% @ 90%"}, market_weights=table["A"].abs()),
        Estimates(covariance="ewma", mean=table["A"]),
    ):
        rebuilt = from_saved(json.loads(json.dumps(estimates.to_saved())))
        assert rebuilt.describe() == estimates.describe()
        np.testing.assert_array_equal(rebuilt.apply(sample).mean, estimates.apply(sample).mean)


def test_cautions_say_what_is_noise_unread_or_hindsight():
    def said(objectives, **keywords):
        return " ".join(Estimates(**keywords).cautions(resolve_objectives(objectives)))

    assert "Not a forecast" in said("return,cvar")
    assert not said("volatility,concentration", covariance="ewma")
    assert "CVaR 95% are the real returns, moved" in said("volatility,cvar", covariance="ewma")
    assert "changes nothing" not in said("return,cvar", covariance="ewma")
    assert "change nothing" not in said("log_return,cvar", mean={"A": 0.1})
    assert "Not a forecast" not in said("log_return,cvar", mean={"A": 0.1})
    assert "expected returns change nothing" in said("mad,skewness", mean={"A": 0.1})
    raw = {"scenarios": "historical"}
    assert "covariance estimate changes nothing" in said("return,cvar", covariance="ewma", **raw)
    assert "changes nothing" not in said("return,cvar", covariance="ewma", views="A = 1%", **raw)
    assert "expected returns change nothing" in said("log_return,cvar", mean={"A": 0.1}, **raw)
    assert not Estimates(mean="shrunk", covariance="ewma").hindsight()
    assert "same views" in Estimates(views="A = 1%").hindsight()[0]


def test_options_read_names_and_files(sample, tmp_path):
    pd.DataFrame(sample.covariance * 252, TICKERS, TICKERS).to_csv(tmp_path / "covariance.csv")
    (tmp_path / "mean.csv").write_text("ticker,return\nE,5%\nD,4%\nC,3%\nB,2%\nA,0.01\n")
    files = {name: str(tmp_path / f"{name}.csv") for name in ("mean", "covariance")}
    found = EstimateOptions(**files).estimates().apply(sample)
    np.testing.assert_allclose(found.mean * 252, [0.01, 0.02, 0.03, 0.04, 0.05])
    np.testing.assert_allclose(found.covariance, sample.covariance)
    assert EstimateOptions(covariance="Ledoit-Wolf").estimates().covariance == "ledoit_wolf"
    with pytest.raises(ValueError, match="no method and no file. Did you mean 'shrunk'"):
        EstimateOptions(mean="shrink").estimates()


@pytest.mark.parametrize("gain", ["net_return:20", "return_low", "return_high:5"])
def test_cautions_know_an_objective_whatever_its_parameter(gain):
    caution, _ = mofin.Estimates(mean="shrunk").cautions(
        mofin.objectives.resolve_objectives([gain, "cvar"])
    )
    assert caution.startswith("Not a forecast")
