import os
from pathlib import Path

import pandas as pd
import pytest

import mofin
from mofin.portfolio import BuyAndHold, ConstantMix, EqualWeight, Rebalance
from mofin.workflows import NotAFrontError, RunRecord, SavedRun, save_backtest, save_front

RELEASED = Path(__file__).parents[2] / "compatibility" / "format_1"
TICKERS = ["AAPL", "KO", "PEP", "XOM"]
CASH = 1e6


@pytest.fixture(scope="module")
def market(stocks):
    """It ends on the first bar of a month, when monthly strategies decide."""
    return stocks.between("2022-01-03", "2022-08-01").select(TICKERS)


@pytest.fixture(scope="module")
def front(market):
    return mofin.frontier(market, "return,cvar", points=6)


def assert_same_shares(trades, expected):
    assert trades["shares"].to_dict() == expected["shares"].to_dict() != {}


def test_a_front_is_followed_at_the_row_that_its_run_chose(market, front, tmp_path):
    knee = front.choose("knee")
    assert knee.name != front.choose().name
    save_front(tmp_path, front, RunRecord.of(market), knee)
    run = SavedRun.open(tmp_path)
    assert run.description.startswith(f"portfolio {knee.name} of")
    assert_same_shares(run.orders(market, cash=CASH), mofin.orders(market, knee, cash=CASH))


@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"rule": "return"},
        {"rule": "return", "limits": {"cvar": 0.035}},
        {"preference": {"return": 1, "cvar": 9}},
        {"goals": {"return": 0.3}},
    ],
)
def test_another_row_is_chosen_as_the_front_would(front, tmp_path, choice):
    front.save(tmp_path)
    expected = front.choose(**choice)
    assert SavedRun.open(tmp_path, **choice).strategy.to_dict() == expected[expected != 0].to_dict()


def test_a_row_is_asked_for_by_its_label(market, front, tmp_path):
    save_front(tmp_path, front, RunRecord.of(market), chosen=3)
    assert SavedRun.open(tmp_path).strategy.name == 3
    assert SavedRun.open(tmp_path, row=0).strategy.name == 0
    with pytest.raises(ValueError, match="no row 99"):
        SavedRun.open(tmp_path, row=99).orders(market, cash=CASH)
    with pytest.raises(ValueError, match="not both"):
        SavedRun.open(tmp_path, "cvar", row=0)


def test_a_record_lapses_when_its_result_is_replaced(market, front, tmp_path):
    save_front(tmp_path, front, RunRecord.of(market), chosen=3)
    assert SavedRun.open(tmp_path).record.chosen_row == 3
    other = mofin.frontier(market, points=5)
    other.save(tmp_path)
    run = SavedRun.open(tmp_path)
    assert run.record is None
    assert run.strategy.name == other.choose().name != 3


def test_of_two_results_without_a_record_the_later_is_followed(market, front, tmp_path):
    front.save(tmp_path)
    mofin.backtest(market, EqualWeight()).save(tmp_path)
    os.utime(tmp_path / "backtest.json", (0, 0))  # as a checkout may leave it
    assert isinstance(SavedRun.open(tmp_path).strategy, EqualWeight)
    front.save(tmp_path)
    os.utime(tmp_path / "front.json", (0, 0))
    assert isinstance(SavedRun.open(tmp_path).strategy, pd.Series)
    (tmp_path / ".mofin-files").unlink()
    with pytest.raises(mofin.DataError, match="not certain which to follow"):
        SavedRun.open(tmp_path)


def assert_three_times_equity(trades):
    """Half of a debt D must be equity, so D is 2 and the positions are 3."""
    assert trades["weight"].to_dict() == pytest.approx({"KO": 1.5, "PEP": 1.5}, abs=0.001)


def test_orders_keep_to_the_margin_of_the_backtest(market, tmp_path):
    mix = ConstantMix({"KO": 2.5, "PEP": 2.5})
    mofin.backtest(market.between(None, "2022-06"), mix, margin=mofin.DebtMargin()).save(tmp_path)
    assert_three_times_equity(SavedRun.open(tmp_path).orders(market, cash=CASH))


def test_so_do_those_of_a_backtest_that_the_first_release_saved(market):
    run = SavedRun.open(RELEASED / "constant_mix_on_margin")
    assert_three_times_equity(run.orders(market, cash=CASH))


def test_orders_set_aside_the_costs_of_the_backtest(market, tmp_path):
    mofin.backtest(market, EqualWeight(), costs=mofin.Costs(100, 100)).save(tmp_path)
    trades = SavedRun.open(tmp_path).orders(market, cash=CASH)
    assert trades.attrs["cash"] == pytest.approx(CASH - 1.02 * trades["value"].sum())


def test_orders_keep_to_the_delisting_rule_of_the_backtest(market, tmp_path):
    prices = market.close.copy()
    prices.iloc[-3:, 0] = float("nan")
    for delist_after in (2, 8):
        result = mofin.backtest(prices, EqualWeight(), delist_after=delist_after)
        result.save(tmp_path / str(delist_after))
    account = {"holdings": {"AAPL": 10}, "cash": CASH}
    assert "KO" in SavedRun.open(tmp_path / "8").orders(prices, **account).index
    trades = SavedRun.open(tmp_path / "2").orders(prices, **account)
    assert "You hold AAPL" in " ".join(trades.attrs["notes"])


def test_plain_prices_take_the_benchmark_of_the_run(market, tmp_path):
    own = mofin.load(market, benchmark="XOM", risk_free=0.03)
    strategy = Rebalance("return,tracking_error", choose="tracking_error", lookback=63, points=4)
    save_backtest(tmp_path, mofin.backtest(own, strategy), RunRecord.of(own))
    run = SavedRun.open(tmp_path)
    assert (run.data_settings.benchmark, run.data_settings.risk_free) == ("XOM", 0.03)
    assert run.orders(market.close, cash=CASH)["weight"]["XOM"] > 0.99
    # Without it, the benchmark is equal weight.
    weights = run.orders(market.close, cash=CASH, inherit_settings=False)["weight"]
    assert weights.tolist() == pytest.approx([0.25] * 4, abs=0.01)


def test_what_would_change_the_strategy_is_refused(market, tmp_path):
    mofin.backtest(market.select(["KO", "PEP"]), BuyAndHold()).save(tmp_path)
    run = SavedRun.open(tmp_path)
    assert set(run.orders(market, cash=CASH).index) == {"KO", "PEP"}
    with pytest.raises(mofin.DataError, match="lacks: PEP"):
        run.orders(market.select(["KO"]), cash=CASH)
    with pytest.raises(mofin.DataError, match="knows nothing of XOM"):
        run.orders(market, holdings={"XOM": 5}, cash=CASH)
    with pytest.raises(mofin.DataError, match="depends on its start"):
        run.orders(market.between("2022-03"), cash=CASH)
    with pytest.raises(NotAFrontError):
        SavedRun.open(tmp_path, row=0).orders(market, cash=CASH)


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("nothing", "no saved frontier, backtest or agent"),
        ("pairs_search", "holds baskets, with no rule to trade them. Save a backtest."),
        ("own_strategy", "your own code.*in Python"),
        ("allocator_over_strategies", "no shares to order"),
    ],
)
def test_a_run_with_nothing_to_trade_says_why(market, folder, message):
    with pytest.raises(mofin.DataError, match=message):
        SavedRun.open(RELEASED / folder).orders(market, cash=CASH)


def test_only_an_agent_is_evaluated(market):
    with pytest.raises(mofin.DataError, match="holds portfolios, and no agents"):
        SavedRun.open(RELEASED / "frontier").evaluate(market)


@pytest.fixture(scope="module")
def made_up():
    return mofin.load(RELEASED / "made_up.csv", end="2022-08-17").select(["A1", "B1"])


def test_an_agent_is_evaluated_with_the_rate_of_its_run(made_up):
    folder = RELEASED / "command_train"
    expected = mofin.rl.Agent.load(folder).test(mofin.load(made_up, risk_free=0.02), delay=2)
    result = SavedRun.open(folder).evaluate(made_up, delay=2)
    pd.testing.assert_series_equal(result.summary(), expected.summary())


def test_an_agent_takes_a_preference_and_later_features(made_up):
    folder = RELEASED / "command_train_with_features"
    features = made_up.close["A1"].pct_change(5).fillna(0).round(4).to_frame("momentum")
    agent = mofin.rl.Agent.load(folder).with_preference([0.9, 0.1]).with_features(features)
    run = SavedRun.open(folder, preference={"variance": 0.1}, features=features)
    assert_same_shares(run.orders(made_up, cash=CASH), mofin.orders(made_up, agent, cash=CASH))
    with pytest.raises(NotAFrontError):
        SavedRun.open(folder, "knee").evaluate(made_up)


def test_a_front_of_agents_gives_the_agent_of_a_row():
    folder = RELEASED / "command_train_frontier"
    front = mofin.Front.load(folder)
    for choice, row in (({}, front.choose("log_return").name), ({"row": 0}, 0)):
        preference = SavedRun.open(folder, **choice).agent.preference
        assert list(preference) == pytest.approx(front.solutions.loc[row].tolist())


def test_a_ticker_that_the_data_has_dropped_is_one_that_cannot_trade(market, tmp_path):
    mofin.backtest(market, EqualWeight()).save(tmp_path)
    rest = market.close.iloc[:, 1:]
    tables = {"members": rest.notna(), "signals": {"size": rest}}
    for extras in ({}, tables):
        trades = SavedRun.open(tmp_path).orders(
            mofin.load(rest, missing="drop", **extras), cash=CASH
        )
        assert sorted(trades.index) == sorted(rest.columns)
        assert any(f"lacks {market.tickers[0]}" in note for note in trades.attrs["notes"])
    with pytest.raises(mofin.DataError, match="this data lacks"):
        SavedRun.open(tmp_path).orders(mofin.load(rest.add_suffix("X"), missing="drop"), cash=CASH)
