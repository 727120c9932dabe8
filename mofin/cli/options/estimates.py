"""The options that say where expected returns and the covariance come from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from mofin.cli.options.common import option
from mofin.cli.options.parsing import parse_fraction
from mofin.cli.options.side_files import is_file, read_side_file
from mofin.core import names_in, suggestion

if TYPE_CHECKING:
    from mofin.portfolio import Estimates

_PANEL = "Estimates"
_OF_SIGNALS = "signal:"


@dataclass(frozen=True)
class EstimateOptions:
    """How to estimate means and covariance."""

    estimates_: Annotated[
        str | None,
        option(
            _PANEL,
            "NAME",
            "forward: what to expect next. historical: the past as it was.",
            "--estimates",
        ),
    ] = None
    covariance: Annotated[
        str | None,
        option(_PANEL, "NAME|FILE", "A method such as dynamic or factor, or an annual table."),
    ] = None
    factors: Annotated[
        str | None,
        option(
            _PANEL, "N|FILE|signal:A,B", "A factor model: principal components, or returns by date."
        ),
    ] = None
    half_life: Annotated[
        float | None, option(_PANEL, "DAYS", "How soon ewma (60) or dynamic (30) forgets.")
    ] = None
    mean: Annotated[
        str | None,
        option(
            _PANEL,
            "NAME|FILE",
            "A method such as posterior, signal:NAME, or annual returns by ticker.",
        ),
    ] = None
    scenarios: Annotated[
        str | None,
        option(
            _PANEL, "NAME", "The returns behind CVaR and the like: matched, filtered or historical."
        ),
    ] = None
    view: Annotated[
        list[str] | None,
        option(_PANEL, "VIEW", 'Black-Litterman: "XOM = 8%", "KO - PEP = 2% @ 75%". Repeatable.'),
    ] = None
    confidence: Annotated[
        str, option(_PANEL, "SHARE", "That of views which give none after an @.")
    ] = "50%"
    market_weights: Annotated[
        Path | None,
        option(_PANEL, "FILE", "Weights or capitalisations by ticker, for the views' prior."),
    ] = None
    risk_aversion: Annotated[
        float, option(_PANEL, "N", "The market's excess return over its variance.")
    ] = 2.5
    tau: Annotated[
        float, option(_PANEL, "N", "The prior's uncertainty, as a share of the covariance.")
    ] = 0.05

    def estimates(self) -> "Estimates | str | None":
        """Return the same estimates for the library: None if no flag was typed."""
        from mofin.market import read_column, read_numbers
        from mofin.objectives import SIGNAL_PREFIX
        from mofin.portfolio import COVARIANCES, MEANS, as_estimates

        named = as_estimates(self.estimates_)
        if self == EstimateOptions(self.estimates_):
            return self.estimates_
        covariance = "factor" if self.factors else named.covariance
        if self.covariance:
            covariance = _method_or_file(self.covariance, "--covariance", COVARIANCES, read_numbers)
        mean = named.mean
        if self.mean and self.mean.startswith(SIGNAL_PREFIX):
            mean = self.mean
        elif self.mean:
            mean = _method_or_file(self.mean, "--mean", MEANS, partial(read_column, called="mean"))
        weights = read_side_file(read_column, self.market_weights) if self.market_weights else None
        return replace(
            named,
            covariance=covariance,
            factors=_factors(self.factors) if self.factors else None,
            half_life=self.half_life,
            mean=mean,
            scenarios=self.scenarios or named.scenarios,
            views=self.view,
            confidence=parse_fraction(self.confidence, "--confidence"),
            market_weights=weights,
            risk_aversion=self.risk_aversion,
            tau=self.tau,
        )


def _factors(text: str) -> int | list[str] | Path:
    """A number of components, the names of signals, or else a file."""
    if text.lstrip("-").isdigit():
        return int(text)
    if text.startswith(_OF_SIGNALS):
        return names_in(text.removeprefix(_OF_SIGNALS))
    return Path(text)


def _method_or_file(
    text: str, flag: str, methods: Collection[str], read: Callable[..., Any]
) -> Any:
    """The name of one of the methods, or else the numbers in the file that the text names."""
    method = text.lower().replace("-", "_")
    if method in methods:
        return method
    if not is_file(text):
        raise ValueError(f"{flag} {text} is no method and no file. {suggestion(text, methods)}")
    return read_side_file(read, text)
