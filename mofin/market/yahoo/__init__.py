"""Prices from Yahoo Finance, through yfinance and a disk cache."""

from mofin.market.yahoo._download import download

__all__ = ["download"]
