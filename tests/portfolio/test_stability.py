"""Ranges of weights under resampling, on a two-asset frontier that has a formula."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import DataError, Front, InfeasibleError
from mofin.objectives import Sample
from mofin.pareto import PORTFOLIO, stability_text
from mofin.portfolio.stability import weight_ranges

TICKERS = pd.Index(["A", "B"])


def towards_the_best_mean(sample, points=4):
    """From equal weight to all in the asset with the higher mean, trading return for spread."""
    tilt = np.linspace(0, 1, points)[:, None]
    weights = (1 - tilt) / 2 + tilt * np.eye(2)[sample.mean.argmax()]
    return weights, np.hstack([-weights @ sample.mean[:, None], tilt])


def front_of(edge, refit=towards_the_best_mean, seed=0):
    noise = np.random.default_rng(0).normal(0, 0.01, (400, 2))
    history = noise - noise.mean(axis=0) + [edge, 0]
    sample = Sample(TICKERS, 252, history, benchmark=history[:, 0])
    weights, losses = towards_the_best_mean(sample, points=11)
    solutions = pd.DataFrame(weights, columns=TICKERS)
    return Front(
        pd.DataFrame(losses, columns=["loss", "tilt"]),
        solutions,
        [("loss", "min"), ("tilt", "min")],
        kind=PORTFOLIO,
        make_ranges=partial(weight_ranges, sample, refit, solutions, losses, seed),
    )


def test_a_real_edge_is_stable_however_coarse_the_refits():
    front = front_of(edge=0.01)
    for side in (front.ranges.bands.low, front.ranges.bands.high):
        np.testing.assert_allclose(side, front.solutions, atol=1e-12)
    assert front.stability(10).index.tolist() == ["A"]
    assert "on average 0% of" in stability_text(front, 5)


def test_a_lucky_edge_is_not_and_the_rival_is_listed():
    front = front_of(edge=1e-6)
    table = front.stability(front.choose("loss"))
    assert table.index.tolist() == ["A", "B"]
    np.testing.assert_allclose(table, [[1, 0, 1], [0, 0, 1]], atol=1e-12)
    np.testing.assert_allclose(front.stability(5).loc["A"], [0.75, 0.25, 0.75])
    assert front.stability(0).attrs["moved"] == pytest.approx(0)


def test_the_share_moved_is_what_would_have_to_be_traded():
    def reversed_assets(sample):
        weights, losses = towards_the_best_mean(sample)
        return weights[:, ::-1], losses

    front = front_of(0.01, reversed_assets)
    np.testing.assert_allclose(front.ranges.bands.moved, np.linspace(0, 1, 11), atol=1e-12)
    assert "owe much to chance" in stability_text(front, 10)


def test_three_objectives_match_the_nearest_place_at_any_scale():
    corners, sample = np.eye(3), Sample(pd.Index(list("ABC")), 252, np.zeros((10, 3)))
    ranges = weight_ranges(
        sample,
        lambda _: (corners[::-1], 5 - corners[::-1] * [1, 9, 90]),
        pd.DataFrame(corners),
        -corners,
        0,
    )
    np.testing.assert_array_equal(ranges.bands.low, corners)


def test_resampling_is_lazy_done_once_paired_and_saved(tmp_path):
    seen = []

    def refit(sample):
        seen.append(sample)
        return towards_the_best_mean(sample)

    front = front_of(1e-4, refit)
    front.choose()
    assert not seen
    front.save(tmp_path)
    pd.testing.assert_frame_equal(Front.load(tmp_path).stability(7), front.stability(7))
    assert len(seen) == front.ranges.resamples == 30
    assert all((sample.benchmark == sample.returns[:, 0]).all() for sample in seen)
    again = pickle.loads(pickle.dumps(front_of(1e-4)))
    pd.testing.assert_series_equal(again.ranges.bands.moved, front.ranges.bands.moved)


def test_resamples_without_a_frontier_are_counted(tmp_path):
    def refit(least, sample):
        if sample.mean[0] < least:
            raise InfeasibleError("No portfolio earns that much.")
        return towards_the_best_mean(sample)

    some = front_of(0.01, partial(refit, 0.01))
    assert 0 < some.ranges.failed < 25
    assert f"{some.ranges.failed} of 30 resamples" in stability_text(some, 0)
    none = front_of(0.01, partial(refit, 1))
    assert "Stability is unknown: 30 of 30" in none.report(tmp_path / "page.html").read_text()
    with pytest.raises(DataError, match="Too few resamples"):
        none.stability()


def test_a_front_says_when_it_cannot_tell():
    front = front_of(0.01)
    with pytest.raises(ValueError, match="no row 99"):
        front.stability(99)
    with pytest.raises(DataError, match="fitted to prices"):
        Front(front.scores, front.solutions, front.objectives).stability()


def test_a_searched_front_is_searched_again_only_when_asked(stocks, tmp_path):
    market = stocks.close.iloc[-300:, :4]
    front = mofin.frontier(market, ["return", "value_at_risk"], points=5, effort=0.02)
    front.save(tmp_path / "plain")
    assert "Add --stability" in front.report(tmp_path / "plain.html").read_text()
    assert not front.ranges_are_computed
    plain = Front.load(tmp_path / "plain")
    assert "Add --stability" in stability_text(plain, 0)
    with pytest.raises(DataError, match="saved without its ranges"):
        plain.stability()

    table = front.stability(0)
    front.save(tmp_path / "ranged")
    ranged = Front.load(tmp_path / "ranged")
    assert "Refitted on 12 resamples" in stability_text(ranged, 0)
    pd.testing.assert_frame_equal(ranged.stability(0), table)
