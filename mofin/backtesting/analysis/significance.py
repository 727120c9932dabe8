"""How much of a backtest could be luck."""

import math
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.metrics import MAIN_METRICS, PerformanceMetrics
from mofin.core import Floats, Indices, checks, limits
from mofin.objectives import NO_RISK, Batch, Sample, resolve_objectives, score

_NORMAL = NormalDist()
_CELLS_AT_ONCE = 250_000
_BLOCKS = 16


def block_resamples(bars: int, count: int, rng: np.random.Generator) -> Indices:
    """Rows of positions from the circular block bootstrap, with blocks of ∛bars.

    Blocks keep the clustering of volatility and short-lived autocorrelation.
    """
    length = max(round(bars ** (1 / 3)), 1)
    starts = rng.integers(bars, size=(count, math.ceil(bars / length), 1))
    return (starts + np.arange(length)).reshape(count, -1)[:, :bars] % bars


def bootstrap(returns: Floats, metrics: PerformanceMetrics, resamples: int, seed: int) -> Floats:
    """Series by resamples by main measures. All series get the same bars, so draws are paired."""
    checks.whole_number("resamples", resamples, 100, limits.MAX_RESAMPLES)
    rng, bars = np.random.default_rng(checks.whole_number("seed", seed, 0)), returns.shape[1]
    at_once = max(_CELLS_AT_ONCE // bars, 1)
    draws = []
    for done in range(0, resamples, at_once):
        picks = block_resamples(bars, min(at_once, resamples - done), rng)
        draws.append([metrics.main(series[picks]) for series in returns])
    return np.concatenate(draws, axis=1)


def interval_table(estimates: Floats, draws: Floats, level: float) -> pd.DataFrame:
    """Percentile intervals of the main measures."""
    if not 0 < checks.number("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    low, high = pd.DataFrame(draws).quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    columns = {"estimate": estimates, "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(MAIN_METRICS, name="measure"))


def probabilistic_sharpe(excess: Floats, hurdle: float = 0.0) -> float:
    """The confidence that the true Sharpe ratio per bar is above a hurdle.

    It allows for the length of the record, its skewness and its kurtosis (Bailey and López de
    Prado 2012).
    """
    sharpe, skewness, kurtosis = _shape(excess[None])[0]
    return sharpe_confidence(sharpe, hurdle, len(excess), skewness, kurtosis)


def sharpe_confidence(
    sharpe: float, hurdle: float, bars: int, skewness: float, kurtosis: float
) -> float:
    """Φ((SR − SR*)·√(T − 1) / √(1 − γ₃·SR + (γ₄ − 1)·SR²/4)), with ratios per bar."""
    variance = 1 - skewness * sharpe + (kurtosis - 1) / 4 * sharpe**2
    return (
        _NORMAL.cdf((sharpe - hurdle) * math.sqrt((bars - 1) / variance))
        if variance > 0
        else math.nan
    )


def expected_max_sharpe(trials: int, spread: float) -> float:
    """The expected best of this many Sharpe ratios with no skill and this standard deviation."""
    if trials < 2:
        return 0.0
    near, far = (_NORMAL.inv_cdf(1 - 1 / (trials * scale)) for scale in (1, math.e))
    return spread * ((1 - np.euler_gamma) * near + np.euler_gamma * far)


def deflated_sharpes(excess: Floats, trials: int) -> list[float]:
    """Each row's probabilistic Sharpe ratio against the luckiest of `trials` tries like these.

    After Bailey and López de Prado (2014).
    """
    sharpes = _shape(excess)[:, 0]
    sharpes = sharpes[np.isfinite(sharpes)]
    spread = float(sharpes.std(ddof=1)) if len(sharpes) > 1 else 0.0
    if trials > len(excess):  # nothing is known of the others, so they vary at least as luck does
        spread = max(spread, 1 / math.sqrt(excess.shape[1] - 1))
    hurdle = expected_max_sharpe(trials, spread)
    return [probabilistic_sharpe(series, hurdle) for series in excess]


def overfitting_probability(excess: Floats) -> float:
    """How often the best row by Sharpe ratio on half the bars is below the median on the rest.

    The halves are every way to choose 8 of 16 blocks (after Bailey, Borwein, López de Prado and
    Zhu 2017). Landing on the median counts as half, so that pure luck gives 0.5.
    """
    blocks = min(_BLOCKS, excess.shape[1] // 4 * 2)
    if blocks < 2:
        return math.nan
    parts = np.array_split(excess, blocks, axis=1)
    sizes = np.array([part.shape[1] for part in parts])
    sums, squares = (np.array([(part**power).sum(axis=1) for part in parts]) for power in (1, 2))
    halves = np.zeros((math.comb(blocks, blocks // 2), blocks))
    np.put_along_axis(halves, np.array(list(combinations(range(blocks), blocks // 2))), 1, axis=1)

    def sharpes(chosen: Floats) -> Floats:
        bars = (chosen @ sizes)[:, None]
        mean = chosen @ sums / bars
        deviation = np.sqrt(np.maximum(chosen @ squares / bars - mean**2, 0))
        # Rounded, so that copies of a series tie. Sitting in cash scores zero.
        return np.asarray(mean / np.where(deviation > NO_RISK, deviation, np.inf)).round(10)

    later = sharpes(1 - halves)
    winner = np.take_along_axis(later, sharpes(halves).argmax(axis=1)[:, None], axis=1)
    behind = (later > winner).sum(axis=1) - (later < winner).sum(axis=1)
    return float((np.sign(behind).mean() + 1) / 2)


def _shape(excess: Floats) -> Floats:
    """The Sharpe ratio per bar, skewness and kurtosis of each row."""
    batch = Batch(Sample(pd.Index([]), periods_per_year=1), series=excess)
    return score(resolve_objectives("sharpe,skewness,kurtosis"), batch)
