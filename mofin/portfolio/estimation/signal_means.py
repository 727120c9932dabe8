"""How a signal of the market becomes expected returns."""

import math
from typing import NamedTuple, Self

import numpy as np

from mofin.core import Floats
from mofin.objectives import NO_RISK, SIGNAL_PREFIX, Sample, signal_values
from mofin.portfolio.estimation.prior import prior_means
from mofin.portfolio.estimation.units import check_means

_DEFAULT_IC = 0.05  # that of a good signal
_MOST_DEVIATIONS = 3.0
_AS_THEY_ARE = "annual"


class SignalRule(NamedTuple):
    """What "signal:value", "signal:value:0.03" or "signal:value:annual" asks for.

    Attributes:
        signal: The name of the market's signal.
        information_coefficient: The correlation of its score with the next year's return beyond
            the market's. None if its values are annual expected returns already.
    """

    signal: str
    information_coefficient: float | None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the rule that a text states.

        Args:
            text: It opens with "signal:".
        """
        signal, colon, setting = map(str.strip, text.removeprefix(SIGNAL_PREFIX).partition(":"))
        if signal and setting == _AS_THEY_ARE:
            return cls(signal, None)
        try:
            coefficient = float(setting) if colon else _DEFAULT_IC
        except ValueError:
            coefficient = math.nan
        if not signal or not -1 <= coefficient <= 1:
            raise ValueError(
                'mean takes a signal as "signal:NAME", as "signal:NAME:0.03" with an information '
                f'coefficient from -1 to 1, or as "signal:NAME:{_AS_THEY_ARE}" if it holds annual '
                f"returns; not {text!r}."
            )
        return cls(signal, coefficient)

    def means(self, sample: Sample, market: Floats) -> Floats:
        """Return the expected returns per bar, (assets,).

        A score becomes the prior's return plus α = IC·ω·z a year (Grinold's rule), where ω is the
        asset's annual volatility beyond the market's, and z its score in standard deviations among
        the assets, cut at ±3. The market's own α is taken out by each asset's beta.

        Args:
            sample: The bars, with the estimated covariance.
            market: The market's weights, which sum to 1. (assets,)
        """
        values = signal_values(sample, self.signal)
        year = sample.periods_per_year
        if self.information_coefficient is None:
            check_means(values, sample)
            return values / year

        with_market = sample.risk_model @ market
        betas = with_market / max(float(market @ with_market), NO_RISK**2)
        residual_variances = np.maximum(sample.risk_model.diagonal() - betas * with_market, 0)
        scores = _standard_scores(values, np.isfinite(sample.signals[self.signal]))
        alphas = self.information_coefficient * np.sqrt(residual_variances * year) * scores
        alphas -= (market @ alphas) * betas
        return np.asarray(prior_means(sample, market) + alphas / year)

    def describe(self) -> str:
        """Return it in a few words, for a page."""
        if self.information_coefficient is None:
            return f"the signal {self.signal} as annual returns"
        return (
            f"equilibrium returns, plus {self.information_coefficient:g} of an asset's residual "
            f"volatility a year for each standard deviation of the signal {self.signal}"
        )


def _standard_scores(values: Floats, is_known: np.ndarray) -> Floats:
    known = values[is_known]
    if not np.ptp(known):
        return np.zeros_like(values)
    scores = (values - known.mean()) / known.std()
    return np.asarray(scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))
