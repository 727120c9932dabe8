"""Forecasts of returns over several periods, scored on bars that they were not fitted to."""

from mofin.forecasting.forecast import Forecast, Outlook
from mofin.forecasting.models import MODELS

__all__ = ["MODELS", "Forecast", "Outlook"]
