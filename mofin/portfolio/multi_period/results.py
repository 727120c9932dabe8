"""Solved paths as a Front."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from mofin.core import DataError
from mofin.objectives import Batch, Sample, score
from mofin.pareto import Front, axes_of
from mofin.portfolio.mandate import Mandate, Problem
from mofin.portfolio.multi_period.objectives import PathSample, TerminalWealth
from mofin.portfolio.optimizers.dispatch import Solved
from mofin.portfolio.results import EQUAL_WEIGHT, HOLDINGS, best_rows, details_of, facts_of


def path_front(mandate: Mandate, problem: Problem, solved: Solved, history: Sample) -> Front:
    """Its solutions are the first step of each path, which is the one to trade."""
    objectives, sample, tickers = problem.objectives, problem.sample, history.tickers
    assert isinstance(sample, PathSample)
    count, held = len(sample.periods), sample.periods[0].held
    plain = {EQUAL_WEIGHT: np.full(len(tickers), 1 / len(tickers))}
    plain |= {HOLDINGS: held} if held.any() else {}
    scores = score(objectives, Batch(sample, solved.weights))
    rows, names = best_rows(objectives, scores), [objective.name for objective in objectives]
    paths = solved.weights[rows].reshape(len(rows), count, -1)
    trades = np.abs(np.diff(paths, axis=1, prepend=np.broadcast_to(held, paths[:, :1].shape)))
    turnovers = {
        "turnover": trades[:, 0].sum(axis=1) / 2,
        "later_turnover": trades[:, 1:].sum(axis=(1, 2)) / 2,
    }
    skill = pd.DataFrame({"period ahead": np.arange(1, count + 1), "skill": sample.skill})
    caption = (
        'The fall in squared error from forecasting "no change", on later bars than were fitted.'
    )
    return Front(
        pd.DataFrame(scores[rows], columns=names),
        pd.DataFrame(paths[:, 0], columns=tickers),
        axes_of(objectives),
        details=pd.DataFrame(details_of(paths[:, 0]) | turnovers),
        exact=solved.exact,
        baselines=pd.DataFrame(
            score(objectives, Batch(sample, np.tile([*plain.values()], count))), list(plain), names
        ),
        tables={"forecasts": {"table": skill, "units": {"skill": "fraction"}, "caption": caption}},
        attachments={
            "later steps": [pd.DataFrame(paths[:, x], columns=tickers) for x in range(1, count)]
        },
        kind="portfolio",
        facts=facts_of(mandate, history, solved),
        notes=[
            *history.notes,
            *_cautions(mandate, sample, len(history.returns)),
            "The weights shown are the first step of each path. Trade that, and plan again.",
        ],
    )


def _cautions(mandate: Mandate, sample: PathSample, bars: int) -> list[str]:
    assert mandate.forecast is not None
    skill, separate = sample.skill[0], bars // mandate.forecast.step
    verdict = "better, as drift or luck alone can" if skill > 0 else "no better"
    cautions = [
        f'Scores hold only if the forecasts do. Against "no change" on later bars they did '
        f"{verdict}: their skill is {skill:+.1%} for the next period.",
        f"Risk is in sample, and rests on {separate:,} separate periods.",
    ]
    if not any(isinstance(objective, TerminalWealth) for objective in mandate.measured):
        cautions.append("None of these objectives pays for trading, as wealth does.")
    if mandate.constraints.max_turnover is not None and len(sample.periods) > 1:
        cautions.append("Only the first trade keeps to max_turnover: see later_turnover.")
    return cautions


def path_of(front: Front, row: pd.Series | Hashable) -> pd.DataFrame:
    """The weights that a row of a forecast's frontier plans for: periods by tickers."""
    if "later steps" not in front.attachments:
        raise DataError("This front was made without a forecast, so it has no paths.")
    steps = [front.solutions, *front.attachments["later steps"]]
    label = front.label_of(row)
    periods = pd.RangeIndex(1, len(steps) + 1, name="period")
    return pd.concat([step.loc[[label]] for step in steps]).set_axis(periods)
