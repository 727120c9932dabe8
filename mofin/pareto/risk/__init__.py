"""Where the risk of a portfolio comes from, and what it loses under stress."""
