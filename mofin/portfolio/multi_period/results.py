"""Solved paths as a Front."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mofin.core import Floats, Note, NoteKind
from mofin.objectives import FRACTION, Sample
from mofin.pareto import PORTFOLIO, ExtraTable, Front, axes_of
from mofin.portfolio.appraisal import appraise_first_steps
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.multi_period.later_steps import LaterSteps
from mofin.portfolio.multi_period.objectives import TerminalWealth
from mofin.portfolio.multi_period.scenarios import PathSample
from mofin.portfolio.problem import Problem, Solution
from mofin.portfolio.report import facts_of, notes_on_weights
from mofin.portfolio.results import baseline_weights, efficient_rows, groupings_of, weight_details


def path_front(mandate: Mandate, problem: Problem, solution: Solution, history: Sample) -> Front:
    """Return a front whose solutions are the first step of each path, which is the one to trade.

    Args:
        mandate: What was asked for, with a forecast.
        problem: What was solved.
        solution: The paths that were found.
        history: The sample that the forecasts were made on.
    """
    sample = problem.sample
    assert isinstance(sample, PathSample)
    tickers = history.tickers
    periods = len(sample.periods)
    first = sample.periods[0]
    holdings = first.held
    if not holdings.any():  # it starts from cash, which is no baseline and needs no note
        first = replace(first, holdings=None)
    names = [objective.name for objective in problem.objectives]

    scores = problem.scores(solution.weights)
    merits = problem.merits(solution.weights, scores)
    rows = efficient_rows(problem.objectives, scores, merits)
    paths = solution.weights[rows].reshape(len(rows), periods, len(tickers))
    steps = [pd.DataFrame(paths[:, period], columns=tickers) for period in range(periods)]

    gross_exposures = np.abs(paths[:, 0]).sum(axis=1)
    baselines = baseline_weights(first, problem.feasible_set)
    baseline_scores = problem.scores(np.tile(list(baselines.values()), periods))

    front = Front(
        pd.DataFrame(scores[rows], columns=names),
        steps[0],
        axes_of(problem.objectives),
        details=pd.DataFrame(weight_details(paths[:, 0]) | _turnovers(paths, holdings)),
        exact=solution.exact,
        baselines=pd.DataFrame(baseline_scores, index=list(baselines), columns=names),
        tables={"forecasts": _skill_table(sample.skill)},
        attachments=LaterSteps(steps[1:]).to_attachments(),
        kind=PORTFOLIO,
        groups=groupings_of(mandate, tickers),
        facts=facts_of(mandate, history, solution),
        notes=[
            *first.notes,
            *notes_on_weights(mandate, first, gross_exposures, worst_returns=None),
            *_notes(mandate, sample, len(history.returns)),
        ],
    )
    front.rank_by(merits[rows])
    appraise_first_steps(front, sample.periods[0])
    return front


def _turnovers(paths: Floats, holdings: Floats) -> dict[str, Floats]:
    """Return the one-way turnover of paths, which are (paths, periods, assets)."""
    start = np.broadcast_to(holdings, paths[:, :1].shape)
    traded = np.abs(np.diff(paths, axis=1, prepend=start))
    return {
        "turnover": traded[:, 0].sum(axis=1) / 2,
        "later_turnover": traded[:, 1:].sum(axis=(1, 2)) / 2,
    }


def _skill_table(skill: Floats) -> ExtraTable:
    return ExtraTable(
        pd.DataFrame({"period ahead": np.arange(1, len(skill) + 1), "skill": skill}),
        units={"skill": FRACTION},
        caption=(
            'The fall in squared error from forecasting "no change", on later prices than were '
            "fitted."
        ),
    )


def _notes(mandate: Mandate, sample: PathSample, bars: int) -> list[Note]:
    assert mandate.forecast is not None
    skill = sample.skill[0]
    verdict = "better, as drift or luck alone can" if skill > 0 else "no better"
    on_skill = (
        f'Scores hold only if the forecasts do. Against "no change" on later prices they did '
        f"{verdict}: their skill is {skill:+.1%} for the next period."
    )
    on_risk = f"Risk is in sample, and rests on {bars // mandate.forecast.step:,} separate periods."
    on_trading = []
    if not any(isinstance(objective, TerminalWealth) for objective in mandate.measured):
        on_trading.append("None of these objectives pays for trading, as wealth does.")
    if mandate.constraints.max_turnover is not None and len(sample.periods) > 1:
        on_trading.append("Only the first trade keeps to max_turnover: see later_turnover.")
    on_trading.append(
        "The weights shown are the first step of each path. Trade that, and plan again."
    )
    return [
        Note(on_skill, NoteKind.METHOD),
        Note(on_risk, NoteKind.HINDSIGHT),
        *(Note(text, NoteKind.METHOD) for text in on_trading),
    ]
