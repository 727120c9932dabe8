"""Fuzzy returns, goals, and intervals on margin."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

import mofin
from mofin import Constraints, DebtMargin, Goal, InfeasibleError
from mofin.objectives import Batch, Sample, get_objective, resolve_objectives, sample_of, score
from mofin.objectives.uncertain.fuzzy import FuzzyNumber
from mofin.portfolio import Rebalance, trapezoids
from tests.helpers import prices_from, random_prices

QUICK = {"points": 20, "effort": 0.1}


def by_quadrature(a, b, c, d, p, q):
    def mean_of(function):
        return quad(
            lambda x: function(a - c * (1 - x) ** (1 / p), b + d * (1 - x) ** (1 / q)),
            0,
            1,
            epsabs=1e-14,
        )[0]

    mean, width = mean_of(lambda x, y: (x + y) / 2), mean_of(lambda x, y: y - x)
    return mean, width, mean_of(lambda x, y: ((x - mean) ** 3 + (y - mean) ** 3) / 2) / width**3


def test_the_fuzzy_reference_values():
    number = FuzzyNumber(*np.array([-0.01, 0.02, 0.07, 0.11, 1 / 0.7, 1 / 1.8]))
    found = number.mean(), number.downside_risk(), number.skewness()
    assert found == pytest.approx((0.02594538, 0.12953782, 0.0101513), abs=5e-8)


@pytest.mark.parametrize("seed", range(8))
def test_fuzzy_objectives_agree_with_quadrature(seed):
    x = np.random.default_rng(seed).gamma(1 + seed, 0.01, 200) * (-1) ** seed
    p5, p25, a, b, p75, p95 = np.percentile(x, [5, 25, 40, 60, 75, 95])
    c, d = a - p5, p95 - b
    expected = by_quadrature(a, b, c, d, *(np.log(0.5) / np.log([(a - p25) / c, (p75 - b) / d])))
    found = score(resolve_objectives("fuzzy"), Batch(Sample(pd.Index([]), 252), series=x[None]))[0]
    np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_a_constant_return_is_a_crisp_number():
    found = score(
        resolve_objectives("fuzzy"), Batch(Sample(pd.Index([]), 252), series=np.full((1, 9), 0.01))
    )
    np.testing.assert_allclose(found[0], [0.01, 0, np.nan])


def test_trapezoids_given_or_estimated():
    corners = pd.DataFrame(
        [[-0.05, 0.01, 0.03, 0.12]], ["S0"], ["low", "core_low", "core_high", "high"]
    )
    mean, risk = (x.scores.item() for x in trapezoids(corners))
    assert (mean, risk) == pytest.approx((0.02 + (0.09 - 0.06) / 6, 0.02 + (0.06 + 0.09) / 3))
    market = mofin.load("sample:ohlcv", start="2012-06")
    own = [
        x.quantile([0.05, 0.4, 0.6, 0.95]).T.set_axis(corners.columns, axis=1)
        for x in (market.returns, market.traded_value)
    ]
    names = "trapezoid_return,trapezoid_risk,trapezoid_liquidity"
    front = mofin.frontier(market, names, constraints=Constraints(min_weight=-0.2), **QUICK)
    batch = Batch(sample_of(market), front.solutions.to_numpy())
    np.testing.assert_allclose(front.scores, score(trapezoids(*own), batch))
    with pytest.raises(ValueError, match="S0 are not in order"):
        trapezoids(corners.assign(low=0.02))


@pytest.fixture
def line():
    scores = pd.DataFrame(
        {
            "return": [0.05, 0.10, 0.14, 0.17, 0.20, 0.21],
            "risk": [0.10, 0.11, 0.18, 0.22, 0.32, 0.40],
        }
    )
    return mofin.Front(scores, scores, [("return", "max"), ("risk", "min")])


def test_goals_choose_the_best_weighted_satisfaction(line):
    # Satisfactions: return 0, 0, 0.5, 0.875, 1, 1 and risk 1, 1, 0.7, 0.3, 0, 0.
    goals = {"return": Goal(0.2, 0.02, 0.1), "risk": (0.12, 0.03, 0.13)}
    assert line.choose("goals", goals=goals).name == 2
    assert line.choose(goals=goals, preference={"return": 2, "risk": 1}).name == 3
    # Rows 0 to 2 are vetoed, and the rest satisfy 0.5 + 0.3, 1 + 0 and 1 + 0.
    assert line.choose(goals=goals | {"return": (0.2, 0.02, 0.04, 0.04)}).name == 4
    assert line.choose(goals={"return": 0.16}).name == 3
    with pytest.raises(
        InfeasibleError, match="6 points is vetoed: return rules out 4, risk rules out 4"
    ):
        line.choose(goals={"return": Goal(0.2, veto=0.01), "risk": Goal(0.1, veto=0.02)})
    assert line.choose(goals={"return": Goal(5, nil=0.01)}).name == 5
    for arguments, message in [
        ({"goals": {"risk": 0.1}, "preference": {"return": 1}}, "some goal"),
        ({"rule": "goals"}, "go together"),
        ({"goals": {"risk": (0.1, 0.3, 0.2)}}, "≤ nil"),
    ]:
        with pytest.raises(ValueError, match=message):
            line.choose(**arguments)


def test_each_segment_of_risk_has_a_knee(line):
    assert line.knees(3).index.tolist()[:2] == [1, 3]
    assert line.choose("knee:3/3").name in (4, 5)
    assert len(line.knees(30)) == 5


def test_interval_ends_are_those_of_the_trailing_windows():
    market, weights = (
        mofin.load(random_prices(3, 240, 3), risk_free=0.02),
        np.array([1.5, 0.5, -0.6]),
    )
    pinned = pd.Series(weights, market.tickers)
    limits = Constraints(min_weight=pinned, max_weight=pinned, margin=DebtMargin())
    front = mofin.frontier(market, "intervals", constraints=limits, **QUICK)
    windows = [market.returns.iloc[-bars:] for bars in (80, 160, 240)]
    gains, risks = (
        np.array([252 * x.mean() * weights for x in windows]),
        [(x @ weights).std() * 252**0.5 for x in windows],
    )
    carry = -0.4 * 0.02 - 0.015 * 1.0 - 0.005 * 0.6
    expected = [
        gains.min(axis=0).sum() + carry,
        gains.max(axis=0).sum() + carry,
        min(risks),
        max(risks),
    ]
    np.testing.assert_allclose(front.scores.iloc[0], expected)
    assert front.details["margin_use"].item() == pytest.approx(0.8)


@pytest.mark.parametrize("name", ["return_low", "sharpe", "cvar", "fuzzy_return"])
def test_gradients_count_the_cost_of_borrowing(name):
    plain = sample_of(mofin.load(random_prices(3, 99, 3)))
    sample = Sample(
        plain.tickers, 252, plain.history, cash_rate=1e-3, financing=2e-3, short_fee=3e-3
    )
    weights, objective = np.array([[1.5, 0.5, -0.6]]), get_objective(name)
    up, down = (objective.value(Batch(sample, weights + x * np.eye(3))) for x in (1e-7, -1e-7))
    batch = Batch(sample, weights)
    np.testing.assert_allclose(
        objective.gradient(batch).in_weights(batch)[0], (up - down) / 2e-7, rtol=1e-4
    )


def test_intervals_of_no_width_give_the_ordinary_frontier(stocks):
    ordinary = mofin.frontier(stocks, points=30)
    ends = mofin.frontier(stocks, "return_low:1,volatility_high:1", points=30)
    assert ends.exact
    np.testing.assert_allclose(ends.solutions, ordinary.solutions, atol=1e-6)
    whole, dense = (
        mofin.frontier(stocks, "intervals:1").scores.to_numpy(),
        mofin.frontier(stocks, points=999).scores,
    )
    np.testing.assert_allclose(whole[:, [0, 2]], whole[:, [1, 3]])
    np.testing.assert_allclose(whole[:, 2], np.interp(whole[:, 0], *dense.to_numpy().T), rtol=0.005)


@pytest.mark.parametrize(
    "margin", [DebtMargin(), DebtMargin(0.25, 0.8, 1.1), DebtMargin(0.9, 0.3, 1.1)]
)
def test_the_initial_margin_is_kept_and_used(stocks, margin):
    front = mofin.frontier(
        stocks, "intervals", constraints=Constraints(min_weight=-1, margin=margin), **QUICK
    )
    long, short = (front.solutions.mul(side).clip(lower=0).sum(axis=1) for side in (1, -1))
    used = margin.long * (long - 1).clip(lower=0) + margin.short * short
    assert 0.9 < used.max() <= 1 + 1e-8
    assert long.min() == 0
    assert len(front.tables["knees"]["table"]) == 3


@pytest.mark.parametrize(
    ("weight", "moves", "bar"),
    # Long 200 on 100 of debt is called below 130. Short 100 beside 200 of cash, above 153.8.
    [(2, [0, -0.2, -0.18, -0.02, 0.5], 4), (-1, [0, 0.3, 0.18, 0.01, -0.5], 4)],
)
def test_a_scripted_crash_brings_the_margin_call_on_its_bar(weight, moves, bar):
    prices = prices_from(moves)
    targets, free = pd.DataFrame({"S0": [weight]}, prices.index[:1]), mofin.Costs.none()
    result = mofin.backtest(prices, targets, costs=free, capital=100, margin=DebtMargin())
    assert result.events[["date", "kind"]].to_numpy().tolist() == [
        [prices.index[bar], "margin call"]
    ]
    assert result.shares["S0"].iloc[bar - 1 :].tolist() == [weight, 0, 0]
    assert result.equity.iloc[-1] == pytest.approx(100 + weight * (prices["S0"].iloc[bar] - 100))
    assert mofin.backtest(prices, targets, costs=free).events.empty


def test_a_rolling_strategy_brings_its_own_margin():
    prices = random_prices(0, 130, 3).mul(1.004 ** np.arange(131), axis=0)
    prices.iloc[110:] *= 0.55
    limits = Constraints(margin=DebtMargin())
    strategy = Rebalance(
        "intervals", choose="return_high", constraints=limits, lookback=100, every=20, **QUICK
    )
    result = mofin.backtest(prices, strategy)
    assert result.events["date"].tolist() == [prices.index[110]]
    assert result.weights.sum(axis=1).iloc[[1, 10]].gt(0.01).tolist() == [True, False]


def test_orders_follow_a_margin_call_and_never_open_beyond_the_initial_margin():
    prices = prices_from([0.01, 0.02] * 12 + [-0.05, -0.3, 0.01])
    limits = Constraints(max_weight=3, margin=DebtMargin())
    strategy = Rebalance(choose="return", constraints=limits, lookback=10, every=10, **QUICK)
    before, after = (mofin.orders(x, strategy, cash=1e6) for x in (prices.iloc[:-2], prices))
    assert 2.99 < before["weight"].item() <= 3
    assert after.empty
    assert "A margin call" in " ".join(after.attrs["notes"])


@pytest.mark.parametrize(("wanted", "held"), [(8, 3), (-4, -2), (2.5, 2.5)])
def test_targets_are_scaled_to_the_initial_margin(wanted, held):
    prices = prices_from([0, 0, 0])
    result = mofin.backtest(prices, {"S0": wanted}, costs=mofin.Costs.none(), margin=DebtMargin())
    assert result.weights["S0"].iloc[-1] == pytest.approx(held)
    assert ("scaled down" in " ".join(result.notes)) == (wanted != held)


def test_a_call_cancels_the_target_of_its_bar_and_ends_tagged_positions():
    prices = prices_from([0, 0, -0.2, 0, 0])
    targets = pd.DataFrame({"S0": 3}, prices.index[[0, 2]])

    class Tagged(mofin.Strategy):
        def decide(self, past, book):
            if len(past) == 1:
                return mofin.Order({"S0": 30_000}, tag="a")
            return [mofin.Close(tag) for tag in book.positions] if len(past) == 5 else None

    for strategy in (targets, Tagged()):
        shares = mofin.backtest(prices, strategy, margin=DebtMargin()).shares["S0"]
        assert shares.ne(0).tolist() == [False, True, True, False, False, False]


def test_on_margin_no_knee_is_cash_and_something_must_reward_investing(stocks):
    borrowing = Constraints(margin=DebtMargin())
    front = mofin.frontier(stocks, "intervals", constraints=borrowing, **QUICK)
    assert (front.knees().abs().sum(axis=1) > 0.1).all()
    with pytest.raises(ValueError, match="would be cash"):
        mofin.frontier(stocks, "sharpe,cvar", constraints=borrowing)


@pytest.mark.parametrize(
    "options",
    [
        {"objectives": "fuzzy", "constraints": Constraints(max_assets=2, min_position=0.1)},
        {"objectives": "trapezoid_return,trapezoid_risk", "goals": {"trapezoid_risk": 0.01}},
        {
            "objectives": "intervals",
            "constraints": Constraints(min_weight=-1, margin=DebtMargin()),
            "choose": "knee:2/3",
        },
        {"objectives": "wealth,variance,skewness", "forecast": mofin.Forecast(periods=2, step=3)},
    ],
    ids=["fuzzy", "goals", "margin", "forecast"],
)
def test_no_strategy_looks_ahead(options):
    prices, strategy = (
        random_prices(1, 130, 4),
        Rebalance(lookback=100, every=20, points=8, effort=0.02, **options),
    )
    assert not mofin.backtest(prices, strategy).trades.empty
    assert mofin.check_lookahead(prices, strategy, cuts=1)


def test_a_call_ends_a_pairs_round_trip_and_names_its_trades():
    market = mofin.load("sample:stocks", start="2015")
    rules = {"leverage": 6, "formation": 90, "trading": 252, "entry": 1, "stop": None}
    result = mofin.backtest(
        market, mofin.pairs.Trader(baskets=[("XOM", "CVX")], **rules), margin=DebtMargin()
    )
    called = result.events.query("kind == 'margin call'")["date"].tolist()
    assert called
    assert result.round_trips.query("reason == 'margin call'")["closed"].tolist() == called
    held = mofin.backtest(prices_from([0, 0, -0.2]), {"S0": 3}, margin=DebtMargin())
    assert held.trades["reason"].tolist() == ["rebalance", "margin call"]


@pytest.mark.parametrize(("long", "short"), [(0.5, 0.5), (0.4, 0.8), (0.9, 0.35)])
def test_a_frontier_keeps_and_uses_regulation_t(stocks, long, short):
    limits = Constraints(min_weight=-1, margin=mofin.Margin(long, short))
    weights = mofin.frontier(stocks, "return,volatility", constraints=limits, **QUICK).solutions
    used = long * weights.clip(lower=0).sum(axis=1) - short * weights.clip(upper=0).sum(axis=1)
    assert 0.95 < used.max() <= 1 + 1e-8
