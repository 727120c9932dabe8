"""The loop of proposing, running and storing trials."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from mofin.core import MofinError, PathLike, checks, counted, parallel_results, progress_bar
from mofin.pareto import Front
from mofin.tuning.goals import TuningObjectives, TuningObjectivesLike
from mofin.tuning.results import front_of
from mofin.tuning.space import Point, Space
from mofin.tuning.trial import Trial, run_trial

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

METHODS = ("ehvi", "parego", "motpe", "nsga2")
_MOST_TRIALS = 10_000
_MOST_MISFITS = 4


class _Sampler(Protocol):
    has_memory: bool

    def propose(self, history: Sequence[Trial], count: int) -> list[Point]: ...


def tune(
    function: Callable[..., Any],
    space: Mapping[str, Any],
    objectives: TuningObjectivesLike,
    *,
    method: "str | BaseSampler" = "ehvi",
    trials: int = 40,
    worst: Mapping[str, float] | None = None,
    storage: PathLike | None = None,
    about: Any = None,
    batch: int = 4,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
) -> Front:
    """Search a function's parameters for the best trade-offs. Ctrl-C gives the front so far.

    Args:
        function: Takes the parameters as keywords, and returns a backtest or scores by name.
        space: By name, (low, high), (low, high, "log") or a list of values. Two ints make a
            range of whole numbers.
        objectives: "min" or "max" by name, or a list of names whose direction mofin knows.
        method: "ehvi", "parego", "motpe", "nsga2" or an Optuna sampler.
        trials: How many in all, with those already stored.
        worst: The worst score of interest, for some or all objectives. It steers "ehvi" and
            "parego", and limits the front's `choose`.
        storage: A file that keeps each finished trial, and from which the same call resumes.
        about: Any JSON, such as a hash of the data, that must also match to resume.
        batch: How many trials are proposed together, and so the most that run at once.
        n_jobs: Processes to run a batch on. The result does not depend on it.
    """
    if not callable(function):
        raise TypeError(f"The first argument must be the function to tune, not {function!r}.")
    domain, goals = Space(space), TuningObjectives(objectives, worst)
    total = int(min(checks.whole_number("trials", trials, 1, _MOST_TRIALS), domain.size))
    batch = checks.whole_number("batch", batch, 1, _MOST_TRIALS)
    sampler = _sampler(method, domain, goals, checks.whole_number("seed", seed, 0, 2**32 - 1))
    try:
        json.dumps(about)
    except (TypeError, ValueError) as error:
        raise TypeError(f"about must be JSON: {error}.") from None
    study = None
    if storage is not None:
        from mofin.tuning.storage import StoredStudy

        study = StoredStudy(storage, domain, goals, about)
    history, interrupted = list(study.trials) if study else [], False
    resumed, run = len(history), partial(run_trial, function, domain, goals)
    try:
        with progress_bar("Trials" if progress else None, total) as advance:
            for points in _batches(sampler, history, total, batch):
                advance(len(history))
                for trial in _outcomes(run, points, n_jobs):
                    history.append(trial)
                    if study:
                        study.add(trial)
                    advance(len(history))
                if len(history) >= _MOST_MISFITS and all(trial.misfit for trial in history):
                    break
    except KeyboardInterrupt:
        interrupted = True
        if not any(trial.scores for trial in history):
            raise
    if not any(trial.scores for trial in history):
        raise _failure(history, domain, storage)
    front = front_of(history, domain, goals)
    front.facts["Method"] = method if isinstance(method, str) else type(method).__name__
    if resumed:
        front.facts["Resumed"] = f"{counted(resumed, 'trial')} from {storage}"
    front.attachments["interrupted"] = interrupted
    if interrupted:
        front.notes.append(f"Interrupted after {len(history):,} of {counted(total, 'trial')}.")
    elif len(history) == domain.size:
        front.notes.append(f"Every setting was tried: the space has only {len(history):,}.")
    return front


def _sampler(method: object, space: Space, goals: TuningObjectives, seed: int) -> _Sampler:
    if isinstance(method, str) and checks.one_of("method", method, METHODS) in ("ehvi", "parego"):
        from mofin.tuning.bayesian import BayesianSampler

        return BayesianSampler(method, space, goals, seed)
    from mofin.tuning.optuna_bridge import OptunaSampler

    return OptunaSampler(method, space, goals, seed)


def _batches(
    sampler: _Sampler, history: Sequence[Trial], total: int, size: int
) -> Iterator[list[Point]]:
    """What is left to run of each batch, as the caller adds to the history.

    A batch is proposed from the trials before it, so a resumed run proposes the same points.
    """
    for start in range(0, total if len(history) < total else 0, size):
        end = min(start + size, total)
        if len(history) < end or sampler.has_memory:
            points = sampler.propose(history[:start], end - start)
            if len(history) < end:
                done = {trial.point for trial in history[start:]}
                yield [point for point in points if point not in done][: end - len(history)]


def _outcomes(run: Callable[[Point], Trial], points: list[Point], n_jobs: int) -> Iterator[Trial]:
    """The trials in order. If a worker dies, the rest run singly to find the one that killed it."""
    left = list(points)
    try:
        # A count of one would run here, where a crash ends the whole search.
        for trial in parallel_results(run, points, max(len(points), 2), n_jobs):
            del left[0]
            yield trial
    except BrokenExecutor:
        if len(points) == 1:
            yield Trial(points[0], error="Its process died, as from a crash or a lack of memory.")
        else:
            for point in left:
                yield from _outcomes(run, [point], n_jobs)


def _failure(history: Sequence[Trial], space: Space, storage: PathLike | None) -> Exception:
    first = history[0]
    keywords = space.keywords(first.point)
    error = (ValueError if first.misfit else MofinError)(
        f"Every trial failed, {len(history):,} in all. The first, with {keywords}: {first.error}"
        + (f"\nThey are stored: delete {storage} to start afresh." if storage else "")
    )
    if first.trace:
        error.add_note(first.trace)
    return error
