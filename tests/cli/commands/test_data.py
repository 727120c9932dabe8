import csv
import json
from pathlib import Path

import numpy as np
import pytest

import mofin
from tests.helpers import random_prices

TEXTS = ["=1+1", "<img src=x onerror=alert(1)>", "[red]a[/red]\x1b[2J", "@A%{x}"]


@pytest.fixture
def flawed(run):
    prices = random_prices(assets=7)
    prices.iloc[100:, 0] /= 4
    prices.iloc[120:, 1] *= 100
    prices.iloc[50:70, 2] = prices.iloc[50, 2]
    prices["S4"] = prices["S3"] * 2
    again = prices.iloc[[30]].assign(S5=1.0)
    Path("flawed.csv").write_text(prices.to_csv() + again.to_csv(header=False))
    return prices


def test_planted_flaws_are_found_on_their_dates_and_nothing_else_is(run, flawed):
    document = json.loads(run("data flawed.csv --json"))
    found = {(x["ticker"], x["kind"], x["date"][:10]) for x in document["oddities"]}
    planted = [
        ("S0", "split", 100),
        ("S1", "unit change", 120),
        ("S2", "stale", 50),
        ("S4", "duplicate", 0),
        ("S5", "conflict", 30),
    ]
    assert found == {
        (ticker, kind, f"{flawed.index[bar]:%Y-%m-%d}") for ticker, kind, bar in planted
    }
    assert document["coverage"][0] | {"ticker": "S5", "holes": 1} == document["coverage"][0]
    shown = run("data flawed.csv --out checked")
    assert all(x in shown for x in ("a column per ticker", "daily bars", "4 for 1"))
    assert mofin.load("checked/prices.csv", units="repair").close.shape == flawed.shape


def test_other_commands_say_so_in_a_line(run, flawed):
    assert "--repeats last" in run("frontier flawed.csv", status=2)
    assert "--units repair" in run("frontier flawed.csv --repeats first", status=2)
    for command in ("frontier", "backtest --strategy equal-weight", "pairs scan"):
        moves, others = [
            x
            for x in run(f"{command} flawed.csv --repeats first --units repair").splitlines()
            if "may be wrong" in x
        ]
        assert "split in S0" in moves
        assert "stale in S2" in others
    assert "may be wrong" not in run(
        "frontier flawed.csv --repeats first --units repair --tickers S3,S6"
    )


def test_known_flaws_in_real_prices(test_data):
    found = mofin.load(test_data / "sp500.csv.gz").oddities().set_index(["ticker", "kind"])
    assert "2016-07-05" in str(found.loc["DHR", "date"])
    assert ("AMCR", "stale") in found.index
    is_three_for_two = found["what"].str.contains("3 for 2")
    assert (~is_three_for_two).sum() < 20
    assert is_three_for_two.sum() < 10  # bad days, in 15 years of 501 stocks


@pytest.mark.parametrize(
    "command", ["data", "frontier", "backtest --strategy equal-weight", "pairs scan"]
)
def test_tickers_stay_text_in_terminals_pages_and_spreadsheets(run, command):
    random_prices(assets=4, tickers=TEXTS).to_csv("odd.csv")
    shown = run(f"{command} odd.csv --out run")
    assert "\x1b" not in shown
    assert "backtest" in command or "[red]a" in shown
    assert "<img src=x" not in Path("run/report.html").read_text()
    cells = {
        x for path in Path("run").glob("*.csv") for row in csv.reader(path.open()) for x in row
    }
    assert "'=1+1" in cells
    assert not np.any([cell.startswith(("=", "@")) for cell in cells])


def test_a_change_of_unit_in_a_ticker_that_is_not_kept_does_no_harm(run, flawed):
    assert "unit" not in run("frontier flawed.csv --repeats first --tickers S3,S6")
    assert "--units repair" in run("frontier flawed.csv --repeats first --tickers S1,S6", status=2)
