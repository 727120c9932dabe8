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
    """Refuse a number of objectives that makes no front.

    Args:
        count: How many were given.
    """
    if not 2 <= count <= MAX_OBJECTIVES:
        raise ValueError(f"A front takes 2 to {MAX_OBJECTIVES} objectives, not {count}.")


def check_table(rows: int, columns: int) -> None:
    """Refuse a table before it is built, if it would be too large.

    Args:
        rows: How many it would have, or 0 if that is not known yet.
        columns: How many it would have.
    """
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        size = f"{columns:,} tickers or columns"
        if rows:
            size += f" and {rows:,} rows"
        raise DataError(
            f"The table would have {size}. The limits are {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells."
        )
