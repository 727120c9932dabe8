"""The models that `Forecast` names.

To add one, subclass `Regression`, or else `Model`, and list it in `MODELS`. `Forecast`, its
messages and `--forecast` then take its name.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mofin.core import Floats, checks, extras

_RIDGE_PENALTY = 20  # as if a coefficient were known beforehand to be within about 0.2 of zero
_MOST_DEVIATIONS = 4.0  # of a signal
_REGRESSOR_METHODS = ("fit", "predict", "get_params")


class FitSettings(NamedTuple):
    """What a model may need to know beside its data.

    Attributes:
        periods: How many periods ahead it forecasts.
        step: The bars in a period. Rows are a bar apart, so this many of them are worth one.
        pooled: Whether to fit one model to all assets, or None for the model's own default.
        seed: The same seed gives the same fit.
        signals: How many of each row's inputs, the last, are signals and not returns.
    """

    periods: int
    step: int
    pooled: bool | None
    seed: int
    signals: int = 0


class Model(ABC):
    """Forecasts each asset's returns in the next periods from those in the last.

    Attributes:
        name: What users call it.
        is_unconditional: Whether its forecast is just each asset's historical mean.
    """

    name: str
    is_unconditional: ClassVar[bool] = False

    @abstractmethod
    def predict(
        self, inputs: Floats, targets: Floats, later_inputs: Floats, settings: FitSettings
    ) -> Floats:
        """Return forecasts for later rows, from a fit to earlier: (later rows, assets, periods).

        Args:
            inputs: The past periods' returns, oldest first, and then any signals, which may be
                NaN. (rows, assets, lags + signals)
            targets: Those of the periods that followed. (rows, assets, periods)
            later_inputs: The inputs to forecast from. (later rows, assets, lags + signals)
            settings: How to fit.
        """


class HistoricalMean(Model):
    """Each asset's mean, whatever its last periods were."""

    name = "mean"
    is_unconditional = True

    def predict(
        self, inputs: Floats, targets: Floats, later_inputs: Floats, settings: FitSettings
    ) -> Floats:
        return np.broadcast_to(targets.mean(axis=0), (len(later_inputs), *targets.shape[1:]))


class Regression(Model):
    """A regressor on returns over each asset's standard deviation.

    Attributes:
        pools_by_default: Whether one regressor serves all assets, unless the user says otherwise.
    """

    pools_by_default: ClassVar[bool] = False

    @abstractmethod
    def regressor(self, settings: FitSettings) -> Any:
        """Return an unfitted regressor, with scikit-learn's `fit` and `predict`, for all periods.

        Args:
            settings: How to fit.
        """

    def predict(
        self, inputs: Floats, targets: Floats, later_inputs: Floats, settings: FitSettings
    ) -> Floats:
        scales = targets.std(axis=(0, 2))[:, None] + 1e-12  # (assets, 1)

        def stacked(returns: Floats, assets: np.ndarray) -> Floats:
            return np.reshape(returns[:, assets] / scales[assets], (-1, returns.shape[2]))

        lags = inputs.shape[2] - settings.signals

        def features(rows: Floats, assets: np.ndarray) -> Floats:
            returns = stacked(rows[..., :lags], assets)
            if not settings.signals:
                return returns
            signals = _standardised(rows[:, assets, lags:], inputs[:, assets, lags:])
            return np.hstack([returns, signals])

        all_assets = np.arange(inputs.shape[1])
        is_pooled = settings.pooled
        if is_pooled is None:  # a signal may tell assets apart, and hardly change for any one
            is_pooled = self.pools_by_default or settings.signals > 0
        pools = all_assets[None] if is_pooled else all_assets[:, None]
        forecasts = np.empty((len(later_inputs), *targets.shape[1:]))
        for assets in pools:
            outputs = stacked(targets, assets)
            if settings.periods == 1:
                outputs = outputs[:, 0]
            fitted = self.regressor(settings).fit(features(inputs, assets), outputs)
            scaled = fitted.predict(features(later_inputs, assets))
            scaled = np.reshape(scaled, (len(later_inputs), len(assets), -1))
            forecasts[:, assets] = scaled * scales[assets]
        if not np.isfinite(forecasts).all():
            raise ValueError("The forecaster gave returns that are not finite.")
        return forecasts


def _standardised(signals: Floats, fitted: Floats) -> Floats:
    """Signals in the standard deviations of the fitted rows', and 0 if unknown: (rows, signals)."""
    scores = np.zeros_like(signals)
    for column in range(signals.shape[2]):
        known = fitted[..., column][np.isfinite(fitted[..., column])]
        if len(known) and np.ptp(known):
            scores[..., column] = (signals[..., column] - known.mean()) / known.std()
    scores = np.nan_to_num(scores).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    return np.reshape(scores, (-1, signals.shape[2]))


class RidgeRegression(Regression):
    """A linear regression with an L2 penalty."""

    name = "ridge"

    def regressor(self, settings: FitSettings) -> Any:
        return _Ridge(_RIDGE_PENALTY * settings.step)


class _Ridge:
    """scikit-learn's `Ridge`, which takes longer to load and to check its input than to solve."""

    def __init__(self, penalty: float) -> None:
        self._penalty = penalty

    def fit(self, inputs: Floats, outputs: Floats) -> Self:
        means = inputs.mean(axis=0)
        centred = inputs - means
        gram = centred.T @ centred + self._penalty * np.eye(len(means))
        self._slopes = np.linalg.solve(gram, centred.T @ outputs)
        self._intercept = outputs.mean(axis=0) - means @ self._slopes
        return self

    def predict(self, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self._slopes + self._intercept)


class LSTM(Regression):
    """One small recurrent network for all assets."""

    name = "lstm"
    pools_by_default = True

    def __init__(self) -> None:
        extras.require("rl", "The LSTM")

    def regressor(self, settings: FitSettings) -> Any:
        from mofin.forecasting.lstm import LSTMRegressor

        return LSTMRegressor(random_state=settings.seed, signals=settings.signals)


MODELS: dict[str, type[Model]] = {
    kind.name: kind for kind in (HistoricalMean, RidgeRegression, LSTM)
}


class OwnRegression(Regression):
    """A user's regressor.

    Args:
        prototype: A scikit-learn regressor. Only copies of it are fitted.
    """

    def __init__(self, prototype: Any) -> None:
        self.name = type(prototype).__name__
        self._prototype = prototype

    def regressor(self, settings: FitSettings) -> Any:
        from sklearn.base import clone
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils import get_tags

        regressor = clone(self._prototype)
        for name, value in regressor.get_params().items():
            if name.endswith("random_state") and value is None:
                regressor.set_params(**{name: settings.seed})
        if settings.periods == 1 or get_tags(regressor).target_tags.multi_output:
            return regressor
        return MultiOutputRegressor(regressor)


def get_model(model: Any) -> Model:
    """Return the model that a user asked for.

    Args:
        model: A name in `MODELS`, or a scikit-learn regressor.
    """
    if isinstance(model, str):
        return MODELS[checks.one_of("model", model, MODELS)]()
    if not all(hasattr(model, method) for method in _REGRESSOR_METHODS):
        raise TypeError(f"model is {', '.join(MODELS)} or a scikit-learn regressor.")
    return OwnRegression(model)
