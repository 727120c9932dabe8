"""A user's own objectives: a function of return series, or a number for each asset."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mofin.core import DataError, Floats, checks, listing
from mofin.market import as_tickers, by_own_tickers
from mofin.objectives.base import DIRECTIONS, BaseObjective, Direction
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Linear
from mofin.objectives.gradient import Gradient
from mofin.objectives.linear import LinearObjective
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import Unit, as_unit

SeriesFunction = Callable[[Floats], ArrayLike]


class Objective(BaseObjective):
    """An objective of your own. It may have any name, that of a built-in one included.

    Args:
        name: The name of its column in results.
        function: Takes returns `x`, an array of (portfolios, bars), and gives one number per
            portfolio, so reduce with `axis=-1`.
        direction: "min" or "max".
        gradient: Takes the same `x` and gives dF/dx in its shape. Searches work without one, and
            are quicker with one.
        unit: Text for tables and pages. One that starts with "fraction" is shown as a percentage.
        definition: A sentence for tables and pages.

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
        if not _is_name(name):
            raise ValueError(f"An objective needs a name, not {name!r}.")
        if not callable(function) or not (gradient is None or callable(gradient)):
            raise TypeError(f"The function and gradient of {name} must be callable.")
        checks.one_of("direction", direction, DIRECTIONS)
        self.name = name
        self.direction = direction
        self.unit = _users_unit(unit)
        self.definition = str(definition or "")
        self._function = function
        self._gradient = gradient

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


class Score(LinearObjective):
    """A weighted sum of a number for each asset, such as an ESG rating or a yield.

    Args:
        name: The name of its column in results.
        scores: The numbers by ticker. Every asset that is searched needs one.
        direction: "min" or "max".
        unit: Text for tables and pages. One that starts with "fraction" is shown as a percentage.
        by_size: Whether a short position counts as a long one would.

    Example:
        >>> Score("esg", {"AAPL": 72, "XOM": 41}, "max")
        <objective esg: max>
    """

    saved_as = "score"
    definition = "The weighted sum of the assets' scores"
    needs = frozenset({Need.WEIGHTS})
    has_fixed_scores = True

    def __init__(
        self,
        name: str,
        scores: "Mapping[str, float] | pd.Series",
        direction: Direction = "max",
        *,
        unit: str = "",
        by_size: bool = False,
    ) -> None:
        if not _is_name(name) or not hasattr(scores, "items"):
            raise TypeError("A score is a name and numbers by ticker, in a dict or a Series.")
        checks.one_of("direction", direction, DIRECTIONS)
        self.name = name
        self.direction = direction
        self.unit = _users_unit(unit)
        self.by_size = by_size
        tickers = []
        values = []
        for ticker, value in scores.items():
            if not pd.isna(value):
                tickers.append(ticker)
                values.append(checks.number(f"The {name} of {ticker}", value))
        self.scores = pd.Series(values, as_tickers(pd.Index(tickers)), dtype=float)
        # A search asks for the form at every step, on the same tickers.
        self._last_tickers: pd.Index | None = None
        self._last_form: Linear | None = None

    def form(self, sample: Sample) -> Linear:
        if self._last_form is None or self._last_tickers is not sample.tickers:
            values = by_own_tickers(self.scores, sample.tickers).reindex(sample.tickers)
            if values.isna().any():
                raise DataError(
                    f"There is no {self.name} for {listing(sample.tickers[values.isna()])}. Give "
                    "one, or leave those tickers out."
                )
            self._last_form = Linear(values.to_numpy(), long_only=self.by_size)
            self._last_tickers = sample.tickers
        return self._last_form


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip())


def _users_unit(unit: object) -> Unit:
    return as_unit(unit if isinstance(unit, str) else str(unit or ""))
