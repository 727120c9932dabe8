"""Adjust closes by a file's own splits and dividends, where those show that nobody has yet.

Some sources give these columns beside closes that are adjusted already, so the columns prove
nothing. The evidence is whether the price falls on those dates by as much as they say.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, listing
from mofin.market.availability import is_priced
from mofin.market.io.options import AdjustRule
from mofin.market.io.reading import Reading

# Evidence is the log of the odds that closes are unadjusted. It takes more if they are not round.
_CLEAR = np.log(100)
_CLEAR_IF_UNROUNDED = np.log(10_000)
_LEAST_ROUND = 0.95
_CENTS = 100
_ROUNDING = 0.01  # of a cent, which allows for prices that were stored in single precision
# Log returns are taken to follow Student's t, scaled by their median size.
_DEGREES_OF_FREEDOM = 4
_MEDIAN_SIZE = 0.74
_LEAST_SCALE = 1e-4
_ASSUMED_SCALE = 0.02
_FEWEST_RETURNS = 5
# A split by this log ratio dwarfs a bar's own return, so each one speaks for itself.
_LARGE_SPLIT = np.log(1.4)


class _Adjustment(NamedTuple):
    """The log return to add to each of a ticker's steps, for splits and for dividends."""

    splits: Floats
    dividends: Floats
    is_doubtful: bool = False


def adjusted_for_actions(
    close: pd.DataFrame,
    splits: pd.DataFrame | None,
    dividends: pd.DataFrame | None,
    rule: AdjustRule,
    reading: Reading,
) -> pd.DataFrame | None:
    """Return closes adjusted back from the last, or None if none needs it.

    Args:
        close: The closes, dates by tickers.
        splits: New shares for each old one, on the first bar that has them; 0, 1 or NaN on others.
        dividends: Money for each share, on the ex-date.
        rule: Whether to weigh the evidence, or to adjust regardless.
        reading: Where what was done is noted.
    """
    log_ratios = np.log(_positive(splits, close, otherwise=1.0))
    payments = _positive(dividends, close, otherwise=0.0)
    values = close.to_numpy().copy()
    adjusted: dict[str, list[str]] = {"splits": [], "dividends": []}
    doubtful = []
    for asset in np.flatnonzero(log_ratios.any(axis=0) | payments.any(axis=0)).tolist():
        bars = np.flatnonzero(is_priced(values[:, asset]))
        if len(bars) < 2:
            continue
        # An action on a row with no close belongs to the next close.
        adjustment = _adjustment(
            values[bars, asset],
            np.add.reduceat(log_ratios[: bars[-1] + 1, asset], bars[:-1] + 1),
            np.add.reduceat(payments[: bars[-1] + 1, asset], bars[:-1] + 1),
            rule,
        )
        later = (adjustment.splits + adjustment.dividends)[::-1].cumsum()[::-1]
        values[bars[:-1], asset] /= np.exp(later)
        ticker = close.columns[asset]
        if adjustment.splits.any():
            adjusted["splits"].append(ticker)
        if adjustment.dividends.any():
            adjusted["dividends"].append(ticker)
        if adjustment.is_doubtful:
            doubtful.append(ticker)
    for actions, tickers in adjusted.items():
        if tickers:
            reading.add_note(f"Adjusted {listing(tickers)} for the {actions} in {reading.source}.")
    if doubtful:
        reading.add_note(
            f"{reading.source} does not show whether the closes of {listing(doubtful)} allow for "
            'their dividends, so none was added. If they are as quoted, pass adjust="always".'
        )
    return pd.DataFrame(values, close.index, close.columns) if any(adjusted.values()) else None


def _positive(table: pd.DataFrame | None, close: pd.DataFrame, otherwise: float) -> Floats:
    if table is None:
        return np.full(close.shape, otherwise)
    values = table.reindex_like(close).to_numpy()
    return np.where((values > 0) & (values < np.inf), values, otherwise)


def _adjustment(
    prices: Floats, log_ratios: Floats, payments: Floats, rule: AdjustRule
) -> _Adjustment:
    """What one ticker needs, given its prices and the actions of each step between them."""
    returns = np.diff(np.log(prices))
    scale = _scale(returns[(log_ratios == 0) & (payments == 0)])
    yields = np.log1p(payments / prices[1:])
    # A few sources give the old shares for each new one.
    is_large = np.abs(log_ratios) >= _LARGE_SPLIT
    is_inverted = is_large & (np.abs(returns - log_ratios) < np.abs(log_ratios) / 4)
    log_ratios = np.where(is_inverted, -log_ratios, log_ratios)
    if not rule.weighs_evidence:
        return _Adjustment(log_ratios, yields)

    shows = is_large & (np.abs(returns + log_ratios) < np.abs(returns))
    if is_large.any():
        is_as_quoted = bool(shows[is_large].all())
    else:
        is_as_quoted = _evidence(returns, log_ratios, scale) > _CLEAR
    splits = np.where(shows | is_as_quoted, log_ratios, 0.0)
    if not payments.any():
        return _Adjustment(splits, yields)

    evidence = _evidence(returns + splits, yields, scale)
    cents = _CENTS * prices[: np.flatnonzero(payments)[-1] + 1]
    is_round = (np.abs(cents - cents.round()) < _ROUNDING).mean() >= _LEAST_ROUND
    needed = _CLEAR if is_round else _CLEAR_IF_UNROUNDED
    if is_as_quoted or (rule.expects_quoted and is_round and not is_large.any()):
        needed = -_CLEAR
    if evidence > needed:
        return _Adjustment(splits, yields)
    is_doubtful = evidence > (-_CLEAR if is_round else _CLEAR)
    return _Adjustment(splits, np.zeros_like(yields), bool(is_doubtful))


def _scale(returns: Floats) -> float:
    if len(returns) < _FEWEST_RETURNS:
        return _ASSUMED_SCALE
    return max(float(np.median(np.abs(returns))) / _MEDIAN_SIZE, _LEAST_SCALE)


def _evidence(returns: Floats, drops: Floats, scale: float) -> float:
    """The log of the odds that the returns hold these drops."""

    def surprise(values: Floats) -> float:
        tails = np.log1p((values[drops != 0] / scale) ** 2 / _DEGREES_OF_FREEDOM)
        return float((_DEGREES_OF_FREEDOM + 1) / 2 * tails.sum())

    return surprise(returns) - surprise(returns + drops)
