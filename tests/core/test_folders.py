import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pytest

import mofin
from mofin import Front
from mofin.core import OverwriteError, check_can_save, write_files
from tests.helpers import random_prices


class Killed(BaseException):
    """Once raised, nothing more reaches the disk, as after a kill."""


@pytest.fixture(scope="module")
def fronts():
    return [
        mofin.frontier(random_prices(0), points=3, holdout=0.2),
        mofin.frontier(random_prices(1), points=5),
    ]


def rows_of_copies(folder):
    """Those that have a row for each portfolio. The landmarks have one for each optimizer."""
    paths = [path for path in folder.glob("*.csv") if path.stem != "landmarks"]
    return {path.name: len(pd.read_csv(path)) for path in paths}


def test_a_kill_at_any_step_leaves_one_whole_front(fronts, tmp_path, monkeypatch):
    old, new = (front.files() for front in fronts)
    outcomes = set()
    for steps in count():
        folder = tmp_path / str(steps)
        write_files(folder, "front", old)
        (folder / "mine.txt").write_text("kept")
        left = iter(range(steps))

        def dying(change, left=left):
            def changed(*args, **keywords):
                if next(left, None) is None:
                    raise Killed
                return change(*args, **keywords)

            return changed

        try:
            with monkeypatch.context() as patch:
                for name in ("replace", "unlink", "rmdir"):
                    patch.setattr(os, name, dying(getattr(os, name)))
                write_files(folder, "front", new)
            break
        except Killed:
            pass
        as_left = rows_of_copies(folder)
        loaded = Front.load(folder)
        assert len(set(as_left.values())) <= 1
        names = set(old if len(loaded) == 3 else new)
        assert {x.name for x in folder.glob("[!.]*")} == names | {"mine.txt"}
        assert set(rows_of_copies(folder).values()) == {len(loaded)}
        outcomes.add(len(loaded))
        write_files(folder, "front", new)
    assert outcomes == {3, 5}


def test_writers_and_readers_take_turns(fronts, tmp_path):
    files = [front.files() for front in fronts]
    write_files(tmp_path, "front", files[0])

    def write_and_read(turn):
        write_files(tmp_path, "front", files[turn % 2])
        return len(Front.load(tmp_path))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(24))) <= {3, 5}
    assert set(rows_of_copies(tmp_path).values()) == {len(Front.load(tmp_path))}


def test_two_processes_leave_one_whole_result(tmp_path):
    script = """
import sys
from mofin.core import write_files
own = sys.argv[2].encode()
for _ in range(30):
    write_files(sys.argv[1], "front", {"a.csv": own, f"{sys.argv[2]}.npz": own, "front.json": own})
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, own]) for own in "xy"]
    assert [writer.wait() for writer in writers] == [0, 0]
    contents = [path.read_bytes() for path in tmp_path.glob("[!.]*")]
    assert contents in ([b"x"] * 3, [b"y"] * 3)


def test_other_line_endings_do_not_make_a_file_the_users(fronts, tmp_path):
    fronts[0].save(tmp_path)
    for path in [*tmp_path.glob("*.csv"), tmp_path / "front.json"]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    fronts[1].save(tmp_path)
    assert set(rows_of_copies(tmp_path).values()) == {5}


def test_a_folder_is_checked_without_being_made(tmp_path):
    check_can_save(tmp_path / "new" / "run", ["scores.csv"])
    assert not list(tmp_path.iterdir())
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(OverwriteError, match="scores.csv"):
        check_can_save(tmp_path, ["scores.csv"])
    with pytest.raises(OSError, match="Nothing can be saved"):
        check_can_save(tmp_path / "scores.csv" / "run")
