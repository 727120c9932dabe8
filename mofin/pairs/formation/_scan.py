"""`scan`: the Engle-Granger test on every pair."""

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Indices, checks, limits, tracked
from mofin.market import MarketLike, as_market
from mofin.pairs.formation.null_scan import chances_of_a_test, null_scan
from mofin.pairs.formation.pair_statistics import (
    Caveat,
    EngleGranger,
    all_pairs,
    caveats_of,
    distances,
    engle_granger,
)
from mofin.pairs.formation.significance import (
    WeightedTests,
    calibrated_q_values,
    engle_granger_p_values,
)
from mofin.pairs.universe import Groups, Universe
from mofin.pareto import CHOSEN_UNTIL

_CAVEAT_LABELS = {
    Caveat.NONE: "",
    Caveat.SAME_SIDE: "same side",
    Caveat.NARROW: "narrow",
    Caveat.STALE: "stale",
    Caveat.DUPLICATE: "duplicate",
}
_MIN_BARS_PER_LAG = 4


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
            needed to find one pair at 5%. Beyond 2,000 pairs, each tests those that look most
            stationary and a weighted sample of the rest.
        costs: Decide which spreads are too narrow to trade.
        seed: Of the sign flips and those samples.
        n_jobs: Threads; −1 means every core.
        progress: Show a bar on stderr while resampling.

    Returns:
        A row per pair, most stationary first and those with a `caveat` last. `chosen_until` is the
        last bar, after which a `Trader` may trade them. In its `attrs`, "notes" lists the tickers
        that were left out, "data" describes the rest, "periods_per_year" is the market's, and
        "resamples" is as given.
    """
    universe = Universe.of(as_market(market), groups, Costs.checked(costs).lowest_rate)
    resamples = checks.whole_number("resamples", resamples, 0, limits.MAX_RESAMPLES)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    if lags is not None:
        checks.whole_number("lags", lags, 0, len(universe.dates) // _MIN_BARS_PER_LAG)

    pairs = all_pairs(universe)
    test = engle_granger(universe, pairs, lags, n_jobs)
    caveats = caveats_of(universe, pairs, test)
    _sort_best_first(pairs, test, caveats)
    measures = _test_columns(universe, test)
    del test  # there may be millions of pairs
    measures["distance"] = distances(universe, pairs)
    if resamples:
        draws = tracked(range(resamples), resamples, "Resampling" if progress else None)
        # Duplicates and stale prices stay stationary under no null, and would pad the discoveries.
        is_tested = caveats < Caveat.NARROW
        tested = pairs[is_tested]
        observed = WeightedTests(
            measures["adf"][is_tested], 1 / chances_of_a_test(universe, tested, lags)
        )
        (sampling,) = rng.spawn(1)
        nulls = (
            null_scan(universe.sign_flipped(rng), tested, lags, n_jobs, sampling) for _ in draws
        )
        measures["q_value"] = np.full(len(pairs), np.nan)
        measures["q_value"][is_tested] = calibrated_q_values(observed, nulls)

    labels = pd.Index([_CAVEAT_LABELS[caveat] for caveat in Caveat])
    columns = {
        "a": universe.tickers[pairs[:, 0]],
        "b": universe.tickers[pairs[:, 1]],
        **measures,
        "caveat": labels[caveats],
        CHOSEN_UNTIL: universe.dates[-1],
    }
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {
        "data": universe.describe(),
        "notes": list(universe.notes),
        "resamples": resamples,
        "periods_per_year": universe.periods_per_year,
        CHOSEN_UNTIL: universe.dates[-1].isoformat(),
    }
    return table


def _sort_best_first(pairs: Indices, test: EngleGranger, caveats: Indices) -> None:
    """Sort by the ADF statistic, with caveats last. This is done in place, to spare memory."""
    order = np.lexsort([test.residuals.adf, caveats != Caveat.NONE])
    for values in (*pairs.T, test.hedge_ratios, caveats, *test.residuals):
        values[:] = values[order]


def _test_columns(universe: Universe, test: EngleGranger) -> dict[str, np.ndarray]:
    """Return the table's columns that come from the test. None is a view of its statistics."""
    residuals = test.residuals
    years = (len(universe.dates) - 1) / universe.periods_per_year
    return {
        "hedge_ratio": test.hedge_ratios,
        "adf": residuals.adf.copy(),
        "p_value": engle_granger_p_values(residuals.adf),
        "half_life": residuals.half_life,
        "spread_volatility": residuals.volatility / (1 + np.abs(test.hedge_ratios)),
        "zero_crossings": residuals.crossings / years,
        "lags": residuals.lags.astype(int),
    }
