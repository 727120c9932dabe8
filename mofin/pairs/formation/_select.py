"""`select`: a few baskets, found on earlier bars and tested on later ones."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import Note, NoteKind, checks, counted, limits, parallel_map
from mofin.market import DateLike, MarketLike, as_market, period_label
from mofin.objectives import BaseObjective, ObjectiveLike, score
from mofin.pairs.baskets import DEFAULT_MAX_NET, Baskets
from mofin.pairs.formation.constraints import (
    DEFAULT_MAX_LEGS,
    DEFAULT_MIN_WEIGHT,
    BasketConstraints,
)
from mofin.pairs.formation.fronts import DEFAULT_OBJECTIVES, basket_front, basket_objectives
from mofin.pairs.formation.holdout import DEFAULT_FDR, DEFAULT_HOLDOUT, holdout_test, split_holdout
from mofin.pairs.formation.likeliest import pick_likeliest
from mofin.pairs.formation.ranking import MAX_BASKETS
from mofin.pairs.universe import Groups, Universe
from mofin.pareto import CHOSEN_UNTIL, Front

_IN_SAMPLE = Note(
    "Scores are in sample. Significance comes from the holdout, and promises no profit.",
    NoteKind.HINDSIGHT,
)


def select(
    market: MarketLike,
    objectives: ObjectiveLike | Iterable[ObjectiveLike] = DEFAULT_OBJECTIVES,
    *,
    count: int = 10,
    max_legs: int = DEFAULT_MAX_LEGS,
    holdout: float | DateLike = DEFAULT_HOLDOUT,
    fdr: float = DEFAULT_FDR,
    resamples: int = 0,
    dollar_neutral: bool = False,
    groups: Groups | None = None,
    min_weight: float = DEFAULT_MIN_WEIGHT,
    max_net: float = DEFAULT_MAX_NET,
    costs: Costs = DEFAULT_COSTS,
    effort: float = 1.0,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
) -> Front:
    """Pick baskets with no ticker in common on the earlier bars, and test them frozen on the rest.

    It looks for the tickers that are likeliest to be a mix of a few others plus noise that reverts.

    Args:
        market: A Market or a DataFrame of prices. Incomplete and stale tickers are left out.
        objectives: Two to ten spread objectives, or Objectives of your own, which get spreads.
            They choose among baskets that fit about equally well, and are the front's axes.
        count: The most baskets to pick.
        max_legs: The most tickers in a basket, from 2 to 6.
        holdout: The fraction of the last bars, or their first date, kept for the test.
        fdr: The share of significant baskets that may be false, on average.
        resamples: Rerun the whole search on this many sign-flipped markets, and add a
            `search_p_value`: how often their best basket was as good.
        dollar_neutral: Hold as much short as long, which is `max_net=0`.
        groups: The group of each ticker, such as its sector. A basket stays within one.
        min_weight: The least size of a leg.
        max_net: The most that |Σw| may be.
        costs: Spreads too narrow to pay for a round trip are left out.
        effort: Scales the search's work, and its time.
        seed: The same seed gives the same baskets and p-values.
        n_jobs: Processes for the reruns; −1 means every core. The result is the same.
        progress: Show a bar on stderr during the reruns.

    Returns:
        A Front of the baskets, best first. Its `details` have each one's `p_value` and `q_value`
        on the holdout, and whether it is `significant`.
    """
    resolved = basket_objectives(objectives)
    if dollar_neutral:
        max_net = 0.0
    constraints = BasketConstraints(max_legs, min_weight, max_net, cointegrated=False)
    checks.whole_number("count", count, 1, MAX_BASKETS)
    checks.positive("fdr", fdr, 1)
    checks.whole_number("resamples", resamples, 0, limits.MAX_RESAMPLES)
    universe = Universe.of(as_market(market), groups, Costs.checked(costs).lowest_rate)
    earlier, later = split_holdout(universe, holdout)

    picked = pick_likeliest(resolved, earlier, constraints, count, effort, seed)
    front = basket_front(resolved, earlier, constraints, picked.baskets)
    _add_holdout(front, resolved, later, picked.baskets, fdr, seed)
    front.is_selection = True
    front.notes.append(_IN_SAMPLE)

    def best_loss_by_chance(draw: int) -> float:
        null_market = earlier.sign_flipped(np.random.default_rng([seed, draw]))
        best = pick_likeliest(resolved, null_market, constraints, 1, effort, seed)
        return float(best.losses.min(initial=np.inf))

    if resamples:
        label = "Resampling" if progress else None
        null_losses = parallel_map(best_loss_by_chance, range(resamples), resamples, n_jobs, label)
        as_good = np.less_equal.outer(null_losses, picked.losses).sum(axis=0)
        front.details["search_p_value"] = (1 + as_good) / (1 + resamples)
    return front


def _add_holdout(
    front: Front,
    objectives: Sequence[BaseObjective],
    later: Universe,
    baskets: Baskets,
    fdr: float,
    seed: int,
) -> None:
    """Add to a front how its baskets scored and tested on the later bars."""
    test = holdout_test(later, baskets, fdr, seed)
    front.details = front.details.assign(
        holdout_adf=test.statistics,
        p_value=test.p_values,
        q_value=test.q_values,
        significant=test.significant,
    )
    spreads = later.spreads(*baskets)
    return_dates = later.dates[1:]
    front.holdout = pd.DataFrame(score(objectives, spreads), columns=front.scores.columns)
    front.holdout_returns = pd.DataFrame(np.diff(spreads.series).T, return_dates)
    # Whoever picks among these baskets has seen their tests.
    front.solutions.attrs[CHOSEN_UNTIL] = later.dates[-1].isoformat()
    front.facts["Holdout"] = (
        f"{counted(len(return_dates), 'return')} from {period_label(return_dates)}"
    )
    front.facts["Significant"] = (
        f"{test.significant.sum()} of {counted(len(front), 'basket')}, at a false "
        f"discovery rate of {fdr * 100:g}%"
    )
