"""Checks on users' arguments, with messages that name the argument."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from mofin.core.errors import UnknownNameError
from mofin.core.text import suggestion


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    """Return an argument as an int, if it is one within a range.

    Args:
        name: What the error calls it.
        value: What the user passed.
        least: The smallest that is allowed.
        most: The largest that is allowed.
    """
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    return int(number(name, value, least, most))


def number(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    """Return an argument as a float, if it is a finite number within a range.

    Args:
        name: What the error calls it.
        value: What the user passed.
        least: The smallest that is allowed.
        most: The largest that is allowed.
    """
    if isinstance(value, bool) or not isinstance(value, (float, Real)):  # float alone is quick
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}.")
    if float(value) < least:
        raise ValueError(f"{name} must be at least {least:,g}, not {value}.")
    if float(value) > most:
        raise ValueError(f"{name} must be at most {most:,g}, not {value}.")
    return float(value)


def positive(name: str, value: object, most: float = math.inf) -> float:
    """Return an argument as a float, if it is above zero.

    Args:
        name: What the error calls it.
        value: What the user passed.
        most: The largest that is allowed.
    """
    checked = number(name, value, most=most)
    if checked <= 0:
        raise ValueError(f"{name} must be above zero, not {value}.")
    return checked


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return an argument, if it is among the choices.

    Args:
        name: What the error calls it.
        value: What the user passed.
        choices: The names that are allowed.
    """
    if not isinstance(value, str) or value not in choices:
        raise UnknownNameError(f"Unknown {name} {value!r}. {suggestion(str(value), choices)}")
    return value
