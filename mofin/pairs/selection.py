"""`select`: a few baskets, found on earlier bars and tested on later ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Floats, Indices, checks, counted, limits, parallel_map
from mofin.market import DateLike, MarketLike, as_market, period_label, returns_before_holdout
from mofin.objectives import BaseObjective, ObjectiveLike, score
from mofin.pairs.baskets import NO_LEG, BasketRules
from mofin.pairs.searching import (
    DEFAULT_OBJECTIVES,
    basket_front,
    basket_objectives,
    evolve_baskets,
    tradable,
)
from mofin.pairs.significance import false_discovery_q_values, frozen_p_values
from mofin.pairs.universe import FEWEST_BARS, Groups, Universe
from mofin.pareto import Front

MOST_BASKETS = 200
HOLDOUT, FDR = 1 / 3, 0.05
# A long search finds baskets that are stationary by chance, and they crowd out the real ones.
_SHARE_OF_A_SEARCH = 0.25
_PERSISTENCE = 0.9
_HEDGE_WEIGHT = 1.5


class Picked(NamedTuple):
    """Baskets, best first; a lower `merit` is better."""

    legs: Indices
    weights: Floats
    merit: Floats


def select(
    market: MarketLike,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    count: int = 10,
    max_legs: int = 4,
    holdout: float | DateLike = HOLDOUT,
    fdr: float = FDR,
    resamples: int = 0,
    dollar_neutral: bool = False,
    groups: Groups | None = None,
    min_weight: float = 0.05,
    max_net: float = 0.5,
    costs: Costs = DEFAULT_COSTS,
    effort: float = 1.0,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
) -> Front:
    """Pick baskets with no ticker in common on the earlier bars, and test them frozen on the rest.

    `details` has each one's `p_value` and `q_value` on the holdout, and whether it is
    `significant`. The other arguments are those of `search`.

    Args:
        count: The most baskets to pick.
        holdout: The fraction of the last bars, or their first date, kept for the test.
        fdr: The share of significant baskets that may be false, on average.
        resamples: Rerun the whole search on this many sign-flipped markets, and add a
            `search_p_value`: how often their best basket was as good.
        n_jobs, progress: Processes for those reruns, and a bar on stderr.
    """
    chosen = basket_objectives(objectives)
    rules = BasketRules(max_legs, min_weight, 0.0 if dollar_neutral else max_net)
    checks.whole_number("count", count, 1, MOST_BASKETS)
    checks.positive("fdr", fdr, 1)
    checks.whole_number("resamples", resamples, 0, limits.MAX_RESAMPLES)
    earlier, later = split(
        Universe.of(as_market(market), groups, Costs.checked(costs).rate), holdout
    )
    picked = pick(chosen, earlier, rules, count, effort, seed)
    front = basket_front(chosen, earlier, rules, picked.legs, picked.weights)
    tested = later.spreads(picked.legs, picked.weights)
    front.details = front.details.join(holdout_test(later, picked.legs, picked.weights, fdr, seed))
    front.holdout = pd.DataFrame(score(chosen, tested), columns=front.scores.columns)
    front.holdout_returns = pd.DataFrame(np.diff(tested.series).T, later.dates[1:])
    if resamples:

        def luckiest(draw: int) -> float:
            null = earlier.flipped(np.random.default_rng([seed, draw]))
            return float(pick(chosen, null, rules, 1, effort, seed).merit.min(initial=np.inf))

        nulls = parallel_map(
            luckiest, range(resamples), resamples, n_jobs, "Resampling" if progress else None
        )
        beaten = np.less_equal.outer(nulls, picked.merit).sum(axis=0)
        front.details["search_p_value"] = (1 + beaten) / (1 + resamples)
    front.facts["Holdout"] = (
        f"{counted(len(later.dates) - 1, 'return')} from {period_label(later.dates[1:])}"
    )
    front.facts["Significant"] = (
        f"{front.details['significant'].sum()} of {counted(len(front), 'basket')}, at a false "
        f"discovery rate of {fdr * 100:g}%"
    )
    front.notes.append(
        "Scores are in sample. Significance comes from the holdout, and promises no profit."
    )
    return front


def split(universe: Universe, holdout: float | DateLike) -> tuple[Universe, Universe]:
    """The earlier and the later bars, without the tickers that are stale in the earlier."""
    fitted = returns_before_holdout(universe.dates, holdout, FEWEST_BARS)
    kept = tradable(universe, universe.bars(0, fitted + 1))
    return kept.bars(0, fitted + 1), kept.bars(fitted, None)


def pick(
    objectives: Sequence[BaseObjective],
    universe: Universe,
    rules: BasketRules,
    count: int,
    effort: float,
    seed: int,
) -> Picked:
    """Rank every set of legs that a short search tries, and take the best that do not overlap.

    The merit is `adf_margin`, plus a reward for hedging day-to-day moves, which legs that are
    truly tied together do and chance fits to prices do not.
    """
    effort = _SHARE_OF_A_SEARCH * checks.positive("effort", effort, limits.MAX_EFFORT)
    problem, _ = evolve_baskets(objectives, universe, rules, effort, seed, by_levels=False)
    legs, weights = problem.refitted(_PERSISTENCE)
    spreads = universe.spreads(legs, weights)
    unhedged = np.sqrt((weights**2 * universe.change_covariance.diagonal()[legs]).sum(axis=1))
    with np.errstate(all="ignore"):
        merit = spreads.adf_margin() + _HEDGE_WEIGHT * np.log(spreads.statistics().move / unhedged)
    # A leg at the least weight allowed is padding, and the basket is better judged without it.
    merit += ((legs != NO_LEG) & (np.abs(weights) < 1.001 * rules.min_weight)).sum(axis=1)
    (valid,) = (rules.violation(universe, spreads) <= 0).nonzero()
    valid = valid[_likeliest(universe, legs[valid], weights[valid])]
    ranked = valid[np.argsort(merit[valid], kind="stable")]
    rows = ranked[disjoint(universe, legs[ranked], count)]
    return Picked(legs[rows], weights[rows], merit[rows])


def _likeliest(universe: Universe, legs: Indices, weights: Floats) -> Indices:
    """Of the baskets that hedge the same largest leg, the one that predicts it best.

    A look-alike in place of a true leg can win on the ADF statistic by luck, but not on this.
    """
    found, bars = universe.spreads(legs, weights).statistics(), len(universe.dates)
    largest = np.abs(weights).argmax(axis=1)[:, None]
    hedged, size = (np.take_along_axis(x, largest, axis=1)[:, 0] for x in (legs, weights))
    surprise = (found.move / size) ** 2 / (1 + found.dickey_fuller**2 / bars)
    per_leg = np.log(bars) + 2 * np.log(len(universe.tickers))  # its weight, and picking it
    order = np.argsort(
        bars * np.log(surprise) + per_leg * (legs != NO_LEG).sum(axis=1), kind="stable"
    )
    return order[np.unique(hedged[order], return_index=True)[1]]


def disjoint(universe: Universe, legs: Indices, count: int) -> list[int]:
    """The first baskets that share no ticker, nor twins of one."""
    rows: list[int] = []
    taken: set[int] = set()
    for row, basket in enumerate(legs):
        families = set(universe.family[basket[basket != NO_LEG]].tolist())
        if not families & taken:
            rows.append(row)
            taken |= families
            if len(rows) == count:
                break
    return rows


def holdout_test(
    later: Universe, legs: Indices, weights: Floats, fdr: float, seed: int
) -> pd.DataFrame:
    """Test baskets on bars that took no part in choosing them."""
    spreads = later.spreads(legs, weights)
    statistics, p_values = frozen_p_values(spreads.series, np.random.default_rng(seed))
    # A leg that has gone stale, or a spread that has all but closed, passes for the wrong reason.
    found = spreads.statistics()
    void = (later.stale[legs] & (legs != NO_LEG)).any(axis=1) | later.too_narrow(
        found.volatility, found.move
    )
    p_values[void] = 1
    q_values = false_discovery_q_values(p_values)
    columns = {"holdout_adf": statistics, "p_value": p_values, "q_value": q_values}
    return pd.DataFrame(columns | {"significant": q_values <= fdr})
