"""Sizes past which a request is refused at once."""

from mofin.core.errors import DataError

MAX_FILE_BYTES = 1_000_000_000  # once unpacked
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000
MAX_ASSETS = 5_000  # in one frontier
MAX_OBJECTIVES = 10
MAX_POINTS = 5_000
MAX_EFFORT = 1_000
MAX_RESAMPLES = 100_000
MAX_LEVERAGE = 50
MAX_INPUTS = 500_000_000  # bars times what an agent sees at each
MAX_SEEDS = 100
MAX_PAIRS = 20_000_000


def check_objectives(count: int) -> None:
    """Refuse a number of objectives that makes no front."""
    if not 2 <= count <= MAX_OBJECTIVES:
        raise ValueError(f"A front takes 2 to {MAX_OBJECTIVES} objectives, not {count}.")


def check_table(rows: int, columns: int) -> None:
    """Refuse a table before it is built, if it would be too large."""
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise DataError(
            f"The table would have {columns:,} tickers or columns"
            + f" and {rows:,} rows" * bool(rows)
            + f". The limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells."
        )
