"""One call of the user's function, and its scores."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from traceback import format_exc
from typing import Any

import pandas as pd

from mofin.backtesting import Backtest, PerformanceMetrics
from mofin.core import doubts_among, suggestion
from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.space import Point, Space

_RUINED = "Its account was ruined."


@dataclass(frozen=True, eq=False)
class Trial:
    """A finished trial. It has scores, or else an error.

    Attributes:
        point: The coordinates that were tried.
        scores: One for each objective, in its natural sign. A trial that failed has none.
        error: Why it failed.
        traceback: Where the function raised, if it did.
        unscorable: Whether the function ran, but gave nothing that the objectives can read.
        returns: The returns by date, if the function gave a backtest.
        holdings: That backtest's average weights, for the tickers that it ever held.
        risk_free_per_bar: That backtest's risk-free rate over one bar.
        risk_free: The same for a year, if it is known.
        has_risk_free: Whether that rate was given, even as 0.
        ruined: Whether that backtest ended early, with its account lost.
        stated_risks: The risks behind its ratios by name, where a mapping of scores gave them.
        notes: What its backtest said of the data and of hindsight, and its strategy's own cautions.
    """

    point: Point
    scores: tuple[float, ...] = ()
    error: str = ""
    traceback: str = ""
    unscorable: bool = False
    returns: pd.Series | None = None
    holdings: Mapping[str, float] | None = None
    risk_free_per_bar: float = 0.0
    risk_free: float | None = None
    has_risk_free: bool = False
    ruined: bool = False
    stated_risks: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def succeeded(self) -> bool:
        """Whether it has scores."""
        return bool(self.scores)

    def risk(self, name: str) -> float:
        """Return one of its risks, per bar if it has returns, or NaN if it is not known.

        Args:
            name: An objective that reads only returns, such as "volatility".
        """
        if self.returns is None:
            return self.stated_risks.get(name, math.nan)
        per_bar = PerformanceMetrics(periods_per_year=1, risk_free=0.0)
        return float(per_bar.score(self.returns.to_numpy()[None], [name]).item())

    def failed_if_ruined(self) -> "Trial":
        """Return it as a failure if it was ruined, since its few bars may well score best."""
        return replace(self, scores=(), error=_RUINED) if self.ruined else self


class _UnscorableError(Exception):
    """The function's result does not hold the scores that the objectives name."""


def run_trial(
    function: Callable[..., Any], space: Space, objectives: TuningObjectives, point: Point
) -> Trial:
    """Return the trial of one point. Whatever goes wrong is recorded, not raised.

    Args:
        function: The function that is being tuned.
        space: Turns the point into the function's keywords.
        objectives: What to read from the function's result.
        point: The coordinates to try.
    """
    try:
        result = function(**space.keywords(point))
        scores = _read_scores(result, objectives)
    except _UnscorableError as error:
        return Trial(point, error=str(error), unscorable=True)
    except Exception as error:
        return Trial(point, error=f"{type(error).__name__}: {error}", traceback=format_exc())

    faults = [f"{name} is {score}" for name, score in scores.items() if not math.isfinite(score)]
    if faults:
        trial = Trial(point, error=", ".join(faults))
    else:
        trial = Trial(point, scores=tuple(scores.values()))
    if not isinstance(result, Backtest):
        return replace(
            trial, ruined=_shows_ruin(result), stated_risks=_stated_risks(result, objectives)
        ).failed_if_ruined()
    weights = result.average_weights
    return replace(
        trial,
        returns=result.returns,
        holdings={str(ticker): weight for ticker, weight in weights[weights != 0].items()},
        risk_free_per_bar=result.metrics.risk_free / result.metrics.periods_per_year,
        risk_free=result.metrics.risk_free,
        has_risk_free=result.data_settings.has_risk_free,
        ruined=result.ruined,
        notes=tuple(doubts_among(result.notes)),
    ).failed_if_ruined()


def score_backtest(result: Backtest, objectives: TuningObjectives) -> dict[Any, float]:
    """Return a backtest's figures by name: its summary, and the objectives that read its returns.

    Args:
        result: The backtest.
        objectives: What the search aims for. One that a backtest cannot be scored on has no entry.
    """
    figures = result.summary().to_dict()
    returns = result.returns.to_numpy()[None]
    for member in objectives.members:
        if member.of_returns is not None:
            figures[member.axis.name] = result.metrics.score(returns, [member.of_returns]).item()
        elif not member.from_summary:
            figures.pop(member.axis.name, None)
    return figures


def _figure(figures: Mapping[str, Any], name: str) -> float:
    figure = figures.get(name)
    return float(figure) if isinstance(figure, Real) else math.nan


def _shows_ruin(figures: Mapping[str, Any]) -> bool:
    """Whether they are such as the summary of a ruined backtest gives."""
    return _figure(figures, "cagr") == -1 and _figure(figures, "max_drawdown") == 1


def _stated_risks(figures: Mapping[str, Any], objectives: TuningObjectives) -> dict[str, float]:
    names = [member.risk for member in objectives.members if member.risk is not None]
    risks = {name: _figure(figures, name) for name in names}
    return {name: risk for name, risk in risks.items() if 0 < risk < math.inf}


def _read_scores(result: Any, objectives: TuningObjectives) -> dict[str, float]:
    if isinstance(result, Backtest):
        result = score_backtest(result, objectives)
    if not isinstance(result, Mapping | pd.Series):
        raise _UnscorableError(
            "The function must return a backtest or a mapping of scores by name, not "
            f"{type(result).__name__}."
        )
    scores = {}
    for name in objectives.names:
        if name not in result:
            hint = suggestion(name, map(str, dict(result)))
            raise _UnscorableError(f"The function's result has no score {name!r}. {hint}")
        score = result[name]
        try:
            scores[name] = math.nan if score is None else float(score)
        except (TypeError, ValueError):
            raise _UnscorableError(f"The score {name} is not a number: {score!r}.") from None
    return scores
