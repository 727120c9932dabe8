"""From the text of a flag to its value. Each error names the flag."""

import re
from fractions import Fraction
from typing import Any


def parse_fraction(text: str, flag: str) -> float:
    """Return a number.

    Args:
        text: Such as "0.2", "20%" or "1/5".
        flag: What an error calls the option.
    """
    divisor = 100 if text.endswith("%") else 1
    try:
        return float(Fraction(text.removesuffix("%")) / divisor)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{flag} needs a number such as 0.2 or 20%, not {text!r}.") from None


def parse_period(text: str) -> str | int:
    """Return a calendar period's name, or a number of bars.

    Args:
        text: Such as "month" or "21".
    """
    return int(text) if text.isdigit() else text


def parse_holdout(text: str) -> float | str:
    """Return a holdout's first date as it was typed, or its fraction of the bars.

    Args:
        text: A date, which begins with its year, or a fraction.
    """
    is_date = re.match(r"\d{4}", text)
    return text if is_date else parse_fraction(text, "--holdout")


def parse_assignments(entries: list[str] | None, flag: str) -> dict[str, str]:
    """Return the text of each value by its name.

    Args:
        entries: Each use of the flag: NAME=VALUE, or several of those joined by commas.
        flag: What an error calls the option.
    """
    values: dict[str, str] = {}
    for entry in entries or []:
        # A group's name may itself hold a comma.
        pairs = entry.split(",") if entry.count("=") > 1 else [entry]
        for pair in pairs:
            name, _, value = (part.strip() for part in pair.rpartition("="))
            if not name or not value:
                raise ValueError(f"{flag} needs NAME=VALUE, not {pair!r}.")
            if name in values:
                raise ValueError(f"{flag} names {name} twice.")
            values[name] = value
    return values


def parse_named_fractions(entries: list[str] | None, flag: str) -> dict[str, float]:
    """Return a number by name.

    Args:
        entries: Each use of the flag: NAME=NUMBER, or several of those joined by commas.
        flag: What an error calls the option.
    """
    texts = parse_assignments(entries, flag)
    return {name: parse_fraction(text, flag) for name, text in texts.items()}


def parse_interval(text: str, flag: str) -> tuple[float | None, float | None]:
    """Return the least and the most, with None for one that is left out.

    Args:
        text: LEAST:MOST, such as "0.1:0.3" or ":0.3".
        flag: What an error calls the option.
    """
    if text.count(":") != 1:
        raise ValueError(f"{flag} needs LEAST:MOST, such as 0.1:0.3 or :0.3, not {text!r}.")
    least, most = (parse_fraction(side, flag) if side else None for side in text.split(":"))
    return least, most


def parse_limits(entries: list[str] | None, flag: str) -> dict[str, Any]:
    """Return, by objective, its worst acceptable score or a pair (least, most).

    Args:
        entries: Each use of the flag: NAME=WORST or NAME=LEAST:MOST.
        flag: What an error calls the option.
    """
    limits = {}
    for name, text in parse_assignments(entries, flag).items():
        parse = parse_interval if ":" in text else parse_fraction
        limits[name] = parse(text, flag)
    return limits


def parse_numbers(text: str, flag: str, most: int, allow_blanks: bool = False) -> list[Any]:
    """Return the numbers that a text joins by colons.

    Args:
        text: Such as "0.5:0.5:1.3".
        flag: What an error calls the option.
        most: How many there may be.
        allow_blanks: Whether some may be left out. Those are None.
    """
    parts = text.split(":")
    has_enough = any(parts) if allow_blanks else all(parts)
    if len(parts) > most or not has_enough:
        raise ValueError(f"{flag} takes up to {most} numbers joined by colons, not {text!r}.")
    return [parse_fraction(part, flag) if part else None for part in parts]
