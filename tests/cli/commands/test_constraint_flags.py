import json
from pathlib import Path

import pandas as pd
import pytest

import mofin
from mofin.market import read_groupings

SECTORS = {"AAPL": "Tech", "AMD": "Tech", "MSFT": "Tech", "KO": "Food", "PEP": "Food", "XOM": "Oil"}
REGIONS = {
    "AAPL": "West",
    "AMD": "East",
    "MSFT": "West",
    "KO": "East",
    "PEP": "West",
    "XOM": "East",
}
TABLE = pd.DataFrame({"sector": SECTORS, "region": REGIONS})
FLAGS = (
    "--group-limit West=:52% --max-active-weight 8% --active-group-limit 5% "
    "--active-group-limit Tech=-1%:2% --factors 2 --exposure-limit PC1=:5 "
    "--active-exposure-limit 0.05"
)
LIMITS = mofin.Constraints(
    groups=TABLE,
    group_limits={"West": (None, 0.52)},
    max_active_weight=0.08,
    active_group_limits={"*": 0.05, "Tech": (-0.01, 0.02)},
    exposure_limits={"PC1": (None, 5)},
    active_exposure_limits=0.05,
)
ESTIMATES = mofin.Estimates(covariance="factor", factors=2)


@pytest.fixture
def market(run, stocks):
    stocks.close[list(SECTORS)].to_csv("prices.csv")
    TABLE.rename_axis("ticker").to_csv("both.csv")
    for name, column in TABLE.items():
        column.rename("group").rename_axis("ticker").to_csv(f"{name}.csv")
    return mofin.load("prices.csv")


@pytest.mark.parametrize("files", ["both.csv", "sector.csv --groups region.csv"])
def test_the_flags_give_what_python_gives(run, market, files):
    printed = run(f"frontier prices.csv --points 5 --json --groups {files} {FLAGS}")
    front = mofin.frontier(market, points=5, constraints=LIMITS, estimates=ESTIMATES)
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(printed)["scores"]), front.scores)


def test_a_saved_run_keeps_them_for_its_orders(run, market):
    run(f"backtest prices.csv --groups both.csv {FLAGS} --choose return --every quarter --out run")
    Path("both.csv").unlink()
    # The last bar is the first of a quarter, so the weights have not drifted.
    run("orders run prices.csv --end 2022-10-03 --cash 10000000 --out due")
    weights = pd.read_csv("due/orders.csv", index_col="ticker")["weight"]
    assert (weights - 1 / 6).abs().max() < 0.081
    assert 0.489 < weights[["AAPL", "AMD", "MSFT"]].sum() < 0.521


def test_names_dates_and_amounts_in_a_file_are_not_groupings(tmp_path):
    path = tmp_path / "members.csv"
    path.write_text(
        "Symbol,Security,GICS Sector,Country,Desk,Date added,Price,ISIN\n"
        "GOOG,Alphabet,Media,US,North,2014-04-03,100,US02\n"
        "GOOGL,Alphabet,Media,US,North,2014-04-03,100,US03\n"
        "BP,BP plc,Energy,UK,South,2001-01-02,30,GB00\n"
    )
    assert read_groupings(path).columns.tolist() == ["GICS Sector", "Country", "Desk"]


def test_side_files_may_have_lower_case_remarks_and_labels_of_their_own(run):
    Path("bounds.csv").write_text("ticker,Min weight,remarks\nko,30%,core\naapl,5%,since 2020\n")
    Path("fund.csv").write_text("A fund\n\nTitre,Branche,Frais\nxom,Oil,9\nko,Food,3\nTotal,,12\n")
    run(
        "optimize sample:stocks min_volatility --bounds bounds.csv --out run "
        "--groups fund.csv::ticker=Titre,sector=Branche --group-limit Oil=0.25:1"
    )
    weights = pd.read_csv("run/chosen.csv", index_col=0)["weight"]
    assert (weights[["KO", "AAPL", "XOM"]] >= [0.3 - 1e-9, 0.05 - 1e-9, 0.25 - 1e-9]).all()


def test_a_file_of_costs_in_percent_is_read_so_or_refused(run):
    Path("fees.csv").write_text("Ticker,Borrow fee (%),Note\nko,3,hard to find\nPEP,0.5,\n")
    line = "backtest sample:stocks --start 2022 --strategy equal-weight --out run"
    run(f"{line} --short-fee fees.csv")
    fees = mofin.workflows.SavedRun.open("run").subject.config.costs.short_fee
    assert (fees["KO"], fees["PEP"]) == (0.03, 0.005)
    assert "is in percent" in run(f"{line} --slippage-bps fees.csv", status=2)
