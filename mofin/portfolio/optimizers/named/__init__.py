"""Single portfolios that are known by name, such as risk parity."""
