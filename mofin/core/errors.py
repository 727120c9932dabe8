"""The errors that mofin raises. A bad argument is a plain ValueError or TypeError."""


class MofinError(Exception):
    """Base of every error about the user's data or problem."""


class DataError(MofinError):
    """The data cannot be read, or cannot support what was asked."""


class DataWarning(UserWarning):
    """The data can be used, but some of it looks wrong."""


class InfeasibleError(MofinError):
    """Nothing meets the constraints or limits."""


class UnknownNameError(ValueError):
    """A name is none of the choices, which the message lists as they must be typed."""


class OverwriteError(MofinError, FileExistsError):
    """Saving would replace a file that mofin did not write."""


class MissingExtraError(MofinError, ImportError):
    """A feature needs libraries that were not installed with mofin."""
