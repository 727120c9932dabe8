"""Whole processes: how soon the command answers, and how much memory a large problem takes."""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import duration, heading, peak_megabytes, ratio, row, timed

LARGE_MARKET = """
import numpy as np, pandas as pd, mofin
rng = np.random.default_rng(0)
steps = rng.standard_t(5, (2521, 3000)) + rng.standard_t(5, (2521, 1)) * rng.uniform(0.3, 1, 3000)
prices = pd.DataFrame(np.exp(0.01 * steps.cumsum(axis=0)), pd.bdate_range("2010", periods=2521))
del steps
"""
MIXES = (
    "return,variance",
    "return,semideviation",
    "return,cvar",
    "return,value_at_risk",
    "return,volatility,skewness,kurtosis",
)


def process_time(*command):
    return timed(lambda: subprocess.run(command, capture_output=True, check=True), budget=8)[0]


def run(prices, sizes):
    heading("Start-up", "process", "time", "speed-up")
    theirs = process_time(sys.executable, "-c", "import skfolio")
    ours = process_time(Path(sys.executable).with_name("mofin"), "frontier", "sample:stocks")
    row('`python -c "import skfolio"`', duration(theirs), "")
    row("`mofin frontier sample:stocks`", duration(ours), ratio(theirs, ours))

    heading("3,000 simulated assets by 2,520 bars", "objectives", "whole process", "peak memory")
    for names in MIXES:
        start = time.perf_counter()
        peak = peak_megabytes(f"{LARGE_MARKET}mofin.frontier(prices, {names!r})")
        row(names.replace(",", ", "), duration(time.perf_counter() - start), f"{peak:,.0f} MB")
