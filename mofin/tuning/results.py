"""Trials as a Front."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.backtesting import deflated_sharpes, overfitting_probability
from mofin.core import counted
from mofin.market import period_label
from mofin.pareto import Front, non_dominated
from mofin.reporting import format_value
from mofin.tuning import choices
from mofin.tuning.goals import TuningObjectives
from mofin.tuning.space import Parameter, Space
from mofin.tuning.trial import Trial

_FEWEST_BARS = 4


def front_of(trials: Sequence[Trial], space: Space, goals: TuningObjectives) -> Front:
    """The undominated trials, from the best at the first objective down."""
    blank = (np.nan,) * len(goals.axes)
    scores = pd.DataFrame([trial.scores or blank for trial in trials], columns=goals.names)
    points = pd.DataFrame([t.point for t in trials], columns=[p.name for p in space.parameters])
    costs = scores.to_numpy() * goals.signs
    on_front, settings = non_dominated(costs), _settings(points, space)
    best = np.flatnonzero(on_front)[np.argsort(costs[on_front, 0], kind="stable")]

    def rows(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[best].reset_index(drop=True)

    beaten = scores[~on_front].dropna().rename(index="Trial {}".format)
    front = Front(
        rows(scores),
        rows(settings),
        goals.axes,
        details=pd.DataFrame({"trial": best}),
        others={"other trials": beaten} if len(beaten) else {},
        tables={"trials": _trial_table(trials, settings, scores, on_front, goals)},
        attachments={"space": space.written(), "points": rows(points)},
        kind="setting",
        facts={"Trials": f"{len(trials):,}"},
    )
    if failed := [trial for trial in trials if trial.error]:
        front.notes.append(
            f"{len(failed):,} of {counted(len(trials), 'trial')} failed. The first: "
            + failed[0].error
        )
    if np.isfinite(goals.worst).any():
        _judge_by_worst(front, goals)
    if all(trial.returns is not None for trial in trials if trial.scores):
        _judge_luck(front, trials)
    return front


def parameters_of(
    front: Front, row: "pd.Series | Hashable", space: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The keywords of one setting in their own types, for `function(**parameters)`.

    Args:
        row: What `front.choose()` gives, or a label of `solutions`.
        space: Needed only after loading, for choices that are objects and not Python literals.
    """
    if "points" not in front.attachments:
        raise ValueError("This front did not come from mofin.tune, so it has no parameters.")
    points, label = front.attachments["points"], front.label_of(row)
    point, stored = tuple(points.loc[label]), front.attachments["space"]
    if space is not None:
        if (given := Space(space)).written() != stored:
            raise ValueError("This is not the space that the front was tuned on.")
        return given.keywords(point)
    parameters = (Parameter(**written) for written in stored)
    return {p.name: choices.read(p.value(x)) for p, x in zip(parameters, point, strict=True)}


def _settings(points: pd.DataFrame, space: Space) -> pd.DataFrame:
    columns = {}
    for written in space.written():
        parameter = Parameter(**written)
        cells = [choices.shown(parameter.value(x)) for x in points[parameter.name]]
        mixed = len({type(cell) for cell in cells}) > 1
        columns[parameter.name] = pd.Series(cells, dtype=object if mixed else None)
    table = pd.DataFrame(columns)
    # A row of integer and float columns would come out as floats.
    if {kind.kind for kind in table.dtypes} == {"i", "f"}:
        return table.astype(dict.fromkeys(table.select_dtypes("integer"), object))
    return table


def _trial_table(
    trials: Sequence[Trial],
    settings: pd.DataFrame,
    scores: pd.DataFrame,
    on_front: np.ndarray,
    goals: TuningObjectives,
) -> dict[str, Any]:
    own = pd.DataFrame(
        {"trial": scores.index, "on_front": on_front, "error": [trial.error for trial in trials]}
    )
    scores = scores.rename(columns={name: f"{name} (score)" for name in own})
    settings = settings.rename(columns={name: f"{name} (parameter)" for name in [*own, *scores]})
    return {
        "table": pd.concat([own.iloc[:, :1], settings, scores, own.iloc[:, 1:]], axis=1),
        "units": {name: axis.unit for name, axis in zip(scores, goals.axes, strict=True)},
        "caption": "Every trial, in the order that they were proposed.",
    }


def _judge_by_worst(front: Front, goals: TuningObjectives) -> None:
    wanted = ", ".join(
        f"{axis.name} at {'most' if axis.sign > 0 else 'least'} {format_value(axis.sign * x, axis.unit)}"
        for axis, x in zip(goals.axes, goals.worst.tolist(), strict=True)
        if np.isfinite(x)
    )
    front.facts["Wanted"] = wanted
    front.details["meets_worst"] = (front.scores * goals.signs <= goals.worst).all(axis=1)
    if front.details["meets_worst"].any():
        bounds = zip(goals.names, (goals.signs * goals.worst).tolist(), strict=True)
        front.attachments["limits"] = {name: x for name, x in bounds if np.isfinite(x)}
    else:
        front.notes.append(f"No trial meets the worst scores of interest: {wanted}.")


def _judge_luck(front: Front, trials: Sequence[Trial]) -> None:
    """Add the returns, and how much of the best trials' record could be luck."""
    series = {i: trial.returns for i, trial in enumerate(trials) if trial.returns is not None}
    every = pd.concat(series, axis=1, sort=True)
    for number, own in series.items():
        if trials[number].ruined:  # its early end must not cut the others short
            every.loc[every.index > own.index[-1], number] = 0.0
    common, best = every.dropna(), front.details["trial"].tolist()
    if len(common) < _FEWEST_BARS:
        front.notes.append("The trials share too few bars to say how much of the best is luck.")
        return
    excess = common.to_numpy().T - np.array([[trials[number].risk_free] for number in series])
    deflated = dict(zip(series, deflated_sharpes(excess, len(trials)), strict=True))
    front.details["deflated_sharpe"] = [deflated[number] for number in best]
    front.returns = common[best].set_axis(front.scores.index, axis=1)
    if len(series) > 1:
        chance = overfitting_probability(excess)
        front.attachments["overfitting_probability"] = chance
        front.facts["Probability of overfitting"] = f"{chance:.0%}"
    front.notes.append(
        f"Scores are in sample: they are the best of {counted(len(trials), 'trial')} on the bars "
        "that chose them. The deflated Sharpe ratio and the probability of overfitting allow for "
        "every trial."
    )
    if len(common) < len(every):
        front.notes.append(
            "Trials cover different dates, and each is scored on its own. The returns, the "
            "deflated Sharpe ratio and the probability of overfitting use the "
            f"{counted(len(common), 'bar')} common to all, {period_label(common.index)}."
        )
