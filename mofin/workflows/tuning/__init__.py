"""Tuning of mofin's own strategies, judged on a holdout."""
