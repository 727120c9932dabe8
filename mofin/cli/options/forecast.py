"""The options of a forecast."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import mofin
from mofin.cli.options.common import option
from mofin.core import names_in

if TYPE_CHECKING:
    from mofin.forecasting import Forecast

_PANEL = "Forecast"


@dataclass(frozen=True)
class ForecastOptions:
    """Whether to plan a path of weights, and on what."""

    forecast: Annotated[
        str | None, option(_PANEL, "MODEL", "Plan a path on a model's forecasts, such as ridge.")
    ] = None
    periods: Annotated[int, option(_PANEL, "N", "The periods in the path.")] = 3
    step: Annotated[int | None, option(_PANEL, "DAYS", "The length of a period; 21 if daily.")] = (
        None
    )
    lags: Annotated[int, option(_PANEL, "N", "The past periods that the model sees.")] = 3
    forecast_signals: Annotated[
        str | None, option(_PANEL, "A,B", "Signals that the model sees too, from --signal.")
    ] = None

    def model(self) -> "Forecast | None":
        """Return the same forecast for the library, or None without --forecast."""
        if self.forecast is not None:
            step = mofin.Forecast.step if self.step is None else self.step
            return mofin.Forecast(
                self.forecast,
                periods=self.periods,
                step=step,
                lags=self.lags,
                signals=names_in(self.forecast_signals or ""),
            )
        if self.forecast_signals is not None:
            raise ValueError("--forecast-signals needs --forecast.")
        if self != ForecastOptions():
            raise ValueError("--periods, --step and --lags need --forecast.")
        return None
