"""Each study runs from end to end, in its quick mode."""

from importlib import import_module

import numpy as np
import pytest

import mofin
from mofin.portfolio import EqualWeight, InverseVolatility
from studies.harness import erasing_cost, main, mean_span
from tests.helpers import random_prices


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("frontiers", "| VaR, knee |"),
        ("estimates", "| least CVaR | forward |"),
        ("portfolios", "| risk_parity |"),
        ("membership", "| knee of history |"),
        ("tracking", "| momentum |"),
        ("pairs", "| baskets |"),
        ("allocation", "| agent |"),
        ("agents", "| ppo, with shorts |"),
        ("balancers", "| population |"),
        ("tuners", "| motpe |"),
    ],
)
def test_a_study_prints_its_tables_and_writes_a_page(name, row, tmp_path, capsys):
    arguments = ["--quick", "--jobs", "1", "--out", str(tmp_path / "page.html")]
    page = main(import_module(f"studies.{name}").study, arguments)
    assert row in capsys.readouterr().out
    assert "too small to conclude" in page.read_text()


def test_a_file_that_is_too_short_gets_a_message(tmp_path, capsys):
    random_prices(0, 100).to_csv(path := tmp_path / "short.csv")
    with pytest.raises(SystemExit):
        main(import_module("studies.pairs").study, [str(path), "--jobs", "1"])
    assert "error:" in capsys.readouterr().err


def test_at_the_erasing_cost_the_lead_is_gone():
    market = mofin.load("sample:stocks", start="1990", end="1999")
    strategies = [InverseVolatility(20, every="week"), EqualWeight()]

    def walked(**costs):
        return [mofin.backtest(market, x, start="1991", **costs) for x in strategies]

    erasing = float(erasing_cost(*walked()))
    leads = [
        own.summary()["sharpe"] - other.summary()["sharpe"]
        for own, other in (walked(costs=mofin.Costs(0, 0)), walked(costs=mofin.Costs(0, erasing)))
    ]
    assert abs(leads[1]) < 0.05 * leads[0]


def test_the_interval_of_a_mean_is_students():
    # The standard error of 1, 2, 3 is 0.577, and t(2) at 97.5% is 4.303.
    assert mean_span([1, 2, np.nan, 3]) == "2.00 (-0.48 to 4.48)"
