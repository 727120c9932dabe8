import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.reporting import render

GROUPS = {"A": "Tech", "B": "Tech", "C": "Oil"}


def random_prices(bars=300):
    rng = np.random.default_rng(0)
    returns = rng.normal(0, 0.01, (bars, 1)) * [1, 1.5, 0.5, 1, 1] + rng.normal(0, 0.006, (bars, 5))
    dates = pd.bdate_range("2020-01-01", periods=bars)
    return pd.DataFrame((1 + returns).cumprod(axis=0), dates, list("ABCDE"))


@pytest.fixture(scope="module")
def halves():
    """Half in each of two assets with 20% and 10% volatility, and a correlation of 0.5."""
    covariance = pd.DataFrame([[0.04, 0.01], [0.01, 0.01]], list("AB"), list("AB"))
    moments = mofin.Moments(pd.Series({"A": 0.1, "B": 0.05}), covariance)
    return mofin.frontier(moments, constraints=mofin.Constraints(max_weight=0.5))


def test_contributions_by_hand(halves):
    table = halves.risk_contributions(0)
    assert table["share"].tolist() == pytest.approx([5 / 7, 2 / 7])
    assert table["contribution"].sum() == pytest.approx(0.0175**0.5)


def test_a_shock_by_hand(halves):
    # B's beta to A is 0.25.
    carried = halves.stress(0, shocks={"A": -0.2})
    assert carried.contributions.loc["A -20%"].tolist() == pytest.approx([-0.1, -0.025])
    alone = halves.stress(0, shocks={"crash": {"A": -0.2}}, spread=False)
    assert alone.table.loc["crash", "return"] == pytest.approx(-0.1)


@pytest.mark.parametrize("tickers", ["ABCDE", "ABCD"])
@pytest.mark.parametrize("horizon", [1, 5])
def test_every_split_adds_up_to_the_fronts_own_scores(tickers, horizon, tmp_path):
    market = mofin.Market(random_prices(), benchmark_weights=dict.fromkeys("ACE", 1 / 3))
    front = mofin.frontier(
        market.select(list(tickers)),
        ["volatility", "tracking_error"],
        estimates=mofin.Estimates(covariance="factor", factors=2),
        constraints=mofin.Constraints(groups=GROUPS, group_limits={"Tech": (0.1, 0.9)}),
        horizon=horizon,
        points=5,
        effort=0.1,
    )
    front.make_ranges = None
    front.save(tmp_path)
    again = mofin.Front.load(tmp_path)
    for by in ("asset", "group", "factor"):
        table = again.risk_contributions(1, by)
        totals = table[["contribution", "active_contribution"]].sum()
        assert totals.tolist() == pytest.approx(front.scores.loc[1].tolist())
        pd.testing.assert_frame_equal(table, front.risk_contributions(1, by))
    assert b"by factor" in render(again.page())


def test_a_factor_shock_moves_assets_by_their_betas():
    prices = random_prices()
    returns = prices.pct_change().iloc[1:]
    factors = pd.DataFrame({"MKT": returns.mean(axis=1), "OIL": returns["C"] - returns["D"]})
    model = mofin.Estimates(covariance="factor", factors=factors)
    keywords = {"shocks": {"MKT": -0.1}, "estimates": model}
    alone = np.polyfit(factors["MKT"], returns["B"], 1)[0]
    jointly = np.linalg.lstsq(factors.assign(one=1), returns["B"])[0][0]
    for spread, beta in ((True, alone), (False, jointly)):
        table = mofin.stress(prices, {"B": 1}, spread=spread, **keywords).table
        assert table["return"].item() == pytest.approx(-0.1 * beta)


def test_past_periods_by_hand():
    dates = pd.bdate_range("2020-01-30", periods=4)
    prices = pd.DataFrame({"A": [100.0, 100, 60, 80], "B": [10.0, 10, np.nan, 11]}, dates)
    periods = {"dip": ("2020-01-31", "2020-02-04"), "day": "2020-02-03"}
    market = mofin.Market(prices, benchmark="A", units=None)
    table = mofin.stress(market, {"A": 0.5, "B": 0.3}, periods=periods).table
    assert table["return"].tolist() == pytest.approx([-0.1 + 0.03, -0.2])
    assert table["max_drawdown"].tolist() == pytest.approx([0.2, 0.2])
    assert table["benchmark"].tolist() == pytest.approx([-0.2, -0.4])


def test_an_asset_with_no_price_follows_the_stated_rule():
    prices = random_prices()[["A"]]
    prices["TWICE"] = (1 + 2 * prices["A"].pct_change().fillna(0)).cumprod()
    truth = prices.loc["2020-02-28", "TWICE"] / prices.loc["2020-01-31", "TWICE"] - 1
    prices.loc[:"2020-02-14", "TWICE"] = np.nan
    front = mofin.frontier(prices.loc["2020-06":], constraints=mofin.Constraints(max_weight=0.5))
    with pytest.raises(mofin.DataError, match=r"no prices.*TWICE"):
        front.stress(0, prices, periods="2020-02")
    estimated = front.stress(0, prices, periods="2020-02", unpriced="estimate")
    assert estimated.contributions["TWICE"].item() == pytest.approx(truth / 2)
    assert estimated.table["unpriced_weight"].item() == pytest.approx(0.5)
    flat = mofin.stress(prices, {"TWICE": 1}, periods="2020-02", unpriced="flat")
    listed = prices.loc["2020-02", "TWICE"].dropna()
    assert flat.table["return"].item() == pytest.approx(listed.iloc[-1] / listed.iloc[0] - 1)


def test_a_total_loss_is_no_missing_price():
    prices = random_prices()
    prices.loc["2020-02-10", "A"] = 0
    prices.loc["2020-02-11":, "A"] = np.nan
    assert mofin.stress(prices, {"A": 0.4}, periods="2020-02").table["return"].item() == -0.4


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "Give periods"),
        ({"periods": ("2019", "2020-03")}, "beyond the prices"),
        ({"periods": "2021"}, "beyond the prices"),
        ({"periods": ("2020-03-02", "2020-03-02")}, "only one close"),
        ({"shocks": {"A": -20}}, "fraction"),
        ({"shocks": {"MKT": -0.2}}, "no asset or factor"),
    ],
    ids=["nothing", "sooner", "later", "instant", "percent", "unknown"],
)
def test_unusable_scenarios_are_refused(keywords, message):
    with pytest.raises((ValueError, mofin.DataError), match=message):
        mofin.stress(random_prices(), {"A": 1}, **keywords)
