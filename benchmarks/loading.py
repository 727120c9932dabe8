"""Reading a clean CSV, against `pandas.read_csv` with no checks and no dates."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import mofin
from benchmarks.harness import duration, heading, peak_megabytes, row, timed

# Tickers, bars and decimal places.
FILES = [(500, 5000, 2), (500, 5000, 6), (5000, 5000, 6), (500, 50_000, 6)]


def run(prices, sizes):
    heading("Loading", "tickers by bars", "file", "mofin", "read_csv", "ratio", "memory")
    idle = peak_megabytes("import mofin; mofin.load('sample:stocks')")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "prices.csv"
        for tickers, bars, digits in FILES:
            steps = np.random.default_rng(0).normal(0, 0.002, (bars, tickers))
            dates = pd.bdate_range(end="2024", periods=bars, unit="s")
            table = pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates).add_prefix("T")
            table.round(digits).to_csv(path, index_label="Date")
            ours = timed(lambda: mofin.load(path), budget=4)[0]
            theirs = timed(lambda: pd.read_csv(path), budget=4)[0]
            memory = peak_megabytes(f"import mofin; mofin.load({str(path)!r})") - idle
            size = f"{path.stat().st_size / 1e6:,.0f} MB"
            row(
                f"{tickers:,} by {bars:,}",
                size,
                duration(ours),
                duration(theirs),
                f"{ours / theirs:.2f}",
                f"{memory:,.0f} MB",
            )
