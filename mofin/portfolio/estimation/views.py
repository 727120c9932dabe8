"""Views on returns, written as "AAPL - MSFT = 2% @ 75%"."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from mofin.core import DataError, suggestion

ViewsLike = str | Iterable[str] | Mapping[str, float | str]

# Signs need spaces around them, and the last "=" is the view's, since BRK-B and GC=F are tickers.
_VIEW = re.compile(r"(?P<terms>.*[^=\s])\s*==?(?P<value>[^=@]+)(?:@(?P<confidence>[^=@]+))?")
_SIGN = re.compile(r"\s+([-+])\s+")
_EXAMPLE = '"XOM = 8%", "AAPL - MSFT = 2%" or "0.5*KO + 0.5*PEP = 6% @ 75%"'


@dataclass(frozen=True)
class View:
    """An opinion on the expected return of one asset, or of a combination.

    Attributes:
        text: As the user wrote it.
        coefficients: The combination, by ticker.
        value: Its expected return, as a fraction a year.
        confidence: Above 0, and 1 for certainty.
        in_percent: Whether the value was written with a % sign.
    """

    text: str
    coefficients: dict[str, float]
    value: float
    confidence: float
    in_percent: bool

    @classmethod
    def parse(cls, text: str, confidence: float) -> Self:
        """Return the view that a text states.

        Args:
            text: Such as "XOM = 8%".
            confidence: What it gets unless it states its own after an @.
        """
        if not isinstance(text, str):
            raise TypeError(f"A view is text such as {_EXAMPLE}, not {text!r}.")
        unreadable = ValueError(f"Cannot read the view {text!r}. Write it as {_EXAMPLE}.")
        parts = _VIEW.fullmatch(text.strip())
        if parts is None:
            raise unreadable
        try:
            coefficients = _coefficients(parts["terms"])
            value = _number(parts["value"])
            if parts["confidence"]:
                confidence = _number(parts["confidence"])
        except ValueError:
            raise unreadable from None
        if not any(coefficients.values()):
            raise ValueError(f"The view {text!r} is about nothing: its terms cancel.")
        if not 0 < confidence <= 1:
            raise ValueError(f"The confidence of {text!r} must be above 0 and at most 100%.")
        return cls(text, coefficients, value, confidence, in_percent="%" in parts["value"])

    def check(self, universe: pd.Index) -> None:
        """Refuse an unknown ticker.

        Args:
            universe: All of the market's tickers.
        """
        for ticker in self.coefficients:
            if ticker not in universe:
                lacks_spaces = all(part.strip() in universe for part in re.split("[-+]", ticker))
                spaces = "Put spaces around + and -."
                hint = spaces if lacks_spaces else suggestion(ticker, universe)
                raise DataError(f"The view {self.text!r} names {ticker}, not an asset here. {hint}")


def view_texts(views: ViewsLike | None) -> tuple[str, ...]:
    """Return the text of each view.

    Args:
        views: None, one text, several, or returns by ticker or by combination.
    """
    if views is None:
        return ()
    if isinstance(views, Mapping | pd.Series):
        return tuple(f"{terms} = {value}" for terms, value in views.items())
    if isinstance(views, Iterable) and not isinstance(views, str):
        return tuple(views)
    return (views,)


def _coefficients(terms: str) -> dict[str, float]:
    """Read "0.5*KO - PEP" as {"KO": 0.5, "PEP": -1}."""
    first_sign = "-" if terms.startswith("-") else "+"
    signs_and_terms = [first_sign, *_SIGN.split(terms.removeprefix("-"))]
    coefficients: dict[str, float] = {}
    for sign, term in zip(signs_and_terms[::2], signs_and_terms[1::2], strict=True):
        factor, times, ticker = (part.strip() for part in term.rpartition("*"))
        if not ticker:
            raise ValueError(f"{term!r} names no ticker.")
        size = _number(factor) if times else 1.0
        coefficients[ticker] = coefficients.get(ticker, 0.0) + (-size if sign == "-" else size)
    return coefficients


def _number(text: str) -> float:
    text = text.strip()
    number = float(text.removesuffix("%"))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not finite.")
    return number / 100 if text.endswith("%") else number
