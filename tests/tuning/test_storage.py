import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import optuna
import pandas as pd
import pytest

from mofin.core import DataError, OverwriteError
from mofin.tuning import tune

SPACE = {"x": (0.0, 1.0), "kind": ["a", None, True]}
AIMS = {"gain": "max", "pain": "min"}
KILLED = f"""
import sys
from mofin.tuning import tune

calls = []

def function(x, kind):
    calls.append(x)
    if len(calls) == 11:
        print("running", flush=True)
        sys.stdin.read()
    return dict(gain=x, pain=x * x + (kind is None)) if x < 0.875 else dict(gain=None, pain=0)

tune(function, {SPACE}, {AIMS}, trials=16, storage=sys.argv[1])
"""


class Counted:
    calls = 0

    def __call__(self, x, kind):
        self.calls += 1
        return {"gain": x if x < 0.875 else None, "pain": x * x + (kind is None)}


def assert_same_trials(*fronts):
    pd.testing.assert_frame_equal(*(f.tables["trials"]["table"] for f in fronts), check_exact=True)


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copy(Path(__file__).parent / "format_1.db", tmp_path))


@pytest.mark.parametrize("method", ["ehvi", "motpe", pytest.param("nsga2", marks=pytest.mark.slow)])
def test_a_resumed_run_ends_as_an_unbroken_one(method, tmp_path):
    function, storage = Counted(), tmp_path / "odd ?%41 name.db"
    for trials in (13, 18):
        front = tune(function, SPACE, AIMS, method=method, trials=trials, storage=storage)
    assert function.calls == 18
    assert list(tmp_path.iterdir()) == [storage]
    assert_same_trials(front, tune(Counted(), SPACE, AIMS, method=method, trials=18))


@pytest.mark.slow
def test_a_long_run_resumes_with_the_kernels_that_it_had(tmp_path):
    """At 58 trials they are those of an earlier fit, which the new sampler has not seen."""
    options = {"batch": 8, "n_jobs": 1}
    tune(Counted(), SPACE, AIMS, trials=58, storage=tmp_path / "study.db", **options)
    resumed = tune(Counted(), SPACE, AIMS, trials=72, storage=tmp_path / "study.db", **options)
    assert_same_trials(resumed, tune(Counted(), SPACE, AIMS, trials=72, **options))


@pytest.mark.slow
def test_a_killed_run_loses_and_repeats_no_finished_trial(tmp_path):
    command = [sys.executable, "-c", KILLED, tmp_path / "study.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"running"
        process.kill()
    function = Counted()
    front = tune(function, SPACE, AIMS, trials=16, storage=tmp_path / "study.db")
    assert function.calls == 6
    assert_same_trials(front, tune(Counted(), SPACE, AIMS, trials=16))


@pytest.mark.slow
def test_a_study_in_use_is_refused_at_once(tmp_path):
    study = tmp_path / "study.db"
    (tmp_path / "link.db").symlink_to(study)
    function = Counted()
    command = [sys.executable, "-c", KILLED, study]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"running"
        for name in ("study.db", "link.db"):
            with pytest.raises(OverwriteError, match="Another tune is using"):
                tune(function, SPACE, AIMS, trials=16, storage=tmp_path / name)
    table = tune(function, SPACE, AIMS, trials=16, storage=study).tables["trials"]["table"]
    assert (function.calls, len(table), table["x"].nunique()) == (0, 16, 16)


def test_format_1_resumes_with_another_method(stored):
    function = Counted()
    front = tune(function, SPACE, AIMS, method="nsga2", trials=10, storage=stored, about="example")
    table = front.tables["trials"]["table"]
    assert (function.calls, len(table)) == (2, 10)
    assert (table.gain == table.x).tolist() == (table.x < 0.875).tolist()
    assert "gain is nan" in table.error[:8].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": SPACE | {"kind": ["a", None, 1]}}, "another space"),
        ({"objectives": AIMS | {"gain": "min"}}, "other objectives"),
        ({"about": "other"}, "other data"),
    ],
)
def test_another_study_is_refused(stored, change, message):
    before = stored.read_bytes()
    with pytest.raises(DataError, match=message):
        tune(
            Counted(),
            **{"space": SPACE, "objectives": AIMS, "about": "example"} | change,
            storage=stored,
        )
    assert stored.read_bytes() == before


def test_a_later_format_or_a_damaged_file_is_refused(stored):
    study = optuna.load_study(study_name="mofin", storage=f"sqlite:///{stored}")
    study.set_user_attr("format_version", 2)
    with pytest.raises(DataError, match="Upgrade mofin"):
        tune(Counted(), SPACE, AIMS, storage=stored)
    stored.write_bytes(stored.read_bytes()[:5000])
    with pytest.raises(DataError, match="cannot be used"):
        tune(Counted(), SPACE, AIMS, storage=stored)


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "prices.csv").write_text("date,A\n")
    with closing(sqlite3.connect(tmp_path / "mine.db")) as connection:
        connection.execute("CREATE TABLE notes (text)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in [*before, tmp_path]:
        with pytest.raises(OverwriteError, match="not a study"):
            tune(Counted(), SPACE, AIMS, storage=path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
