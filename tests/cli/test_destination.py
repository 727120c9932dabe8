import errno
import json
import re
import shutil
from pathlib import Path

import pytest
import typer

import mofin
from mofin.cli import app
from mofin.cli.destination import files_of
from mofin.cli.options.data import DataOptions
from mofin.workflows import SavedRun
from mofin.workflows.runs import saving

SOURCE = "sample:stocks --start 2022 --tickers AAPL,KO,PEP,XOM"
TUNE = "tune portfolio sample:stocks --start 2021 --tickers AAPL,KO,XOM --trials 2"


def commands_with_out(group=None, prefix=""):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands_with_out(command, f"{name} ")
        elif any(parameter.name == "out" for parameter in command.params):
            yield prefix + name


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def no_work(monkeypatch):
    def fail(*arguments, **keywords):
        raise AssertionError("The work began.")

    monkeypatch.setattr(DataOptions, "read", fail)
    monkeypatch.setattr(mofin, "load", fail)


@pytest.mark.parametrize("name", list(commands_with_out()))
@pytest.mark.usefixtures("no_work")
def test_every_command_checks_its_folder_first(run, name):
    first = {"tune": "portfolio", "orders": "saved", "evaluate": "saved"}.get(name, "")
    last = {"optimize": "hrp"}.get(name, "")
    whole = {"demo": "demo", "attribute": "attribute saved"}
    line = whole.get(name, f"{name} {first} sample:stocks {last}")
    Path("file").write_text("mine")
    assert "file is a file" in run(f"{line} --out file", status=2)
    assert "file is a file" in run(f"{line} --out file/deeper", status=2)
    Path("mine").mkdir()
    Path("mine/report.html").write_text("mine")
    assert "already holds report.html" in run(f"{line} --out mine", status=2)


@pytest.mark.usefixtures("no_work")
def test_a_tune_checks_its_study_and_its_chosen_folder_first(run):
    Path("run/chosen").mkdir(parents=True)
    Path("run/chosen/trades.csv").write_text("mine")
    assert "already holds trades.csv" in run(f"{TUNE} --out run", status=2)
    assert "is a file" in run(f"{TUNE} --storage run/chosen/trades.csv/study.db", status=2)
    assert "needs a file" in run(f"{TUNE} --storage run", status=2)
    assert "replace the study" in run(f"{TUNE} --storage new/trials.csv --out new", status=2)
    assert "replace the study" in run(f"{TUNE} --storage new --out new", status=2)


@pytest.mark.parametrize(
    "line",
    [
        f"data {SOURCE}",
        f"frontier {SOURCE} --points 3",
        f"frontier {SOURCE} --points 3 --holdout 0.3",
        f"backtest {SOURCE} --strategy equal-weight",
        f"backtest {SOURCE} --frontier --points 2 --lookback 200",
        f"allocate {SOURCE}",
        f"optimize {SOURCE} hrp --holdout 0.3",
        f"pairs scan {SOURCE} --resamples 0",
        f"pairs backtest {SOURCE} --basket KO,PEP --formation 100",
        TUNE,
        pytest.param(f"frontier {SOURCE} --margin 0.5 --effort 0.05", marks=pytest.mark.slow),
        pytest.param(
            f"frontier {SOURCE} --forecast mean --step 5 --effort 0.05", marks=pytest.mark.slow
        ),
        pytest.param(f"pairs search {SOURCE} --effort 0.1", marks=pytest.mark.slow),
        pytest.param(f"pairs select {SOURCE} --effort 0.1", marks=pytest.mark.slow),
        pytest.param(f"train {SOURCE} --method direct --steps 2000", marks=pytest.mark.slow),
        pytest.param(
            f"train {SOURCE} --frontier --points 2 --seeds 2 --steps 2000", marks=pytest.mark.slow
        ),
    ],
)
def test_the_files_that_are_checked_are_those_that_are_saved(run, line):
    run(f"{line} --out run")
    record = mofin.workflows.RunRecord.load("run")
    saved = {
        path.relative_to("run")
        for path in contents("run")
        if path.suffix != ".npz" and not path.name.startswith(".")
    }
    assert saved == files_of(record.command, record.arguments)


def test_no_command_replaces_or_removes_what_it_reads(run):
    run(f"data {SOURCE} --out run")
    run(f"backtest {SOURCE} --strategy equal-weight --out run")
    run(f"frontier {SOURCE} --points 3 --holdout 0.3 --out front")
    Path("link.csv").symlink_to("run/prices.csv")
    before = contents(".")
    for line in (
        "data run/prices.csv --start 2022-06 --out run",
        "data link.csv --start 2022-06 --out ./run/../run",
        f"backtest {SOURCE} --weights run/weights.csv --out run",
        f"frontier {SOURCE} --holdings front/chosen.csv --out front",
        f"frontier {SOURCE} --scores front/holdout.csv --out front",  # it would be left over
        f"orders front {SOURCE} --cash 100 --out front",
        "allocate run sample:stocks --out run",
    ):
        assert "this command reads" in run(line, status=2), line
    assert contents(".") == before
    run("frontier run/prices.csv --points 3 --out run")
    assert Path("run/prices.csv").read_bytes() == before[Path("run/prices.csv")]


def test_a_folder_of_prices_can_take_the_results(run, stocks):
    Path("data").mkdir()
    stocks.close.iloc[-99:, :3].to_csv("data/weights.csv")
    for _ in range(2):
        run("frontier data --points 3 --out data")


@pytest.fixture
def full_disk(monkeypatch):
    """The folder `run` fills up once the work is done."""
    for name in ("write_files", "write_results"):

        def write(folder, *arguments, real=getattr(saving, name)):  # noqa: B008
            if Path(folder).parts[0] == "run":
                raise OSError(errno.ENOSPC, "No space left on device")
            real(folder, *arguments)

        monkeypatch.setattr(saving, name, write)


@pytest.mark.parametrize(
    ("line", "follows"),
    [
        (f"frontier {SOURCE} --points 3 --choose return", ""),
        (f"backtest {SOURCE} --strategy equal-weight", ""),
        (TUNE, "chosen"),
        (f"data {SOURCE}", None),
        (f"pairs scan {SOURCE} --resamples 0", None),
    ],
)
@pytest.mark.usefixtures("full_disk")
def test_a_late_failure_prints_the_result_and_keeps_it_elsewhere(run, line, follows):
    result = typer.testing.CliRunner().invoke(app, f"{line} --json --out run")
    assert result.exit_code == 2
    assert json.loads(result.stdout) == json.loads(run(f"{line} --json"))
    kept = Path(re.search(r"No space left.* saved in (\S+) instead", result.stderr)[1])
    assert (kept / "report.html").is_file()
    if follows is not None:
        assert SavedRun.open(kept / follows).description


def test_a_slow_front_outlives_a_limit_that_it_cannot_meet(run):
    message = run(f"{TUNE} --limit sharpe=99", status=2)
    assert len(mofin.Front.load(re.search(r"saved in (\S+)\.$", message)[1]))


def test_a_tuned_run_never_follows_the_backtest_of_another_choice(run):
    run(f"{TUNE} --out run")
    own = run(f"orders run {SOURCE} --cash 1e6")
    run(f"{TUNE} --seed 1 --out other")
    shutil.rmtree("run/chosen")
    shutil.copytree("other/chosen", "run/chosen")
    assert run(f"orders run {SOURCE} --cash 1e6") == own
