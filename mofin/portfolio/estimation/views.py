"""Views on returns, written as "AAPL - MSFT = 2% @ 75%", and their Black-Litterman blend."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, suggestion

ViewsLike = str | Iterable[str] | Mapping[str, float | str]

# Signs need spaces around them, and the last "=" is the view's, since BRK-B and GC=F are tickers.
_VIEW = re.compile(r"(?P<terms>.*[^=\s])\s*==?(?P<value>[^=@]+)(?:@(?P<confidence>[^=@]+))?")
_SIGN = re.compile(r"\s+([-+])\s+")
_EXAMPLE = '"XOM = 8%", "AAPL - MSFT = 2%" or "0.5*KO + 0.5*PEP = 6% @ 75%"'


class View(NamedTuple):
    """The expected return of one asset or of a combination, held with a confidence up to 1."""

    text: str
    coefficients: dict[str, float]
    value: float
    confidence: float
    in_percent: bool

    @classmethod
    def parse(cls, text: str, confidence: float) -> Self:
        """Read a view. It gets `confidence` unless it states its own after an @."""
        if not isinstance(text, str):
            raise TypeError(f"A view is text such as {_EXAMPLE}, not {text!r}.")
        try:
            if not (match := _VIEW.fullmatch(text.strip())):
                raise ValueError
            coefficients, value = _coefficients(match["terms"]), _number(match["value"])
            confidence = _number(match["confidence"]) if match["confidence"] else confidence
        except ValueError:
            raise ValueError(f"Cannot read the view {text!r}. Write it as {_EXAMPLE}.") from None
        if not any(coefficients.values()):
            raise ValueError(f"The view {text!r} is about nothing: its terms cancel.")
        if not 0 < confidence <= 1:
            raise ValueError(f"The confidence of {text!r} must be above 0 and at most 100%.")
        return cls(text, coefficients, value, confidence, "%" in match["value"])

    def check(self, known: pd.Index, annual: bool) -> None:
        """Refuse an unknown ticker, and 8 typed for 8%."""
        for ticker in self.coefficients:
            if ticker not in known:
                joined = all(part.strip() in known for part in re.split("[-+]", ticker))
                hint = "Put spaces around + and -." if joined else suggestion(ticker, known)
                raise DataError(f"The view {self.text!r} names {ticker}, not an asset here. {hint}")
        if annual and abs(self.value) >= 1 and not self.in_percent:
            raise ValueError(
                f"The view {self.text!r} means {self.value:.0%} a year. Write {self.value:g}% or "
                f"{self.value / 100:g}."
            )


def view_texts(views: ViewsLike) -> tuple[str, ...]:
    """One view, several, or returns by ticker or combination, as text."""
    if isinstance(views, Mapping | pd.Series):
        return tuple(f"{terms} = {value}" for terms, value in views.items())
    return tuple(views) if isinstance(views, Iterable) and not isinstance(views, str) else (views,)


def black_litterman(
    prior: Floats, covariance: Floats, views: Sequence[View], tickers: pd.Index, tau: float
) -> tuple[Floats, Floats]:
    """The mean and covariance after the views, in the views' unit (He and Litterman 1999).

    A view p with confidence c has the variance τ·pΣpᵀ·(1 − c)/c, so alone it moves the expected
    return of p a share c of the way from the prior. τ cancels from the mean.
    """
    picks = pd.DataFrame([view.coefficients for view in views], columns=tickers, dtype=float)
    rows = picks.fillna(0.0).to_numpy()
    surprises = np.array([view.value for view in views]) - rows @ prior
    exposures = covariance @ rows.T
    spread = rows @ exposures
    spread[np.diag_indices_from(spread)] /= [view.confidence for view in views]
    gain = exposures @ np.linalg.pinv(spread, rcond=1e-12, hermitian=True)
    mean = prior + gain @ surprises
    for view, row in zip(views, rows, strict=True):
        if view.confidence == 1 and not math.isclose(row @ mean, view.value, abs_tol=1e-7):
            raise DataError(
                f"The view {view.text!r} cannot hold for certain: it contradicts another, or its "
                "assets have no risk. Lower its confidence."
            )
    explained = gain @ exposures.T
    return mean, covariance + tau * (covariance - (explained + explained.T) / 2)


def _coefficients(terms: str) -> dict[str, float]:
    signed = _SIGN.split(terms.removeprefix("-"))
    signs = ["-" if terms.startswith("-") else "+", *signed[1::2]]
    coefficients: dict[str, float] = {}
    for sign, term in zip(signs, signed[::2], strict=True):
        size, times, ticker = (part.strip() for part in term.rpartition("*"))
        if not ticker:
            raise ValueError
        amount = (_number(size) if times else 1.0) * (-1 if sign == "-" else 1)
        coefficients[ticker] = coefficients.get(ticker, 0.0) + amount
    return coefficients


def _number(text: str) -> float:
    text = text.strip()
    if not math.isfinite(number := float(text.removesuffix("%"))):
        raise ValueError
    return number / 100 if text.endswith("%") else number
