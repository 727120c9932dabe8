"""What a shared policy sees of each asset, and the portfolio that each input stands for."""
