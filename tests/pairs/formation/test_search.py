import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.adfvalues import mackinnoncrit
from statsmodels.tsa.stattools import adfuller

import mofin
from mofin import pairs
from mofin.core import NoteKind, kind_of
from mofin.objectives import Spreads, SpreadStatistics, get_objective
from mofin.pareto import non_dominated
from tests.pairs.markets import assert_valid, legs_of, planted, walks


@pytest.mark.parametrize(("max_legs", "neutral"), [(2, False), (4, False), (6, True)])
def test_a_front_of_valid_baskets_scored_as_statsmodels_would(stocks, max_legs, neutral):
    market = stocks.between("2021")
    front = pairs.search(market, max_legs=max_legs, dollar_neutral=neutral, points=20)
    assert len(front) == 20
    assert_valid(front.solutions.to_numpy(), max_legs, 0 if neutral else 0.5)
    assert non_dominated(front.scores.to_numpy() * [-1, -1, 1, 1]).all()
    for row, weights in front.solutions.iterrows():
        spread = np.log(market.close) @ weights
        critical = mackinnoncrit((weights != 0).sum(), "c", len(spread) - 1)[1]
        margin = adfuller(spread - spread.mean(), 1, "n", None)[0] - critical
        assert margin < 0
        assert front.scores.loc[row, ["adf_margin", "spread_volatility"]].tolist() == pytest.approx(
            [margin, spread.std()]
        )


def test_groups_seeds_and_a_users_objective(stocks):
    groups = pd.Series(np.arange(20) % 3, stocks.tickers)
    calm = mofin.Objective("jumps", lambda s: np.abs(np.diff(s)).max(axis=-1), "min")
    options = {"objectives": ["half_life", calm], "groups": groups, "effort": 0.3}
    front = pairs.search(stocks, **options)
    assert all(groups[list(legs)].nunique() == 1 for legs in legs_of(front))
    jumps = (np.log(stocks.close).diff() @ front.solutions.T).abs().max()
    np.testing.assert_allclose(front.scores["jumps"], jumps)
    reordered = pairs.search(stocks.close.iloc[:, ::-1], **options)
    pd.testing.assert_frame_equal(reordered.solutions, front.solutions, check_exact=True)


@pytest.mark.parametrize("find", [pairs.search, pairs.select])
def test_duplicates_stale_series_and_narrow_spreads_never_win(find):
    prices, rng = walks(0, assets=20), np.random.default_rng(0)
    prices["COPY"] = prices["T000"]
    prices["CLASS"] = prices["T001"] * (1 + rng.normal(0, 5e-4, 756))
    prices["STALE"] = (50 + rng.normal(size=756))[np.arange(756) // 2]
    prices["INDEX"] = np.sqrt(prices["T002"] * prices["T003"]) * (1 + rng.normal(0, 1e-4, 756))
    front = find(prices)
    assert "STALE" in front.notes[0]
    for legs in legs_of(front):
        assert not any(bad <= legs for bad in ({"COPY", "T000"}, {"CLASS", "T001"}, {"STALE"}))
        assert legs != {"INDEX", "T002", "T003"}
    assert front.scores["spread_volatility"].min() >= 0.002


def test_nothing_to_find(tmp_path):
    apart = walks(1, assets=2, factor=False)
    with pytest.raises(mofin.InfeasibleError, match="cointegrated=False"):
        pairs.search(apart)
    assert len(pairs.search(apart, cointegrated=False))
    empty = pairs.select(apart, resamples=2)
    empty.save(tmp_path)
    assert mofin.Front.load(tmp_path).details["significant"].sum() == len(empty) == 0
    assert b"0 of 0 baskets" in empty.report(tmp_path / "page.html").read_bytes()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: pairs.search(m, max_legs=7), ValueError, "at most 6"),
        (lambda m: pairs.search(m, "return,adf"), ValueError, "A spread has no return"),
        (lambda m: pairs.search(m, "adf:1.5,half_life"), ValueError, "whole number"),
        (lambda m: pairs.search(m.select(["KO"])), mofin.DataError, "two tickers"),
        (lambda m: pairs.search(m, groups={"KO": 1, "GE": 2}), mofin.DataError, "share a group"),
        (lambda m: pairs.scan(m.bars(0, 20)), mofin.DataError, "need 30 bars"),
        (lambda m: pairs.select(m.bars(0, 60)), mofin.DataError, "at least 30"),
        (lambda m: mofin.frontier(m, "return,adf"), ValueError, "pairs.search"),
    ],
)
def test_bad_arguments(stocks, call, error, message):
    with pytest.raises(error, match=message):
        call(stocks)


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


@pytest.mark.parametrize("find", [pairs.search, pairs.select])
def test_notes_say_what_kind_they_are(find):
    prices = planted(walks(0, 300, 8), 0, count=1, persistence=0.5)[0].assign(FLAT=1.0)
    kinds = [kind_of(note) for note in find(prices, effort=0.2).notes]
    assert kinds == [NoteKind.EXCLUSION, NoteKind.HINDSIGHT]
