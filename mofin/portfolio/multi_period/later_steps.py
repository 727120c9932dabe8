"""The steps of each path after the first, which a front carries in its attachments."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from mofin.core import DataError, store
from mofin.pareto import Front

# The keys of the saved format. Fronts of version 1 may have no version.
_STEPS_KEY = "later steps"
_VERSION_KEY = "version"
_VERSION = 1


@dataclass(frozen=True, eq=False)
class LaterSteps:
    """What the paths of a forecast's front plan to hold after its `solutions`.

    Attributes:
        weights: A table for each period from the second on, of the front's rows by tickers.
    """

    weights: list[pd.DataFrame]

    @classmethod
    def of(cls, front: Front) -> Self:
        """Return those of a front.

        Args:
            front: One that was made with a forecast, or loaded from one.
        """
        if _STEPS_KEY not in front.attachments:
            raise DataError("This front was made without a forecast, so it has no paths.")
        found = front.attachments.get(_VERSION_KEY, 1)
        store.check_version("This front's record of its paths", found, _VERSION)
        return cls(list(front.attachments[_STEPS_KEY]))

    def to_attachments(self) -> dict[str, Any]:
        """Return them as a front's `attachments`."""
        return {_VERSION_KEY: _VERSION, _STEPS_KEY: self.weights}


def path_of(front: Front, row: pd.Series | Hashable) -> pd.DataFrame:
    """Return the weights that a row of a forecast's frontier plans for: periods by tickers.

    Args:
        front: A frontier that was made with a forecast.
        row: The row's label, or what `front.choose` returned.
    """
    steps = [front.solutions, *LaterSteps.of(front).weights]
    label = front.label_of(row)
    periods = pd.RangeIndex(1, len(steps) + 1, name="period")
    return pd.concat([step.loc[[label]] for step in steps]).set_axis(periods)
