"""The groups that users put tickers in, such as sectors, however their names are spelt."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

from mofin.core.text import listing

_BLANKS = ("nan", "<na>", "n/a", "#n/a")
_DASHES = re.compile(r"[\u2010-\u2015\u2212]")
_MEANINGFUL = re.compile(
    r"""
    ^[a-d]{1,3}-$              # a credit rating, such as BBB-
    | ^-(?=\d)                 # a negative number
    | (?<=\d)[-./](?=\d)       # a range or a decimal
    | [^\W_] | [+<>]
    """,
    re.VERBOSE,
)
_MISSHAPEN_GROUPS = "groups gives each ticker's group, as in {'AAPL': 'Tech'}."


def group_key(name: object) -> str:
    """Return what the spellings of one group's name share, or "" for a blank, None or NaN.

    Case, spaces and punctuation do not count, so "Oil & Gas" is "oil and gas ". Signs do, as do
    marks between digits: BBB, BBB+ and BBB- are three groups, and 1-3 is not 13.

    Args:
        name: Text, or a number such as an industry's code.
    """
    if isinstance(name, float) and name.is_integer():
        name = int(name)  # one blank makes floats of a column of codes
    text = unicodedata.normalize("NFKC", str(name)).casefold().strip()
    if name is None or text in _BLANKS:
        return ""
    text = _DASHES.sub("-", text).replace("&", "and")
    key = "".join(_MEANINGFUL.findall("".join(text.split())))
    return key if any(character.isalnum() for character in key) else ""


def groups_by_ticker(groups: object) -> dict[str, str]:
    """Return each ticker's group, with near-identical names spelt as the first of them is.

    A ticker whose group is blank is in no group, and is left out.

    Args:
        groups: A user's mapping or Series, from ticker to group.
    """
    if not hasattr(groups, "items"):
        raise TypeError(_MISSHAPEN_GROUPS)
    return _one_group_each(groups.items())


def groupings(groups: object) -> dict[str, dict[str, str]]:
    """Return each ticker's group in each of one or more groupings, by the grouping's name.

    A table's groupings have the names of its columns. One alone is "group", and those that lists
    make are "group 1", "group 2" and so on, by place.

    Args:
        groups: A user's mapping or Series, from ticker to a group or a list of groups, or a
            DataFrame of tickers by groupings.
    """
    if not hasattr(groups, "items"):
        raise TypeError(_MISSHAPEN_GROUPS)
    entries = list(groups.items())
    if hasattr(groups, "columns"):
        if len({group_key(name) for name, _ in entries}) < len(entries):
            raise ValueError(f"Two columns of groups have one name: {listing(groups.columns)}.")
        return {str(name): groups_by_ticker(column) for name, column in entries}
    if any(hasattr(names, "keys") for _, names in entries):
        raise TypeError(
            "groups gives each ticker's group, or a list as in {'AAPL': ['Tech', 'US']}. For "
            "groupings by name, give a DataFrame with a column for each."
        )
    if not any(isinstance(names, list | tuple) for _, names in entries):
        return {"group": groups_by_ticker(groups)}
    by_place: dict[int, list[tuple[object, object]]] = {}
    for ticker, names in entries:
        for place, name in enumerate(names if isinstance(names, list | tuple) else [names], 1):
            by_place.setdefault(place, []).append((ticker, name))
    return {f"group {place}": _one_group_each(pairs) for place, pairs in by_place.items()}


def _one_group_each(pairs: Iterable[tuple[object, object]]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    group_of: dict[str, str] = {}
    for ticker, name in pairs:
        if not isinstance(name, Hashable):
            raise TypeError(_MISSHAPEN_GROUPS)
        if key := group_key(name):
            group = spellings.setdefault(key, " ".join(str(name).split()))
            if group_of.setdefault(str(ticker), group) != group:
                raise ValueError(f"groups puts {ticker} in {group_of[str(ticker)]} and in {group}.")
    return group_of
