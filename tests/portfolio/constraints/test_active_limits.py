"""Several groupings, active weights and exposures, on cases that can be worked by hand."""

import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Constraints, InfeasibleError
from mofin.backtesting import Policy
from mofin.core import from_saved
from mofin.objectives import sample_of
from tests.helpers import prices_from, random_returns

NOISE = random_returns(0, 250, 4)
# The assets' mean returns fall in the order A, B, C, D.
PRICES = prices_from(NOISE - NOISE.mean(axis=0) + [4e-3, 3e-3, 2e-3, 0], "ABCD")
LISTS = {"A": ["Tech", "US"], "B": ["Tech", "UK"], "C": ["Oil", "US"], "D": ["Oil", "UK"]}
TABLE = pd.DataFrame(LISTS, ["sector", "country"]).T
INDEX = {"A": 0.1, "B": 0.2, "C": 0.3, "D": 0.4}
MARKET = mofin.Market(PRICES, benchmark_weights=INDEX)
FACTORS = mofin.Estimates(covariance="factor", factors=1)
Rebalance = partial(mofin.portfolio.Rebalance, choose="return", estimates="historical")


def top(market=MARKET, **keywords):
    front = mofin.frontier(market, constraints=Constraints(**keywords), points=3)
    return front.choose("return").reindex(list("ABCD"), fill_value=0).tolist()


def decided(market=MARKET, estimates="historical", **keywords):
    """The target of one fit, and what had to give way."""
    strategy = Rebalance(constraints=Constraints(**keywords), estimates=estimates)
    decision = strategy.fit(market)
    if isinstance(decision, Policy):  # it has remarks on the members that were left out
        decision = decision.decide(market, SimpleNamespace(memory={}, date=market.dates[-1]))
    return decision.weights.reindex(list("ABCD"), fill_value=0).tolist(), decision.reason


@pytest.mark.parametrize("groups", [LISTS, pd.Series(LISTS), TABLE])
def test_a_sector_and_a_country_bind_together(groups):
    # With A at x, B is 0.5 − x, C is 0.6 − x and D is x − 0.1, and the return falls with x.
    limits = {"tech": (None, 0.5), "US": (None, 0.6)}
    assert top(groups=groups, group_limits=limits) == pytest.approx([0.1, 0.4, 0.5, 0])


def test_a_group_comes_before_its_grouping_and_that_before_the_rest():
    limits = {"*": (0, 0.6), "Sector": (0, 0.7), "Tech": (0, 0.5)}
    allowed = Constraints(groups=TABLE, group_limits=limits).compile(PRICES.columns)
    caps = {row.name: row.high for row in allowed.named_rows}
    assert caps == {"Tech": 0.5, "Oil": 0.7, "US": 0.6, "UK": 0.6}


def test_a_name_in_two_columns_is_two_groups():
    table = TABLE.replace({"Tech": "Other", "US": "Other"})
    with pytest.raises(ValueError, match="could be 'sector:Other' or 'country:Other'"):
        Constraints(groups=table, group_limits={"Other": (0, 0.5)})
    limits = {"country:other": (0, 0.25)}
    assert top(groups=table, group_limits=limits) == pytest.approx([0.25, 0.75, 0, 0])


def test_a_name_is_one_group_at_any_place_in_a_list():
    groups = {"A": ["Tech", "US"], "B": "us", "C": [None, "UK"]}
    assert top(groups=groups, group_limits={"US": (0, 0.25)}) == pytest.approx([0.25, 0, 0.75, 0])


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"max_active_weight": 0.05}, [0.15, 0.25, 0.25, 0.35]),
        ({"max_active_weight": 0}, [0.1, 0.2, 0.3, 0.4]),
        ({"max_active_weight": {"A": 0.1, "D": 0.1}}, [0.2, 0.5, 0, 0.3]),
        ({"max_active_weight": 0.1, "max_weight": 0.3}, [0.2, 0.3, 0.2, 0.3]),
        ({"active_group_limits": {"sector": 0.1}}, [0.4, 0, 0.6, 0]),
        ({"active_group_limits": 0.1}, [0, 0.4, 0.5, 0.1]),
        ({"active_group_limits": {"Oil": (-0.2, None)}}, [0.5, 0, 0.5, 0]),
        (
            {"active_group_limits": {"Tech": 0.3}, "group_limits": {"Tech": (0, 0.4)}},
            [0.4, 0, 0.6, 0],
        ),
    ],
)
def test_active_limits_count_from_the_benchmark(keywords, expected):
    assert top(groups=TABLE, **keywords) == pytest.approx(expected, abs=1e-9)


def test_without_weights_the_benchmark_is_equal_weight_or_an_error():
    assert top(PRICES, max_active_weight=0.05) == pytest.approx([0.3, 0.3, 0.2, 0.2])
    of_prices = mofin.Market(PRICES, benchmark=PRICES["A"].rename("SPY"))
    with pytest.raises(mofin.DataError, match="only the prices of SPY are known"):
        top(of_prices, max_active_weight=0.05)


def test_members_that_cannot_be_held_count_in_their_group():
    without_b = MARKET.select(list("ACD"))
    limits = {"Tech": 0.1}
    assert top(without_b, groups=TABLE, active_group_limits=limits) == pytest.approx(
        [0.4, 0, 0.6, 0]
    )
    front = mofin.frontier(without_b, constraints=Constraints(max_active_weight=0.15), points=3)
    assert (
        "In the benchmark beyond max_active_weight, but cannot be held: B (20.00%)." in front.notes
    )


def test_each_fit_reads_the_weights_known_at_it():
    dated = pd.DataFrame([INDEX, dict.fromkeys("ABCD", 0.25)], PRICES.index[[0, 150]])
    market = mofin.Market(PRICES, benchmark_weights=dated)
    strategy = Rebalance(constraints=Constraints(max_active_weight=0), lookback=40)
    for bars in (150, 151, 200):
        target = strategy.fit(market.bars(0, bars))
        np.testing.assert_allclose(target, market.benchmark_weights.iloc[bars - 1], atol=1e-9)
        assert np.allclose(target, 0.25) == (bars == 151)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (
            {"group_limits": {"Tech": (0.8, 1), "US": (0.8, 1), "UK": (0, 0.9)}, "max_weight": 0.5},
            "US must be at least 0.8, and with Tech from 0.8 to 1, the budget and the bounds on "
            "weights it is at most 0.7",
        ),
        (
            {"max_active_weight": 0.05, "max_weight": 0.3},
            "the floor from max_active_weight is above max_weight or max_active_weight for D",
        ),
        (
            {"group_limits": {"Tech": (0, 0.9), "country": (0, 0.4)}},
            "UK must be at most 0.4, and with US from 0 to 0.4, the budget and",
        ),
        ({"max_active_weight": 0.05, "max_assets": 2}, "makes 4 assets be held"),
        (
            {"active_group_limits": 0.05, "group_limits": {"Oil": (0, 0.5)}},
            "Oil must hold at least 0.65 but at most 0.5. This counts active_group_limits",
        ),
        ({"active_group_limits": 0.05, "max_assets": 1}, "group_limits, max_assets cannot be met"),
    ],
)
def test_a_conflict_is_named(keywords, message):
    with pytest.raises(InfeasibleError, match=message):
        top(groups=TABLE, **keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_active_weight": -0.01}, "at least 0"),
        ({"max_active_weight": 2}, "Weights are fractions"),
        ({"max_active_weight": {"E": 0.1}}, "names E, not in the data"),
        ({"active_group_limits": 0.05}, "needs groups"),
        ({"groups": TABLE, "active_group_limits": 5}, "Weights are fractions"),
        ({"groups": TABLE, "active_group_limits": (0.1, -0.1)}, r"must be \(least, most\)"),
        ({"groups": TABLE, "active_group_limits": {"contry": 0.1}}, "Did you mean 'country'"),
        ({"groups": {"sector": {"A": "Tech"}}}, "give a DataFrame"),
        ({"exposure_limits": "low"}, "must be a number"),
        ({"exposure_limits": 0.5}, "needs a factor model"),
    ],
)
def test_mistakes_are_named(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        top(**keywords)


def test_an_exposure_out_of_reach_is_an_error_or_missed_by_least():
    loadings = FACTORS.apply(sample_of(MARKET), None).factor_model.loadings[:, 0]
    limits = {"pc1": (None, loadings.min() - 0.1)}
    with pytest.raises(
        InfeasibleError, match=f"PC1 must be at most .* at least {loadings.min():.4g}"
    ):
        mofin.frontier(MARKET, constraints=Constraints(exposure_limits=limits), estimates=FACTORS)
    weights, reason = decided(estimates=FACTORS, exposure_limits=limits)
    assert weights == pytest.approx(np.eye(4)[loadings.argmin()], abs=1e-3)
    assert "as near to exposure_limits as" in reason
    with pytest.raises(ValueError, match="not one of the factors"):
        decided(estimates=FACTORS, exposure_limits={"Value": 0.1})


@pytest.mark.parametrize(
    ("held", "keywords", "expected"),
    [
        ("ABCD", {"max_active_weight": 0.05, "max_weight": 0.3}, [0.15, 0.25, 0.3, 0.3]),
        (
            "ABCD",
            {"active_group_limits": {"Oil": 0}, "group_limits": {"Oil": (0, 0.5)}},
            [0.5, 0, 0.5, 0],
        ),
        ("ABCD", {"max_active_weight": 0.2, "max_assets": 1, "budget": 0.6}, [0, 0, 0, 0.6]),
        (
            "ABCD",
            {"max_active_weight": {"C": 0.05, "D": 0.05}, "group_limits": {"Oil": (0, 0.4)}},
            [0.6, 0, 0.15, 0.25],
        ),
        ("ABC", {"max_active_weight": 0.05}, [0.15, 0.25, 0.35, 0]),
        ("AB", {"active_group_limits": {"Oil": 0.1}}, [0.4, 0, 0, 0]),
    ],
)
def test_rebalance_keeps_its_stated_limits_and_comes_near_the_rest(held, keywords, expected):
    weights, reason = decided(MARKET.select(list(held)), groups=TABLE, **keywords)
    assert weights == pytest.approx(expected, abs=1e-3)
    assert "It came as near to" in reason


def test_a_late_asset_in_two_groups_leaves_its_cash_once():
    prices = PRICES.copy()
    prices.iloc[:120, 3] = np.nan
    groups = pd.DataFrame({"class": {"D": "Bonds"}, "country": {"D": "UK"}})
    limits = Constraints(groups=groups, group_limits={"Bonds": (0.4, 1), "UK": (0.3, 1)})
    weights = mofin.backtest(prices, Rebalance(constraints=limits, lookback=40)).weights
    assert weights.iloc[1].sum() == pytest.approx(0.6, abs=0.01)
    assert weights.iloc[-1].sum() == pytest.approx(1, abs=0.01)


def test_optimizers_take_them_or_say_why_not():
    # Only A is both in Tech and in the US.
    only_a = Constraints(groups=TABLE, group_limits={"Tech": (1, 1), "US": (1, 1)})
    assert mofin.optimize(MARKET, "risk_parity", constraints=only_a)["A"] == pytest.approx(1)
    near = mofin.optimize(MARKET, "hrp", constraints=Constraints(max_active_weight=0.02))
    assert (near - pd.Series(INDEX)).abs().max() == pytest.approx(0.02)
    with pytest.raises(ValueError, match="hrp cannot take active_group_limits"):
        mofin.optimize(
            MARKET, "hrp", constraints=Constraints(groups=TABLE, active_group_limits=0.1)
        )


@pytest.mark.parametrize("groups", [LISTS, TABLE.astype("string").mask(TABLE == "UK")])
def test_they_are_saved_and_described(groups):
    limits = Constraints(
        groups=groups,
        max_active_weight=0.01,
        active_group_limits={"Tech": (None, 0.02), "*": 0.05},
        active_exposure_limits=(-0.1, 0.2),
    )
    again = from_saved(json.loads(json.dumps(limits.to_saved())))
    assert again.describe() == limits.describe()
    for phrase in ("within 1% of the benchmark's", "Tech at most 2%", "±5%", "factor at most 0.2"):
        assert phrase in again.describe()


def test_a_blank_in_one_grouping_is_noted():
    limits = Constraints(groups=TABLE.mask(TABLE == "UK"), active_group_limits=0.1)
    assert limits.group_notes(PRICES.columns) == [
        "In no country, and so under no limit on one: B, D."
    ]
