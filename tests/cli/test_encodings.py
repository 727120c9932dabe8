import os
import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("objectives", "volatility"),
        ("backtest --help", "--lookback"),
        ("data prices.csv", r"\uc0bc"),
    ],
)
def test_output_works_in_a_narrow_encoding(tmp_path, encoding, arguments, expected):
    (tmp_path / "prices.csv").write_text("date,삼성\n2022-01-03,1\n2022-01-04,1.01\n", "utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "mofin", *arguments.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": encoding},
        capture_output=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert expected in done.stdout.decode(encoding)
