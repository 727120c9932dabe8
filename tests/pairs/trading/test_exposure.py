import numpy as np
import pytest

import mofin
from mofin.pairs import Trader
from mofin.pairs.trading.exposure import ExposureLimits
from tests.pairs.markets import walks
from tests.pairs.scripted import scripted


def test_only_what_adds_to_an_excess_is_cut():
    positions = np.array([[0.2, -0.2, 0, 0], [0, 0, 0.05, -0.05]])
    scales = ExposureLimits(max_weight=0.2).scales(np.array([0.08, 0.1, 0, 0]), positions)
    np.testing.assert_allclose(scales, [0.5, 1])  # 0.08 + 0.1 is nine tenths of the limit


@pytest.mark.parametrize("seed", range(30))
def test_scaled_positions_never_make_a_book_worse_than_its_limits(seed):
    rng = np.random.default_rng(seed)
    limits = ExposureLimits(*rng.uniform([0.3, 0.02, 0.05], [2, 0.3, 0.3]))
    fixed = rng.normal(0, 0.04, 8)
    positions = rng.normal(0, 0.2, (6, 8)) * (rng.random((6, 8)) < 0.4)
    scales = limits.scales(fixed, positions)
    assert ((scales >= 0) & (scales <= 1)).all()
    assert limits.use(fixed + scales @ positions) <= max(limits.use(fixed), 0.9) + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["bands", "linear", "optimal"])
def test_the_netted_book_stays_within_its_limits(rule):
    limits = {"max_gross": 0.6, "max_net": 0.03, "max_weight": 0.1}
    options = {"formation": 200, "rule": rule, "leverage": 8, "sizing": "volatility:beta"}
    free = {"delay": 0, "costs": mofin.Costs.none()}

    def largest(**limits):
        weights = mofin.backtest(walks(2, 500, 12), Trader(**options, **limits), **free).weights
        return np.array(
            [
                weights.abs().sum(axis=1).max(),
                weights.sum(axis=1).abs().max(),
                weights.abs().max(axis=None),
            ]
        )

    allowed = np.array(list(limits.values()))
    assert (largest(**dict.fromkeys(limits)) > 1.5 * allowed).all()
    assert (largest(**limits) <= allowed + 1e-9).all()
    assert (largest(**limits) > 0.85 * allowed).all()


@pytest.mark.parametrize(("limit", "gross"), [("max_weight", 0.09), ("max_gross", 0.045)])
def test_an_entry_far_beyond_a_limit_is_cut_and_not_refused(limit, gross):
    result = scripted([2.5, 1, -0.1], **{limit: 0.05})
    assert result.round_trips["capital"].tolist() == pytest.approx([gross * 1e6], rel=1e-3)


def test_a_crowd_of_signals_shares_a_small_limit():
    baskets = [{f"T00{2 * i}": 1, f"T00{2 * i + 1}": -1} for i in range(5)]
    trader = Trader(baskets=baskets, formation=100, entry=0.001, min_gain=0, max_gross=0.21)
    result = mofin.backtest(walks(0, 101, 10), trader, delay=0, costs=mofin.Costs.none())
    assert result.round_trips["capital"][:5].tolist() == pytest.approx([37_800] * 5, rel=1e-3)
