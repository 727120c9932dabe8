"""The sentences that open the smaller pages, and the next step that a saved front names."""

import html
import re
import shlex

import pandas as pd
import pytest
from typer.testing import CliRunner

import mofin
from mofin.cli import app
from mofin.pairs.report.basket_charts import Trip, z_figure
from mofin.pareto import Axis, command_for_row
from mofin.pareto.kinds import AGENT, PORTFOLIO
from mofin.pareto.report.parts import parts_text


def output_of(*words):
    result = CliRunner().invoke(app, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


def finding_of(folder, *words):
    output_of(*words, "--out", folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    return html.unescape(re.search(r'<p class="finding">(.*?)</p>', page)[1])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    run = tmp_path_factory.mktemp("findings") / "my run"
    words = ["frontier", "sample:stocks", "--start", "2022", "--points", "5", "--out", run]
    return run, output_of(*words)


def test_the_terminal_names_the_orders_of_the_chosen_row(saved, tmp_path):
    run, printed = saved
    _, *words = shlex.split(re.search(r"Orders to place: (.*)", printed)[1])
    assert words[-2:] == ["--row", str(mofin.Front.load(run).chosen)]
    finding = finding_of(tmp_path, *words)
    value = pd.read_csv(tmp_path / "orders.csv")["value"]
    assert finding.startswith(f"Buy {len(value)} assets for {value.sum():,.0f}. After costs")


def test_risk_and_stress_open_with_their_figures(saved, tmp_path):
    run, _ = saved
    front = mofin.Front.load(run)
    finding = finding_of(tmp_path / "risk", "attribute", run, "--row", 4)
    (only,) = front.solutions.columns[front.solutions.loc[4] > 0.999]
    assert finding == (
        f"Portfolio 4 has a volatility of {front.scores['volatility'][4]:.1%} a year. "
        f"The most comes from {only} (100%)."
    )
    shocks = ["--shock", f"{only}=5%", "--shock", f"{only}=-20%"]
    finding = finding_of(tmp_path / "stress", "stress", run, "--row", 4, *shocks)
    assert finding == f"In the worst of 2 scenarios, {only}=-20%, the portfolio loses 20.0%."


def test_a_label_that_is_no_number_is_not_offered_to_the_shell():
    scores = pd.DataFrame({"cost": [1.0], "risk": [2.0]}, ["low risk"])
    axes = [Axis("cost", "min"), Axis("risk", "min")]
    front = mofin.Front(scores, scores, axes, kind=PORTFOLIO)
    assert command_for_row(front, "low risk", None).text == "front.choose(row='low risk')"


def test_an_agents_preference_is_in_words():
    preference = pd.DataFrame({"log_return": [0.75], "cvar": [0.25]})
    scores = pd.DataFrame({"cost": [1.0]})
    front = mofin.Front(scores, preference, [Axis("cost", "min")], kind=AGENT)
    assert parts_text(front, 0) == "log return: 75%, CVaR 95%: 25%"


def test_a_trades_marks_lie_on_the_thinned_line():
    z = pd.Series(range(1000), pd.bdate_range("2020", periods=1000)) % 7 - 3.0
    trip = Trip(z.index[503], z.index[511], "long", "exit", 1.0)
    line, *marks = z_figure(z, z.index[400], [2.0], [trip], most=10)["data"]
    heights = dict(zip(line["x"], line["y"], strict=True))
    assert len(heights) == 12
    assert [heights[mark["x"][0]] for mark in marks] == [mark["y"][0] for mark in marks] == [3, -3]
