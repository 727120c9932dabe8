"""A real dask scheduler and two worker processes, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from threadpoolctl import threadpool_info
from typer.testing import CliRunner

import mofin
from mofin.cli import app
from mofin.core import cluster
from mofin.core.parallel import parallel_map

pytestmark = pytest.mark.slow
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def address(tmp_path):
    dask, card = Path(sys.executable).with_name("dask"), tmp_path / "scheduler.json"
    commands = [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "2"]] * 2]
    processes = [
        subprocess.Popen(
            [dask, *command, *LOCAL, "--scheduler-file", card], stderr=subprocess.DEVNULL
        )
        for command in commands
    ]
    try:
        with Client(scheduler_file=str(card), timeout=60) as client:
            client.wait_for_workers(2, 60)
        yield json.loads(card.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("killed", [False, True])
def test_a_pairs_walk_forward_equals_the_local_one(address, stocks, tmp_path, killed):
    class Watched(mofin.pairs.Trader):
        def fit(self, past):
            (tmp_path / f"{os.getpid()}.pid").touch()
            if killed and past.dates[-1].year == 2021 and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(past)

    options = {"count": 3, "formation": 252, "trading": 63, "effort": 0.3}
    local = mofin.backtest(stocks, mofin.pairs.Trader(**options))
    with Client(address) as client:
        remote = mofin.backtest(stocks, Watched(**options))
        assert len(client.scheduler_info()["workers"]) == 2 - killed
    assert len({path.stem for path in tmp_path.glob("*.pid")} - {str(os.getpid())}) == 2
    pd.testing.assert_frame_equal(remote.accounts, local.accounts, check_exact=True)
    pd.testing.assert_frame_equal(remote.fills, local.fills, check_exact=True)


def test_data_travels_once_and_workers_keep_to_one_thread(address):
    large = np.random.default_rng(0).random(2_000_000)

    def look(item):
        start = time.monotonic()
        time.sleep(0.02)
        threads = max(pool["num_threads"] for pool in threadpool_info())
        nested = parallel_map(lambda x: os.getpid(), range(2), 2, n_jobs=2)
        return os.getpid(), id(large), threads, nested[0], start, time.monotonic(), large[item]

    with Client(address):
        rows = [row for _ in range(2) for row in parallel_map(look, range(20), 20)]
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda x: 1 / x, range(3), 3)
    seen = pd.DataFrame(
        rows, columns=["worker", "copy", "threads", "nested", "start", "end", "value"]
    )
    assert seen["value"].tolist() == large[:20].tolist() * 2
    assert seen.groupby("worker")["copy"].nunique().max() == seen["threads"].max() == 1
    assert seen["nested"].equals(seen["worker"])
    for _, own in seen.sort_values("start").groupby("worker"):
        assert (own["start"].iloc[1:].to_numpy() >= own["end"].iloc[:-1]).all()


@pytest.mark.parametrize(
    "command",
    [
        "backtest sample:stocks --start 2019 --lookback 252 --every quarter",
        "pairs select sample:stocks --start 2020 --count 2 --resamples 3 --effort 0.2",
        "tune portfolio sample:stocks --start 2016 --trials 6",
        "train sample:stocks --start 2018 --tickers KO,XOM --method direct --seeds 2 --steps 30000",
    ],
    ids=lambda command: command.split()[0],
)
def test_commands_take_an_address(address, command):
    with Client(address, set_as_default=False) as client:
        before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        local, remote = (
            CliRunner().invoke(app, [*command.split(), "--json", *more], catch_exceptions=False)
            for more in ([], ["--cluster", address])
        )
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    assert json.loads(remote.stdout) == json.loads(local.stdout)


def test_a_scheduler_that_is_gone_is_a_short_message(monkeypatch):
    monkeypatch.setattr(cluster, "_TIMEOUT", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        flag = f"--cluster=127.0.0.1:{silent.getsockname()[1]}"
        result = CliRunner().invoke(app, ["backtest", "sample:stocks", flag])
    assert (result.exit_code, "No dask scheduler" in result.stderr) == (2, True)
