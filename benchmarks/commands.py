"""The main commands with their pages: just after installing, later, and within Python."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from typer.testing import CliRunner

import mofin
from benchmarks.harness import duration, heading, row, timed, universe
from mofin.cli import app

TEN_YEARS = 2520
PRICES = "prices.csv"
# A word in capitals is the prices, or the run that an earlier command saved.
COMMANDS = (
    "data PRICES",
    "frontier PRICES",
    "frontier PRICES --objectives return,cvar,skewness",
    "frontier PRICES --objectives return,cvar --max-assets 8",
    "frontier PRICES --objectives fuzzy",
    "frontier PRICES --objectives intervals --debt-margin 0.5",
    "frontier PRICES --forecast ridge",
    "optimize PRICES hrp",
    "stress FRONTIER PRICES --period 2020",
    "backtest PRICES",
    "backtest PRICES --objectives return,cvar --choose cvar",
    "backtest PRICES --frontier",
    "attribute BACKTEST",
    "orders BACKTEST PRICES --cash 100000",
    "pairs scan PRICES",
    "pairs search PRICES",
    "pairs select PRICES",
    "pairs backtest PRICES",
    "allocate PRICES",
    "tune portfolio PRICES --trials 8",
    "train PRICES --method direct",
    "evaluate AGENT PRICES",
    "demo",
)
RUNS = {
    "frontier PRICES": "FRONTIER",
    "backtest PRICES": "BACKTEST",
    "train PRICES --method direct": "AGENT",
}


def run(prices, sizes):
    compileall.compile_dir(Path(mofin.__file__).parent, quiet=1)  # as pip does when it installs
    small = universe(prices, min(sizes), TEN_YEARS)
    large = universe(prices, max(sizes), TEN_YEARS)
    columns = "first run", "later", "within Python", f"later, {large.shape[1]} stocks"
    heading(f"Commands on {small.shape[1]} stocks and ten years", "command", *columns)
    with tempfile.TemporaryDirectory() as of_small, tempfile.TemporaryDirectory() as of_large:
        small.to_csv(Path(of_small) / PRICES)
        large.to_csv(Path(of_large) / PRICES)
        for command in COMMANDS:
            name = " ".join(word for word in command.split() if not word.isupper())
            row(f"`{name}`", *times(command, Path(of_small), Path(of_large)))


def times(command, of_small, of_large):
    """Each command starts with no compiled kernels."""
    with tempfile.TemporaryDirectory() as kernels:

        def process(folder):
            line = [sys.executable, "-m", "mofin", *words_of(command, folder)]
            environment = os.environ | {"NUMBA_CACHE_DIR": kernels}
            call = partial(subprocess.run, line, env=environment, check=True, capture_output=True)
            return duration(timed(call, most=1)[0])

        def within():
            call = partial(CliRunner().invoke, app, words_of(command, of_small))
            seconds, result = timed(call, most=1)
            assert result.exit_code == 0, result.output
            return duration(seconds)

        first = process(of_small)
        later = process(of_small)
        if command == "demo":  # it brings its own prices
            return first, later, "", ""
        within()
        return first, later, within(), process(of_large)


def words_of(command, folder):
    """The command's arguments, with a new folder to save in, so that no study is resumed."""
    paths = {"PRICES": folder / PRICES} | {name: folder / name for name in RUNS.values()}
    words = [str(paths.get(word, word)) for word in command.split()]
    if words[0] == "data":
        return words
    out = folder / RUNS.get(command, "out")
    shutil.rmtree(out, ignore_errors=True)
    return [*words, "--out", str(out)]
