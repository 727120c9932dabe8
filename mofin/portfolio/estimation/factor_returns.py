"""A user's factor returns: from what they give, to a return for each of a sample's bars."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Mask, PathLike, checks, counted, group_key, listing
from mofin.market import (
    Signals,
    TooFewDatesError,
    local_days,
    period_label,
    read_by_date,
    rows_known_at,
    tidy_table,
    times_known,
)
from mofin.objectives import Sample

FactorsLike = int | pd.DataFrame | pd.Series | PathLike | Sequence[str]
# A number of principal components, returns by date, or the names of signals that hold them.
Factors = int | pd.DataFrame | list[str]

_RISK_FREE_LABELS = ("rf", "riskfree", "riskfreerate")
_PERCENT_VOLATILITY = 2.0  # a year. Read as percent, that is a very quiet factor's 2%.
_LEAST_COVERED = 0.5  # of a sample's bars
_SPARE_BARS = 3  # beyond one for each factor
_ENOUGH_TO_SEE_A_LOSS = 30


class FactorBars(NamedTuple):
    """Factor returns over a sample's bars.

    Attributes:
        returns: As fractions, (covered bars, factors).
        is_covered: Which of the sample's bars have them, (bars,).
        names: What the factors are called.
        notes: How they were read.
    """

    returns: Floats
    is_covered: Mask
    names: list[str]
    notes: tuple[str, ...]


def checked_factors(factors: FactorsLike | None) -> Factors | None:
    """Return a user's `factors` as a number, a tidy copy of their table, or names of signals.

    Args:
        factors: What `Estimates` was given.
    """
    if factors is None:
        return None
    if isinstance(factors, str | os.PathLike):
        path = Path(factors).expanduser()
        if not path.is_file():
            raise DataError(f"There is no file of factor returns {str(path)!r}.")
        factors = read_by_date(path)
    if isinstance(factors, pd.Series):
        factors = factors.to_frame("factor" if factors.name is None else factors.name)
    if isinstance(factors, pd.DataFrame):
        return _checked_table(factors)
    if not isinstance(factors, Sequence):
        return checks.whole_number("factors", factors, 1)
    if not factors or not all(isinstance(name, str) for name in factors):
        raise TypeError("A list of factors names the market's signals that hold their returns.")
    return list(dict.fromkeys(factors))


def factor_bars(factors: pd.DataFrame | list[str], sample: Sample) -> FactorBars:
    """Return the factors' returns, compounded over each of a sample's bars. No later row is read.

    Args:
        factors: A table of returns by date, or the names of the market's signals that hold them.
        sample: The real bars, or a resample of them.

    Raises:
        TooFewDatesError: If they cover under half of the bars.
    """
    if sample.dates is None or sample.price_dates is None:
        raise DataError("Factor returns need prices by date.")
    table = factors if isinstance(factors, pd.DataFrame) else _from_signals(factors, sample)
    calendar = sample.price_dates
    is_intraday = len(np.unique(local_days(calendar))) < len(calendar)
    last_rows = rows_known_at(times_known(pd.DatetimeIndex(table.index), is_intraday), calendar)
    values = table.to_numpy()[last_rows[0] + 1 : last_rows[-1] + 1]
    edges = last_rows - last_rows[0]

    steps = calendar.get_indexer(sample.dates) - 1
    is_covered = _covered_steps(np.diff(edges))[steps]
    covered = int(is_covered.sum())
    if covered < max(_LEAST_COVERED * len(steps), table.shape[1] + _SPARE_BARS):
        raise TooFewDatesError(
            f"The factor returns cover only {covered:,} of the {counted(len(steps), 'bar')} from "
            f"{period_label(calendar)}. They must span those dates, on bars no longer than the "
            "prices'."
        )

    notes = []
    if covered < len(steps):
        notes.append(f"The factor model is fitted to the {covered:,} dates that have its factors.")
    rows_a_year = sample.periods_per_year * len(values) / covered
    volatility = np.median(values.std(axis=0)) * math.sqrt(rows_a_year)
    if values.min() <= -1 or volatility > _PERCENT_VOLATILITY:
        values = values / 100
        notes.append("The factor returns are read as percent.")
    _check_are_returns(values, table.columns)
    growth = np.cumulative_sum(np.log1p(values), axis=0, include_initial=True)
    returns = np.expm1(np.diff(growth[edges], axis=0))[steps[is_covered]]
    return FactorBars(returns, is_covered, table.columns.tolist(), tuple(notes))


def _checked_table(table: pd.DataFrame) -> pd.DataFrame:
    """Without any column of the risk-free rate, which is no factor, or rows that lack a factor."""
    table = tidy_table(table)
    is_factor = [group_key(name) not in _RISK_FREE_LABELS for name in table.columns]
    table = table.loc[:, is_factor].dropna()
    if table.empty:
        raise DataError("factors has no date with a return for every factor.")
    if not np.isfinite(table.to_numpy()).all():
        raise DataError("factors has an infinite return. Leave an unknown one empty.")
    return table


def _from_signals(names: list[str], sample: Sample) -> pd.DataFrame:
    signals = sample.signal_tables
    if not isinstance(signals, Signals):
        raise DataError(f"This market has no signal {listing(names)}, which factors names.")
    columns = {name: signals.common_rows(name) for name in names}
    return pd.concat(columns, axis=1, join="inner")


def _covered_steps(rows_in_step: np.ndarray) -> Mask:
    """The first and the last step that have rows may have only a part of theirs."""
    is_covered = rows_in_step > 0
    if is_covered.any():
        ends = np.flatnonzero(is_covered)[[0, -1]]
        is_covered[ends] = rows_in_step[ends] >= np.median(rows_in_step[is_covered])
    return is_covered


def _check_are_returns(values: Floats, names: pd.Index) -> None:
    lowest = values.min(axis=0)
    if (lowest <= -1).any():
        raise DataError(
            f"The factor {listing(names[lowest <= -1])} loses over 100% in a bar. Leave a missing "
            "return empty."
        )
    if len(values) >= _ENOUGH_TO_SEE_A_LOSS and (lowest > 0).any():
        raise DataError(
            f"The factor {listing(names[lowest > 0])} is never below zero. Give returns, and not "
            "prices or rates."
        )
