"""Which inputs a policy may use: those that the bars give good reason to.

Every input that carries only noise costs some of the Sharpe ratio, and a market has room for few.
So each must first pass a test that noise seldom does.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mofin.core import Floats
from mofin.rl.algorithms.shared.asset_terms import fit_asset_terms
from mofin.rl.algorithms.shared.stretch import Stretch
from mofin.rl.inputs.indicators import INDICATORS
from mofin.rl.inputs.statistics import INPUT_LIMIT, MarketStatistics, ReturnSeries
from mofin.rl.inputs.tilts import (
    STYLES,
    IndicatorTilt,
    LeastVarianceTilt,
    Tilt,
    VolatilityTimingTilt,
)

# The t-statistics that admit an input. With some sixty candidates, noise passes the first about
# one time in ten, and the validation bars then usually turn it away.
_FIRST_T = 3.1
_FURTHER_T = 2.7
_RISK_T = 3.0
_MOST_RETURN_TILTS = 12
_TIMING_HALF_LIVES = (4, 8, 16, 32)


def risk_tilts(training: Stretch, has_budget: bool) -> list[Tilt]:
    """Return the tilts that lower equal weight's variance at the same average investment.

    Args:
        training: The bars to judge on.
        has_budget: Whether the amount invested is fixed, so that the market cannot be timed.
    """
    statistics = training.statistics
    market = training.earnings(statistics.equal_weights)
    limit = INPUT_LIMIT * market.std()
    admitted = []
    for tilt in _risk_candidates(training, has_budget):
        weights = statistics.weights_of(tilt)
        mean_investment = weights[training.bars].sum(axis=1).mean()
        earned = training.earnings(weights) - mean_investment * market
        # A crash is cut down to size, or one bar would decide the test.
        scale = limit / np.maximum(np.abs(market), limit)
        if _t_statistic(earned * market * scale**2) < -_RISK_T:
            admitted.append(tilt)
    return admitted


class ReturnScreen:
    """Every indicator in every style, with what it would have earned.

    Args:
        training: The bars that measure each indicator's scale.
        seen: Those and the validation bars.
        window: How many single past returns are candidates.
    """

    def __init__(self, training: Stretch, seen: Stretch, window: int) -> None:
        statistics = training.statistics
        self._tilts: list[Tilt] = []
        earned = []
        for candidate in _return_candidates(statistics, window):
            if scaled := candidate.scaled_on(statistics, training.bars[-1] + 1):
                tilt, weights = scaled
                self._tilts.append(tilt)
                earned.append(seen.earnings(weights))
        self._earned = np.reshape(earned, (len(earned), len(seen.bars) - 1)).T

    def admitted(self, stretch: Stretch, kept: Sequence[Tilt] = ()) -> list[Tilt]:
        """Return the tilts that add to the Sharpe ratio of equal weight, the best first.

        Args:
            stretch: The training bars, or all that are seen.
            kept: Those that were admitted before. They come first, whatever these bars say.
        """
        market = stretch.earnings(stretch.statistics.equal_weights)
        first = [self._tilts.index(tilt) for tilt in kept if isinstance(tilt, IndicatorTilt)]
        chosen = _forward_selection(self._earned[: len(market)], market, first)
        tilts = [self._tilts[position] for position in chosen]
        asset_terms = fit_asset_terms(stretch, has_shared_terms=bool(tilts))
        if asset_terms is None:
            return tilts
        earned = stretch.earnings(stretch.statistics.weights_of(asset_terms))
        known = np.column_stack([market, self._earned[: len(market), chosen]])
        hedge, *_ = np.linalg.lstsq(known - known.mean(axis=0), earned)
        is_new = _t_statistic(earned - known @ hedge) > _FURTHER_T
        return [*tilts, asset_terms] if is_new else tilts


def _risk_candidates(training: Stretch, has_budget: bool) -> Iterator[Tilt]:
    statistics = training.statistics
    has_several = len(statistics.market.tickers) > 1
    if has_several:
        yield LeastVarianceTilt()
        yield _volatility_timing(statistics.of_assets, training, by_asset=True)
    if not has_budget:
        yield _volatility_timing(statistics.of_market, training, by_asset=False)


def _volatility_timing(series: ReturnSeries, training: Stretch, by_asset: bool) -> Tilt:
    """The one whose forecast of variance is likeliest, under normal returns."""
    decided = training.bars[: -1 - training.delay]
    squares = series.returns[training.bars[1 + training.delay :]] ** 2
    likelihoods = {}
    for half_life in _TIMING_HALF_LIVES:
        variance = series.variance(half_life)[decided]
        tilt = VolatilityTimingTilt(half_life, by_asset, float(np.nanmedian(variance)))
        forecast = tilt.forecast(variance)
        surprises = np.minimum(squares / forecast, INPUT_LIMIT**2)
        likelihoods[tilt] = -np.nanmean(np.log(forecast) + surprises)
    return max(likelihoods, key=likelihoods.__getitem__)


def _return_candidates(statistics: MarketStatistics, window: int) -> Iterator[IndicatorTilt]:
    has_several = len(statistics.market.tickers) > 1
    for name, indicator in INDICATORS.items():
        for parameter in indicator.parameters(statistics, window):
            for style_name, style in STYLES.items():
                suits_indicator = style.is_relative or not indicator.only_ranks
                if suits_indicator and (has_several or style.is_common):
                    yield IndicatorTilt(name, parameter, style_name)


def _forward_selection(earned: Floats, market: Floats, first: Sequence[int]) -> Sequence[int]:
    """Add the candidate with the most significant alpha over those chosen, while there is one."""
    residuals = earned.copy()
    least_deviation = 1e-3 * earned.std(axis=0)  # below this, a candidate repeats those chosen
    chosen: list[int] = []
    latest = market
    while len(chosen) < min(_MOST_RETURN_TILTS, earned.shape[1]):
        centred = latest - latest.mean()
        residuals -= np.outer(latest, centred @ residuals / max(centred @ centred, 1e-300))
        strengths = np.abs(_t_statistic(residuals)) * (residuals.std(axis=0) > least_deviation)
        best = int(strengths.argmax())
        if len(chosen) < len(first):
            best = first[len(chosen)]
        elif strengths[best] < (_FURTHER_T if chosen else _FIRST_T):
            break
        chosen.append(best)
        latest = residuals[:, best].copy()
    return chosen


def _t_statistic(values: Floats) -> Floats:
    return np.asarray(values.mean(axis=0) / (values.std(axis=0) + 1e-300) * len(values) ** 0.5)
