"""Sizes past which a request is refused at once."""

MAX_OBJECTIVES = 10
MAX_POINTS = 5_000
MAX_EFFORT = 1_000
MAX_RESAMPLES = 100_000
MAX_LEVERAGE = 50
MAX_INPUTS = 500_000_000  # bars times what an agent sees at each
MAX_PAIRS = 20_000_000
