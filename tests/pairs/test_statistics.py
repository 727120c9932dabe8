import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.adfvalues import mackinnonp
from statsmodels.tsa.stattools import adfuller, coint

import mofin
from mofin import pairs
from mofin.objectives import get_objective
from mofin.objectives.spreads import Spreads, SpreadStatistics
from mofin.pairs.significance import calibrated_q_values, engle_granger_p_values
from tests.pairs.markets import planted, sign_flipped, walks


def assert_equals_coint(table, prices, **options):
    levels = np.log(prices)
    for row in table.itertuples():
        statistic, p_value, _ = coint(levels[row.a], levels[row.b], **options)
        assert row.adf == pytest.approx(statistic, abs=1e-6)
        assert row.p_value == pytest.approx(p_value, rel=1e-6)


@pytest.mark.parametrize("bars", [31, 60, 504])
def test_scan_equals_statsmodels(stocks, bars):
    prices = stocks.close.iloc[-bars:]
    table = pairs.scan(prices)
    assert len(table) == 190
    assert (table["a"] < table["b"]).all()
    assert table["lags"].nunique() > 2
    assert_equals_coint(table, prices)


def test_scan_equals_statsmodels_on_a_large_market(test_data):
    prices = mofin.load(test_data / "sp500.csv.gz").close.iloc[-504:]
    table = pairs.scan(prices)
    assert_equals_coint(pd.concat([table.head(50), table.sample(150, random_state=0)]), prices)
    assert "GEV" in table.attrs["notes"][0]
    assert table.set_index(["a", "b"]).loc[("GOOG", "GOOGL"), "caveat"] == "duplicate"


def test_the_other_columns_by_hand(stocks):
    prices = stocks.close[["PEP", "KO"]]
    row = pairs.scan(prices, lags=2).iloc[0]
    assert_equals_coint(row.to_frame().T, prices, maxlag=2, autolag=None)
    line = stats.linregress(np.log(prices["PEP"]), np.log(prices["KO"]))
    spread = np.log(prices["KO"]) - line.slope * np.log(prices["PEP"])
    rebased = prices / prices.iloc[0]
    assert row["hedge_ratio"] == pytest.approx(line.slope)
    assert row["half_life"] == pytest.approx(
        -np.log(2) / stats.linregress(spread[:-1], np.diff(spread)).slope
    )
    assert row["distance"] == pytest.approx(((rebased["KO"] - rebased["PEP"]) ** 2).sum())
    assert row["spread_volatility"] == pytest.approx(spread.std() / (1 + line.slope))


def test_p_values_follow_the_table_to_its_ends():
    statistics = np.array([-np.inf, -30, -5, -2.7, -2.5, 0, 0.9, 5])
    expected = [mackinnonp(x, "c", 2) for x in statistics]
    np.testing.assert_allclose(engle_granger_p_values(statistics), expected, rtol=1e-12)


def test_spread_objectives_agree_with_statsmodels(stocks):
    levels = np.log(stocks.close.iloc[-253:]).to_numpy().T
    legs, weights = (
        np.array([[3, 9, -1, -1], [0, 5, 7, 12]]),
        np.array([[0.6, -0.4, 0, 0], [0.3, -0.2, -0.3, 0.2]]),
    )
    spreads = Spreads(levels, 252, legs, weights)
    for row, critical in enumerate([-3.36, -4.14]):
        s = weights[row] @ levels[legs[row]]
        s -= s.mean()
        expected = {
            "spread_volatility": s.std(ddof=1),
            "zero_crossings": (np.diff(np.sign(s)) != 0).sum(),
            "spread_magnitude": np.abs(s).max(),
            "adf": adfuller(s, 1, "n", None)[0],
            "adf:0": adfuller(s, 0, "n", None)[0],
            "adf:5": adfuller(s, 5, "n", None)[0],
            "half_life": -np.log(2) / stats.linregress(s[:-1], np.diff(s)).slope,
        }
        assert {
            name: get_objective(name).value(spreads)[row] for name in expected
        } == pytest.approx(expected)
        assert get_objective("adf_margin").value(spreads)[row] == pytest.approx(
            expected["adf"] - critical, abs=0.005
        )
        assert spreads.statistics().dickey_fuller[row] == pytest.approx(
            adfuller(s, 0, "c", None)[0]
        )


def test_a_spread_that_runs_away_has_no_half_life():
    assert SpreadStatistics.of(1.05 ** np.arange(50)[None], [[0]], [[1]]).half_life == np.inf


def test_what_only_looks_stationary_comes_last():
    prices, _ = planted(walks(0, assets=8), 0, count=1)
    rng = np.random.default_rng(0)
    prices["COPY"] = 3 * prices["T000"]
    prices["CLASS"] = prices["T001"] * (1 + rng.normal(0, 3e-4, 756))
    prices["STALE"] = (50 + rng.normal(size=756)).round(0)[np.arange(756) // 3]
    prices["FLAT"], prices["LATE"] = 1.0, prices["T002"].shift(5)
    table = pairs.scan(prices).set_index(["a", "b"])
    caveats = table["caveat"]
    assert caveats["COPY", "T000"] == caveats["CLASS", "T001"] == "duplicate"
    assert set(caveats["STALE"]) == {"stale"}
    assert (caveats[table["hedge_ratio"] < 0] != "").all()
    assert (caveats == "").is_monotonic_decreasing
    assert table.attrs["notes"] == [
        "Left out for an incomplete history: LATE.",
        "Left out for a constant price: FLAT.",
    ]


def test_groups_limit_the_pairs(stocks):
    groups = {"KO": "Drinks", "PEP": "Drinks", "XOM": "Oil", "CVX": "Oil", "RRC": "Oil", "GE": None}
    table = pairs.scan(stocks, groups=groups)
    assert sorted(table["a"] + table["b"]) == ["CVXRRC", "CVXXOM", "KOPEP", "RRCXOM"]
    assert "in no group: AAPL" in table.attrs["notes"][-1]


def test_weekends_are_bridged_and_a_stray_gap_costs_only_its_ticker():
    prices = walks(0, assets=20).asfreq("D")
    prices["COIN"] = np.exp(np.random.default_rng(0).normal(0, 0.03, len(prices)).cumsum())
    prices.loc["2019-06-05", "T003"] = np.nan
    table = pairs.scan(prices)
    assert table.attrs["data"].startswith("20 tickers, 756 bars")
    assert "T003" in table.attrs["notes"][0]


def test_q_values_by_hand():
    nulls = [np.array([-3.5, 0, 0]), np.array([-2.5, -1, 0]), np.zeros(3)]
    found = calibrated_q_values(np.array([-3.0, -5.0, -0.5]), nulls)
    assert found == pytest.approx([1 / 4, 1 / 4, 4 / 4 / 3])


def test_q_values_find_a_planted_pair_and_no_other():
    prices = walks(1, assets=30)
    prices["T001"] = prices["T000"] * np.exp(np.random.default_rng(0).normal(0, 0.02, 756))
    table = pairs.scan(prices, resamples=19)
    assert table[table["q_value"] <= 0.05][["a", "b"]].to_numpy().tolist() == [["T000", "T001"]]
    pd.testing.assert_frame_equal(table, pairs.scan(prices, resamples=19, n_jobs=1))


@pytest.mark.slow
def test_q_values_survive_the_crash_that_fools_the_table(test_data):
    prices = mofin.load(test_data / "sp500.csv.gz", start="2020-03", end="2022-02").close.dropna(
        axis=1
    )
    tables = [
        pairs.scan(sign_flipped(prices.iloc[:, :80], seed), resamples=19, seed=99)
        for seed in range(20)
    ]
    by_table = sum(stats.false_discovery_control(x["p_value"]).min() < 0.05 for x in tables)
    assert sum(x["q_value"].min() <= 0.05 for x in tables) <= 3 < by_table


@pytest.fixture
def chan(test_data):
    return mofin.load(test_data / "chan_etfs.csv").close


def test_chans_regression_and_johansen(chan):
    ratios = pairs.hedge_ratios(chan[["EWC", "EWA"]])
    assert ratios["EWA"] == pytest.approx(-0.9624294, abs=1e-7)
    # A scan takes logs, and regresses the name that sorts first.
    row = pairs.scan(np.exp(chan[["EWC", "EWA"]].set_axis(["A", "B"], axis=1)), lags=1).iloc[0]
    assert row["adf"] == pytest.approx(-3.6435, abs=1e-4)

    levels = chan[["EWC", "EWA", "IGE"]]
    test = pairs.johansen(levels)
    assert test.trace == pytest.approx([34.429, 17.532, 4.471], abs=1e-3)
    assert test.vectors[0].abs().tolist() == pytest.approx([1.0460, 0.7600, 0.2233], abs=1e-4)
    weights = pairs.hedge_ratios(levels, "johansen").to_numpy()[None]
    assert SpreadStatistics.of(
        levels.to_numpy().T, [[0, 1, 2]], weights
    ).half_life == pytest.approx([22.6626], abs=1e-4)


@pytest.mark.parametrize(("delay", "sharpe"), [(0, 2.36), (1, 0.44)])
def test_chans_kalman_strategy(chan, delay, sharpe):
    prices = chan[["EWC", "EWA"]]
    state = pairs.kalman(prices)
    side = (state["error"] < -state["deviation"]) * 1.0 - (state["error"] > state["deviation"])
    shares = pd.DataFrame({"EWC": side, "EWA": -side * state["EWA"]}).shift(delay)
    held = (shares * prices).shift()
    returns = ((held * prices.pct_change()).sum(axis=1) / held.abs().sum(axis=1)).fillna(0)
    assert 252**0.5 * returns.mean() / returns.std() == pytest.approx(sharpe, abs=0.01)


def test_total_least_squares_sees_through_noise_in_both_legs():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=20_000)
    legs = pd.DataFrame({"y": 2 * truth, "x": truth}) + rng.normal(size=(20_000, 2))
    assert pairs.hedge_ratios(legs, "tls")["x"] == pytest.approx(-2, abs=0.05)
    assert pairs.hedge_ratios(legs, "ols")["x"] == pytest.approx(-1, abs=0.05)
