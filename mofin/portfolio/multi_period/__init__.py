"""Paths of weights over several periods, on forecasts, after Abolmakarem et al. (2023)."""
