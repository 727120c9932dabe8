"""A benchmark of weights as a fit sees it, when some of its members are not among the assets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind, listing
from mofin.market import Market

_PENALTIES = np.logspace(-8, 2, 21)  # of the ridge, times the largest eigenvalue
_FITTED_TERMS = 2  # a mean and a beta, before the ridge
_TINY = 1e-300


class ActiveRisk(NamedTuple):
    """The variance of a return less the benchmark's: (w − centre)ᵀΣ(w − centre) + unexplained.

    Attributes:
        centre: The benchmark's weights, plus those that best stand in for members that were left
            out. (assets,)
        unexplained: The variance per bar of what those members do beyond their stand-ins.
        left_out: Their tickers, the largest weight first.
        left_out_weight: Their share of the benchmark.
    """

    centre: Floats
    unexplained: float = 0.0
    left_out: tuple[str, ...] = ()
    left_out_weight: float = 0.0

    def notes(self) -> list[Note]:
        """Return a note on the members that were left out, if any were."""
        if not self.left_out:
            return []
        text = (
            f"{100 * self.left_out_weight:.3g}% of the benchmark is not among these assets: "
            f"{listing(self.left_out)}. Tracking error and beta count it, by how it has moved with "
            "them, so no portfolio tracks exactly."
        )
        return [Note(text, NoteKind.DATA)]


def active_risk_of(
    market: Market,
    tickers: pd.Index,
    returns: Floats,
    price_dates: pd.DatetimeIndex,
    dates: pd.DatetimeIndex,
) -> tuple[ActiveRisk, Floats]:
    """Return the benchmark's last weights as a fit sees them, and their returns: (bars,).

    Args:
        market: It has benchmark weights at its last bar.
        tickers: The assets of the fit.
        returns: Theirs, (bars, assets).
        price_dates: The dates of the prices that the returns were taken from.
        dates: Those of them at which a return ends.
    """
    whole = market.whole_benchmark
    assert whole is not None
    latest = whole.weights.iloc[-1]
    weights = latest.reindex(tickers, fill_value=0.0).to_numpy()
    inside = returns @ weights
    others = latest[(latest > 0) & ~latest.index.isin(tickers)].sort_values(ascending=False)
    if others.empty:
        return ActiveRisk(weights), inside

    share = float(others.sum())
    neutral = weights + share / len(weights)
    index = returns @ neutral
    prices = whole.close[others.index].ffill().reindex(price_dates)
    own = (prices / prices.shift() - 1).loc[dates].to_numpy()
    is_known = np.isfinite(own)
    outside = np.where(is_known, own, index[:, None]) @ others.to_numpy()
    stand_ins, unexplained = _stand_ins(outside, returns, neutral)

    # Before its first price a member moves with the index, and has a typical asset's own risk.
    typical = np.median((returns - index[:, None]).var(axis=0))
    unexplained += float(typical * others.to_numpy() ** 2 @ (1 - is_known.mean(axis=0)))
    risk = ActiveRisk(weights + stand_ins, unexplained, tuple(others.index), share)
    return risk, inside + outside


def _stand_ins(series: Floats, returns: Floats, neutral: Floats) -> tuple[Floats, float]:
    """The weights that follow a series best, and the variance by which they will miss it.

    They are its beta to the neutral weights, and a ridge regression of the rest. Least squares on
    hundreds of assets would explain any series, so generalised cross-validation picks the penalty
    and measures the miss.
    """
    bars, assets = returns.shape
    centred = returns - returns.mean(axis=0)
    index = centred @ neutral
    beta = index @ series / (index @ index + _TINY)
    rest = series - series.mean() - beta * index
    freedom = max(bars - _FITTED_TERMS, 1)

    # The assets beyond their betas, and the eigenvectors of whichever Gram matrix is smaller.
    betas = index @ centred / (index @ index + _TINY)
    centred -= np.outer(index, betas)
    is_tall = bars >= assets
    sizes, vectors = np.linalg.eigh(centred.T @ centred if is_tall else centred @ centred.T)
    sizes = sizes.clip(min=0)
    along = vectors.T @ (centred.T @ rest if is_tall else rest)
    explained = along**2 if is_tall else along**2 * sizes

    least_miss = rest @ rest * bars / freedom**2
    ridge = np.zeros(assets)
    for penalty in _PENALTIES * sizes.max() if sizes.max() > _TINY else ():
        shrunk = sizes + penalty
        used = (sizes / shrunk).sum()
        if used > freedom / 2:  # too few bars would be left to judge it by
            continue
        squared_error = rest @ rest - (explained / shrunk * (1 + penalty / shrunk)).sum()
        miss = max(squared_error, 0.0) * bars / (freedom - used) ** 2
        if miss < least_miss:
            least_miss = miss
            ridge = vectors @ (along / shrunk)
            if not is_tall:
                ridge = centred.T @ ridge
    return ridge + (beta - betas @ ridge) * neutral, float(least_miss)
