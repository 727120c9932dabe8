"""Limits that move with the data of each fit: on active weights, and on exposures to factors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mofin.core import DataError, Floats, group_key, suggestion
from mofin.objectives import FactorCovariance, Sample
from mofin.portfolio.constraints.feasible_set import FeasibleSet
from mofin.portfolio.constraints.general_rows import ROUNDING, Row
from mofin.portfolio.constraints.groups import GroupLimit
from mofin.portfolio.constraints.ranges import THE_REST, Interval


class MovingLimits(NamedTuple):
    """Those limits on one date, restated as limits on the weights themselves.

    Attributes:
        lower: The benchmark's weights less the greatest active weights, or −inf. (assets,)
        upper: The benchmark's weights plus those, or inf. (assets,)
        rows: The limits on groups and on exposures.
    """

    lower: Floats
    upper: Floats
    rows: list[Row]

    def added_to(self, stated: FeasibleSet) -> FeasibleSet:
        """Return the weights that meet these limits too. There may be none.

        Args:
            stated: The limits that are the same on every date.
        """
        floor_name, cap_name = stated.bound_names
        if (self.lower > stated.lower).any():
            floor_name = "the floor from max_active_weight"
        if (self.upper < stated.upper).any():
            is_alone = (self.upper <= stated.upper).all()
            cap_name = "max_active_weight" if is_alone else "max_weight or max_active_weight"
        lower = np.where(self.lower > stated.lower + ROUNDING, self.lower, stated.lower)
        upper = np.minimum(stated.upper, self.upper)
        lower = np.where(np.abs(lower - upper) < ROUNDING, upper, lower)
        bounded = replace(stated, lower=lower, upper=upper, bound_names=(floor_name, cap_name))
        return bounded.with_rows([*stated.named_rows, *self.rows])


def benchmark_weights(sample: Sample, keyword: str) -> Floats:
    """Return the benchmark's weights, which are equal if the market has no benchmark: (assets,).

    Args:
        sample: The data of one fit.
        keyword: The limit that needs them, for an error.
    """
    if sample.benchmark_weights is not None:
        return sample.benchmark_weights
    if not sample.benchmark_is_equal_weight:
        raise DataError(
            f"{keyword} counts from the benchmark's weights, and only the prices of "
            f"{sample.benchmark_name} are known. Give benchmark_weights with the data, or leave "
            "out its benchmark to count from equal weights."
        )
    return np.full(len(sample.tickers), 1 / len(sample.tickers))


def active_group_rows(limits: list[GroupLimit], sample: Sample) -> list[Row]:
    """Return limits on active weights as limits on the groups' own weights.

    The benchmark's weight in a group includes any members that cannot be held.

    Args:
        limits: The range of each group's active weight.
        sample: The data of one fit.
    """
    if not limits:
        return []
    weights = benchmark_weights(sample, "active_group_limits")
    positions = {ticker: position for position, ticker in enumerate(sample.tickers.tolist())}
    outside = sample.benchmark_outside
    rows = []
    for limit in limits:
        row = limit.row(positions)
        held_outside = sum(outside[ticker] for ticker in outside if ticker in limit.group.tickers)
        rows.append(row.shifted(float(row.coefficients @ weights) + held_outside))
    return rows


def exposure_rows(intervals: Mapping[str, Interval], sample: Sample, is_active: bool) -> list[Row]:
    """Return limits on loadings·w, for the factors of the sample's model.

    Args:
        intervals: Ranges by factor, with THE_REST for the others.
        sample: The data of one fit, with its estimates applied.
        is_active: Whether they count from the benchmark's exposures.
    """
    if not intervals:
        return []
    keyword = "active_exposure_limits" if is_active else "exposure_limits"
    model = sample.factor_model
    if model is None:
        raise ValueError(f'{keyword} needs a factor model: give Estimates(covariance="factor").')
    by_factor = _by_factor(keyword, intervals, model)
    origin = np.zeros(len(model.names))
    if is_active:
        origin = _benchmark_as_assets(sample, keyword) @ model.loadings
    rows = []
    for column, name in enumerate(model.names):
        if interval := by_factor.get(name, by_factor.get(THE_REST)):
            row = Row(name, model.loadings[:, column], *interval, grouping=None)
            rows.append(row.shifted(float(origin[column])))
    return rows


def _benchmark_as_assets(sample: Sample, keyword: str) -> Floats:
    """Members outside the sample have no loadings, so the mix that tracks them stands for them."""
    if sample.active_risk is not None:
        return sample.active_risk.centre
    return benchmark_weights(sample, keyword)


def _by_factor(
    keyword: str, intervals: Mapping[str, Interval], model: FactorCovariance
) -> dict[str, Interval]:
    """Return the ranges under the model's own spellings."""
    spellings = {group_key(name): name for name in model.names}
    by_factor: dict[str, Interval] = {}
    for key, interval in intervals.items():
        name = key if key in (THE_REST, *model.names) else spellings.get(group_key(key))
        if name is None:
            hint = suggestion(str(key), model.names)
            raise ValueError(f"{keyword} names {key!r}, which is not one of the factors. {hint}")
        if name in by_factor:
            raise ValueError(f"{keyword} names {name} twice.")
        by_factor[name] = interval
    return by_factor
