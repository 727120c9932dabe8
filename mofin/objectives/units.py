"""Units: text to a reader, with typed fields for code to act on."""

import math
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self

from mofin.core import bar_size

# Nobody means to allow a loss of 100% in one bar, or a risk of 200% over any longer time.
_BAR_CEILING = 1.0
_LONGER_CEILING = 2.0
# Saved results have a unit's span of time only in its text, as `_reworded` leaves it.
_SEVERAL_BARS = re.compile(r"in (\d+) bars$|(\d+)-bar returns$")
_ONE_BAR = re.compile(r"\ba bar$|one-bar returns$")


class Notation(StrEnum):
    """How a number is written. The values are stored in saved results.

    Attributes:
        NUMBER: To about four digits.
        PERCENT: As a percentage, so that 0.05 is 5%.
        MONEY: In whole units of currency, or with cents if it is small.
        PRICE: With cents, and to four digits if it is below 1.
        SHARES: Whole if it is, and otherwise with at least four digits.
    """

    NUMBER = "number"
    PERCENT = "percent"
    MONEY = "money"
    PRICE = "price"
    SHARES = "shares"


class Unit(str):
    """A string that also knows how numbers in that unit are shown and checked.

    Args:
        text: What a reader sees, such as "fraction a year".
        notation: How a number in this unit is written.
        risk_ceiling: A limit on a risk that is this large is refused, since it can only be a
            percentage without its sign.
    """

    notation: Notation
    risk_ceiling: float

    def __new__(
        cls, text: str, notation: Notation = Notation.NUMBER, risk_ceiling: float = math.inf
    ) -> Self:
        unit = super().__new__(cls, text)
        unit.notation = notation
        unit.risk_ceiling = risk_ceiling
        return unit

    @property
    def is_percentage(self) -> bool:
        """Whether numbers are shown as percentages."""
        return self.notation is Notation.PERCENT

    @property
    def label(self) -> str:
        """The unit of the number as it is shown: "% a year" for "fraction a year"."""
        return self.replace("fraction", "%", 1) if self.is_percentage else str(self)

    @property
    def bars(self) -> int:
        """The holding period that a number is for, which is 1 unless the unit names another."""
        several = _SEVERAL_BARS.search(self)
        return int(several[1] or several[2]) if several else 1

    @property
    def is_per_period(self) -> bool:
        """Whether a number is for one period of a forecast."""
        return self.endswith("a period")

    def span(self, periods_per_year: float | None) -> str:
        """Return the time that a number is for, as a label ends: "daily", "yearly" or nothing.

        Args:
            periods_per_year: The market's bars in a year, or None if that is not known.
        """
        size = bar_size(periods_per_year)
        if self.bars > 1:
            return f"over {size.counted(self.bars)}"
        if _ONE_BAR.search(self):
            return size.adjective
        if self.is_per_period:
            return "per period"
        if self == BARS:
            return f"{size.noun}s"
        return "yearly" if self.endswith("a year") else ""

    def on_bars_of(self, periods_per_year: float | None) -> "Unit":
        """Return the unit for a reader, with "a day" in place of "a bar" where that is so.

        Args:
            periods_per_year: The market's bars in a year, or None if that is not known.
        """
        size = bar_size(periods_per_year)
        words = {"a bar": size.one, "bar": size.noun, "bars": f"{size.noun}s"}
        text = re.sub(r"\b(a bar|bars?)\b", lambda found: words[found[0]], self)
        return Unit(text, self.notation, self.risk_ceiling)

    def over_horizon(self, bars: int) -> "Unit":
        """Return the unit, reworded for returns over a holding period.

        Args:
            bars: The length of the holding period.
        """
        return Unit(self._reworded(f"in {bars} bars", bars), self.notation, self.risk_ceiling)

    def over_period(self, bars: int) -> "Unit":
        """Return the unit, reworded for the periods of a forecast.

        Args:
            bars: The length of one period.
        """
        ceiling = max(self.risk_ceiling, _LONGER_CEILING)
        return Unit(self._reworded("a period", bars), self.notation, ceiling)

    def to_saved(self) -> dict[str, Any]:
        """Return it as JSON."""
        ceiling = self.risk_ceiling if math.isfinite(self.risk_ceiling) else None
        return {"text": str(self), "notation": self.notation.value, "risk_ceiling": ceiling}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return the unit of a saved result.

        Args:
            saved: What `to_saved` gave.
        """
        ceiling = math.inf if saved["risk_ceiling"] is None else saved["risk_ceiling"]
        return cls(saved["text"], Notation(saved["notation"]), ceiling)

    def _reworded(self, span: str, bars: int) -> str:
        return self.replace("a bar", span).replace("one-bar", f"{bars}-bar")


NO_UNIT = Unit("")
RATIO = Unit("ratio")
FRACTION = Unit("fraction", Notation.PERCENT, _LONGER_CEILING)
ANNUAL = Unit("fraction a year", Notation.PERCENT, _LONGER_CEILING)
PER_BAR = Unit("fraction a bar", Notation.PERCENT, _BAR_CEILING)
# An account can trade its equity many times over in a year.
ANNUAL_TURNOVER = Unit("fraction a year", Notation.PERCENT)
MONEY = Unit("money", Notation.MONEY)
PRICE = Unit("price", Notation.PRICE)
SHARES = Unit("shares", Notation.SHARES)
BARS = Unit("bars")
MONEY_PER_BAR = Unit("money a bar")


def as_unit(text: str) -> Unit:
    """Return the unit that a user's text stands for. Nothing else goes by a unit's wording.

    One that starts with "fraction" is shown as a percentage, "money" as money, and any other as a
    plain number.

    Args:
        text: A plain string, or a `Unit`, which is returned as it is.
    """
    if isinstance(text, Unit):
        return text
    if text.startswith(FRACTION):
        return Unit(text, Notation.PERCENT, _BAR_CEILING if "bar" in text else _LONGER_CEILING)
    return MONEY if text == MONEY else Unit(text)
