"""Spreads, rules and sizings by name, such as "rolling:60"."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from mofin.core import checks

Part = TypeVar("Part")


def part_named(
    argument: str, given: object, base: type[Part], known: Mapping[str, Callable[..., Part]]
) -> Part:
    """Return the part that a name stands for, or the part itself if one was given.

    Args:
        argument: The keyword that it was given as, for an error.
        given: A name, perhaps with its first setting after a colon, or an instance of `base`.
        base: The class of all such parts.
        known: The built-in ones, by name.
    """
    if isinstance(given, base):
        return given
    if not isinstance(given, str):
        raise TypeError(
            f"{argument} is one of {', '.join(known)}, or an instance of a subclass of "
            f"mofin.pairs.{base.__name__}, not {given!r}."
        )
    name, colon, setting = (part.strip() for part in given.lower().partition(":"))
    build = known[checks.one_of(argument, name, known)]
    if not colon:
        return build()
    try:
        return build(_as_typed(setting))
    except TypeError as error:
        raise ValueError(f"The {argument} {name} cannot take the setting {setting!r}.") from error


def _as_typed(setting: str) -> float | str:
    try:
        number = float(setting)
    except ValueError:
        return setting
    return int(number) if number.is_integer() else number
