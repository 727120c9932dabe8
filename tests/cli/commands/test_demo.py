import json
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_demo_writes_a_page_that_says_what_each_part_is(run):
    printed = " ".join(run("demo --start 2019").split())
    assert "examples only" in printed
    assert "After costs it made" in printed
    page = Path("mofin-demo/report.html").read_text()
    told = ("examples only", "Pairs and baskets", "A trading agent", "which the fit never saw")
    assert all(words in page for words in told)


@pytest.mark.slow
def test_the_demo_shows_what_the_commands_that_it_names_give(run):
    run("demo --start 2019 --end 2022-06")  # so that the next run replaces a page
    frontier, *backtests = json.loads(run("demo --start 2018 --json"))["jobs"]
    row = json.loads(run(f"{frontier['command'][6:]} --json"))["chosen"]["row"]
    assert frontier["finding"].startswith(f"Portfolio {row} is chosen")
    for job in backtests:
        summary = json.loads(run(f"{job['command'][6:]} --json"))["summary"]
        assert f"{summary['cagr']:.1%} a year" in job["finding"]
        assert summary["volatility"] > 0.005, "a strategy that stays in cash shows nothing"
