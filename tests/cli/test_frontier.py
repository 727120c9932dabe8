import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import mofin
from mofin.objectives import VOCABULARY
from tests.helpers import random_prices


def test_the_demo_writes_a_page_and_can_run_twice(run):
    run("demo --start 2019")
    printed = run("demo --start 2019")
    assert "examples only" in printed
    assert "equal weight" in printed
    page = Path("mofin-demo/report.html").read_text()
    assert all(x in page for x in ("examples only", "Pairs and baskets", "A trading agent"))


def test_the_demo_shows_what_the_commands_that_it_names_give(run):
    frontier, *backtests = json.loads(run("demo --start 2019 --json"))["jobs"]
    assert run(frontier["command"][6:]).splitlines()[-3] in frontier["finding"]
    for job in backtests:
        summary = json.loads(run(f"{job['command'][6:]} --json"))["summary"]
        assert f"{summary['cagr']:.2%} a year" in job["finding"]


def test_the_command_gives_what_python_gives(run, stocks):
    Path("sectors.csv").write_text("Symbol;GICS Sector\nAMD;Tech, chips\nLLY ;Health\n")
    printed = run(
        "frontier sample:stocks --start 2018 --objectives return,cvar --max-weight 20% --points 9 "
        "--groups sectors.csv --group-limit 'Tech, chips=:0.1' --choose return --limit cvar=3% "
        "--seed 4 --json --out run"
    )
    limits = mofin.Constraints(max_weight=0.2, groups={"AMD": "T"}, group_limits={"T": (0, 0.1)})
    front = mofin.frontier(stocks, ["return", "cvar"], points=9, constraints=limits)
    chosen = front.choose("return", limits={"cvar": 0.03})
    document = json.loads(printed)
    pd.testing.assert_frame_equal(pd.DataFrame(document["scores"]), front.scores)
    assert document["chosen"]["weights"] == pytest.approx(chosen.to_dict())
    pd.testing.assert_frame_equal(mofin.Front.load("run").solutions, front.solutions)
    assert pd.read_csv("run/chosen.csv")["weight"].tolist() == pytest.approx(chosen.tolist())
    record = json.loads(Path("run/run.json").read_text())
    assert (record["seed"], record["arguments"]["max_weight"]) == (4, "20%")
    assert record["data_hash"] == stocks.fingerprint()


def test_tickers_are_downloaded(run, yahoo):
    prices = random_prices(bars=40, assets=3, tickers=["AAA", "BRK-B", "X.TO"], start="2024-01-02")
    for ticker, close in prices.items():
        yahoo.add(ticker, close)
    document = json.loads(run("frontier aaa BRK-B X.TO --start 2024 --points 5 --json"))
    expected = mofin.frontier(prices, points=5).scores
    pd.testing.assert_frame_equal(pd.DataFrame(document["scores"]), expected, rtol=1e-5)
    assert "NOPE" in run("frontier AAA NOPE", status=2)


@pytest.mark.parametrize(
    "sources",
    [
        "price.csv",
        "prices.cvs",
        "prices",
        "price",
        "PRICES",
        "data/prices",
        "my_prices",
        "sample:stock",
        "AAA prices.csv",
    ],
)
def test_a_mistyped_file_is_never_sent_to_yahoo(run, yahoo, sources):
    random_prices().to_csv("prices.csv")
    assert "There is no" in run(f"frontier {sources}", status=2)
    assert not yahoo.asked


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("AAA --objectives return,var", "'variance' or 'value_at_risk'"),
        ("AAA --choose sharpe", "Unknown rule 'sharpe'"),
        ("AAA --max-weight lots", "--max-weight needs a number"),
        ("AAA --limit cvar", "NAME=VALUE"),
        ("AAA --group-limit Tech=0:1", "go together"),
        ("sample:stocks --max-weight 0.01", "--max-weight lets 20 assets hold only 0.2"),
        ("sample:stocks --start yesterday", "year first"),
        ("sample:stocks --limit volatility=1%", "runs from"),
        ("sample:stocks --risk-free 4", "0.04 for 4%"),
        ("sample:stocks --tickers AAPL,APPL", "Did you mean 'AAPL'"),
        ("sample:stocks --offline", "for tickers"),
        ("sample:ohlcv", "--missing drop to leave out those tickers"),
    ],
)
def test_mistakes_get_a_short_message(run, yahoo, line, message):
    printed = run(f"frontier {line}", status=2)
    assert message in printed
    assert printed.count("\n") == 1
    assert not yahoo.asked


def test_a_users_file_is_not_overwritten(run):
    Path("report.html").write_text("mine")
    assert "report.html" in run("frontier sample:stocks --out .", status=2)
    assert [path.name for path in Path().iterdir()] == ["report.html"]


def test_tickers_are_not_terminal_markup(run):
    random_prices(assets=2, tickers=["[red]A[/x]", "B\x1b[2J"]).to_csv("prices.csv")
    printed = run("frontier prices.csv")
    assert "[red]A[/x]" in printed
    assert "\x1b" not in printed


def test_objectives_lists_them_all(run):
    assert [entry["name"] for entry in json.loads(run("objectives --json"))] == list(VOCABULARY)
    assert "cvar[:level]" in run("objectives")


@pytest.mark.parametrize(
    ("code", "also_unused"),
    [
        ("import mofin, mofin.cli", {"pandas"}),
        ("import mofin; mofin.frontier(mofin.load('sample:stocks')).choose()", set()),
    ],
)
def test_heavy_libraries_wait_until_they_are_used(code, also_unused):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numba", "pymoo", "plotly", "yfinance", *also_unused} & set(loaded)
