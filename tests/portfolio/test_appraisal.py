"""What to expect of a frontier's portfolios, and the well-known portfolios beside them."""

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, Estimates, Front
from mofin.objectives import Need, sample_of
from mofin.portfolio import OPTIMIZERS, as_estimates
from mofin.portfolio.appraisal import Appraisal
from mofin.reporting import term_for
from tests.helpers import cvar, prices_from, random_returns

PRICES = prices_from(random_returns(seed=3, bars=400) + 0.001)
MARKET = mofin.Market(PRICES, risk_free=0.02)


def test_expected_scores_are_those_of_the_forward_distribution():
    front = mofin.frontier(MARKET, "return,volatility,cvar", points=10, effort=0.05)
    forward = as_estimates("forward").apply(sample_of(MARKET, {Need.RISK_FREE}))
    rows = [*front.solutions.to_numpy(), np.full(6, 1 / 6)]
    by_hand = [
        [
            252 * w @ forward.mean,
            np.sqrt(252 * w @ forward.covariance @ w),
            cvar(forward.returns @ w),
        ]
        for w in rows
    ]
    np.testing.assert_allclose(pd.concat([front.expected, front.expected_baselines]), by_hand)
    assert front.expected.index.equals(front.scores.index)
    assert front.expected.columns.equals(front.scores.columns)


def test_a_forward_front_expects_its_own_scores_and_draws_real_history():
    front = mofin.frontier(MARKET, "return,cvar", estimates="forward", points=6)
    np.testing.assert_allclose(front.expected, front.scores)
    assert "Expected" not in front.shown_facts
    np.testing.assert_allclose(front.returns, PRICES.pct_change().dropna() @ front.solutions.T)


def test_nothing_is_worked_out_until_it_is_asked_for(monkeypatch):
    def refuse(self):
        raise AssertionError("worked out too early")

    for part in ("expectations", "landmarks", "rescoring"):
        monkeypatch.setattr(Appraisal, part, refuse)
    front = mofin.frontier(MARKET, points=5)
    assert front.choose("knee").name in front.scores.index
    with pytest.raises(AssertionError, match="too early"):
        front.choose()


def test_a_holdout_takes_no_part():
    split = PRICES.index[300]
    changed = PRICES.copy()
    changed.iloc[300:] *= np.random.default_rng(0).uniform(0.97, 1.03, (101, 6))
    one, other = (mofin.frontier(each, holdout=split, points=20) for each in (PRICES, changed))
    alone = mofin.frontier(PRICES.iloc[:300], points=20)
    assert not np.allclose(one.landmarks.holdout, other.landmarks.holdout)
    for front in (one, other):
        np.testing.assert_allclose(front.expected, alone.expected)
        np.testing.assert_allclose(front.landmarks.weights, alone.landmarks.weights, atol=1e-12)
        assert front.choose().name == alone.choose().name
        assert front.choose("sortino").name == alone.choose("sortino").name


@pytest.mark.parametrize("estimates", ["historical", Estimates(covariance="ledoit_wolf")])
def test_landmarks_are_the_optimizers_under_the_fronts_own_terms(estimates):
    terms = {"constraints": Constraints(max_weight=0.3), "estimates": estimates}
    front = mofin.frontier(MARKET, points=30, **terms)
    marks = front.landmarks
    assert marks.scores.index.tolist() == list(OPTIMIZERS)
    for name, weights in marks.weights.iterrows():
        np.testing.assert_allclose(weights, mofin.optimize(MARKET, name, **terms), atol=1e-8)
    least = marks.scores["volatility"]["min_volatility"]
    assert least == pytest.approx(front.scores["volatility"].min())
    assert front.baselines.index.tolist() == ["equal weight"]


def test_a_landmark_that_cannot_take_the_constraints_is_left_out():
    neutral = Constraints(budget=0, min_weight=-0.3, max_weight=0.3)
    marks = mofin.frontier(MARKET, constraints=neutral, points=5).landmarks
    assert "risk_parity" not in marks.scores.index
    np.testing.assert_allclose(marks.weights.sum(axis=1), 0, atol=1e-9)
    losing = mofin.frontier(MARKET.replace(risk_free=0.9), points=5).landmarks
    assert set(OPTIMIZERS) - set(losing.scores.index) == {"max_sharpe"}
    few = mofin.frontier(MARKET, constraints=Constraints(max_assets=2), points=5, effort=0.05)
    assert few.landmarks is None
    assert "Baselines" not in [getattr(block, "title", "") for block in few.page().blocks]


def test_they_are_saved_and_shown(tmp_path):
    front = mofin.frontier(MARKET, points=5, holdout=0.25)
    front.save(tmp_path)
    loaded = Front.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.expected, front.expected)
    pd.testing.assert_frame_equal(loaded.landmarks.holdout, front.landmarks.holdout)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "expected.csv", index_col=0), front.expected)

    (table,) = (each for each in loaded.page().blocks if getattr(each, "title", "") == "Baselines")
    rows = {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}
    assert list(rows) == ["equal weight", *(term_for(name).noun for name in OPTIMIZERS)]
    hrp = rows["hierarchical risk parity"]
    assert hrp["Expected return, yearly"] == f"{front.landmarks.expected['return']['hrp']:.2%}"
    assert hrp["Holdout return, yearly"] == f"{front.landmarks.holdout['return']['hrp']:.2%}"
