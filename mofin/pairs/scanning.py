"""`scan`: the Engle-Granger test on every pair."""

import math

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Floats, Indices, checks, limits, parallel_map, tracked
from mofin.market import MarketLike, as_market
from mofin.objectives import SpreadStatistics
from mofin.pairs.significance import calibrated_q_values, engle_granger_p_values
from mofin.pairs.universe import Groups, TooFewTickersError, Universe

CAVEATS = ("", "same side", "narrow", "stale", "duplicate")
_PAIRS_AT_ONCE = 20_000
_COLLINEAR = 1 - 100 * np.sqrt(np.finfo(float).eps)  # as in statsmodels


def scan(
    market: MarketLike,
    *,
    groups: Groups | None = None,
    lags: int | None = None,
    resamples: int = 0,
    costs: Costs = DEFAULT_COSTS,
    seed: int = 0,
    n_jobs: int = -1,
    progress: bool = False,
) -> pd.DataFrame:
    """Regress log `a` on log `b` for every pair, and test the residual like statsmodels' coint.

    Args:
        market: A Market or a DataFrame of prices. Incomplete tickers are left out.
        groups: The group of each ticker, such as its sector. Only pairs within a group are tested.
        lags: Lagged changes in the test; chosen by AIC for each pair unless given.
        resamples: Scan this many sign-flipped markets too, and add a `q_value`. At least 19 are
            needed to find one pair at 5%.
        costs: Decide which spreads are too narrow to trade.
        seed: Of the sign flips.
        n_jobs, progress: Threads, every core unless given, and a bar on stderr.

    Returns:
        A row per pair, most stationary first and those with a `caveat` last. `attrs["notes"]`
        lists the tickers that were left out.
    """
    universe = Universe.of(as_market(market), groups, Costs.checked(costs).rate)
    checks.whole_number("resamples", resamples, 0, limits.MAX_RESAMPLES)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    if lags is not None:
        checks.whole_number("lags", lags, 0, len(universe.dates) // 4)
    legs = all_pairs(universe)
    ratios, found = engle_granger(universe, legs, lags, n_jobs)
    caveats = caveats_of(universe, legs, ratios, found)
    order = np.lexsort([found.adf, caveats > 0])
    for values in (*legs.T, ratios, caveats, *found):  # in place: there may be millions of pairs
        values[:] = values[order]
    years = (len(universe.dates) - 1) / universe.periods_per_year
    columns = {
        "hedge_ratio": ratios,
        "adf": found.adf.copy(),
        "p_value": engle_granger_p_values(found.adf),
        "half_life": found.half_life,
        "spread_volatility": found.volatility / (1 + np.abs(ratios)),
        "zero_crossings": found.crossings / years,
        "lags": found.lags.astype(int),
    }
    del found, order, values
    columns["distance"] = distances(universe)[legs[:, 0], legs[:, 1]]
    if resamples:
        # Duplicates and stale prices stay stationary under no null, and would pad the discoveries.
        tested = caveats < CAVEATS.index("narrow")
        nulls = (
            engle_granger(universe.flipped(rng), legs, lags, n_jobs)[1].adf[tested]
            for _ in tracked(range(resamples), resamples, "Resampling" if progress else None)
        )
        columns["q_value"] = np.full(len(legs), np.nan)
        columns["q_value"][tested] = calibrated_q_values(columns["adf"][tested], nulls)
    names = {side: universe.tickers[legs[:, i]] for i, side in enumerate("ab")}
    table = pd.DataFrame(names | columns | {"caveat": pd.Index(CAVEATS)[caveats]}, copy=False)
    table.attrs = {"data": universe.describe(), "notes": list(universe.notes)}
    return table


def all_pairs(universe: Universe) -> Indices:
    """The positions of every two tickers that share a group."""
    count = sum(math.comb(size, 2) for size in np.bincount(universe.group).tolist())
    if count > limits.MAX_PAIRS:
        raise ValueError(
            f"That is {count:,} pairs, and a scan takes {limits.MAX_PAIRS:,}. Use groups."
        )
    if not count:
        raise TooFewTickersError("No two tickers share a group.")
    return np.argwhere(np.triu(np.equal.outer(universe.group, universe.group), 1))


def engle_granger(
    universe: Universe, legs: Indices, lags: int | None = None, n_jobs: int = 1
) -> tuple[Floats, SpreadStatistics]:
    """Each pair's slope, and the statistics of its residual."""
    covariance, (a, b), bars = universe.level_covariance, legs.T, len(universe.dates)
    ratios = covariance[a, b] / covariance[b, b]
    most = min(math.ceil(12 * (bars / 100) ** 0.25), bars // 2 - 1) if lags is None else lags
    found = np.empty((len(SpreadStatistics._fields), len(legs)))

    def test(start: int) -> None:
        part = slice(start, start + _PAIRS_AT_ONCE)
        weights = np.column_stack([np.ones_like(ratios[part]), -ratios[part]])
        found[:, part] = SpreadStatistics.of(
            universe.levels, legs[part], weights, most, lags is None
        )

    starts = range(0, len(legs), _PAIRS_AT_ONCE)
    parallel_map(test, starts, len(starts), n_jobs, threads=True)
    statistics = SpreadStatistics(*found)
    statistics.adf[ratios * covariance[a, b] >= _COLLINEAR * covariance[a, a]] = -np.inf
    return ratios, statistics


def distances(universe: Universe) -> Floats:
    """The sum of squared differences between each two prices, rebased to start at 1."""
    rebased = np.expm1(universe.levels - universe.levels[:, :1])
    products = rebased @ rebased.T
    own = products.diagonal()
    return np.asarray((np.add.outer(own, own) - 2 * products).clip(min=0))


def caveats_of(
    universe: Universe, legs: Indices, ratios: Floats, found: SpreadStatistics
) -> Indices:
    """The position in CAVEATS of the gravest that applies."""
    gross, (a, b) = 1 + np.abs(ratios), legs.T
    applies = [
        (universe.family[a] == universe.family[b]) | np.isinf(found.adf),
        universe.stale[a] | universe.stale[b],
        universe.too_narrow(found.volatility / gross, found.move / gross),
        ratios <= 0,
    ]
    return np.select(applies, list(range(len(CAVEATS) - 1, 0, -1)))
