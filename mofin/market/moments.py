"""Expected returns and a covariance, for users who bring estimates and no prices."""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, checks, listing
from mofin.market.io.tables import as_tickers

_ROUNDING = 1e-8  # relative to the largest entry


class Moments:
    """Expected returns and their covariance, aligned by ticker and used as given.

    Nothing is annualised: scores come out in the unit of the inputs.

    Args:
        mean: The expected return of each ticker.
        covariance: Tickers by tickers, in any order. It is symmetric and positive semidefinite.
        risk_free: The risk-free return, in the unit of `mean`.
    """

    def __init__(self, mean: pd.Series, covariance: pd.DataFrame, risk_free: float = 0.0) -> None:
        mean = pd.Series(mean, dtype=float)
        covariance = pd.DataFrame(covariance, dtype=float)
        tickers = as_tickers(mean.index)
        if tickers.empty:
            raise DataError("The mean holds no tickers.")
        matrix = _in_order_of(tickers, covariance)
        unknown = ~np.isfinite(mean.to_numpy()) | ~np.isfinite(matrix).all(axis=0)
        if unknown.any():
            raise DataError(f"The moments of {listing(tickers[unknown])} are not all finite.")
        _check_is_covariance(matrix)
        self.mean = mean.set_axis(tickers)
        self.covariance = pd.DataFrame((matrix + matrix.T) / 2, index=tickers, columns=tickers)
        self.risk_free = checks.number("risk_free", risk_free)

    def __repr__(self) -> str:
        return f"Moments({listing(self.mean.index)})"


def _in_order_of(tickers: pd.Index, covariance: pd.DataFrame) -> Floats:
    """The covariance with both axes in the order of the tickers: (assets, assets)."""
    rows = as_tickers(covariance.index)
    columns = as_tickers(covariance.columns)
    if unmatched := (set(tickers) ^ set(rows)) | (set(tickers) ^ set(columns)):
        raise DataError(
            "The mean and both axes of the covariance must name the same tickers. These are "
            f"not in all three: {listing(sorted(unmatched))}."
        )
    return covariance.to_numpy()[np.ix_(rows.get_indexer(tickers), columns.get_indexer(tickers))]


def _check_is_covariance(matrix: Floats) -> None:
    slack = _ROUNDING * (np.abs(matrix).max() or 1.0)
    if np.abs(matrix - matrix.T).max() > slack:
        raise DataError("The covariance is not symmetric.")
    try:
        np.linalg.cholesky(matrix + slack * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        raise DataError(
            "The covariance is not positive semidefinite: its least eigenvalue is "
            f"{np.linalg.eigvalsh(matrix)[0]:.3g}, so some portfolio would have negative variance."
        ) from None
