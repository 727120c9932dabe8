"""A backtest's result, and how much of it could be luck or look-ahead."""
