"""Refuses a training that would not fit in memory, before any of it is allocated."""

from mofin.core import counted, limits

# A first layer of 32 units has this many values for each input, in single precision: as it is kept,
# and in training, with its gradients and the optimiser's moments.
KEPT_NETWORK_ROWS = 64
LEARNING_NETWORK_ROWS = 512
_BYTES_A_VALUE = 4


def check_fits(
    what: str, rows: int, assets: int, window: int, other_values: int = 0, fewer: str = "assets"
) -> None:
    """Refuse to hold too many observations at once, and say what would fit.

    Args:
        what: What would hold them, to begin a sentence.
        rows: How many it would hold.
        assets: How many assets there are.
        window: How many past returns of each are observed.
        other_values: The size of the rest of an observation.
        fewer: What else there could be fewer of, in words.
    """
    values = rows * (window * assets + other_values)
    if values <= limits.MAX_INPUTS:
        return
    longest_window = (limits.MAX_INPUTS // rows - other_values) // assets
    shorter = f"a window of at most {longest_window:,}, or " if longest_window > 0 else ""
    raise ValueError(
        f"{what} on {counted(assets, 'asset')} with a window of {window:,} would hold "
        f"{_in_gigabytes(values)} at once, and the limit is {_in_gigabytes(limits.MAX_INPUTS)}. "
        f"Use {shorter}fewer {fewer}."
    )


def _in_gigabytes(values: int) -> str:
    return f"{values * _BYTES_A_VALUE / 1e9:,.2f} GB"
