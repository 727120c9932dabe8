"""What a tuned front keeps of its search, and the parameters of its rows."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from mofin.core import store
from mofin.pareto import SETTING, Front
from mofin.tuning.space import Space

_VERSION = 1


@dataclass(frozen=True, eq=False)
class TuningRecord:
    """What `tune` keeps in a front's attachments. `TuningRecord.of(front)` reads it.

    Attributes:
        space: The parameters that were searched.
        points: The coordinates of the front's rows: (rows, parameters). That of a categorical
            parameter is a position in its list.
        interrupted: Whether Ctrl-C ended the search before its last trial.
        overfitting_probability: How often the best trial on half the bars is below the median on
            the rest. It is None unless several trials gave backtests with bars in common.
    """

    space: Space
    points: pd.DataFrame
    interrupted: bool
    overfitting_probability: float | None

    @classmethod
    def of(cls, front: Front) -> Self:
        """Return the record of a tuned front.

        Args:
            front: What `tune` gave, or the same after saving and loading.
        """
        saved = front.attachments
        if front.kind is not SETTING or not saved:
            raise ValueError("This front did not come from mofin.tune, so it has no parameters.")
        store.check_version("This front's record of its tuning", saved.get("version", 1), _VERSION)
        return cls(
            space=Space.from_saved(saved["space"]),
            points=saved["points"],
            interrupted=saved["interrupted"],
            overfitting_probability=saved.get("overfitting_probability"),
        )

    def to_attachments(self) -> dict[str, Any]:
        """Return it as the JSON and tables that a front saves."""
        return {
            "version": _VERSION,
            "space": self.space.to_saved(),
            "points": self.points,
            "interrupted": self.interrupted,
            "overfitting_probability": self.overfitting_probability,
        }


def parameters_of(
    front: Front, row: "pd.Series | Hashable", space: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return the keywords of one setting in their own types, for `function(**parameters)`.

    Args:
        front: What `tune` gave, or the same after saving and loading.
        row: What `front.choose()` gives, or a label of `solutions`.
        space: The space that was tuned. It is needed only after loading, for choices that are
            objects and not Python literals.
    """
    record = TuningRecord.of(front)
    point = tuple(record.points.loc[front.label_of(row)])
    if space is None:
        return record.space.keywords(point)
    given = Space.parse(space)
    if given.to_saved() != record.space.to_saved():
        raise ValueError("This is not the space that the front was tuned on.")
    return given.keywords(point)
