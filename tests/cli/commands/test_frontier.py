import json
from pathlib import Path

import pandas as pd
import pytest

import mofin
from tests.helpers import random_prices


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


def test_stability_is_measured_for_a_search_on_request(run):
    line = "frontier sample:stocks --start 2018 --objectives return,value_at_risk --effort 0.02"
    assert "Add --stability" in run(line)
    document = json.loads(run(f"{line} --stability --json --out run"))
    table = mofin.Front.load("run").stability()
    assert document["stability"]["moved"] == table.attrs["moved"] > 0
    assert document["stability"]["weights"] == table.to_dict("index")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("AAA --objectives return,var", "'variance' or 'value_at_risk'"),
        ("AAA --stability --forecast ridge", "cannot judge a --forecast"),
        ("AAA --forecast ridge --cost-bps 70 --no-costs", "all of the cost"),
        ("AAA --forecast ridge --cost-bps 5 --commission-bps 20", "all of the cost"),
        ("AAA --forecast ridge --cost-bps 70 --slippage-bps 30", "all of the cost"),
        ("AAA --capital 5000", "--capital needs --impact"),
        ("AAA --choose sharp", "Unknown rule 'sharp'"),
        ("AAA --choose knee --row 3", "but not both"),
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


def test_it_shows_what_to_expect_and_chooses_the_balanced_portfolio(run, stocks):
    front = mofin.frontier(stocks, points=20)
    row = front.choose("balanced").name
    command = "frontier sample:stocks --start 2018 --points 20"
    printed = run(command)
    assert f"Chosen by balanced: portfolio {row}" in printed
    assert f"Expected: return of {front.expected['return'][row]:.2%}" in printed
    for words in ("Expected volatility, yearly", "risk parity", "Risk-free rate: 0.00% (assumed)"):
        assert words in printed

    document = json.loads(run(f"{command} --choose sharpe --json"))
    assert (document["rule"], document["chosen"]["row"]) == ("sharpe", front.choose("sharpe").name)
    pd.testing.assert_frame_equal(pd.DataFrame(document["expected"]), front.expected)
    assert list(document["landmarks"]["weights"]) == list(mofin.portfolio.OPTIMIZERS)
    assert "Chosen by row: portfolio 7" in run(f"{command} --row 7")
