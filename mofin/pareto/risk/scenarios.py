"""What each asset returns in a past period, or under a shock."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Indices, checks, listing, suggestion
from mofin.market import (
    DateLike,
    Market,
    default_delist_after,
    is_listed,
    period_label,
    positions_between,
    span_of,
)
from mofin.objectives import FactorCovariance, Sample

# A pair of dates, or one year, month or day.
Period = DateLike | Sequence[DateLike]
Shock = Mapping[str, float]

ERROR, ESTIMATE, FLAT = UNPRICED_RULES = ("error", "estimate", "flat")
_NO_DIRECTION = 1e-10  # an eigenvalue of a correlation, as a share of the largest
_SLACK = pd.Timedelta(days=5)  # a long weekend
_LARGEST_SHOCK = 5


class Replay(NamedTuple):
    """A past period.

    Attributes:
        growth: What 1 in each asset is worth at each close: (bars, assets).
        is_filled: The assets that lack a price at some bar, (assets,).
    """

    growth: Floats
    is_filled: np.ndarray


def bars_of(period: Period, market: Market) -> slice:
    """Return the positions of a period's closes.

    Args:
        period: A pair runs from the first close to the last between its dates. One year, month or
            day runs from the close before it.
        market: Its prices must span the period.
    """
    is_pair = isinstance(period, list | tuple)
    ends: list[Any] = list(period) if isinstance(period, list | tuple) else [period, period]
    if len(ends) != 2:
        raise ValueError(f"A period is (start, end), or one year, month or day, not {period!r}.")
    dates = market.dates
    bars = positions_between(dates, *ends)
    first = bars.start if is_pair else bars.start - 1
    local = dates.tz_localize(None)
    slack = max(_SLACK, pd.Timedelta(days=366 / market.periods_per_year))
    begins_sooner = span_of(ends[0]).first.tz_localize(None) < local[0] - slack
    ends_later = span_of(ends[1]).last.tz_localize(None) > local[-1] + slack
    if first < 0 or begins_sooner or ends_later:
        raise DataError(
            f"The period {' to '.join(dict.fromkeys(map(str, ends)))} reaches beyond the prices, "
            f"which run from {period_label(dates)}."
        )
    if bars.stop - first < 2:
        raise DataError(f"There is only one close from {ends[0]} to {ends[1]}, and so no return.")
    return slice(first, bars.stop)


def replayed(market: Market, tickers: pd.Index, bars: slice) -> Replay:
    """Return how some assets grew over some bars. One is flat wherever it has no price.

    Args:
        market: The prices. A ticker that it lacks has none.
        tickers: The assets.
        bars: What `bars_of` gave.
    """
    returns = _returns(market, tickers, bars)
    return Replay(_growth(np.nan_to_num(returns)), np.asarray(np.isnan(returns).any(axis=0)))


def replayed_with_estimates(market: Market, sample: Sample, bars: slice, wanted: Indices) -> Replay:
    """Return the same, with each missing return as it is expected from that bar's known ones.

    Args:
        market: The prices.
        sample: The assets, with the covariance that relates them.
        bars: What `bars_of` gave.
        wanted: The positions of the assets to return.
    """
    returns = _returns(market, sample.tickers, bars)
    is_missing = np.isnan(returns)
    patterns, pattern_of = np.unique(is_missing, axis=0, return_inverse=True)
    for number, lacks in enumerate(patterns):
        if not lacks[wanted].any():
            continue
        if lacks.all():
            raise DataError(
                f"None of {listing(sample.tickers)} has a price in part of "
                f"{period_label(market.dates[bars])}, so there is nothing to estimate from."
            )
        rows = np.flatnonzero(pattern_of == number)
        known = np.flatnonzero(~lacks)
        expected = expected_moves(sample, known, returns[np.ix_(rows, known)])
        returns[np.ix_(rows, lacks)] = expected[:, lacks].clip(min=-1)
    return Replay(_growth(returns[:, wanted]), np.asarray(is_missing[:, wanted].any(axis=0)))


def shocked(sample: Sample, shock: Shock, spread: bool) -> Floats:
    """Return each asset's return under a shock, (assets,). None loses more than everything.

    Args:
        sample: The assets, with their covariance and any factors.
        shock: The return of some tickers or factors.
        spread: Whether the others move as the covariance expects. Otherwise only the named
            assets move, and assets by their loadings on the named factors.
    """
    model = sample.factor_model
    names = [*sample.tickers, *(model.names if model else ())]
    positions = np.array([_position_of(str(name), names) for name in shock.keys()])  # noqa: SIM118
    sizes = np.array([_checked_size(name, size) for name, size in shock.items()])
    assets = len(sample.tickers)
    is_asset = positions < assets
    if spread:
        returns = expected_moves(sample, positions, sizes[None])[0]
    elif model is None:
        returns = np.zeros(assets)
    else:
        returns = model.loadings[:, positions[~is_asset] - assets] @ sizes[~is_asset]
    returns[positions[is_asset]] = sizes[is_asset]
    return np.asarray(returns.clip(min=-1))


def expected_moves(sample: Sample, known: Indices, moves: Floats) -> Floats:
    """Return every asset's expected move, given those of a few: Σₐₖ·Σₖₖ⁻¹·m. (rows, assets)

    Args:
        sample: The assets, with their covariance and any factors.
        known: The positions of those that moved. Factors are counted on after the assets.
        moves: (rows, known)
    """
    assets = len(sample.tickers)
    model = sample.risk_model
    if isinstance(model, FactorCovariance):
        count = model.loadings.shape[1]
        loadings = np.vstack([model.loadings, np.eye(count)])
        with_known = loadings @ model.factor_covariance @ loadings[known].T
        specific = np.append(model.specific, np.zeros(count))  # a factor has none
        with_known[known, np.arange(len(known))] += specific[known]
    else:
        with_known = model[:, known]
    among = with_known[known]
    deviations = np.sqrt(among.diagonal())
    scale = np.divide(1, deviations, out=np.zeros(len(known)), where=deviations > 0)
    inverse = np.linalg.pinv(among * np.outer(scale, scale), _NO_DIRECTION, hermitian=True)
    return np.asarray((moves * scale) @ inverse * scale @ with_known[:assets].T)


def _returns(market: Market, tickers: pd.Index, bars: slice) -> Floats:
    """NaN where an asset is not listed. It stays so through a holiday, and a total loss is real."""
    delist_after = default_delist_after(market.periods_per_year)
    first = max(bars.start - delist_after, 0)
    close = market.close.iloc[first : bars.stop].reindex(columns=tickers)
    marks = close.ffill().to_numpy()
    is_known = is_listed(close.to_numpy(), delist_after) & (marks > 0)
    marks = marks[bars.start - first :]
    is_known = is_known[bars.start - first :]
    is_known |= (marks == 0) & (marks[0] > 0)
    growth = np.divide(marks[1:], marks[:-1], out=np.ones(marks[1:].shape), where=marks[:-1] > 0)
    # The days before a price is given up for lost are as unknown as those after.
    is_known &= close.bfill().notna().to_numpy()[bars.start - first :] | is_known[-1]
    return np.where(is_known[1:] & is_known[:-1], growth - 1, np.nan)


def _growth(returns: Floats) -> Floats:
    return np.cumulative_prod(1 + returns, axis=0, include_initial=True)


def _position_of(name: str, names: list[str]) -> int:
    if name not in names:
        raise DataError(
            f"A shock names {name}, which is no asset or factor. {suggestion(name, names)}"
        )
    if names.count(name) > 1:
        raise DataError(f"A shock names {name}, which is an asset and a factor. Rename the factor.")
    return names.index(name)


def _checked_size(name: str, size: float) -> float:
    size = checks.number(f"The shock to {name}", size)
    if not -1 <= size <= _LARGEST_SHOCK:
        raise ValueError(f"The shock to {name} is {size:g}. It is a fraction: -0.2 means -20%.")
    return size
