"""Pages of a scan and of a pairs backtest, made from plain tables."""
