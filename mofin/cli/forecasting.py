"""The options of a forecast."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

import mofin
from mofin.cli.options import option

if TYPE_CHECKING:
    from mofin.forecasting import Forecast

_PANEL = "Forecast"


@dataclass(frozen=True)
class ForecastOptions:
    """Whether to plan a path of weights, and on what."""

    forecast: Annotated[
        str | None, option(_PANEL, "MODEL", "Plan a path on forecasts by mean, ridge or lstm.")
    ] = None
    periods: Annotated[int, option(_PANEL, "N", "The periods in the path.")] = 3
    step: Annotated[int, option(_PANEL, "BARS", "The length of one.")] = 21
    lags: Annotated[int, option(_PANEL, "N", "The past periods that the model sees.")] = 3

    def model(self) -> "Forecast | None":
        """The same, for the library."""
        settings = asdict(self)
        if (name := settings.pop("forecast")) is not None:
            return mofin.Forecast(name, **settings)
        if self != ForecastOptions():
            raise ValueError("--periods, --step and --lags need --forecast.")
        return None
