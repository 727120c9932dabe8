import json
from pathlib import Path

import pytest
import typer

from mofin.cli import app

SOURCE = "sample:stocks --start 2022 --tickers AAPL,KO,PEP,XOM"


def flags_of(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    return {parameter.opts[0].removeprefix("--") for parameter in command.params}


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("data", ""),
        ("frontier", "--points 3"),
        ("backtest", "--strategy equal-weight"),
        ("allocate", ""),
        ("pairs scan", "--resamples 0"),
    ],
)
def test_a_run_records_every_flag_by_its_own_name(run, name, flags):
    run(f"{name} {SOURCE} {flags} --out run")
    record = json.loads(Path("run/run.json").read_text())
    assert record["command"] == name
    recorded = {key.replace("_", "-") for key in record["arguments"]}
    assert recorded == flags_of(name) - {"out", "json", "explain"}
    assert record["arguments"]["sources"] == ["sample:stocks"]
    assert record["arguments"]["start"] == "2022"


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        (f"backtest {SOURCE} --strategy equal-weight", "Max drawdown: The largest fall"),
        (f"frontier {SOURCE} --points 3", "Volatility, yearly: How widely"),
    ],
)
def test_terms_are_offered_once_and_explained_when_asked(run, line, meaning):
    brief, explained = run(line), run(f"{line} --explain")
    assert brief.count("--explain") == 1
    assert meaning not in brief
    assert meaning in explained
    assert "--explain" not in explained


def test_help_says_what_days_are_where_a_flag_counts_them(run):
    assert "DAYS counts rows" in run("pairs backtest --help")
    assert "DAYS" not in run("data --help")
