import json

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.workflows import RunRecord

SIGNAL = "--signal alpha=alpha.csv"


@pytest.fixture
def alpha(run):
    """A signal that foretells the return which an order placed on it will earn."""
    rng = np.random.default_rng(0)
    dates = pd.bdate_range("2020-01-01", periods=600, name="date")
    alpha = pd.DataFrame(rng.standard_normal((600, 4)), dates, list("ABCD")).round(3)
    returns = 0.01 * (alpha.shift(2).fillna(0) + rng.standard_normal(alpha.shape))
    (100 * (1 + returns).cumprod()).to_csv("prices.csv")
    alpha.to_csv("alpha.csv")
    return alpha


def test_the_flag_loads_what_python_does(run, alpha):
    alpha[["A", "B"]].rename_axis(columns="ticker").stack().rename("x").to_csv("long.csv")
    line = f"data prices.csv --tickers A,C {SIGNAL} --signal size=long.csv --out run --json"
    assert "The signal size has no values for C." in json.loads(run(line))["notes"]
    market = mofin.load("prices.csv", signals={"alpha": alpha, "size": alpha[["A", "B"]]})
    assert RunRecord.load("run").data_hash == market.select(["A", "C"]).fingerprint()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--signal alpha.csv", "--signal needs NAME=VALUE"),
        (f"{SIGNAL} {SIGNAL}", "names alpha twice"),
        ("--signal alpha=alfa.csv", "no file 'alfa.csv'"),
    ],
)
def test_a_mistaken_flag_is_named(run, alpha, flags, message):
    assert message in run(f"data prices.csv {flags}", status=2)


@pytest.mark.slow
def test_a_saved_agent_needs_its_signal_again_and_up_to_date(run, alpha):
    trained = json.loads(run(f"train prices.csv {SIGNAL} --out agent --json"))
    evaluated = json.loads(run(f"evaluate agent prices.csv {SIGNAL} --json"))
    assert evaluated["summary"] == trained["summary"]

    orders = json.loads(run(f"orders agent prices.csv {SIGNAL} --cash 100000 --json"))["orders"]
    assert max(orders, key=lambda order: order["value"])["ticker"] == alpha.iloc[-1].idxmax()

    assert "signal alpha" in run("evaluate agent prices.csv", status=2)
    assert "signal alpha" in run("orders agent prices.csv --cash 100000", status=2)
    alpha.iloc[:-20].to_csv("alpha.csv")
    assert "up to date" in run(f"orders agent prices.csv {SIGNAL} --cash 100000", status=2)
    notes = json.loads(run(f"evaluate agent prices.csv {SIGNAL} --json"))["notes"]
    assert any("The signal alpha ends on" in note for note in notes)
