"""A user's own objective, from a plain function of return series."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mofin.core import Floats, checks
from mofin.objectives.base import BaseObjective, Direction
from mofin.objectives.batch import Batch
from mofin.objectives.gradient import Gradient
from mofin.objectives.units import (
    as_unit,
)

SeriesFunction = Callable[[Floats], ArrayLike]


class Objective(BaseObjective):
    """An objective of your own.

    Args:
        name: The name of its column in results.
        function: Takes returns `x`, an array of portfolios by bars, and gives one number per
            portfolio, so reduce with `axis=-1`.
        direction: "min" or "max".
        gradient: Takes the same `x` and gives dF/dx in its shape. Searches work without one, and
            are quicker with one.
        unit, definition: Text for tables and pages.

    Example:
        >>> Objective("losing_days", lambda x: (x < 0).mean(axis=-1), "min")
        <objective losing_days: min>
    """

    reads_horizon = True
    measures_spreads = True
    is_own_code = True

    def __init__(
        self,
        name: str,
        function: SeriesFunction,
        direction: Direction,
        gradient: SeriesFunction | None = None,
        *,
        unit: str = "",
        definition: str = "",
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"An objective needs a name, not {name!r}.")
        if not callable(function) or not (gradient is None or callable(gradient)):
            raise TypeError(f"The function and gradient of {name} must be callable.")
        checks.one_of("direction", direction, ("min", "max"))
        self.name, self.direction = name, direction
        self.unit = as_unit(unit if isinstance(unit, str) else str(unit or ""))
        self.definition = str(definition or "")
        self._function, self._gradient = function, gradient

    def value(self, batch: Batch) -> Floats:
        return self._call(self._function, batch, batch.series.shape[:1], "function")

    def gradient(self, batch: Batch) -> Gradient | None:
        if self._gradient is None:
            return None
        slope = self._call(self._gradient, batch, batch.series.shape, "gradient")
        return Gradient(series=slope.astype(batch.series.dtype))

    def _call(
        self, function: SeriesFunction, batch: Batch, shape: tuple[int, ...], role: str
    ) -> Floats:
        # A copy in double precision: the function may sort it in place, or need the digits.
        result = np.asarray(function(batch.series.astype(float)), dtype=float)
        if result.shape != shape:
            raise ValueError(
                f"The {role} of {self.name} gave shape {result.shape} for returns of shape "
                f"{batch.series.shape}, portfolios by bars. It must give {shape}; reduce over the "
                "bars with axis=-1."
            )
        return result
