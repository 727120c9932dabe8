"""What `frontier` does once its agents are trained: backtest them, and keep the best."""
