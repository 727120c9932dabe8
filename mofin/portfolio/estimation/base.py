"""What estimators of means and of covariances have in common."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import pandas as pd

from mofin.core import DataError, Floats, Indices, listing
from mofin.objectives import Sample


class Estimate(NamedTuple):
    """What an estimator gives.

    Attributes:
        values: Per bar: means, (assets,), or a covariance, (assets, assets).
        notes: What a reader of the result should know about them.
    """

    values: Floats
    notes: tuple[str, ...] = ()


class Estimator(ABC):
    """A way to get the means, or the covariance, of a sample's assets.

    Attributes:
        name: What users call it.
        needs_history: Whether it reads the returns, which Moments lack.
        changes_sample: False if it gives just what the sample already has.
        is_stated: Whether its numbers are the user's, and so the same at every date of a backtest.
    """

    name: ClassVar[str]
    needs_history: ClassVar[bool] = True
    changes_sample: ClassVar[bool] = True
    is_stated: ClassVar[bool] = False

    @abstractmethod
    def estimate(self, sample: Sample) -> Estimate:
        """Return the estimate.

        Args:
            sample: The bars to fit on. For a mean, its covariance is already the estimated one.
        """

    @abstractmethod
    def describe(self, of_moments: bool) -> str:
        """Return it in a few words, for a page.

        Args:
            of_moments: Whether the data is Moments, and not prices.
        """


def positions_of(tickers: pd.Index, given: pd.Index, argument: str) -> Indices:
    """Return where each ticker is in a user's table, or raise an error that names the missing.

    Args:
        tickers: The sample's assets.
        given: The table's labels.
        argument: What to call the table in that error.
    """
    missing = tickers.difference(given)
    if len(missing):
        raise DataError(
            f"{argument} has nothing for {listing(missing)}. Every asset needs a value."
        )
    return given.get_indexer(tickers)
