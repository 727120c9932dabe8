"""`Estimates`: where the expected returns and the covariance of a frontier come from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, Parameterised, checks, counted, listing
from mofin.market import Moments, as_tickers
from mofin.objectives import BaseObjective, Sample
from mofin.portfolio.estimation import covariance
from mofin.portfolio.estimation.views import View, ViewsLike, black_litterman, view_texts

MEANS = ("sample", "shrunk", "equilibrium")
COVARIANCES = ("sample", "ledoit_wolf", "ewma")
_HALF_LIFE = 60.0
_READ_MEANS = ("return", "net_return", "sharpe", "sortino", "return_low", "return_high")
_READ_COVARIANCE = ("variance", "volatility", "sharpe")
_PAST_GROWTH = ("log_return", "wealth", "profit", "fuzzy_return")


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimates(Parameterised):
    """How to estimate means and covariance. Numbers are annual fractions, aligned by ticker.

    With Moments they are in the moments' own unit, and "sample" means the moments as given.

    Attributes:
        covariance: "sample", "ledoit_wolf", "ewma", or your own as a DataFrame.
        half_life: For "ewma", the bars over which a return's weight halves; 60 unless given.
        mean: "sample"; "shrunk" towards the average asset's; "equilibrium", the returns that
            make `market_weights` optimal; or your own by ticker. It is "equilibrium" if there
            are views or market weights, and otherwise "sample". Views start from it.
        views: Black-Litterman views such as "XOM = 8%" or "AAPL - MSFT = 2% @ 75%", where the @
            gives a confidence, or a mapping such as {"XOM": 0.08}.
        confidence: That of views which state none. Alone, a view moves an expected return this
            share of the way to it.
        market_weights: Weights or capitalisations by ticker; equal unless given.
        risk_aversion: The market's return above the risk-free rate, over its variance.
        tau: The uncertainty of the means before the views, as a share of the covariance. What
            the views leave of it is added to the covariance.
    """

    saved_as = "estimates"

    covariance: "str | pd.DataFrame | Mapping[str, Mapping[str, float]]" = "sample"
    half_life: float | None = None
    mean: "str | Mapping[str, float] | pd.Series | None" = None
    views: ViewsLike | None = None
    confidence: float = 0.5
    market_weights: "Mapping[str, float] | pd.Series | None" = None
    risk_aversion: float = 2.5
    tau: float = 0.05

    def __post_init__(self) -> None:
        if isinstance(self.mean, str):
            checks.one_of("mean", self.mean, MEANS)
        # Copies, so that later changes to the caller's tables change nothing here.
        vars(self).update(
            covariance=_checked_covariance(self.covariance),
            mean=self.mean if isinstance(self.mean, str | None) else _by_ticker("mean", self.mean),
            views=view_texts(() if self.views is None else self.views),
            confidence=checks.positive("confidence", self.confidence, 1),
            risk_aversion=checks.positive("risk_aversion", self.risk_aversion),
            tau=checks.number("tau", self.tau, 0, 1),
        )
        if self._covariance_kind == "ewma":
            half_life = _HALF_LIFE if self.half_life is None else self.half_life
            vars(self).update(half_life=checks.number("half_life", half_life, 1))
        elif self.half_life is not None:
            raise ValueError('half_life goes with the covariance "ewma".')
        if self.market_weights is not None:
            if self._mean_kind != "equilibrium":
                raise ValueError("market_weights imply the means, so give them or mean, not both.")
            weights = _by_ticker("market_weights", self.market_weights)
            if short := [ticker for ticker, weight in weights.items() if weight < 0]:
                raise ValueError(f"market_weights cannot be negative, as for {listing(short)}.")
            vars(self).update(market_weights=weights)
        for name, used in (
            ("confidence", self.views),
            ("tau", self.views),
            ("risk_aversion", self._mean_kind == "equilibrium"),
        ):
            if not used and getattr(self, name) != getattr(Estimates, name):
                raise ValueError(f"{name} goes with Black-Litterman views.")
        self._parsed_views()

    @property
    def needs(self) -> set[str]:
        """What it reads from a sample, beside the returns."""
        return {"risk_free"} if self._mean_kind == "equilibrium" else set()

    def apply(self, sample: Sample, known: pd.Index | None = None) -> Sample:
        """The sample under these estimates.

        `known` is all of the market's tickers. A view on one that the sample lacks is left out.
        """
        if self._mean_kind == self._covariance_kind == "sample" and not self.views:
            return sample
        kinds = (self._mean_kind, self._covariance_kind)
        if sample.history is None and (unmet := {"shrunk", "ledoit_wolf", "ewma"} & set(kinds)):
            raise DataError(f"Moments are not enough for {listing(sorted(unmet))}: give prices.")
        known, notes = sample.tickers if known is None else known, list(sample.notes)
        if self._covariance_kind != "sample":
            sample = replace(sample, stated_covariance=self._covariance(sample, notes))
        if self._mean_kind != "sample":
            sample = replace(sample, stated_mean=self._mean(sample, notes))
        if views := self._views_within(sample, known, notes):
            year = sample.periods_per_year
            mean, covariance = black_litterman(
                sample.mean * year, sample.covariance * year, views, sample.tickers, self.tau
            )
            sample = replace(sample, stated_mean=mean / year, stated_covariance=covariance / year)
        return replace(sample, notes=tuple(notes))

    def describe(self, of_moments: bool = False) -> str:
        """One line, for a page's facts."""
        market = "equal weights" if self.market_weights is None else "the market weights"
        mean = {
            "sample": "means as given" if of_moments else "historical means",
            "shrunk": "historical means, shrunk towards their average",
            "equilibrium": f"returns implied by {market} at risk aversion {self.risk_aversion:g}",
            "own": "your expected returns",
        }[self._mean_kind]
        if views := [view.text for view in self._parsed_views()]:
            mean += f", with {counted(len(views), 'Black-Litterman view')} ({listing(views, 4)})"
        covariance = {
            "sample": "covariance as given" if of_moments else "sample covariance",
            "ledoit_wolf": "Ledoit-Wolf covariance",
            "ewma": f"exponentially weighted covariance, half-life {self.half_life or 0:g} bars",
            "own": "your covariance",
        }[self._covariance_kind]
        return f"{mean}; {covariance}"

    def cautions(self, objectives: Iterable[BaseObjective], of_moments: bool = False) -> list[str]:
        """What a reader should know of how these estimates meet these objectives."""
        names = [*dict.fromkeys(objective.family for objective in objectives)]
        on_means = [name for name in names if name in _READ_MEANS]
        on_covariance = [name for name in names if name in _READ_COVARIANCE]
        past = self._mean_kind in ("sample", "shrunk") and not of_moments
        new_means = self._mean_kind != "sample" or bool(self.views)
        cautions = []
        if noisy := [*(on_means if past else []), *(x for x in names if x in _PAST_GROWTH)]:
            cautions.append(
                f"Not a forecast: historical means lie behind {listing(noisy)}, and they are "
                "mostly noise."
            )
        if new_means and not on_means:
            cautions.append(
                "The expected returns change nothing here, since no objective reads them. These "
                f"do: {listing(_READ_MEANS)}."
            )
        elif self._mean_kind == "own" or self.views:
            cautions.append(
                "The returns that you stated are inputs and not findings. The ranges of the "
                "weights leave out any error in them."
            )
        shapes_means = on_means and (self._mean_kind == "equilibrium" or self.views)
        if self._covariance_kind != "sample" and not (on_covariance or shapes_means):
            cautions.append(
                "The covariance estimate changes nothing here, since no objective reads it. These "
                f"do: {listing(_READ_COVARIANCE)}."
            )
        if on_means and self._mean_kind == "equilibrium" and self.market_weights is None:
            cautions.append("No market weights were given, so equal weights stand for the market.")
        return cautions

    def hindsight(self) -> list[str]:
        """A caution for backtests, if numbers that were stated today are used at past dates."""
        stated = {
            "expected returns": self._mean_kind == "own",
            "covariance": self._covariance_kind == "own",
            "views": bool(self.views),
            "market weights": self.market_weights is not None,
        }
        if not (fixed := [name for name, given in stated.items() if given]):
            return []
        return [
            f"Every date used the same {listing(fixed)}. Whatever in them was learnt during or "
            "after this period is hindsight, and flatters the result."
        ]

    @property
    def _mean_kind(self) -> str:
        if self.mean is None:
            return "equilibrium" if self.views or self.market_weights is not None else "sample"
        return self.mean if isinstance(self.mean, str) else "own"

    @property
    def _covariance_kind(self) -> str:
        return self.covariance if isinstance(self.covariance, str) else "own"

    def _parsed_views(self) -> list[View]:
        return [View.parse(text, self.confidence) for text in self.views or ()]

    def _views_within(self, sample: Sample, known: pd.Index, notes: list[str]) -> list[View]:
        usable = []
        for view in self._parsed_views():
            view.check(known, annual=sample.history is not None)
            if absent := [ticker for ticker in view.coefficients if ticker not in sample.tickers]:
                notes.append(f"The view {view.text!r} is left out, as {listing(absent)} is.")
            else:
                usable.append(view)
        return usable

    def _covariance(self, sample: Sample, notes: list[str]) -> Floats:
        if isinstance(self.covariance, pd.DataFrame):
            places = _places("The covariance", self.covariance.index, sample.tickers)
            matrix = self.covariance.to_numpy()[np.ix_(places, places)] / sample.periods_per_year
            if sample.history is not None and (measured := sample.returns.var(axis=0).sum()):
                ratio = matrix.trace() / measured
                if not 0.1 < ratio < 10:
                    notes.append(
                        f"Your variances are {ratio:.3g} times the historical ones. They should "
                        "be annual, and of returns as fractions."
                    )
            return np.asarray(matrix)
        if self.half_life is None:
            return covariance.ledoit_wolf(sample)
        weights = covariance.recency_weights(sample, self.half_life)
        if (bars := 1 / (weights @ weights)) < 2 * len(sample.tickers):
            notes.append(
                f"This half-life leaves the worth of {bars:.0f} returns, too few for "
                f"{len(sample.tickers)} assets: risk is far understated."
            )
        return covariance.weighted_covariance(sample, weights)

    def _mean(self, sample: Sample, notes: list[str]) -> Floats:
        year = sample.periods_per_year
        if isinstance(self.mean, dict):
            mean = _aligned("mean", self.mean, sample.tickers)
            sizes = np.abs(mean)
            if sample.history is not None and (np.median(sizes) > 1 or sizes.max() >= 5):
                raise ValueError(
                    f"mean gives {sample.tickers[int(sizes.argmax())]} "
                    f"{mean[sizes.argmax()]:.0%} a year. Write fractions, such as 0.08 for 8%."
                )
            if year > 1 and 0 < sizes.max() < 0.005:
                notes.append("Your expected returns are all under 0.5%. They are taken as annual.")
            return mean / year
        if self._mean_kind == "shrunk":
            mean, share = covariance.bayes_stein(sample)
            notes.append(f"Each mean was moved {share:.0%} of the way to the average asset's.")
            return mean
        weights: Floats = np.ones(len(sample.tickers))
        if isinstance(self.market_weights, dict):
            weights = _aligned("market_weights", self.market_weights, sample.tickers)
        if not weights.any():
            raise DataError(f"market_weights are zero for all of {listing(sample.tickers)}.")
        premium = self.risk_aversion * sample.covariance @ (weights / weights.sum())
        return np.asarray(sample.risk_free / year + premium)


def _checked_covariance(covariance: Any) -> "str | pd.DataFrame":
    if isinstance(covariance, str):
        return checks.one_of("covariance", covariance, COVARIANCES)
    if not isinstance(covariance, pd.DataFrame | Mapping):
        raise TypeError(
            f"covariance must be {listing(COVARIANCES)} or a DataFrame with tickers on both axes."
        )
    table = pd.DataFrame(covariance)
    if odd := set(as_tickers(table.index)) ^ set(as_tickers(table.columns)):
        raise DataError(f"The covariance has {listing(sorted(odd))} on only one of its axes.")
    return Moments(pd.Series(0.0, table.columns), table).covariance


def _by_ticker(name: str, numbers: Any) -> dict[str, float]:
    if not isinstance(numbers, Mapping | pd.Series):
        raise TypeError(f"{name} must be numbers by ticker, in a dict or a Series.")
    tickers = as_tickers(pd.Index(list(numbers.keys())))
    return {
        ticker: checks.number(f"{name} of {ticker}", number)
        for ticker, (_, number) in zip(tickers, numbers.items(), strict=True)
    }


def _aligned(name: str, numbers: dict[str, float], tickers: pd.Index) -> Floats:
    given = pd.Series(numbers, dtype=float)
    return given.iloc[_places(name, given.index, tickers)].to_numpy()


def _places(name: str, given: pd.Index, tickers: pd.Index) -> np.ndarray:
    if len(missing := tickers.difference(given)):
        raise DataError(f"{name} has nothing for {listing(missing)}. Every asset needs a value.")
    return given.get_indexer(tickers)
