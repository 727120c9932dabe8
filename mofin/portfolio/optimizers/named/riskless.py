"""Assets without risk, which no ratio can rank and no share of risk can size."""

from dataclasses import replace

import numpy as np

from mofin.core import DataError, Floats, InfeasibleError, Mask, Note, NoteKind, listing
from mofin.objectives import Sample
from mofin.portfolio.constraints.feasibility import check_feasible
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.problem import Problem

# Volatility as a share of the median asset's, below which it is only rounding in a price.
_RISKLESS = 0.003
_ROUNDING = 1e-12  # a volatility per bar
# A portfolio has no risk if its variance is this share of what it would be with no hedging.
_FULLY_HEDGED = 1e-10


def volatilities_of(sample: Sample) -> Floats:
    """Return each asset's volatility per bar: (assets,).

    Args:
        sample: With its estimates applied.
    """
    return np.asarray(np.sqrt(sample.covariance.diagonal()))


def is_riskless(sample: Sample) -> Mask:
    """Return which assets have no risk: (assets,).

    Args:
        sample: With its estimates applied.
    """
    volatilities = volatilities_of(sample)
    return np.asarray(volatilities <= max(_RISKLESS * float(np.median(volatilities)), _ROUNDING))


def without_riskless(problem: Problem) -> FeasibleSet:
    """Return the allowed weights, with each riskless asset as near to zero as its bounds allow.

    Args:
        problem: What is to be solved.
    """
    feasible_set = problem.feasible_set
    riskless = is_riskless(problem.sample)
    if not riskless.any():
        return feasible_set
    if riskless.all():
        raise DataError("None of these assets has any risk.")
    least = np.clip(0, feasible_set.lower, feasible_set.upper)
    pinned = replace(
        feasible_set,
        lower=np.where(riskless, least, feasible_set.lower),
        upper=np.where(riskless, least, feasible_set.upper),
    )
    try:
        return check_feasible(pinned, problem.sample.held_elsewhere)
    except InfeasibleError:
        names = listing(feasible_set.tickers[riskless])
        raise InfeasibleError(
            f"The constraints cannot be met without {names}, which has no risk to measure. Say how "
            "much to hold with min_weight, or lower the budget."
        ) from None


def riskless_notes(sample: Sample) -> list[str]:
    """Return a note on the assets that `without_riskless` sets aside, if there are any.

    Args:
        sample: With its estimates applied.
    """
    riskless = is_riskless(sample)
    if not riskless.any():
        return []
    text = (
        f"Without risk, and so held only as min_weight asks: {listing(sample.tickers[riskless])}."
    )
    return [Note(text, NoteKind.EXCLUSION)]


def is_fully_hedged(weights: Floats, covariance: Floats) -> bool:
    """Return whether the positions' risks cancel, but for rounding.

    Args:
        weights: (assets,)
        covariance: (assets, assets)
    """
    unhedged = np.abs(weights) @ np.sqrt(covariance.diagonal())
    return bool(weights @ covariance @ weights < _FULLY_HEDGED * unhedged**2)


def fully_hedged_reason(name: str) -> str:
    """Return why a portfolio is undefined where some mix of risky assets has no risk.

    Args:
        name: The optimizer's.
    """
    return (
        f"Some mix of these assets shows no risk at all, so {name} is undefined. There are too few "
        "bars for so many assets, or one mirrors others. Shrink the covariance, as "
        'Estimates(covariance="ledoit_wolf") does.'
    )
