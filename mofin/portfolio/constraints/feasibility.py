"""Whether a region holds any portfolio, and if not, why."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mofin.core import Floats, InfeasibleError, counted, listing
from mofin.objectives import Linear
from mofin.portfolio.constraints.feasible_set import SLACK, Region
from mofin.portfolio.constraints.polytope import Program

_ROUNDING = 1e-10
_NONE = "No portfolio meets the constraints"


class OutOfReachError(InfeasibleError):
    """Allowed portfolios exist, but not within the turnover. `step` goes that far towards one."""

    step: Floats


def workable(region: Region, held_elsewhere: float) -> Region:
    """The region, with a point inside it if a search will need one, or an error."""
    conflict = (
        "" if region.spare else _of_bounds(region) or _of_groups(region) or _of_sparsity(region)
    )
    if not conflict and (region.has_balls or region.sparsity):
        if (inside := _inside(region)) is not None:
            return replace(region, inside=inside)
        conflict = _of_all(region, held_elsewhere)
    if conflict:
        raise InfeasibleError(f"{_NONE}: {conflict}.")
    return region


def _of_bounds(region: Region) -> str:
    lower, upper, budget = region.lower, region.upper, region.budget
    if (crossed := lower > upper).any():
        return f"min_weight is above max_weight for {listing(region.tickers[crossed])}"
    assets = counted(len(lower), "asset")
    if upper.sum() < budget - _ROUNDING:
        return (
            f"max_weight lets {assets} hold only {upper.sum():g} in all, and weights must sum to "
            f"{budget:g}. Raise it to at least {budget:g}/{len(upper)}, or add assets"
        )
    if lower.sum() > budget + _ROUNDING:
        return (
            f"min_weight makes {assets} hold {lower.sum():g} in all, and weights must sum to "
            f"{budget:g}. Lower it to at most {budget:g}/{len(upper)}"
        )
    return ""


def _of_groups(region: Region) -> str:
    if not region.group_names:
        return ""
    floors, caps = region.membership @ region.lower, region.membership @ region.upper
    limits = zip(region.group_names, region.group_lower, region.group_upper, strict=True)
    for (name, low, high), floor, cap in zip(limits, floors, caps, strict=True):
        if low > high:
            return f"{name} must hold at least {low:g} but at most {high:g}"
        if low > 0 and name not in (region.group_names[x] for x in {*region.group} - {-1}):
            return f"{name} must hold {low:g}, and none of its assets is in the data"
        if cap < low - _ROUNDING:
            return f"{name} must hold {low:g}, and max_weight lets its assets hold only {cap:g}"
        if floor > high + _ROUNDING:
            return f"{name} may hold {high:g}, and min_weight makes its assets hold {floor:g}"
    free, budget = region.group < 0, region.budget
    most = np.minimum(caps, region.group_upper).sum() + region.upper[free].sum()
    least = np.maximum(floors, region.group_lower).sum() + region.lower[free].sum()
    if most < budget - _ROUNDING or least > budget + _ROUNDING:
        total = f"at most {most:g}" if most < budget else f"at least {least:g}"
        return (
            f"with the group limits on {listing(region.group_names)} the weights sum to {total}, "
            f"and they must sum to {budget:g}"
        )
    return ""


def _of_sparsity(region: Region) -> str:
    if region.sparsity is None:
        return ""
    (fewest, most, floor), budget = region.sparsity, region.budget
    can_long, can_short = region.sparsity.possible(region.lower, region.upper)
    owed, can_hold = (region.lower > 0) | (region.upper < 0), can_long | can_short
    if (owed & ~can_hold).any() or not can_hold.any():
        return f"min_position is above max_weight for {listing(region.tickers[~can_hold])}"
    if fewest > can_hold.sum():
        return f"min_assets is {fewest}, and only {can_hold.sum()} can be held"
    if owed.sum() > most:
        return (
            f"min_weight makes {owed.sum()} assets be held, and max_assets is {most}. For a least "
            "size of those held, use min_position"
        )
    if (reach := np.sort(region.upper * can_long)[-most:].sum()) < budget - _ROUNDING:
        return (
            f"max_assets and max_weight let {counted(most, 'asset')} hold only {reach:g} in all, "
            f"and weights must sum to {budget:g}"
        )
    if not can_short.any() and fewest * floor > budget + _ROUNDING:
        return (
            f"min_assets and min_position make {fewest} assets hold {fewest * floor:g} in all, and "
            f"weights must sum to {budget:g}"
        )
    return ""


def _inside(region: Region) -> Floats | None:
    size = len(region.lower)
    guesses = np.array([region.holdings, np.full(size, region.budget / size)])
    if region.sparsity is not None:
        guesses = region.project(guesses)
    if len(allowed := guesses[region.violation(guesses) <= SLACK / 10]):
        return np.asarray(allowed[0])
    program = Program(region)
    return program.best_sparse(np.zeros(len(program.lower)))


def _of_all(region: Region, held_elsewhere: float) -> str:
    """Drop limits while the rest still leave nothing, and name those that stay."""
    open_sides = np.full(len(region.group_names), np.inf)

    def sparsity(**changes: float) -> Callable[[Region], Region]:
        return lambda x: replace(x, sparsity=x.sparsity and x.sparsity._replace(**changes))  # type: ignore[arg-type]

    without: dict[str, Callable[[Region], Region]] = {
        "group_limits": lambda x: replace(x, group_lower=-open_sides, group_upper=open_sides),
        "min_assets": sparsity(fewest=0),
        "max_assets": sparsity(most=len(region.lower)),
        "min_position": sparsity(floor=0.0),
        "max_leverage": lambda x: replace(x, leverage=np.inf),
        "max_turnover": lambda x: replace(x, trading=np.inf),
    }
    blamed, rest = [], region
    for name, drop in without.items():
        if _inside(drop(rest)) is None:
            rest = drop(rest)
        else:
            blamed.append(name)
    conflict = (
        f"{listing(blamed) or 'the margin'} cannot be met with the budget and the bounds on weights"
    )
    if blamed[-1:] == ["max_leverage"]:
        free = replace(region, holdings=0 * region.holdings, leverage=np.inf)
        if (nearest := _nearest_to_holdings(free)) is not None:
            conflict += f". max_leverage must be at least {np.abs(nearest).sum():.6g}"
    elif blamed[-1:] == ["max_turnover"] and (nearest := _nearest_to_holdings(region)) is not None:
        trades = nearest - region.holdings
        size = np.abs(trades).sum()
        error = OutOfReachError(
            f"{_NONE}: {conflict}. max_turnover must be at least {(size + held_elsewhere) / 2:.6g}."
        )
        error.step = region.holdings + trades * max(region.trading, 0) / (size or 1)
        raise error
    return conflict


def _nearest_to_holdings(region: Region) -> Floats | None:
    program = Program(replace(region, trading=np.inf), trades=True)
    return program.best_sparse(-program.linear(Linear(0 * region.lower, trading=1)))
