"""Objectives of a basket's spread, and the statistics behind them."""
