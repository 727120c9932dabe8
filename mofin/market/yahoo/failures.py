"""The ways in which one ticker can fail. Users see them summed up in one DataError."""


class UnknownTickerError(Exception):
    """Yahoo answered that it has no such ticker."""


class OutageError(Exception):
    """Yahoo gave no usable answer, so nothing is known about the ticker. The text says why."""
