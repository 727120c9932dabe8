"""What is worked out about a front of portfolios only when someone asks."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Expectations:
    """What to expect of a front's portfolios on later bars.

    Attributes:
        scores: The front's rows and columns, scored on forward estimates.
        baselines: The baselines' scores on the same estimates.
        utilities: By row, what the rule "balanced" maximises: an annual return less a penalty on
            variance.
        basis: The estimates, in words for a page. It is "" where the front was itself found on
            them, so that these scores are its own.
    """

    scores: pd.DataFrame
    baselines: pd.DataFrame
    utilities: pd.Series
    basis: str


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Well-known portfolios, such as risk parity, under a front's own estimates and constraints.

    Attributes:
        weights: A row for each, by name, and a column per ticker.
        scores: The same rows, on the front's objectives.
        expected: The same on forward estimates, if the front has such scores.
        holdout: The same on later bars, if some were held out.
    """

    weights: pd.DataFrame
    scores: pd.DataFrame
    expected: pd.DataFrame | None
    holdout: pd.DataFrame | None
