"""What a run trades is kept in its result, or the orders are refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import Note, NoteKind
from mofin.portfolio import BuyAndHold, ConstantMix, EqualWeight, Rebalance
from mofin.workflows import RunRecord, SavedRun, save_backtest, save_front

RELEASED = Path(__file__).parents[2] / "compatibility" / "format_1"
CASH = 1e6


@pytest.fixture(scope="module")
def market(stocks):
    return stocks.between("2022-01-03", "2022-08-01").select(["AAPL", "KO", "PEP", "XOM"])


def shares(trades):
    assert len(trades)
    return trades["shares"].to_dict()


def without_record(folder, kind):
    (folder / "run.json").unlink()


def checked_out_on_windows(folder, kind):
    for path in folder.iterdir():
        if path.suffix != ".npz":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


def saved_again(folder, kind):
    kind.load(folder).save(folder)


def saved_elsewhere(folder, kind):
    result = kind.load(folder)
    shutil.rmtree(folder)
    result.save(folder)


MISHAPS = [without_record, checked_out_on_windows, saved_again, saved_elsewhere]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_front_keeps_its_choice(market, tmp_path, mishap):
    front = mofin.frontier(market, "return,cvar", points=6)
    save_front(tmp_path, front, RunRecord.of(market), front.choose("return"))
    assert front.chosen is None
    mishap(tmp_path, mofin.Front)
    assert list(shares(SavedRun.open(tmp_path).orders(market, cash=CASH))) == ["XOM"]


@pytest.mark.slow
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_backtest_keeps_its_benchmark_and_its_rates(market, tmp_path, mishap):
    rates = pd.Series(np.linspace(0.1, 0.4, len(market)), market.dates)
    own = market.replace(risk_free=rates, risk_free_kind="fraction", benchmark="KO")
    strategy = Rebalance("sharpe,tracking_error", lookback=100, points=8, effort=0.05)
    expected = shares(mofin.orders(own, strategy, cash=CASH))
    for lacking in ({"risk_free": 0.0}, {"benchmark": None}):
        assert shares(mofin.orders(own.replace(**lacking), strategy, cash=CASH)) != expected
    save_backtest(tmp_path, mofin.backtest(own, strategy), RunRecord.of(own))
    mishap(tmp_path, mofin.Backtest)
    assert shares(SavedRun.open(tmp_path).orders(market.close, cash=CASH)) == expected


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("name", ["command_rebalance", "command_train", "command_train_frontier"])
def test_runs_of_the_first_release_keep_their_orders(stocks, tmp_path, name, mishap):
    is_agent = "train" in name
    prices = mofin.load(RELEASED / "made_up.csv") if is_agent else stocks
    prices = prices.between(None, "2022-08-01")
    kind = mofin.Backtest
    if is_agent:
        kind = mofin.Front if "frontier" in name else mofin.rl.Agent
    folder = shutil.copytree(RELEASED / name, tmp_path / name)
    mishap(folder, kind)
    found, expected = (
        SavedRun.open(x).orders(prices, cash=CASH) for x in (folder, RELEASED / name)
    )
    assert shares(found) == shares(expected)


@pytest.fixture(scope="module")
def trained(stocks):
    own = stocks.between("2021").select(["KO", "XOM"]).replace(risk_free=0.04, periods_per_year=250)
    return own, mofin.rl.train(own, method="direct", window=3, steps=2000)


@pytest.mark.parametrize("mishap", MISHAPS)
def test_an_agent_keeps_its_rate_and_its_size_of_bar(trained, tmp_path, mishap):
    own, agent = trained
    expected = agent.test(own)
    save_backtest(tmp_path, expected, RunRecord.of(own), agent=agent)
    mishap(tmp_path, mofin.rl.Agent)
    run = SavedRun.open(tmp_path)
    pd.testing.assert_series_equal(run.evaluate(own.close).summary(), expected.summary())
    with pytest.raises(mofin.DataError, match="these are weekly"):
        run.evaluate(own.close.iloc[::5])


def test_an_agent_is_followed_after_its_test_is_saved_again(trained, tmp_path):
    own, agent = trained
    save_backtest(tmp_path, agent.test(own), RunRecord.of(own), agent=agent)
    saved_again(tmp_path, mofin.Backtest)
    assert SavedRun.open(tmp_path).description == agent.describe()
    mofin.backtest(own, EqualWeight()).save(tmp_path)
    assert isinstance(SavedRun.open(tmp_path).strategy, EqualWeight)


def test_a_backtest_of_the_first_release_gets_its_benchmark_back(market):
    own = market.replace(risk_free=0.03, benchmark="XOM")
    as_released = {"choose": "knee", "estimates": "historical"}
    strategy = Rebalance(["sharpe", "tracking_error"], lookback=63, effort=0.05, **as_released)
    trades = SavedRun.open(RELEASED / "rebalance_with_rates").orders(market.close, cash=CASH)
    assert shares(trades) == shares(mofin.orders(own, strategy, cash=CASH))


def test_rates_that_have_run_out_go_on_at_their_last_level(market, tmp_path):
    earlier = market.between(None, "2022-05")
    rates = pd.Series([0.0, 0.5], pd.to_datetime(["2022-01-01", "2022-03-01"]))
    strategy = BuyAndHold({"KO": 0.5})
    mofin.backtest(earlier.replace(risk_free=rates, risk_free_kind="fraction"), strategy).save(
        tmp_path
    )
    trades = SavedRun.open(tmp_path).orders(market, cash=CASH)
    assert shares(trades) == shares(
        mofin.orders(
            market.replace(risk_free=rates, risk_free_kind="fraction"), strategy, cash=CASH
        )
    )
    assert shares(trades) != shares(mofin.orders(market, strategy, cash=CASH))
    assert any("until 2022-05-31" in note and "50.00%" in note for note in trades.attrs["notes"])


@pytest.mark.parametrize("given", [["KO"], ["KO", "CASH"]])
def test_a_cash_fund_is_kept_with_or_without_its_prices(market, tmp_path, given):
    prices = market.close.assign(CASH=100 * 1.001 ** np.arange(len(market)))
    own = mofin.load(prices, risk_free="CASH").select(["KO"])
    mofin.backtest(own, BuyAndHold({"KO": 0.5})).save(tmp_path)
    run = SavedRun.open(tmp_path)
    assert run.data_settings.risk_free == "CASH"
    growth = prices.iloc[-1] / prices.iloc[1]
    weight = growth["KO"] / (growth["KO"] + growth["CASH"])
    assert run.orders(prices[given], cash=CASH)["weight"]["KO"] == pytest.approx(weight, abs=0.001)


def test_an_outside_benchmark_is_asked_for_only_if_it_decides(market, tmp_path):
    own = market.replace(benchmark="AAPL").select(["KO", "PEP"])
    for strategy in (EqualWeight(), Rebalance(lookback=63, points=4)):
        save_backtest(tmp_path, mofin.backtest(own, strategy), RunRecord.of(own))
        trades = SavedRun.open(tmp_path).orders(own.close, cash=CASH)
        assert shares(trades) == shares(mofin.orders(own, strategy, cash=CASH))
    tracker = Rebalance("return,tracking_error", lookback=63, points=4)
    mofin.backtest(own, tracker).save(tmp_path)
    with pytest.raises(mofin.DataError, match="measured against AAPL, which this data lacks"):
        SavedRun.open(tmp_path).orders(own.close, cash=CASH)
    trades = SavedRun.open(tmp_path).orders(market.close, cash=CASH)
    assert shares(trades) == shares(mofin.orders(own, tracker, cash=CASH))


def test_a_frontier_s_orders_set_aside_its_costs(market, tmp_path):
    mofin.frontier(market, points=3, costs=mofin.Costs(100, 100)).save(tmp_path)
    trades = SavedRun.open(tmp_path).orders(market, cash=CASH)
    assert trades.attrs["cash"] == pytest.approx(CASH - 1.02 * trades["value"].sum())


def test_a_result_that_is_saved_again_never_displaces_the_folder_s_run(market, tmp_path):
    mofin.frontier(market, points=3).save(tmp_path)
    save_backtest(tmp_path, mofin.backtest(market, EqualWeight()), RunRecord.of(market))
    assert isinstance(SavedRun.open(tmp_path).strategy, EqualWeight)
    saved_again(tmp_path, mofin.Front)
    with pytest.raises(mofin.DataError, match="not certain which to follow"):
        SavedRun.open(tmp_path)


def test_an_open_run_is_not_changed_by_a_later_save(market, tmp_path):
    mofin.backtest(market, EqualWeight()).save(tmp_path)
    run = SavedRun.open(tmp_path)
    mofin.backtest(market, BuyAndHold()).save(tmp_path)
    assert isinstance(run.strategy, EqualWeight)


@pytest.mark.parametrize("stated", [None, 250])
def test_bars_of_another_size_are_refused(stocks, tmp_path, stated):
    daily = stocks.close.loc["2020":, ["KO", "PEP"]]
    sizes = {"daily": daily, "weekly": daily.iloc[::5], "monthly": daily.resample("ME").last()}
    sizes["60-minute"] = daily.set_axis(pd.date_range("2022-01-03", periods=len(daily), freq="h"))
    for made, prices in sizes.items():
        mofin.backtest(mofin.load(prices, periods_per_year=stated), EqualWeight()).save(tmp_path)
        run = SavedRun.open(tmp_path)
        assert len(run.orders(prices, cash=CASH)) == 2
        for given in set(sizes) - {made}:
            if "60-minute" not in (made, given) or made == "daily":
                with pytest.raises(mofin.DataError, match=f"on {made} bars, and these are {given}"):
                    run.orders(sizes[given], cash=CASH)


def test_a_weekend_is_not_a_size_of_bar(market, tmp_path):
    mofin.backtest(market, EqualWeight()).save(tmp_path)
    assert len(SavedRun.open(tmp_path).orders(market.between("2022-07-29"), cash=CASH)) == 4


@pytest.mark.parametrize("name", ["equal_weight", "command_train", "command_train_frontier"])
def test_runs_of_the_first_release_refuse_them_too(stocks, name):
    prices = (mofin.load(RELEASED / "made_up.csv") if "train" in name else stocks).close
    run = SavedRun.open(RELEASED / name)
    with pytest.raises(mofin.DataError, match="on daily bars, and these are weekly"):
        run.orders(prices.iloc[::5], cash=CASH)
    if "train" in name:
        with pytest.raises(mofin.DataError, match="on daily bars, and these are weekly"):
            run.evaluate(prices.iloc[::5])


def test_orders_repeat_the_cautions_of_their_run_once_each(market, tmp_path):
    notes = [Note(kind.value, kind) for kind in NoteKind]
    for result in (mofin.frontier(market, points=3), mofin.backtest(market, EqualWeight())):
        result.notes += [*notes, *notes, "my own"]
        result.save(tmp_path)
        found = SavedRun.open(tmp_path).orders(market, cash=CASH).attrs["notes"]
        repeated = [note for note in found if note in [*notes, "my own"]]
        assert repeated == ["data", "exclusion", "hindsight", "unspecified", "my own"]
        assert found.count(market.notes[0]) == 1


def test_orders_tell_of_a_ruin(stocks, tmp_path):
    market = stocks.between("2020-01", "2020-06").select(["XOM"])
    result = mofin.backtest(market, ConstantMix({"XOM": 9}))
    assert result.ruined
    result.save(tmp_path)
    later = stocks.between("2022-01", "2022-02-01")
    notes = SavedRun.open(tmp_path).orders(later, cash=CASH).attrs["notes"]
    assert sum(f"ruined on {result.equity.index[-1]:%Y-%m-%d}" in note for note in notes) == 1


DAMAGE = [b"", b"[]", b"[1, 2]", b"7", b"null", b'"text"', b"{}", b"\xff\x00", b"[" * 100_000, None]


@pytest.mark.parametrize("content", DAMAGE, ids=range(len(DAMAGE)))
@pytest.mark.parametrize("pattern", ["run.json", "front.json", "*.npz", ".mofin-files"])
def test_a_damaged_file_is_named(tmp_path, pattern, content):
    folder = shutil.copytree(RELEASED / "command_frontier", tmp_path / "run")
    (path,) = folder.glob(pattern)
    if pattern == ".mofin-files" and content == b"{}":
        content = json.dumps({"front": [1]}).encode()
    path.write_bytes(path.read_bytes()[:99] if content is None else content)
    is_read_by_saves = pattern == ".mofin-files"
    with pytest.raises(mofin.DataError, match=path.name):
        saved_again(folder, mofin.Front) if is_read_by_saves else SavedRun.open(folder)
