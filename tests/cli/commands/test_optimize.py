import json
from pathlib import Path

import pytest

import mofin

SOURCE = "sample:stocks --start 2018 --end 2022-12-31"


@pytest.mark.parametrize(
    ("flags", "name", "settings"),
    [
        (
            "max-sharpe --max-weight 20%",
            "max_sharpe",
            {"constraints": mofin.Constraints(max_weight=0.2)},
        ),
        ("min_volatility --estimates forward", "min_volatility", {"estimates": "forward"}),
        ("HRP --linkage single", "hrp", {"linkage": "single"}),
        ("risk_parity --risk-budgets budgets.csv", "risk_parity", {"budgets": {"KO": 5, "*": 1}}),
    ],
)
def test_it_gives_what_python_does(run, stocks, flags, name, settings):
    Path("budgets.csv").write_text("ticker,budget\nKO,5\n*,1\n")
    document = json.loads(run(f"optimize {SOURCE} {flags} --json"))
    assert document["weights"] == pytest.approx(mofin.optimize(stocks, name, **settings).to_dict())
    assert "Risk-free rate" in document["facts"]
    scores = document["scores"]
    assert document["details"]["sharpe"] == pytest.approx(scores["return"] / scores["volatility"])


def test_orders_follow_its_saved_run(run, stocks):
    assert "Method: risk parity" in run(f"optimize {SOURCE} risk_parity --out run")
    orders = json.loads(run(f"orders run {SOURCE} --cash 100000000 --json"))["orders"]
    bought = {order["ticker"]: order["weight"] for order in orders}
    assert bought == pytest.approx(mofin.optimize(stocks, "risk_parity").to_dict(), abs=2e-4)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("absent.csv hpr", "hrp"),
        ("absent.csv hrp --max-assets 5", "cannot take"),
        ("absent.csv max_sharpe --linkage ward", "takes no"),
        ("absent.csv max_sharpe --max-turnover 0.1", "--holdings"),
    ],
)
def test_mistakes_are_reported_before_any_data_is_read(run, line, words):
    assert words in run(f"optimize {line}", status=2)
