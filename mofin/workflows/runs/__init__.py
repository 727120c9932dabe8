"""Saved runs: a result with the record of how it was made, and the orders that follow it."""
