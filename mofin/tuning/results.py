"""Trials as a Front."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mofin.core import Mask, Note, NoteKind, bar_size, counted
from mofin.market import period_label
from mofin.pareto import SETTING, ExtraTable, Front, non_dominated
from mofin.reporting import risk_free_fact
from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.overfitting import Overfitting, measure_overfitting
from mofin.tuning.ranking import merits_of, scores_of
from mofin.tuning.record import TuningRecord
from mofin.tuning.space import Space
from mofin.tuning.trial import Trial

_BOUND_WORDS = {"min": "at most", "max": "at least"}


def front_of(
    trials: Sequence[Trial], space: Space, objectives: TuningObjectives, interrupted: bool
) -> Front:
    """Return the undominated trials, from the best at the first objective down.

    Args:
        trials: Every trial, in order. At least one has succeeded.
        space: The parameters that were searched.
        objectives: What the search aimed for.
        interrupted: Whether Ctrl-C ended the search.
    """
    scores = pd.DataFrame(scores_of(trials, objectives), columns=objectives.names)
    merits = merits_of(trials, objectives)
    points = pd.DataFrame([trial.point for trial in trials], columns=space.names)
    settings = _settings_table(points, space)
    losses = merits * objectives.signs
    on_front = non_dominated(losses)
    front_trials = np.flatnonzero(on_front)[np.argsort(losses[on_front, 0], kind="stable")]

    def front_rows(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[front_trials].reset_index(drop=True)

    dominated = scores[~on_front].dropna().rename(index="Trial {}".format)
    front = Front(
        front_rows(scores),
        front_rows(settings),
        objectives.axes,
        details=pd.DataFrame({"trial": front_trials}),
        holdings=_holdings_of([trials[number] for number in front_trials]),
        others={"other trials": dominated} if len(dominated) else {},
        tables={"trials": _trial_table(trials, settings, scores, on_front, objectives)},
        kind=SETTING,
        facts={"Trials": f"{len(trials):,}"},
        notes=list(dict.fromkeys(note for number in front_trials for note in trials[number].notes)),
    )
    rates = [trials[number].risk_free for number in front_trials]
    if known_rates := [rate for rate in rates if rate is not None]:
        is_given = all(trials[number].has_risk_free for number in front_trials)
        front.facts |= risk_free_fact(float(np.mean(known_rates)), is_given=is_given)
    front.rank_by(merits[front_trials])
    _note_failures(front, trials)
    if objectives.worst_scores:
        _add_worst_scores(front, objectives)

    overfitting = None
    if all(trial.returns is not None for trial in trials if trial.succeeded):
        overfitting = measure_overfitting(trials)
        _add_overfitting(front, overfitting, len(trials))
    record = TuningRecord(
        space=space,
        points=front_rows(points),
        interrupted=interrupted,
        overfitting_probability=None if overfitting is None else overfitting.probability,
    )
    front.attachments.update(record.to_attachments())
    return front


def _holdings_of(trials: Sequence[Trial]) -> pd.DataFrame | None:
    """Return their average weights, or None unless each one's are known: (trials, tickers)."""
    rows = [dict(trial.holdings) for trial in trials if trial.holdings is not None]
    if len(rows) < len(trials):
        return None
    return pd.DataFrame(rows, range(len(rows)), dtype=float).fillna(0.0)


def _settings_table(points: pd.DataFrame, space: Space) -> pd.DataFrame:
    """Return the points as a reader sees them, each value in its own type: (trials, parameters)."""
    columns = {}
    for parameter in space.parameters:
        labels = [parameter.label(coordinate) for coordinate in points[parameter.name]]
        has_mixed_types = len({type(label) for label in labels}) > 1
        columns[parameter.name] = pd.Series(labels, dtype=object if has_mixed_types else None)
    table = pd.DataFrame(columns)
    # A row of integer and float columns would come out as floats.
    if {dtype.kind for dtype in table.dtypes} == {"i", "f"}:
        return table.astype(dict.fromkeys(table.select_dtypes("integer"), object))
    return table


def _trial_table(
    trials: Sequence[Trial],
    settings: pd.DataFrame,
    scores: pd.DataFrame,
    on_front: Mask,
    objectives: TuningObjectives,
) -> ExtraTable:
    numbers = pd.DataFrame({"trial": scores.index})
    outcomes = pd.DataFrame({"on_front": on_front, "error": [trial.error for trial in trials]})
    # The user's names give way to the table's own, and a parameter's to a score's.
    reserved = [*numbers, *outcomes]
    scores = scores.rename(columns={name: f"{name} (score)" for name in reserved})
    settings = settings.rename(
        columns={name: f"{name} (parameter)" for name in [*reserved, *scores]}
    )
    return ExtraTable(
        table=pd.concat([numbers, settings, scores, outcomes], axis=1),
        units={name: axis.unit for name, axis in zip(scores.columns, objectives.axes, strict=True)},
        caption="Every trial, in the order that they were proposed.",
    )


def _note_failures(front: Front, trials: Sequence[Trial]) -> None:
    errors = [trial.error for trial in trials if trial.error]
    if errors:
        text = f"{len(errors):,} of {counted(len(trials), 'trial')} failed. The first: {errors[0]}"
        front.notes.append(Note(text, NoteKind.EVENT))


def _add_worst_scores(front: Front, objectives: TuningObjectives) -> None:
    """Mark the rows that meet the worst scores of interest, and keep `choose` among them."""
    terms = front.terms
    wanted = ", ".join(
        f"{terms[name].noun} {_BOUND_WORDS[front.directions[name]]} {terms[name].amount(score)}"
        for name, score in objectives.worst_scores.items()
    )
    front.facts["Wanted"] = wanted
    meets_worst = (front.scores * objectives.signs <= objectives.worst_losses).all(axis=1)
    front.details["meets_worst"] = meets_worst
    if meets_worst.any():
        front.standing_limits = objectives.worst_scores
    else:
        text = f"No trial meets the worst scores of interest: {wanted}."
        front.notes.append(Note(text, NoteKind.EVENT))


def _add_overfitting(front: Front, overfitting: Overfitting | None, trial_count: int) -> None:
    """Add the returns, and how much of the best trials' record could be luck."""
    if overfitting is None:
        text = "The trials share too few dates to say how much of the best is luck."
        front.notes.append(Note(text, NoteKind.METHOD))
        return

    numbers = front.details["trial"].tolist()
    front.details["deflated_sharpe"] = [overfitting.deflated_sharpes[number] for number in numbers]
    front.returns = overfitting.returns[numbers].set_axis(front.scores.index, axis=1)
    if overfitting.probability is not None:
        front.facts["Probability of overfitting"] = f"{overfitting.probability:.0%}"

    text = (
        f"Scores are in sample: they are the best of {counted(trial_count, 'trial')} on the prices "
        "that chose them. The deflated Sharpe ratio and the probability of overfitting allow for "
        "every trial."
    )
    front.notes.append(Note(text, NoteKind.HINDSIGHT))
    if overfitting.dates_differ:
        dates = overfitting.returns.index
        length = bar_size(front.periods_per_year).counted(len(dates))
        text = (
            "Trials cover different dates, and each is scored on its own. The returns, the "
            "deflated Sharpe ratio and the probability of overfitting use the "
            f"{length} common to all, {period_label(dates)}."
        )
        front.notes.append(Note(text, NoteKind.METHOD))
