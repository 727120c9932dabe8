import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.stattools import coint

import mofin
from mofin import pairs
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
    assert "GEV" in table.attrs["notes"][-1]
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


def test_what_only_looks_stationary_comes_last():
    prices, _ = planted(walks(0, assets=8), 0, count=1)
    rng = np.random.default_rng(0)
    prices["COPY"] = 3 * prices["T000"]
    prices["CLASS"] = prices["T001"] * (1 + rng.normal(0, 3e-4, 756))
    noise = 50 + rng.normal(size=756)
    prices["STALE"] = noise[2 * np.arange(756) // 3]
    prices["MOSTLY"] = noise.round(0)[np.arange(756) // 3]
    prices["FLAT"], prices["LATE"] = 1.0, prices["T002"].shift(5)
    table = pairs.scan(prices).set_index(["a", "b"])
    caveats = table["caveat"]
    assert caveats["COPY", "T000"] == caveats["CLASS", "T001"] == "duplicate"
    assert set(caveats["STALE"]) == {"stale"}
    assert (caveats[table["hedge_ratio"] < 0] != "").all()
    assert (caveats == "").is_monotonic_decreasing
    assert table.attrs["notes"] == [
        "Left out for a price that has frozen, or is unchanged on most days: MOSTLY.",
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
    assert table.attrs["data"].startswith("20 tickers, 756 days")
    assert "T003" in table.attrs["notes"][0]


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


def test_trimming_is_advised_only_where_a_history_is_incomplete():
    prices = walks(0, 100, 2).set_axis(["A", "incomplete"], axis=1)
    with pytest.raises(mofin.DataError, match=r"constant price: incomplete\.$"):
        pairs.scan(prices.assign(incomplete=1.0))
    with pytest.raises(mofin.DataError, match='missing="trim" keeps'):
        pairs.scan(prices.assign(A=prices["A"].shift(40)))
