"""Ways to draw the solutions of a front through time."""

from abc import ABC, abstractmethod

import pandas as pd

from mofin.reporting import Figure, series, style

_Z_SCORE_BAND = 2


class History(ABC):
    """Turns returns into a curve for each solution, and draws the selected one.

    Attributes:
        title: The chart's heading.
    """

    title: str

    @abstractmethod
    def curves(self, returns: pd.DataFrame, fitted_bars: int) -> pd.DataFrame:
        """Return a curve for each column, on the same dates.

        Args:
            returns: Dates by solutions, and then by baselines.
            fitted_bars: How many of the first dates the search saw. The rest are a holdout.
        """

    @abstractmethod
    def figure(self, selected: pd.Series, baselines: pd.DataFrame) -> Figure:
        """Return the figure, whose last trace is the selected solution.

        Args:
            selected: The selected solution's curve.
            baselines: The baselines' curves, on the same dates.
        """


class WealthHistory(History):
    """What 1 grows to, beside the baselines."""

    title = "Wealth"

    def curves(self, returns: pd.DataFrame, fitted_bars: int) -> pd.DataFrame:
        return (returns + 1).clip(lower=0).cumprod()

    def figure(self, selected: pd.Series, baselines: pd.DataFrame) -> Figure:
        colours = [*style.OTHERS[: baselines.shape[1]], style.HIGHLIGHT]
        table = baselines.assign(selected=selected)
        return series.lines(table, colours, "growth of 1 (log scale)", **style.log_scale(table))


class SpreadHistory(History):
    """A basket's spread, as a z-score by the mean and deviation of the fitted bars."""

    title = "Spread"

    def curves(self, returns: pd.DataFrame, fitted_bars: int) -> pd.DataFrame:
        spreads = returns.cumsum()
        fitted = spreads.iloc[:fitted_bars]
        return (spreads - fitted.mean()) / fitted.std()

    def figure(self, selected: pd.Series, baselines: pd.DataFrame) -> Figure:
        return series.z_scores(selected.to_frame("selected"), [_Z_SCORE_BAND], len(selected))
