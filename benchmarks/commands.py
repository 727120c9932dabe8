"""The main commands with their pages: just after installing, later, and within Python."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from typer.testing import CliRunner

import mofin
from benchmarks.harness import duration, heading, row, timed, universe
from mofin.cli import app

TEN_YEARS = 2520
COMMANDS = (
    "data",
    "frontier",
    "frontier --objectives return,cvar,skewness",
    "frontier --objectives return,cvar --max-assets 8",
    "frontier --objectives fuzzy",
    "frontier --objectives intervals --debt-margin 0.5",
    "frontier --forecast ridge",
    "backtest",
    "backtest --objectives return,cvar --choose cvar",
    "pairs scan",
    "pairs search",
    "pairs select",
    "pairs backtest",
    "allocate",
    "tune portfolio --trials 8",
    "train --method direct",
)


def run(prices, sizes):
    compileall.compile_dir(Path(mofin.__file__).parent, quiet=1)  # as pip does when it installs
    small = universe(prices, min(sizes), TEN_YEARS)
    large = universe(prices, max(sizes), TEN_YEARS)
    columns = "first run", "later", "within Python", f"later, {large.shape[1]} stocks"
    heading(f"Commands on {small.shape[1]} stocks and ten years", "command", *columns)
    for command in COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            row(f"`{command}`", *map(duration, times(command, Path(folder), small, large)))


def times(command, folder, small, large):
    """The folder starts with no compiled kernels."""
    words = [*command.split(), str(folder / "prices.csv")]
    if command != "data":
        words += ["--out", str(folder / "out")]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}

    def process():
        line = [sys.executable, "-m", "mofin", *words]
        subprocess.run(line, env=environment, check=True, stdout=subprocess.DEVNULL)

    def within():
        assert CliRunner().invoke(app, words).exit_code == 0

    small.to_csv(folder / "prices.csv")
    first = timed(process, most=1)[0]
    later = timed(process, most=1)[0]
    within()
    warm = timed(within, most=1)[0]
    large.to_csv(folder / "prices.csv")
    return first, later, warm, timed(process, most=1)[0]
