"""Wording shared by messages and notes."""

from collections.abc import Iterable
from difflib import get_close_matches


def listing(items: Iterable[object], most: int = 8) -> str:
    """Return items joined by commas, with a long list cut short.

    Args:
        items: What to name.
        most: The most to name. The rest are counted.
    """
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def and_listing(items: Iterable[object]) -> str:
    """Return items as a sentence lists them: "a, b and c".

    Args:
        items: What to name.
    """
    *first, last = [str(item) for item in items]
    return f"{', '.join(first)} and {last}" if first else last


def capitalised(words: str) -> str:
    """Return words with a capital first letter, and the rest as they are.

    Args:
        words: Such as "lowest CVaR".
    """
    return words[:1].upper() + words[1:]


def names_in(text: str) -> list[str]:
    """Return the names in a text.

    Args:
        text: Names joined by commas.
    """
    return [name for name in map(str.strip, text.split(",")) if name]


def counted(count: int, noun: str) -> str:
    """Return "1 bar" or "1,260 bars".

    Args:
        count: The number.
        noun: What is counted, in the singular.
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them.

    Args:
        typed: The name that was not found.
        known: Those that would have been.
    """
    names = {name.lower(): name for name in known}
    if close := get_close_matches(typed.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from {listing(names.values(), most=25)}."
