"""Tuning against Optuna's samplers at their defaults: hypervolume and time of 40 trials."""

import time
from functools import partial
from typing import NamedTuple

import moocore
import numpy as np
import optuna
from pymoo.problems import get_problem

from benchmarks.harness import duration, heading, row, timed
from mofin.tuning import tune

TRIALS = 40
SEEDS = range(10)


class Problem(NamedTuple):
    losses: object  # of a point in the unit cube
    dimensions: int
    reference: tuple


def branin_currin(x):
    a = 15 * x[0] - 5
    b = 15 * x[1]
    branin = (b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2
    branin += 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10
    ratio = np.polyval([2300, 1900, 2092, 60], x[0]) / np.polyval([100, 500, 4, 20], x[0])
    return branin, (1 - np.exp(-0.5 / max(x[1], 1e-12))) * ratio


PROBLEMS = {
    "Branin-Currin": Problem(branin_currin, 2, (18, 6)),
    "DTLZ2, 3 objectives": Problem(get_problem("dtlz2", n_var=4, n_obj=3).evaluate, 4, (1.1,) * 3),
}


def ours(method, with_worst=True, trials=TRIALS):
    def search(problem, seed):
        names = [f"f{j}" for j in range(len(problem.reference))]
        return tune(
            lambda **x: dict(zip(names, problem.losses(np.array([*x.values()])), strict=True)),
            {f"x{i}": (0.0, 1.0) for i in range(problem.dimensions)},
            dict.fromkeys(names, "min"),
            method=method,
            trials=trials,
            worst=dict(zip(names, problem.reference, strict=True)) if with_worst else None,
            seed=seed,
        ).scores.to_numpy()

    return search


def theirs(sampler):
    def search(problem, seed):
        def losses(trial):
            x = [trial.suggest_float(f"x{i}", 0, 1) for i in range(problem.dimensions)]
            return tuple(problem.losses(np.array(x)))

        directions = ["minimize"] * len(problem.reference)
        study = optuna.create_study(sampler=sampler(seed=seed), directions=directions)
        study.optimize(losses, TRIALS)
        return np.array([trial.values for trial in study.trials])

    return search


SEARCHES = {
    "ehvi": ours("ehvi"),
    "ehvi, without worst": ours("ehvi", with_worst=False),
    "Optuna GPSampler": theirs(optuna.samplers.GPSampler),
    "parego": ours("parego"),
    "parego, without worst": ours("parego", with_worst=False),
    "Optuna TPESampler": theirs(optuna.samplers.TPESampler),
}


def measure(search, problem, seeds, clock=time.perf_counter):
    """The mean hypervolume with its standard error, and the median time, which is a warm one."""
    volumes = []
    times = []
    for seed in seeds:
        start = clock()
        losses = search(problem, seed)
        times.append(clock() - start)
        volumes.append(moocore.hypervolume(losses, ref=problem.reference))
    error = np.std(volumes, ddof=1) / np.sqrt(len(volumes))
    return f"{np.mean(volumes):.4g} ± {error:.2g}", duration(np.median(times))


def growth(method, problem):
    """The times of a search and of one with ten times the trials, and their ratio."""
    few, many = (
        timed(partial(ours(method, trials=trials), problem, 0), most=3)[0]
        for trials in (TRIALS, 10 * TRIALS)
    )
    return duration(few), duration(many), f"{many / few:.1f}x"


def run(prices, sizes):
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    title = f"Tuning: {TRIALS} trials, {len(SEEDS)} seeds"
    heading(title, "problem", "method", "hypervolume", "time")
    for name, problem in PROBLEMS.items():
        for method, search in SEARCHES.items():
            row(name, method, *measure(search, problem, SEEDS))

    lengths = (f"{TRIALS} trials", f"{10 * TRIALS} trials")
    heading("Tuning: ten times the trials", "problem", "method", *lengths, "cost")
    for name, problem in PROBLEMS.items():
        for method in ("ehvi", "parego"):
            row(name, method, *growth(method, problem))
