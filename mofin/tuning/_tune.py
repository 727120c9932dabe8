"""The loop of proposing, running and storing trials."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from mofin.core import (
    MofinError,
    Note,
    NoteKind,
    PathLike,
    checks,
    counted,
    parallel_results,
    progress_bar,
)
from mofin.pareto import Front
from mofin.tuning.methods import make_sampler
from mofin.tuning.objectives import TuningObjectives, TuningObjectivesLike
from mofin.tuning.results import front_of
from mofin.tuning.sampler import Sampler
from mofin.tuning.space import Point, Space
from mofin.tuning.trial import Trial, run_trial

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

    from mofin.tuning.storage import StoredStudy

_MOST_TRIALS = 10_000
_LARGEST_SEED = 2**32 - 1
# If this many trials give nothing to score, the objectives are misnamed and more would not help.
_MOST_UNSCORABLE = 4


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
    """Search a function's parameters for the best trade-offs.

    Args:
        function: Takes the parameters as keywords, and returns a backtest or scores by name.
        space: For each name, (low, high), (low, high, "log") or a list of values. Two ints make
            a range of whole numbers.
        objectives: "min" or "max" by name, or a list of objectives whose direction mofin knows.
        method: "ehvi", "parego", "motpe", "nsga2" or an Optuna sampler.
        trials: How many trials in all, with those already stored.
        worst: The worst score of interest, for some or all objectives. It steers "ehvi" and
            "parego", and limits the front's `choose`.
        storage: A file that keeps each finished trial, and from which the same call resumes. A
            second tune is refused while one is using it.
        about: Any JSON, such as a hash of the data, that must also match to resume.
        batch: How many trials are proposed together, and so the most that run at once.
        seed: Seeds the proposals. An Optuna sampler that is passed in keeps its own seed.
        n_jobs: Processes to run a batch on. The result does not depend on it.
        progress: Show a progress bar.

    Returns:
        The front of the trials that no other beats. After Ctrl-C it is the front so far.
    """
    if not callable(function):
        raise TypeError(f"The first argument must be the function to tune, not {function!r}.")
    search_space = Space.parse(space)
    search_objectives = TuningObjectives(objectives, worst)
    trials = checks.whole_number("trials", trials, 1, _MOST_TRIALS)
    total = int(min(trials, search_space.size))
    batch = checks.whole_number("batch", batch, 1, _MOST_TRIALS)
    seed = checks.whole_number("seed", seed, 0, _LARGEST_SEED)
    sampler = make_sampler(method, search_space, search_objectives, seed)
    _check_is_json(about)

    history: list[Trial] = []
    resumed = 0
    run = partial(run_trial, function, search_space, search_objectives)
    interrupted = False
    try:
        with (
            _study_in(storage, search_space, search_objectives, about) as study,
            progress_bar("Trials" if progress else None, total) as show_progress,
        ):
            if study is not None:
                history.extend(study.trials)
                resumed = len(history)
            for points in _batches(sampler, history, total, batch):
                show_progress(len(history))
                for trial in _run_batch(run, points, n_jobs):
                    history.append(trial)
                    if study is not None:
                        study.add(trial)
                    show_progress(len(history))
                if _nothing_can_be_scored(history):
                    break
    except KeyboardInterrupt:
        if not any(trial.succeeded for trial in history):
            raise
        interrupted = True
    if not any(trial.succeeded for trial in history):
        raise _all_failed_error(history, search_space, storage)

    front = front_of(history, search_space, search_objectives, interrupted)
    front.facts["Method"] = sampler.name
    if resumed:
        front.facts["Resumed"] = f"{counted(resumed, 'trial')} from {storage}"
    if interrupted:
        text = f"Interrupted after {len(history):,} of {counted(total, 'trial')}."
        front.notes.append(Note(text, NoteKind.EVENT))
    elif len(history) == search_space.size:
        text = f"Every setting was tried: the space has only {len(history):,}."
        front.notes.append(Note(text, NoteKind.METHOD))
    return front


def _check_is_json(about: Any) -> None:
    try:
        json.dumps(about)
    except (TypeError, ValueError) as error:
        raise TypeError(f"about must be JSON: {error}.") from None


def _study_in(
    storage: PathLike | None, space: Space, objectives: TuningObjectives, about: Any
) -> "AbstractContextManager[StoredStudy | None]":
    if storage is None:
        return nullcontext()
    from mofin.tuning.storage import open_study

    return open_study(storage, space, objectives, about)


def _batches(
    sampler: Sampler, history: Sequence[Trial], total: int, batch_size: int
) -> Iterator[list[Point]]:
    """Yield what is left to run of each batch, as the caller adds to the history.

    A batch is proposed from the trials before it, so a resumed run proposes the same points.
    """
    if len(history) >= total:
        return
    for start in range(0, total, batch_size):
        end = min(start + batch_size, total)
        missing = end - len(history)
        if missing > 0:
            proposed = sampler.propose(history[:start], end - start)
            finished = {trial.point for trial in history[start:]}
            yield [point for point in proposed if point not in finished][:missing]
        elif sampler.is_stateful:
            sampler.propose(history[:start], end - start)  # only to restore its state


def _run_batch(run: Callable[[Point], Trial], points: list[Point], n_jobs: int) -> Iterator[Trial]:
    """Yield the trials in order. If a worker dies, the rest run singly to find what killed it."""
    finished = 0
    try:
        # A count of one would run in this process, where a crash ends the whole search.
        for trial in parallel_results(run, points, max(len(points), 2), n_jobs):
            finished += 1
            yield trial
    except BrokenExecutor:
        if len(points) == 1:
            yield Trial(points[0], error="Its process died, as from a crash or a lack of memory.")
        else:
            for point in points[finished:]:
                yield from _run_batch(run, [point], n_jobs)


def _nothing_can_be_scored(history: Sequence[Trial]) -> bool:
    return len(history) >= _MOST_UNSCORABLE and all(trial.unscorable for trial in history)


def _all_failed_error(
    history: Sequence[Trial], space: Space, storage: PathLike | None
) -> Exception:
    first = history[0]
    keywords = space.keywords(first.point)
    message = (
        f"Every trial failed, {len(history):,} in all. The first, with {keywords}: {first.error}"
    )
    if storage:
        message += f"\nThey are stored: delete {storage} to start afresh."
    error = ValueError(message) if first.unscorable else MofinError(message)
    if first.traceback:
        error.add_note(first.traceback)
    return error
