"""The whole way from a click on a page to the orders for that very row."""

import json
import shlex

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import mofin
from mofin.cli import app
from tests.reporting.browsing import centre_of_mark, downloaded


def run(line):
    result = CliRunner().invoke(app, shlex.split(line)[1:])
    assert result.exit_code == 0, result.output
    return result.stdout


def copied_command(page):
    page.locator(".picked").get_by_role("button", name="Copy").click()
    expect(page.locator(".picked .copy")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


@pytest.fixture
def open_run(open_page, stocks, tmp_path, monkeypatch):
    """Runs a command on a file that needs a flag to be read, and opens its page."""
    monkeypatch.chdir(tmp_path)
    stocks.close.iloc[:, :6].to_csv("my prices.csv", date_format="%Y|%d|%m")

    def opened(command, flags=""):
        run(f"mofin {command} 'my prices.csv' --date-format '%Y|%d|%m' {flags} --out 'my run'")
        permissions = ["clipboard-read", "clipboard-write"]
        page = open_page(tmp_path / "my run" / "report.html", permissions=permissions)
        return page, mofin.Front.load("my run")

    return opened


def test_a_portfolio(open_run):
    page, front = open_run("frontier", "--end 2021 --points 20")
    assert front.chosen != 13
    page.mouse.click(*centre_of_mark(page, 13))
    expect(page.locator(".name")).to_have_text("Portfolio 13")
    weights = front.solutions.loc[13][lambda weights: weights != 0]
    saved = downloaded(page, page.get_by_role("button", name="Weights as CSV"))
    assert dict(saved.to_numpy()) == weights.to_dict()

    answer = json.loads(run(f"{copied_command(page)} --json"))
    assert answer["date"] == "2022-12-28"  # not the run's own end
    bought = {order["ticker"]: order["value"] / 100_000 for order in answer["orders"]}
    assert bought == pytest.approx(weights.to_dict(), abs=0.003)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("backtest", "--frontier --points 4"),
        ("tune portfolio", "--trials 8"),
        ("train", "--method direct --objectives return,cvar --frontier"),
    ],
)
def test_a_point_a_setting_and_an_agent(open_run, command, flags):
    page, front = open_run(command, flags)
    position = next(place for place, row in enumerate(front.scores.index) if row != front.chosen)
    row = front.scores.index[position]
    page.locator(".points tbody tr").nth(position).click()
    expect(page.locator(".part-lists")).to_contain_text("Average holdings")
    answer = json.loads(run(f"{copied_command(page)} --json"))

    market = mofin.load("my prices.csv", date_format="%Y|%d|%m")
    wanted = mofin.workflows.SavedRun.open("my run", row=row).orders(market, cash=100_000)
    assert {x["ticker"]: x["shares"] for x in answer["orders"]} == wanted["shares"].to_dict()
