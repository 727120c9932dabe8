"""Tune one pairs strategy with each method, and score what it found on later bars."""

from itertools import product

import numpy as np

import mofin
from mofin.reporting import Table
from mofin.tuning import METHODS, TuningRecord
from mofin.workflows import tune_strategy
from studies.harness import Setup, main, mean_span

WORST = {"sharpe": -0.5, "max_drawdown": 0.2}


def scores(market: mofin.Market, method: str, seed: int, trials: int) -> list[float]:
    """A search's hypervolume, its choice's Sharpe ratio then and later, and its risk of overfit."""
    space = {"method": ["cointegration", "distance"]}
    front = tune_strategy(
        market, "pairs", space=space, method=method, trials=trials, worst=WORST, seed=seed
    )
    best = front.choose("sharpe").name
    return [
        front.hypervolume(WORST),
        front.scores.loc[best, "sharpe"],
        front.holdout.loc[best, "sharpe"],
        TuningRecord.of(front).overfitting_probability,
    ]


def study(setup: Setup) -> list:
    """Which method tunes a pairs strategy best?"""
    trials = 3 if setup.quick else 40
    cases = [(setup.market, *case, trials) for case in product(METHODS, setup.seeds)]
    found = np.reshape(setup.map(scores, cases), (len(METHODS), len(setup.seeds), -1))
    rows = []
    for method, by_seed in zip(METHODS, found, strict=True):
        hypervolumes, sharpes, holdout_sharpes, overfitting = by_seed.T
        rows.append(
            [
                method,
                mean_span(hypervolumes, "z.3f"),
                mean_span(sharpes, "z.2f"),
                mean_span(holdout_sharpes, "z.2f"),
                f"{overfitting.mean():.0%}",
            ]
        )
    header = ["", "hypervolume", "best sharpe", "its holdout sharpe", "probability of overfitting"]
    caption = (
        f"{trials} trials on the first 70% of the bars. Hypervolume is up to a Sharpe ratio of "
        f"{WORST['sharpe']} and a drawdown of {WORST['max_drawdown']:.0%}. Intervals are 95%, over "
        f"{len(setup.seeds)} seeds that share one holdout."
    )
    return [Table("Sharpe ratio against drawdown", header, rows, caption)]


if __name__ == "__main__":
    main(study)
