import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("code", "also_unused"),
    [
        ("import mofin, mofin.cli", {"numpy", "pandas"}),
        ("from mofin.workflows import *", set()),
        ("import mofin; mofin.frontier(mofin.load('sample:stocks')).choose()", set()),
    ],
)
def test_heavy_libraries_wait_until_they_are_used(code, also_unused):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numba", "pymoo", "plotly", "yfinance", *also_unused} & set(loaded)
