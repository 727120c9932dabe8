"""How the learning rate falls during a training."""

_FLOOR = 0.1  # of the first rate


def decayed_rate(initial: float, progress_remaining: float) -> float:
    """Return a learning rate that falls in a straight line, down to a tenth.

    Args:
        initial: The rate at the start.
        progress_remaining: The fraction of the training that is left.
    """
    return initial * max(progress_remaining, _FLOOR)
