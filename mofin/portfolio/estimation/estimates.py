"""`Estimates`: where the distribution of returns behind a frontier comes from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Protocol, Self, cast

import pandas as pd

from mofin.backtesting import DailyBars
from mofin.core import DataError, Note, NoteKind, Parameterised, checks, counted, listing
from mofin.market import date_label
from mofin.objectives import VOCABULARY, BaseObjective, Need, Sample
from mofin.portfolio.estimation.black_litterman import black_litterman
from mofin.portfolio.estimation.covariance import (
    CovarianceEstimator,
    checked_covariance,
    covariance_estimator,
)
from mofin.portfolio.estimation.expected_returns import (
    MarketPortfolio,
    MeanEstimator,
    by_ticker,
    checked_mean,
    mean_estimator,
)
from mofin.portfolio.estimation.factor_returns import Factors, FactorsLike, checked_factors
from mofin.portfolio.estimation.scenarios import (
    FILTERED,
    HISTORICAL,
    MATCHED,
    SCENARIOS,
    filtered_covariance,
    with_scenarios,
)
from mofin.portfolio.estimation.units import check_view
from mofin.portfolio.estimation.views import View, ViewsLike, view_texts
from mofin.portfolio.estimation.volatility import VOLATILITY_HALF_LIFE
from mofin.reporting import term_of

_VIEWS_DESCRIBED = 4
_BARS_READ = {
    MATCHED: "Behind {names} are the real returns, moved to the estimated means and covariance.",
    FILTERED: "Behind {names} are the past's surprises, at the estimated means and covariance.",
    HISTORICAL: "Behind {names} are the real returns as they were, whatever the estimates say.",
}


class _Fittable(Protocol):
    def fit(self, returns: Any, /) -> Any: ...


OwnEstimator = Callable[[pd.DataFrame], Any] | _Fittable


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimates(Parameterised):
    """How to estimate the one distribution of returns that every objective reads.

    Numbers that you state are annual fractions, aligned by ticker. With Moments they are in the
    moments' own unit, and "sample" means the moments as given. `estimates="forward"` is
    `Estimates(covariance="dynamic", mean="posterior", scenarios="filtered")`.

    Attributes:
        covariance: A name in `mofin.portfolio.COVARIANCES`, such as "dynamic", "factor" or
            "ledoit_wolf"; your own as a DataFrame; a scikit-learn covariance estimator; or a
            function from the past returns, a DataFrame of dates by tickers, to one bar's
            covariance.
        factors: For "factor": a number of principal components; a table or a file of factor
            returns by date, as fractions or percent; or a list of the market's signals that hold
            such returns. A fit reads none after its own date. Unless given, the principal
            components that stand above noise.
        half_life: The bars over which a return's weight halves: 60 for "ewma", and 30 for the
            volatilities of "dynamic". Those are on daily bars, and fit themselves to others.
        mean: A name in `mofin.portfolio.MEANS`; your own by ticker; or a function from the past
            returns to one bar's means. "shrunk" moves each towards the average asset's,
            "equilibrium" gives those that make `market_weights` optimal, and "posterior" moves such
            an equilibrium a little towards the past. It is "equilibrium" if there are views or
            market weights, and otherwise "sample". Views start from it. "signal:value" adds to
            the equilibrium 0.05 of an asset's residual volatility a year for each standard
            deviation of that signal; "signal:value:0.1" sets this information coefficient, and
            "signal:value:annual" takes the values as annual returns.
        scenarios: What tails, downside risk, drawdowns and moments read. "matched" is the real
            bars, moved as little as gives them the estimated means and covariance. "filtered"
            first takes the volatility of their own day out of them. "historical" is the real bars
            as they were, whatever the other estimates say.
        views: Black-Litterman views such as "XOM = 8%" or "AAPL - MSFT = 2% @ 75%", where the @
            gives a confidence, or a mapping such as {"XOM": 0.08}.
        confidence: That of views which state none. Alone, a view moves an expected return this
            fraction of the way to it.
        market_weights: Weights or capitalisations by ticker. Unless given, they are the market's
            `benchmark_weights` at each fit, or else equal.
        risk_aversion: The market's return above the risk-free rate, over its variance.
        tau: The uncertainty of the means before the views, as a fraction of the covariance. What
            the views leave of it is added to the covariance.
    """

    saved_as = "estimates"

    covariance: "str | pd.DataFrame | Mapping[str, Mapping[str, float]] | OwnEstimator" = "sample"
    factors: FactorsLike | None = None
    half_life: float | None = None
    mean: "str | Mapping[str, float] | pd.Series | OwnEstimator | None" = None
    scenarios: str = MATCHED
    views: ViewsLike | None = None
    confidence: float = 0.5
    market_weights: "Mapping[str, float] | pd.Series | None" = None
    risk_aversion: float = 2.5
    tau: float = 0.05

    def __post_init__(self) -> None:
        # Copies, so that later changes to the caller's tables change nothing here.
        vars(self).update(
            mean=checked_mean(self.mean),
            covariance=checked_covariance(self.covariance),
            factors=checked_factors(self.factors),
            scenarios=checks.one_of("scenarios", self.scenarios, SCENARIOS),
            views=view_texts(self.views),
            confidence=checks.positive("confidence", self.confidence, 1),
            market_weights=_checked_market_weights(self.market_weights),
            risk_aversion=checks.positive("risk_aversion", self.risk_aversion),
            tau=checks.number("tau", self.tau, 0, 1),
        )
        vars(self).update(half_life=self._covariance_estimator.half_life)
        reads_market = self._mean_estimator.reads_market
        if self.market_weights is not None and not reads_market:
            raise ValueError("market_weights imply the means, so give them or mean, not both.")
        has_views = bool(self._views)
        is_read = {
            "confidence": has_views,
            "tau": has_views,
            "risk_aversion": self._mean_estimator.reads_risk_aversion,
        }
        for name, read in is_read.items():
            if not read and getattr(self, name) != getattr(Estimates, name):
                raise ValueError(f"{name} goes with Black-Litterman views.")

    def get_params(self) -> dict[str, Any]:
        params = super().get_params()
        if isinstance(self.factors, pd.DataFrame):  # JSON has no dates
            params["factors"] = self.factors.rename(index=pd.Timestamp.isoformat)
        return params

    @property
    def needs(self) -> frozenset[Need]:
        """What it reads from a sample, beside the returns."""
        return frozenset({Need.RISK_FREE} if self._mean_estimator.reads_market else ())

    @property
    def signals(self) -> tuple[str, ...]:
        """The names of the market's signals that it reads."""
        return self._mean_estimator.signals

    @property
    def changes_sample(self) -> bool:
        """Whether it gives anything but the sample's own means, covariance and bars."""
        return self._changes_means or self._changes_risks

    def on_bars_of(self, periods_per_year: float) -> Self:
        """Return the same with a default half-life fitted to a market.

        Args:
            periods_per_year: Its bars in a year.
        """
        if not isinstance(self.half_life, DailyBars):
            return self
        return replace(self, half_life=self.half_life.on_bars_of(periods_per_year))

    def apply(self, sample: Sample, universe: pd.Index | None = None) -> Sample:
        """Return a sample with these means, covariance and scenarios, and their notes.

        Args:
            sample: The bars to fit on.
            universe: All of the market's tickers, if the sample may have left some out. A view on
                one of those is left out too.
        """
        if isinstance(self.half_life, DailyBars):
            return self.on_bars_of(sample.periods_per_year).apply(sample, universe)
        if sample.scenarios is not None:
            sample = sample.observed
        if sample.history is None:
            estimators = (self._mean_estimator, self._covariance_estimator)
            unmet = sorted(each.name for each in estimators if each.needs_history)
            if self.scenarios == FILTERED:
                unmet.append("filtered scenarios")
            if unmet:
                raise DataError(f"Moments are not enough for {listing(unmet)}: give prices.")
        if self._covariance_estimator.changes_sample:
            sample, notes = self._covariance_estimator.applied_to(sample)
            sample = replace(sample, notes=_notes_after(sample, notes))
        half_life = self._filter_half_life(sample.periods_per_year)
        if half_life is not None and not self._covariance_estimator.changes_sample:
            sample = replace(sample, stated_covariance=filtered_covariance(sample, half_life))
        if self._mean_estimator.changes_sample:
            mean, notes = self._mean_estimator.estimate(sample)
            sample = replace(sample, stated_mean=mean, notes=_notes_after(sample, notes))
        if self._views:
            sample = self._with_views(sample, sample.tickers if universe is None else universe)
        if self.changes_sample:
            sample = sample.with_implied_rate()
        if self._makes_scenarios and sample.history is not None:
            sample = with_scenarios(sample, half_life)
        return sample

    def describe(self, of_moments: bool = False, has_benchmark: bool = False) -> str:
        """Return the estimates in a line, for a page's facts.

        Args:
            of_moments: Whether the data is Moments, and not prices.
            has_benchmark: Whether the data has benchmark weights.
        """
        mean = self._means_around(has_benchmark).describe(of_moments)
        if self._views:
            texts = listing([view.text for view in self._views], _VIEWS_DESCRIBED)
            mean += f", with {counted(len(self._views), 'Black-Litterman view')} ({texts})"
        parts = [mean, self._covariance_estimator.describe(of_moments)]
        if self.scenarios == FILTERED:
            parts.append("filtered scenarios")
        return "; ".join(parts)

    def cautions(
        self,
        objectives: Iterable[BaseObjective],
        of_moments: bool = False,
        has_benchmark: bool = False,
    ) -> list[str]:
        """Return what a reader should know of how these estimates meet some objectives.

        Args:
            objectives: Everything that was measured, in limits too.
            of_moments: Whether the data is Moments, and not prices.
            has_benchmark: Whether the data has benchmark weights.
        """
        objectives = list(objectives)
        means = self._mean_estimator
        # Against benchmark weights these read the covariance, and not the bars.
        active = [each for each in objectives if has_benchmark and Need.BENCHMARK in each.needs]
        of_bars = [each for each in objectives if each.reads_bars and each not in active]
        of_scenarios = of_bars if self._makes_scenarios else []
        means_are_read = any(objective.reads_means for objective in objectives)
        means_are_read |= any(not objective.is_centred for objective in of_scenarios)
        covariance_is_read = any(objective.reads_covariance for objective in objectives)
        covariance_is_read |= bool(of_scenarios or active)
        if means_are_read and (means.reads_market or self._views):
            covariance_is_read = True  # through the means

        noisy = []
        if means.is_historical and not of_moments:
            noisy += [term_of(each).noun for each in objectives if each.reads_means]
        if means.is_historical or not self._makes_scenarios:
            noisy += [term_of(each).noun for each in objectives if each.reads_past_growth]

        texts = []
        if noisy:
            texts.append(
                f"Not a forecast: historical means lie behind {listing(dict.fromkeys(noisy))}, and "
                "they are mostly noise."
            )
        if of_bars and self.changes_sample:
            names = listing(dict.fromkeys(term_of(objective).noun for objective in of_bars))
            texts.append(_BARS_READ[self.scenarios].format(names=names))
        if self._changes_means and not means_are_read:
            texts.append(
                "The expected returns change nothing here, since no objective reads them. These "
                f"do: {_built_ins_that(lambda kind: kind.reads_means)}."
            )
        elif means.is_stated or self._views:
            texts.append(
                "The returns that you stated are inputs and not findings. The ranges of the "
                "weights leave out any error in them."
            )
        if self._covariance_estimator.changes_sample and not covariance_is_read:
            texts.append(
                "The covariance estimate changes nothing here, since no objective reads it. These "
                f"do: {_built_ins_that(lambda kind: kind.reads_covariance)}."
            )
        if (
            means_are_read
            and means.reads_market
            and self.market_weights is None
            and not has_benchmark
        ):
            texts.append("No market weights were given, so equal weights stand for the market.")
        return [Note(text, NoteKind.METHOD) for text in texts]

    def hindsight(self) -> list[str]:
        """Return a caution for backtests, if numbers stated today are used at past dates."""
        is_stated = {
            "expected returns": self._mean_estimator.is_stated,
            "covariance": self._covariance_estimator.is_stated,
            "views": bool(self._views),
            "market weights": self.market_weights is not None,
        }
        stated = [name for name, given in is_stated.items() if given]
        if not stated:
            return []
        text = (
            f"Every date used the same {listing(stated)}. Whatever in them was learnt during or "
            "after this period is hindsight, and flatters the result."
        )
        return [Note(text, NoteKind.HINDSIGHT)]

    def staleness(self, last_bar: pd.Timestamp) -> list[str]:
        """Return a caution if a table of factor returns ends well before some prices do.

        Args:
            last_bar: The date of the last of them.
        """
        if not isinstance(self.factors, pd.DataFrame):
            return []
        dates = pd.DatetimeIndex(self.factors.index).tz_localize(None)
        longest_step = (dates[1:] - dates[:-1]).max()
        if not last_bar.tz_localize(None) - dates[-1] > longest_step:
            return []
        text = (
            f"The factor returns end on {date_label(dates[-1])}, so the risk model knows nothing "
            "of later bars. A fit holds once they cover under half of its bars."
        )
        return [Note(text, NoteKind.DATA)]

    @cached_property
    def _covariance_estimator(self) -> CovarianceEstimator:
        factors = cast(Factors | None, self.factors)  # it was checked
        return covariance_estimator(self.covariance, self.half_life, factors)

    @cached_property
    def _mean_estimator(self) -> MeanEstimator:
        return self._means_around(has_benchmark=False)

    def _means_around(self, has_benchmark: bool) -> MeanEstimator:
        weights = None if self.market_weights is None else dict(self.market_weights)
        market = MarketPortfolio(weights, self.risk_aversion, has_benchmark)
        return mean_estimator(self.mean, market, has_views=bool(self.views))

    @cached_property
    def _views(self) -> list[View]:
        return [View.parse(text, self.confidence) for text in self.views or ()]

    @property
    def _changes_means(self) -> bool:
        return self._mean_estimator.changes_sample or bool(self._views)

    @property
    def _changes_risks(self) -> bool:
        return self._covariance_estimator.changes_sample or self.scenarios == FILTERED

    @property
    def _makes_scenarios(self) -> bool:
        return self.changes_sample and self.scenarios != HISTORICAL

    def _filter_half_life(self, periods_per_year: float) -> float | None:
        """Return the half-life of the volatility that scenarios are rid of, if they are."""
        if self.scenarios != FILTERED:
            return None
        return self.half_life or VOLATILITY_HALF_LIFE.on_bars_of(periods_per_year)

    def _with_views(self, sample: Sample, universe: pd.Index) -> Sample:
        usable = []
        notes = []
        for view in self._views:
            view.check(universe)
            if absent := [ticker for ticker in view.coefficients if ticker not in sample.tickers]:
                notes.append(f"The view {view.text!r} is left out, as {listing(absent)} is.")
            else:
                check_view(view, sample)
                usable.append(view)
        if usable:
            sample = black_litterman(sample, usable, self.tau)
        return replace(sample, notes=_notes_after(sample, notes))


ESTIMATES: dict[str, dict[str, Any]] = {
    "historical": {},
    "forward": {"covariance": "dynamic", "mean": "posterior", "scenarios": FILTERED},
}


def as_estimates(given: Estimates | str | None, default: str = "historical") -> Estimates:
    """Return the estimates that a user asked for.

    Args:
        given: Estimates, "historical", "forward", or None for the default.
        default: One of those two names.
    """
    if isinstance(given, Estimates):
        return given
    if not isinstance(given, str | None):
        raise TypeError('estimates must be a mofin.Estimates(...), "forward" or "historical".')
    name = checks.one_of("estimates", default if given is None else given, ESTIMATES)
    return _named_estimates(name)


@cache
def _named_estimates(name: str) -> Estimates:
    return Estimates(**ESTIMATES[name])


def _notes_after(sample: Sample, texts: Iterable[str]) -> tuple[str, ...]:
    """Return a sample's notes, and after them some on how it was estimated."""
    return (*sample.notes, *(Note(text, NoteKind.METHOD) for text in texts))


def _checked_market_weights(market_weights: object) -> dict[str, float] | None:
    if market_weights is None:
        return None
    weights = by_ticker(market_weights, "market_weights")
    if negative := [ticker for ticker, weight in weights.items() if weight < 0]:
        raise ValueError(f"market_weights cannot be negative, as for {listing(negative)}.")
    return weights


def _built_ins_that(has_trait: Callable[[type[BaseObjective]], bool]) -> str:
    """Return the names of the built-in objectives with a trait, the risks first."""
    kinds = [kind for kind in VOCABULARY.values() if has_trait(kind)]
    return listing(kind.name for kind in sorted(kinds, key=lambda kind: kind.direction == "max"))
