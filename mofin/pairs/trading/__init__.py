"""Trading a formed basket: its hedge, its spread, the trading rule and the size."""
