import json
from pathlib import Path

import pandas as pd
import pytest

import mofin

SOURCE = "sample:stocks --tickers AAPL,KO,PEP,XOM"


def test_a_saved_backtest_is_attributed(run):
    Path("groups.csv").write_text("ticker,sector\nAAPL,Tech\nKO,Staples\nPEP,Staples\n")
    line = f"backtest {SOURCE} --start 2022 --strategy equal-weight --benchmark KO --out run"
    assert "Information ratio" in run(line)
    lines = json.loads(run("attribute run --groups groups.csv --json"))["lines"]
    result = mofin.Backtest.load("run")
    lead = (result.equity.iloc[-1] - result.baselines["KO (benchmark)"].iloc[-1]) / 1e6
    assert sum(line["active"] for line in lines) == pytest.approx(lead)
    assert "against equal weight" in run("attribute run --against equal_weight --out why")
    assert Path("why/attribution.csv").is_file()
    assert "for a frontier" in run("attribute run --row 1", status=2)
    assert "2020-03-31" in run("stress run sample:stocks --period 2020-03")


def test_a_saved_frontier_is_attributed_and_stressed(run, stocks):
    run(f"frontier {SOURCE} --start 2022 --points 3 --factors 2 --out run")
    front = mofin.Front.load("run")
    lines = json.loads(run("attribute run --row 1 --by factor --json"))["lines"]
    assert sum(line["contribution"] for line in lines) == pytest.approx(
        front.scores["volatility"][1]
    )
    assert "PC1=-10%" in run("stress run --shock PC1=-10%")
    run("stress run sample:stocks --row 1 --period covid=2020-02-19..2020-03-23 --out lost")
    moves = stocks.close.loc["2020-03-23"] / stocks.close.loc["2020-02-19"] - 1
    lost = pd.read_csv("lost/stress.csv", index_col=0).loc["covid", "return"]
    assert lost == pytest.approx((front.solutions.loc[1] * moves).sum())
    assert "needs prices" in run("stress run --period 2020", status=2)


def test_a_file_of_weights_is_stressed(run):
    Path("mine.csv").write_text("ticker,weight\nKO,50%\nPEP,50%\n")
    line = "stress mine.csv sample:stocks --shock KO=-20% --json"
    assert json.loads(run(f"{line} --no-spread"))["scenarios"][0]["return"] == pytest.approx(-0.1)
    assert json.loads(run(line))["scenarios"][0]["return"] < -0.14


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--shock KO=-5% --end 2020", "--end needs a SOURCE"),
        ("--shock KO=-5% --unpriced flat", "--unpriced needs a --period"),
        ("sample:stocks --period 2020 --no-spread", "--no-spread needs a --shock"),
        ("sample:stocks --period 2020 --covariance sample", "Estimates need a --shock"),
        ("sample:stocks --period a=2020 --period a=2021", "--period names a twice"),
    ],
)
def test_stress_refuses_what_it_would_ignore(run, stocks, flags, said):
    mofin.frontier(stocks, points=3).save("run")
    assert said in run(f"stress run {flags}", status=2)
