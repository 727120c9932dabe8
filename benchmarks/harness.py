"""Data, timing and printing that the benchmarks share."""

import subprocess
import sys
import time

import pandas as pd

import mofin

FIVE_YEARS = 1260


def read_prices(path):
    return mofin.load(path or "sample:stocks").close


def universe(prices, size, bars=FIVE_YEARS):
    """The last `bars` returns of a seeded draw of the tickers that are complete in them."""
    complete = prices.iloc[-bars - 1 :].dropna(axis=1)
    drawn = complete.sample(min(size, complete.shape[1]), axis=1, random_state=2)
    # One block of memory, so that no side pays for how the file was read.
    return pd.DataFrame(drawn.to_numpy(), drawn.index, drawn.columns)


def universes(prices, sizes):
    return {frame.shape[1]: frame for frame in (universe(prices, size) for size in sizes)}.items()


def timed(call, budget=2.0, most=15):
    """The best time of up to `most` calls within the budget, and the last result.

    A call that is quick enough to repeat is thereby timed warm.
    """
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes(code):
    """The peak resident memory of a fresh Python process that runs `code`."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run([sys.executable, "-c", code + report], capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / 1024


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def ratio(theirs, ours):
    return f"{theirs / ours:,.0f}x" if theirs > 20 * ours else f"{theirs / ours:.1f}x"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
