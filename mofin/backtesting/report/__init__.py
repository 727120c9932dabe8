"""What a reader is told about a backtest: its notes and its pages."""
