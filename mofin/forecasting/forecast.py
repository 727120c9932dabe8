"""Any regressor as a forecaster of each asset's next few periods."""

from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mofin.core import Floats, Parameterised, checks, counted, extras
from mofin.market import TooFewDatesError
from mofin.objectives import Sample

MODELS = ("mean", "ridge", "lstm")
_FOLDS = (0.5, 0.75, 1.0)  # fitted up to one, and scored up to the next
_FEWEST_ROWS, _FEWEST_PERIODS = 60, 10
_RIDGE = 20  # as if a coefficient were known beforehand to be within about 0.2 of zero


class Outlook(NamedTuple):
    """For each period ahead: expected returns, rows of likely errors, and the forecasts' skill.

    Skill is 1 less the squared error over that of "no change", on later bars than were fitted.
    """

    means: Floats  # periods by assets
    errors: Floats  # periods by rows by assets
    skill: Floats


@dataclass(frozen=True, eq=False)
class Forecast(Parameterised):
    """How to forecast a path of returns from each asset's own past.

    Args:
        model: "mean", "ridge", "lstm" or a scikit-learn regressor. It is given the returns of the
            last `lags` periods, oldest first, over the asset's standard deviation.
        periods: How many periods to plan for.
        step: The bars in a period.
        pooled: Fit one model to all assets, and not one to each. Only "lstm" is, unless given.
    """

    saved_as = "forecast"

    model: Any = "ridge"
    _: KW_ONLY
    periods: int = 3
    step: int = 21
    lags: int = 3
    pooled: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.model, str):
            checks.one_of("model", self.model, MODELS)
        elif not all(hasattr(self.model, x) for x in ("fit", "predict", "get_params")):
            raise TypeError("model is mean, ridge, lstm or a scikit-learn regressor.")
        if self.model == "lstm":
            extras.require("rl", "The LSTM")
        for name, most in (("periods", 24), ("step", 10_000), ("lags", 250)):
            checks.whole_number(name, getattr(self, name), 1, most)

    @property
    def bars_needed(self) -> int:
        """The fewest returns that leave enough to fit on and to score on."""
        to_fit = (self.lags + 3 * self.periods) * self.step + _FEWEST_ROWS
        return max(to_fit, _FEWEST_PERIODS * self.step)

    def outlook(self, sample: Sample, seed: int = 0) -> Outlook:
        """Forecast from the end of a sample."""
        if len(sample.returns) < self.bars_needed:
            raise TooFewDatesError(
                f"This forecast needs {self.bars_needed:,} returns, and there are "
                f"{len(sample.returns):,}."
            )
        held = sample.over(self.step).returns  # of the period that ends at each bar
        span, ahead = (self.lags + self.periods - 1) * self.step + 1, self.periods * self.step
        windows = np.lib.stride_tricks.sliding_window_view(held, span, axis=0)[..., :: self.step]
        inputs, targets = windows[..., : self.lags], windows[..., self.lags :]
        edges, misses = [round(share * len(windows)) for share in _FOLDS], []
        for start, stop in pairwise(edges):
            known = start - ahead + 1  # rows whose targets have all ended by then
            guesses = self._predicted(inputs[:known], targets[:known], inputs[start:stop], seed)
            misses.append(targets[start:stop] - guesses)
        errors, actual = np.concatenate(misses), targets[edges[0] :]
        skill = 1 - np.square(errors).sum(axis=(0, 1)) / (
            np.square(actual).sum(axis=(0, 1)) + 1e-300
        )
        # The scored rows are too few to optimise over, so every row serves, scaled to their errors.
        usual = held.mean(axis=0)
        spread = np.tile(held - usual, (self.periods, 1, 1))
        if self.model == "mean":
            return Outlook(np.tile(usual, (self.periods, 1)), spread, skill)
        left = np.square(errors).sum(axis=0) / (
            np.square(actual - usual[:, None]).sum(axis=0) + 1e-300
        )
        latest = held[:: -self.step][: self.lags][::-1].T[None]
        means = self._predicted(inputs, targets, latest, seed)[0].T
        return Outlook(means, spread * np.sqrt(left.T)[:, None], skill)

    def describe(self) -> str:
        """One line, for a page."""
        name = self.model if isinstance(self.model, str) else type(self.model).__name__
        return f"{name}, for {counted(self.periods, 'period')} of {counted(self.step, 'bar')}"

    def _predicted(self, inputs: Floats, targets: Floats, later: Floats, seed: int) -> Floats:
        """Each array is rows by assets by periods."""
        if self.model == "mean":
            return np.asarray(targets.mean(axis=0, keepdims=True))
        scales = targets.std(axis=(0, 2))[:, None] + 1e-12
        assets = np.arange(inputs.shape[1])
        is_pooled = self.model == "lstm" if self.pooled is None else self.pooled
        guesses = np.empty((len(later), *targets.shape[1:]))
        for own in [assets] if is_pooled else assets[:, None]:
            x, y, ahead = (
                (a[:, own] / scales[own]).reshape(-1, a.shape[2]) for a in (inputs, targets, later)
            )
            model = self._regressor(seed).fit(x, y if self.periods > 1 else y[:, 0])
            guesses[:, own] = (
                np.reshape(model.predict(ahead), (len(later), len(own), -1)) * scales[own]
            )
        if not np.isfinite(guesses).all():
            raise ValueError("The forecaster gave returns that are not finite.")
        return guesses

    def _regressor(self, seed: int) -> Any:
        from sklearn.base import clone
        from sklearn.linear_model import Ridge
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils import get_tags

        if self.model == "ridge":
            return Ridge(_RIDGE * self.step)  # rows overlap, so `step` of them are worth one
        if self.model == "lstm":
            from mofin.forecasting.lstm import LSTMRegressor

            return LSTMRegressor(random_state=seed)
        model = clone(self.model)
        unseeded = [
            x
            for x, value in model.get_params().items()
            if x.endswith("random_state") and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed))
        is_whole = self.periods == 1 or get_tags(model).target_tags.multi_output
        return model if is_whole else MultiOutputRegressor(model)
