"""Samplers by name. Each imports its libraries only when it is made."""

from collections.abc import Callable
from functools import partial

from mofin.core import checks
from mofin.tuning.objectives import TuningObjectives
from mofin.tuning.sampler import Sampler
from mofin.tuning.space import Space

_NSGA2_POPULATION = 12  # Optuna's 50 would leave a short run purely random


def _ehvi(name: str, space: Space, objectives: TuningObjectives, seed: int) -> Sampler:
    from mofin.tuning.bayesian import BayesianSampler
    from mofin.tuning.ehvi import ExpectedHypervolumeImprovement

    return BayesianSampler(
        name,
        lambda losses, reference, rng: ExpectedHypervolumeImprovement(losses, reference),
        space,
        objectives,
        seed,
    )


def _parego(name: str, space: Space, objectives: TuningObjectives, seed: int) -> Sampler:
    from mofin.tuning.bayesian import BayesianSampler
    from mofin.tuning.parego import ParEGO

    acquisition = partial(ParEGO, from_reference=bool(objectives.worst_scores))
    return BayesianSampler(name, acquisition, space, objectives, seed)


def _motpe(name: str, space: Space, objectives: TuningObjectives, seed: int) -> Sampler:
    from optuna.samplers import TPESampler

    from mofin.tuning.optuna_bridge import OptunaSampler, quiet

    with quiet():
        sampler = TPESampler(seed=seed)
    return OptunaSampler(name, sampler, space, objectives, seed)


def _nsga2(name: str, space: Space, objectives: TuningObjectives, seed: int) -> Sampler:
    from optuna.samplers import NSGAIISampler

    from mofin.tuning.optuna_bridge import OptunaSampler, quiet

    with quiet():
        sampler = NSGAIISampler(population_size=_NSGA2_POPULATION, seed=seed)
    return OptunaSampler(name, sampler, space, objectives, seed)


_SAMPLERS: dict[str, Callable[[str, Space, TuningObjectives, int], Sampler]] = {
    "ehvi": _ehvi,
    "parego": _parego,
    "motpe": _motpe,
    "nsga2": _nsga2,
}
METHODS = tuple(_SAMPLERS)


def make_sampler(method: object, space: Space, objectives: TuningObjectives, seed: int) -> Sampler:
    """Return the sampler that a method stands for.

    Args:
        method: A name from `METHODS`, or an Optuna sampler.
        space: The parameters to search.
        objectives: What the search aims for.
        seed: Seeds the proposals. A user's Optuna sampler keeps its own seed.
    """
    if isinstance(method, str):
        make = _SAMPLERS[checks.one_of("method", method, _SAMPLERS)]
        return make(method, space, objectives, seed)

    from optuna.samplers import BaseSampler

    from mofin.tuning.optuna_bridge import OptunaSampler

    if not isinstance(method, BaseSampler):
        raise TypeError(f"method must be a name or an Optuna sampler, not {method!r}.")
    return OptunaSampler(type(method).__name__, method, space, objectives, seed)
