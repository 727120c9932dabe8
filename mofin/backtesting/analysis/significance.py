"""How much of a backtest could be luck."""

import math
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from mofin.backtesting.analysis.metrics import MAIN_METRICS, PerformanceMetrics
from mofin.core import Floats, Indices, checks, limits
from mofin.objectives import NO_RISK

_NORMAL = NormalDist()
_PER_BAR = PerformanceMetrics(periods_per_year=1, risk_free=0.0)
_CELLS_AT_ONCE = 250_000
_FEWEST_RESAMPLES = 100
_MOST_BLOCKS = 16


def block_resamples(bars: int, count: int, rng: np.random.Generator, horizon: int = 1) -> Indices:
    """Return positions from the circular block bootstrap: (count, bars).

    Blocks of ∛bars keep the clustering of volatility and short-lived autocorrelation.

    Args:
        bars: The length of the series.
        count: How many resamples.
        rng: The source of randomness.
        horizon: A holding period in bars. Blocks are then ∛periods of those long.
    """
    length = horizon * max(round((bars / horizon) ** (1 / 3)), 1)
    starts = rng.integers(bars, size=(count, math.ceil(bars / length), 1))
    return (starts + np.arange(length)).reshape(count, -1)[:, :bars] % bars


def bootstrap(returns: Floats, metrics: PerformanceMetrics, resamples: int, seed: int) -> Floats:
    """Return the main metrics of resampled returns: (series, resamples, len(MAIN_METRICS)).

    Args:
        returns: (series, bars). All series get the same bars, so their draws are paired.
        metrics: The calendar and risk-free rate to measure by.
        resamples: How many times to resample.
        seed: The same seed gives the same draws.
    """
    checks.whole_number("resamples", resamples, _FEWEST_RESAMPLES, limits.MAX_RESAMPLES)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    bars = returns.shape[1]
    at_once = max(_CELLS_AT_ONCE // bars, 1)
    draws = []
    for done in range(0, resamples, at_once):
        picks = block_resamples(bars, min(at_once, resamples - done), rng)
        draws.append([metrics.main(series[picks]) for series in returns])
    return np.concatenate(draws, axis=1)


def interval_table(estimates: Floats, draws: Floats, level: float) -> pd.DataFrame:
    """Return percentile intervals of the main metrics: `estimate`, `low` and `high`.

    Args:
        estimates: The metrics of the real returns: (metrics,).
        draws: Those of the resamples: (resamples, metrics).
        level: The confidence of each interval.
    """
    if not 0 < checks.number("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    low, high = pd.DataFrame(draws).quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    columns = {"estimate": estimates, "low": low, "high": high}
    return pd.DataFrame(columns, pd.Index(MAIN_METRICS, name="measure"))


def probabilistic_sharpe(excess: Floats, hurdle: float = 0.0) -> float:
    """Return the confidence that the true Sharpe ratio is above a hurdle.

    It allows for the length of the record, its skewness and its kurtosis (Bailey and López de
    Prado 2012).

    Args:
        excess: Returns above the risk-free rate: (bars,).
        hurdle: A Sharpe ratio per bar.
    """
    sharpe, skewness, kurtosis = _PER_BAR.score(excess[None], ["sharpe", "skewness", "kurtosis"])[0]
    return sharpe_confidence(sharpe, hurdle, len(excess), skewness, kurtosis)


def sharpe_confidence(
    sharpe: float, hurdle: float, bars: int, skewness: float, kurtosis: float
) -> float:
    """Return Φ((SR − SR*)·√(T − 1) / √(1 − γ₃·SR + (γ₄ − 1)·SR²/4)).

    Args:
        sharpe: SR, the measured ratio per bar.
        hurdle: SR*, the ratio per bar to beat.
        bars: T, the length of the record.
        skewness: γ₃.
        kurtosis: γ₄, which is 3 for normal returns.
    """
    variance = 1 - skewness * sharpe + (kurtosis - 1) / 4 * sharpe**2
    if not variance > 0:
        return math.nan
    return _NORMAL.cdf((sharpe - hurdle) * math.sqrt((bars - 1) / variance))


def expected_max_sharpe(trials: int, deviation: float) -> float:
    """Return the Sharpe ratio that the best of several trials would have by luck alone.

    Args:
        trials: How many were tried.
        deviation: The standard deviation of their Sharpe ratios.
    """
    if trials < 2:
        return 0.0
    near = _NORMAL.inv_cdf(1 - 1 / trials)
    far = _NORMAL.inv_cdf(1 - 1 / (trials * math.e))
    return deviation * ((1 - np.euler_gamma) * near + np.euler_gamma * far)


def deflated_sharpes(excess: Floats, trials: int) -> list[float]:
    """Return each series' probabilistic Sharpe ratio against the luckiest of several trials.

    After Bailey and López de Prado (2014).

    Args:
        excess: Returns above the risk-free rate: (series, bars).
        trials: How many were tried in all, these included.
    """
    sharpes = _PER_BAR.score(excess, ["sharpe"])[:, 0]
    sharpes = sharpes[np.isfinite(sharpes)]
    deviation = float(sharpes.std(ddof=1)) if len(sharpes) > 1 else 0.0
    if trials > len(excess):  # nothing is known of the others, so they vary at least as luck does
        deviation = max(deviation, 1 / math.sqrt(excess.shape[1] - 1))
    hurdle = expected_max_sharpe(trials, deviation)
    return [probabilistic_sharpe(series, hurdle) for series in excess]


def overfitting_probability(excess: Floats) -> float:
    """Return how often the best series on half the bars is below the median on the other half.

    The halves are every way to choose 8 of 16 blocks (after Bailey, Borwein, López de Prado and
    Zhu 2017). Landing on the median counts as half, so that pure luck gives 0.5.

    Args:
        excess: Returns above the risk-free rate: (series, bars).
    """
    count = min(_MOST_BLOCKS, excess.shape[1] // 4 * 2)  # even, with two bars or more in each
    if count < 2:
        return math.nan
    blocks = np.array_split(excess, count, axis=1)
    sizes = np.array([block.shape[1] for block in blocks])
    sums = np.array([block.sum(axis=1) for block in blocks])
    squares = np.array([(block**2).sum(axis=1) for block in blocks])
    halves = np.zeros((math.comb(count, count // 2), count))  # 1 where a block is in the half
    np.put_along_axis(halves, np.array(list(combinations(range(count), count // 2))), 1, axis=1)

    def sharpes(chosen: Floats) -> Floats:
        """The Sharpe ratios on each choice of blocks: (halves, series)."""
        bars = (chosen @ sizes)[:, None]
        mean = chosen @ sums / bars
        deviation = np.sqrt(np.maximum(chosen @ squares / bars - mean**2, 0))
        # Rounded, so that copies of a series tie. Sitting in cash scores zero.
        return np.asarray(mean / np.where(deviation > NO_RISK, deviation, np.inf)).round(10)

    out_of_sample = sharpes(1 - halves)
    winner = np.take_along_axis(out_of_sample, sharpes(halves).argmax(axis=1)[:, None], axis=1)
    behind = (out_of_sample > winner).sum(axis=1) - (out_of_sample < winner).sum(axis=1)
    return float((np.sign(behind).mean() + 1) / 2)
