"""What mofin 0.1.0 saved still opens, with the same numbers and the same orders."""

import json
import re
import shutil
from pathlib import Path

import pytest

import mofin
from tests.compatibility import stored_runs
from tests.compatibility.records import assert_unchanged, read_record
from tests.compatibility.stored_runs import RUNS, STORED, WRONG_ORDERS, expected_path, trials_of

# Orders are whole shares, so only the cash, values and weights beside them can differ this little.
ORDERS_TOLERANCE = 1e-7
# An agent's name is not stored, so it comes in today's words.
REWORDED = {
    r'(?<="name": "Agent for )(\w+) (\d+%), (\w+) (\d+%)': lambda found: (
        f"{NOUNS.get(found[1], found[1])} ({found[2]}) and "
        f"{NOUNS.get(found[3], found[3])} ({found[4]})"
    ),
    r"(?<=\): )direct (\w+), balanced by (\w+)": r"direct method, \1 network, \2 balancer",
    r"(?<=\): )PPO, balanced by (\w+)": r"PPO, \1 balancer",
    r'(?<="strategy": \["Retrained direct agent for )log_return,': "log return and",
}
NOUNS = {
    "log_return": "log return",
    "sharpe": "Sharpe ratio",
    "max_drawdown": "max drawdown",
    "cvar": "CVaR 95%",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expected(name):
    text = json.dumps(read_record(expected_path(STORED, name)))
    if RUNS.get(name) and RUNS[name].kind is stored_runs.AGENT:  # whose test is run afresh
        text = re.sub(r"in cash on (\d+%) of the bars", r"in cash \1 of the time", text)
    for released, today in REWORDED.items():
        text = re.sub(released, today, text)
    return json.loads(text)


def assert_same_results(name, folder):
    run = RUNS[name]
    results = run.kind.results(run.kind.load(folder), run.data)
    assert_unchanged(results, expected(name)["results"], run.kind.tolerance)


@pytest.mark.parametrize("name", RUNS)
def test_opens_with_the_same_numbers(name):
    assert_same_results(name, STORED / name)


@pytest.mark.parametrize("name", [name for name in RUNS if name not in WRONG_ORDERS])
def test_gives_the_same_orders(name):
    shutil.copytree(STORED / name, name)
    stored_runs.write_inputs()
    # The release refused a tuning run, and named the folder whose orders it now gives.
    followed = f"{name}/chosen" if f"{name}/chosen" in RUNS else name
    recorded = expected(followed)["orders"]
    orders = {arguments: stored_runs.orders_of(name, arguments) for arguments in recorded}
    assert_unchanged(orders, recorded, ORDERS_TOLERANCE)


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_writes_its_page(name):
    run = RUNS[name]
    opened = run.kind.load(STORED / name)
    if run.kind is stored_runs.AGENT:
        opened.report(run.data.market(), "page.html")
    else:
        opened.report("page.html")
    page = Path("page.html")
    assert "<table" in page.read_text(encoding="utf-8")
    page.unlink()  # each is several megabytes


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_survives_a_save_over_its_own_folder(name):
    shutil.copytree(STORED / name, "run")
    RUNS[name].kind.load("run").save("run")
    assert_same_results(name, "run")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        name
        for name, run in RUNS.items()
        if callable(run.make) and name not in WRONG_ORDERS  # a command's record is not saved again
    ],
)
def test_gives_the_same_orders_once_saved_again(name):
    RUNS[name].kind.load(STORED / name).save(name)
    stored_runs.write_inputs()
    arguments, recorded = next(iter(expected(name)["orders"].items()))
    assert_unchanged(stored_runs.orders_of(name, arguments), recorded, ORDERS_TOLERANCE)


def test_a_study_resumes_without_repeating_a_trial():
    shutil.copy(STORED / "bowl.db", "bowl.db")
    tried = []

    def counted(**parameters):
        tried.append(parameters)
        return stored_runs.bowl(**parameters)

    trials = trials_of(stored_runs.tune_bowl(8, counted, storage="bowl.db"))
    assert (len(trials), len(tried)) == (8, 2)
    assert_unchanged(trials.iloc[:6], expected("bowl.db"), 1e-9)


def test_a_study_of_a_command_resumes():
    shutil.copy(STORED / "portfolio.db", "portfolio.db")
    result = stored_runs.command(f"{stored_runs.STUDY_COMMAND} --trials 6 --out run")
    assert result.exit_code == 0, result.output
    trials = trials_of(mofin.Front.load("run"))
    assert len(trials) == 6
    assert_unchanged(trials.iloc[:4], expected("portfolio.db"), 1e-9)
