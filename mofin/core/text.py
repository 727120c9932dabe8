"""Wording shared by messages and notes."""

from collections.abc import Iterable
from difflib import get_close_matches


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join items with commas, cutting a long list short."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def names_in(text: str) -> list[str]:
    """The names in a text that joins them by commas."""
    return [name for name in map(str.strip, text.split(",")) if name]


def counted(count: int, noun: str) -> str:
    """Write '1 bar' or '1,260 bars'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Offer the nearest known name, or else list them."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(typed.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from {listing(names.values(), most=25)}."
