"""The built-in objectives of a portfolio."""
