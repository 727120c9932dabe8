import html
import json
from pathlib import Path

import pandas as pd
import pytest

import mofin

SOURCE = "sample:stocks --start 2018"


def test_orders_follow_the_point_that_was_chosen(run, stocks):
    assert "Holdout return, yearly" in run(
        f"frontier {SOURCE} --choose return --holdout 25% --out run"
    )
    best = mofin.Front.load("run").choose("return").idxmax()
    assert [
        x["ticker"] for x in json.loads(run(f"orders run {SOURCE} --cash 9000 --json"))["orders"]
    ] == [best]
    assert run(f"orders run {SOURCE} --cash 90000 --choose volatility --out next").count("buy") > 3
    assert len(pd.read_csv("next/orders.csv")) > 3


def test_orders_follow_the_balanced_portfolio_or_any_other_that_is_asked_for(run, stocks):
    front = mofin.frontier(stocks, points=20)
    front.save("run")
    rows = {
        "": front.choose("balanced").name,
        "--choose knee": front.choose("knee").name,
        "--choose sharpe": (front.scores["return"] / front.scores["volatility"]).idxmax(),
        "--row 0": 0,
        "--row 7": 7,
    }
    assert len(set(rows.values())) == len(rows)
    for flags, row in rows.items():
        assert f"portfolio {row} of" in run(f"orders run {SOURCE} --cash 9000 {flags}")
    assert "no row 20" in run(f"orders run {SOURCE} --cash 9000 --row 20", status=2)


def test_orders_notice_data_that_would_change_the_strategy(run):
    run(f"backtest {SOURCE} --strategy buy-and-hold --tickers KO,XOM --out run")
    assert run("orders run sample:stocks --cash 9000").count("as held since 2018-01-02") == 2
    assert "depends on its start" in run("orders run sample:stocks --start 2022 --cash 9", status=2)
    assert "lacks: XOM" in run("orders run sample:stocks --tickers KO --cash 9", status=2)


@pytest.mark.parametrize("command", ["allocate", "backtest --expanding --lookback 252"])
def test_orders_ignore_bars_from_before_the_run_and_need_all_of_its_own(run, command):
    run(f"{command} sample:stocks --start 2021 --every quarter --out run")
    asked = "orders run sample:stocks --cash 100000 --json"
    assert run(f"{asked} --start 2015") == run(f"{asked} --start 2021")
    assert "depends on its start" in run(f"{asked} --start 2021-03", status=2)


def test_orders_keep_to_the_margin_of_a_saved_backtest(run, stocks):
    mix = mofin.portfolio.ConstantMix({"KO": 2.5, "PEP": 2.5})
    mofin.backtest(stocks, mix, margin=mofin.DebtMargin()).save("run")
    # On the first bar of a month the mix goes back to its targets.
    printed = json.loads(run(f"orders run {SOURCE} --end 2022-12-01 --cash 1e6 --json"))
    assert [order["weight"] for order in printed["orders"]] == pytest.approx([1.5, 1.5], abs=0.001)


def test_a_choice_that_a_backtest_cannot_take_is_named_by_its_flags(run):
    run(f"backtest {SOURCE} --strategy equal-weight --out run")
    assert "--prefer and --goal are for a frontier" in run(f"orders run {SOURCE} --choose knee", 2)
    assert "is a backtest, and not an agent" in run(f"evaluate run {SOURCE}", status=2)


def test_orders_read_prices_as_the_run_did_unless_told_otherwise(run):
    source = "sample:stocks --start 2021 --tickers AAPL,KO,XOM"
    run(f"backtest {source} --strategy equal-weight --risk-free 3% --benchmark KO --out run")
    for flags, rate in (("", 0.03), ("--risk-free 1%", 0.01), ("--risk-free 0%", 0.0)):
        run(f"orders run {source} {flags} --cash 9000 --out next")
        settings = mofin.workflows.RunRecord.load("next").data_settings
        assert (settings.risk_free, settings.benchmark) == (rate, "KO")


def test_a_rate_of_zero_that_is_typed_is_meant(run):
    run(f"backtest {SOURCE} --strategy equal-weight --risk-free 3% --out run")
    run(f"orders run {SOURCE} --risk-free 0 --cash 9000 --out next")
    assert mofin.workflows.RunRecord.load("next").data_settings.risk_free == 0


def test_cautions_show_in_the_terminal_in_json_and_on_the_page(run):
    run(f"backtest {SOURCE} --strategy buy-and-hold --tickers KO,XOM --delay 0 --out run")
    Path("held.csv").write_text("ticker,shares\nKO,10\nXOM,10\n")
    line = f"orders run {SOURCE} --holdings held.csv --cash 9000"
    notes = json.loads(run(f"{line} --json"))["notes"]
    for shown in (run(f"{line} --out next"), Path("next/report.html").read_text("utf-8")):
        assert [shown.count(html.escape(note)) or shown.count(note) for note in notes] == [1] * len(
            notes
        )
    assert any("With no delay" in note for note in notes)
    assert any("prices are old" in note for note in notes)


def test_a_file_can_follow_a_run_whose_benchmark_and_rate_it_lacks(run, stocks):
    prices = stocks.close.loc["2022", ["KO", "PEP", "XOM"]]
    prices.assign(**{"^IRX": 4.0}).to_csv("all.csv")
    prices[["KO", "PEP"]].to_csv("few.csv")
    flags = "--risk-free ^IRX --benchmark XOM --tickers KO,PEP"
    run(f"backtest all.csv --strategy equal-weight {flags} --out run")
    Path("run/run.json").unlink()
    assert mofin.workflows.SavedRun.open("run").data_settings.risk_free == "^IRX"
    few, every = (json.loads(run(f"orders run {x}.csv --cash 9000 --json")) for x in ("few", "all"))
    assert few["orders"] == every["orders"] != []


def test_orders_read_a_brokers_file_and_columns_that_are_named(run):
    run(f"backtest {SOURCE} --strategy equal-weight --tickers KO,XOM --out run")
    Path("held.csv").write_text("Positions\n\nSymbol,Held,Value\nko,10,600\nCash,,75\nTotal,,675\n")
    line = f"orders run {SOURCE} --cash 9000 --json --holdings held.csv"
    assert "held.csv::ticker=LABEL,shares=LABEL" in run(line, status=2)
    printed = json.loads(run(f"{line}::shares=Held"))
    assert {order["ticker"]: order["held"] for order in printed["orders"]} == {"KO": 10, "XOM": 0}
    assert "held.csv: Left out the cash: Cash (75.00)." in printed["notes"]
