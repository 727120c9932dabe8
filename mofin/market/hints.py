"""What a user can say to settle how a file is read, and what was understood of it."""

from dataclasses import dataclass, field

import pandas as pd

from mofin.core import checks

KINDS = ("prices", "returns", "percent")


@dataclass(frozen=True)
class Hints:
    """`mofin.load` describes these."""

    kind: str = "prices"
    date_format: str | None = None
    decimal: str | None = None
    column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    repeats: str = "error"

    def __post_init__(self) -> None:
        checks.one_of("kind", self.kind, KINDS)
        checks.one_of("repeats", self.repeats, ("error", "first", "last", "drop"))
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal is "." or ",", not {self.decimal!r}.')


@dataclass
class Reading:
    """How one table was understood.

    Attributes:
        facts: Its layout, price column and notation.
        notes: What any result should say of it.
        conflicts: The ticker and date of each price that was given twice, differently.
        continental: Whether its style suggests a locale with decimal commas.
    """

    source: str
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    conflicts: list[tuple[str, pd.Timestamp]] = field(default_factory=list)
    continental: bool = False
