import json
from pathlib import Path

import pandas as pd
import pytest

import mofin

SOURCE = "sample:stocks --start 2020"


@pytest.fixture
def market(stocks):
    return stocks.between("2020")


def test_scan_calibrates_by_default(run, market):
    Path("sectors.csv").write_text("ticker,sector\nKO,Food\nPEP,Food\nWMT,Food\nXOM,Oil\nCVX,Oil\n")
    assert "q at most 0.05" in run(f"pairs scan {SOURCE} --groups sectors.csv --out run")
    groups = pd.read_csv("sectors.csv", index_col=0)["sector"]
    expected = mofin.pairs.scan(market, groups=groups, resamples=19)
    saved = pd.read_csv("run/pairs.csv")
    assert saved["q_value"].tolist() == pytest.approx(expected["q_value"].tolist())
    assert len(json.loads(run(f"pairs scan {SOURCE} --resamples 0 --top 4 --json"))["pairs"]) == 4


@pytest.mark.parametrize("command", ["search", "select"])
def test_fronts_match_python(run, market, command):
    line = f"pairs {command} {SOURCE} --max-legs 3 --dollar-neutral --effort 0.3 --seed 2"
    line += " --min-weight 20%"
    assert "adf_margin" in run(f"{line} --out run --explain")
    expected = getattr(mofin.pairs, command)(
        market, max_legs=3, dollar_neutral=True, effort=0.3, seed=2, min_weight=0.2
    )
    pd.testing.assert_frame_equal(mofin.Front.load("run").solutions, expected.solutions)
    assert len(json.loads(run(f"{line} --json"))["solutions"]) == len(expected)
    assert "no rule to trade" in run(f"orders run {SOURCE} --cash 9", status=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--count 3 --effort 0.3", {"count": 3, "effort": 0.3}),
        (
            "--method distance --stop 0 --max-hold 20",
            {"method": "distance", "stop": None, "max_hold": 20},
        ),
        ("", {}),
        ("--no-dollar-neutral --effort 0.3", {"dollar_neutral": False, "effort": 0.3}),
        (
            "--objectives half_life,min:spread_volatility --prefer half_life=70% --overlap 3 "
            "--groups clusters:3 --spread rolling:40 --rule linear --sizing equal:beta "
            "--close-at-end",
            {
                "objectives": ["half_life", "min:spread_volatility"],
                "preference": {"half_life": 0.7},
                "groups": "clusters:3",
                "spread": mofin.pairs.RollingSpread(40),
                "rule": mofin.pairs.LinearRule(),
                "sizing": mofin.pairs.EqualSizing("beta"),
                "overlap": 3,
                "close_at_end": True,
            },
        ),
        (
            "--factors 2 --entry 1.5 --min-gain 2 --no-limits --max-weight 10%",
            {"factors": 2, "entry": 1.5, "min_gain": 2, "max_weight": 0.1}
            | {"max_gross": None, "max_net": None},
        ),
        ("--basket KO,PEP --basket XOM,CVX", {"baskets": [("KO", "PEP"), ("XOM", "CVX")]}),
        (
            "--basket KO,PEP --basket XOM=0.5,CVX=-0.5 --hedge kalman",
            {"baskets": [("KO", "PEP"), {"XOM": 0.5, "CVX": -0.5}], "hedge": "kalman"},
        ),
    ],
)
def test_backtests_match_python_and_can_be_followed(run, market, flags, options):
    line = f"pairs backtest {SOURCE} --formation 252 {flags}"
    expected = mofin.backtest(market, mofin.pairs.Trader(formation=252, **options))
    document = json.loads(run(f"{line} --json --out run"))
    assert document["summary"] == pytest.approx(expected.summary().to_dict())
    assert len(pd.read_csv("run/round_trips.csv")) == len(expected.round_trips)
    assert ("By significance" if expected.baskets["p_value"].count() else "Round trips") in run(
        line
    )

    entry = expected.fills[expected.fills["reason"] == "entry"].iloc[-1]
    today = market.dates[market.dates.get_loc(entry["date"]) - 1]
    orders = json.loads(run(f"orders run {SOURCE} --end {today:%F} --cash 1e6 --json"))["orders"]
    assert entry["ticker"] in [order["ticker"] for order in orders]


def test_the_flag_that_an_in_sample_error_advises_exists(run):
    line = "pairs backtest sample:stocks --start 2020 --basket KO,PEP --chosen-until 2022-12-28"
    assert "--in-sample" in run(line, status=2)
    assert "In sample" in run(f"{line} --in-sample")
