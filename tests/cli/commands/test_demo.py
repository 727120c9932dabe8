import json
from pathlib import Path


def test_the_demo_writes_a_page_and_can_run_twice(run):
    run("demo --start 2019")
    printed = run("demo --start 2019")
    assert "examples only" in printed
    assert "Equal weight made" in printed
    page = Path("mofin-demo/report.html").read_text()
    assert all(x in page for x in ("examples only", "Pairs and baskets", "A trading agent"))


def test_the_demo_shows_what_the_commands_that_it_names_give(run):
    frontier, *backtests = json.loads(run("demo --start 2019 --json"))["jobs"]
    weights = run(frontier["command"][6:]).splitlines()[-4]
    assert ", ".join(weights.split(", ")[:4]) in frontier["finding"]
    for job in backtests:
        summary = json.loads(run(f"{job['command'][6:]} --json"))["summary"]
        assert f"{summary['cagr']:.1%} a year" in job["finding"]
        assert summary["volatility"] > 0.005, "a strategy that stays in cash shows nothing"
