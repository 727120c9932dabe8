"""`Forecast`: each asset's returns over the next few periods, and how far to trust them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mofin.backtesting import DailyBars
from mofin.core import Floats, Parameterised, checks, counted, listing
from mofin.forecasting.models import FitSettings, Model, get_model
from mofin.market import TooFewDatesError
from mofin.objectives import Sample, check_signal

# A model is fitted on the rows up to one of these fractions, and scored up to the next.
_FOLD_EDGES = (0.5, 0.75, 1.0)
_MONTH = DailyBars(21, fewest=1)
_MIN_ROWS = 60
_MIN_PERIODS = 10
_LARGEST_SETTINGS = {"periods": 24, "step": 10_000, "lags": 250}
_TINY = 1e-300  # so that returns which never vary divide safely


class Outlook(NamedTuple):
    """A forecast for each period ahead.

    Attributes:
        means: The expected returns. (periods, assets)
        errors: Scenarios of how far the returns may lie from those. (periods, scenarios, assets)
        skill: 1 less the squared error over that of "no change", on later bars than were fitted.
            (periods,)
    """

    means: Floats
    errors: Floats
    skill: Floats


@dataclass(frozen=True, eq=False)
class Forecast(Parameterised):
    """How to forecast a path of returns from each asset's own past, and from signals.

    Args:
        model: A name in `mofin.forecasting.MODELS`, such as "mean", "ridge" or "lstm", or a
            scikit-learn regressor.
        periods: How many periods to plan for.
        step: The bars in a period. It is 21 on daily bars unless given, and fits itself to others.
        lags: How many past periods the model sees. It is given their returns, oldest first, over
            the asset's standard deviation.
        pooled: Fit one model to all assets, and not one to each. Unless given, that is so for
            "lstm" and for any model with signals.
        signals: The names of signals of the market that the model sees too, after the returns.
            Each is as it was known at the start of the forecast, in standard deviations of its
            values in the fitted rows, cut at ±4. A missing value counts as their mean.
    """

    saved_as = "forecast"

    model: Any = "ridge"
    _: KW_ONLY
    periods: int = 3
    step: int = _MONTH
    lags: int = 3
    pooled: bool | None = None
    signals: Sequence[str] = ()

    def __post_init__(self) -> None:
        model = get_model(self.model)
        vars(self).update(signals=_checked_names(self.signals))
        if self.signals and model.is_unconditional:
            raise ValueError(f'The model "{model.name}" reads no signals. Try "ridge".')
        for name, largest in _LARGEST_SETTINGS.items():
            checks.whole_number(name, getattr(self, name), 1, largest)

    @property
    def bars_needed(self) -> int:
        """The fewest returns that leave enough to fit on and to score on."""
        to_fit = (self.lags + 3 * self.periods) * self.step + _MIN_ROWS
        return max(to_fit, _MIN_PERIODS * self.step)

    def on_bars_of(self, periods_per_year: float) -> Self:
        """Return the same with a default step fitted to a market.

        Args:
            periods_per_year: Its bars in a year.
        """
        if not isinstance(self.step, DailyBars):
            return self
        step = min(self.step.on_bars_of(periods_per_year), _LARGEST_SETTINGS["step"])
        return replace(self, step=step)

    def outlook(self, sample: Sample, seed: int = 0) -> Outlook:
        """Return the forecast from the end of a sample.

        Args:
            sample: The history, of at least `bars_needed` returns.
            seed: The same seed gives the same forecast.
        """
        if isinstance(self.step, DailyBars):
            return self.on_bars_of(sample.periods_per_year).outlook(sample, seed)
        if len(sample.returns) < self.bars_needed:
            raise TooFewDatesError(
                f"This forecast needs {self.bars_needed:,} returns, and there are "
                f"{len(sample.returns):,}."
            )
        model = get_model(self.model)
        settings = FitSettings(self.periods, self.step, self.pooled, seed, len(self.signals))
        returns = sample.over(self.step).returns  # of the period up to each bar: (bars, assets)
        inputs, targets = self._inputs_and_targets(returns)
        last_inputs = returns[:: -self.step][: self.lags][::-1].T  # (assets, lags)
        if self.signals:
            signals = self._signals_of(sample.over(self.step))
            at_last_lag = signals[(self.lags - 1) * self.step :][: len(inputs)]
            inputs = np.concatenate([inputs, at_last_lag], axis=2)
            last_inputs = np.hstack([last_inputs, signals[-1]])

        errors = self._out_of_sample_errors(model, inputs, targets, settings)
        scored = targets[-len(errors) :]
        squared_errors = np.square(errors)
        skill = 1 - squared_errors.sum(axis=(0, 1)) / (np.square(scored).sum(axis=(0, 1)) + _TINY)

        # The scored rows are too few to optimise over, so every row serves, scaled to their errors.
        historical_mean = returns.mean(axis=0)
        deviations = np.tile(returns - historical_mean, (self.periods, 1, 1))
        if model.is_unconditional:
            return Outlook(np.tile(historical_mean, (self.periods, 1)), deviations, skill)
        squared_deviations = np.square(scored - historical_mean[:, None]).sum(axis=0)
        unexplained = squared_errors.sum(axis=0) / (squared_deviations + _TINY)  # (assets, periods)
        (means,) = model.predict(inputs, targets, last_inputs[None], settings)
        return Outlook(means.T, deviations * np.sqrt(unexplained.T)[:, None], skill)

    def describe(self) -> str:
        """Return the forecast in a line, for a page."""
        name = get_model(self.model).name
        if self.signals:
            name += f" with {listing(self.signals)}"
        return f"{name}, for {counted(self.periods, 'period')} of {counted(self.step, 'bar')}"

    def _signals_of(self, sample: Sample) -> Floats:
        """Return what was known at the end of each return: (bars, assets, signals)."""
        tables = []
        for name in self.signals:
            check_signal(sample, name)
            table = sample.signal_tables[name].reindex(index=sample.dates, columns=sample.tickers)
            tables.append(table.to_numpy())
        return np.stack(tables, axis=2)

    def _inputs_and_targets(self, returns: Floats) -> tuple[Floats, Floats]:
        """Return a row for each bar: (rows, assets, lags) and (rows, assets, periods)."""
        span = (self.lags + self.periods - 1) * self.step + 1
        windows = sliding_window_view(returns, span, axis=0)[..., :: self.step]
        return windows[..., : self.lags], windows[..., self.lags :]

    def _out_of_sample_errors(
        self, model: Model, inputs: Floats, targets: Floats, settings: FitSettings
    ) -> Floats:
        """Return the errors on the later rows, from fits to earlier: (rows, assets, periods)."""
        edges = [round(fraction * len(inputs)) for fraction in _FOLD_EDGES]
        errors = []
        for start, stop in pairwise(edges):
            known = start - self.periods * self.step + 1  # rows whose targets have ended by then
            forecasts = model.predict(inputs[:known], targets[:known], inputs[start:stop], settings)
            errors.append(targets[start:stop] - forecasts)
        return np.concatenate(errors)


def _checked_names(signals: object) -> tuple[str, ...]:
    names = [signals] if isinstance(signals, str) else signals or ()
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise TypeError("signals must be the names of the market's signals, in a list.")
    return tuple(dict.fromkeys(names))
