"""How sure the realised scores of a front of walk-forward results are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True, eq=False)
class Review:
    """Realised scores set against luck.

    Attributes:
        low: The low end of each score's interval, in the shape of `scores`. NaN if it has none.
        high: The high end.
        level: The confidence of each interval.
        finding: What came of the promises, in a few plain sentences.
    """

    low: pd.DataFrame
    high: pd.DataFrame
    level: float
    finding: str

    def to_saved(self) -> dict[str, Any]:
        """Return it as part of a saved front."""
        return {"low": self.low, "high": self.high, "level": self.level, "finding": self.finding}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return the review that `to_saved` described.

        Args:
            saved: What that gave.
        """
        return cls(saved["low"], saved["high"], saved["level"], saved["finding"])
