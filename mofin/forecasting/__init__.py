"""Forecasts of returns over several periods, scored on bars that they were not fitted to."""

from mofin.forecasting.forecast import Forecast, Outlook

__all__ = ["Forecast", "Outlook"]
