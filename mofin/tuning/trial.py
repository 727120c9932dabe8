"""One call of the user's function, and its scores."""

import math
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from mofin.backtesting import RETURN_SERIES_NEEDS, Backtest
from mofin.core import suggestion
from mofin.tuning.goals import TuningObjectives
from mofin.tuning.space import Point, Space


class Trial(NamedTuple):
    """A finished trial. It has scores, or else an error."""

    point: Point
    scores: tuple[float, ...] = ()
    error: str = ""
    trace: str = ""
    misfit: bool = False  # the function ran, but gave nothing that the objectives can read
    returns: pd.Series | None = None
    risk_free: float = 0.0  # per bar
    ruined: bool = False


class _MisfitError(Exception):
    pass


def run_trial(
    function: Callable[..., Any], space: Space, goals: TuningObjectives, point: Point
) -> Trial:
    """Call the function. Whatever goes wrong is recorded, not raised."""
    try:
        result = function(**space.keywords(point))
        scores = _scores(result, goals)
    except _MisfitError as error:
        return Trial(point, error=str(error), misfit=True)
    except Exception as error:
        return Trial(point, error=f"{type(error).__name__}: {error}", trace=traceback.format_exc())
    if bad := [f"{name} is {x}" for name, x in scores.items() if not math.isfinite(x)]:
        trial = Trial(point, error=", ".join(bad))
    else:
        trial = Trial(point, tuple(scores.values()))
    if not isinstance(result, Backtest):
        return trial
    rate = result.metrics.risk_free / result.metrics.periods_per_year
    return trial._replace(returns=result.returns, risk_free=rate, ruined=result.ruined)


def _scores(result: Any, goals: TuningObjectives) -> dict[str, float]:
    if isinstance(result, Backtest):
        result = score_backtest(result, goals)
    if not isinstance(result, Mapping | pd.Series):
        raise _MisfitError(
            "The function must return a backtest or a mapping of scores by name, not "
            f"{type(result).__name__}."
        )
    scores = {}
    for name in goals.names:
        if name not in result:
            hint = suggestion(name, map(str, dict(result)))
            raise _MisfitError(f"The function's result has no score {name!r}. {hint}")
        try:
            scores[name] = math.nan if result[name] is None else float(result[name])
        except (TypeError, ValueError):
            raise _MisfitError(f"The score {name} is not a number: {result[name]!r}.") from None
    return scores


def score_backtest(result: Backtest, goals: TuningObjectives) -> dict[Any, float]:
    """The summary, and any further objective that reads only returns."""
    figures = result.summary().to_dict()
    returns = result.returns.to_numpy()[None]
    for name, objective in goals.known.items():
        if set(objective.needs) <= RETURN_SERIES_NEEDS:
            figures[name] = result.metrics.score(returns, [objective]).item()
    return figures
